// Names are matched in rounds, from the surest to the boldest. Each round sees only those that are still alone.
#include "cli/pairing/namesakes.h"

#include "cli/pairing/name_parts.h"

#include <ctype.h>
#include <string.h>

const struct likeness_form likenesses[LIKENESS_COUNT] = {
    [SAME_NAME] = {"name", NULL},
    [AS_ASKED] = {"option", NULL},
    [BY_NAMESPACE] = {"namespace", "a namespace"},
    [BY_SPELLING] = {"spelling", "spelling"},
    [BY_SUFFIX] = {"suffix", "an API's suffix"},
    [BY_TEMPLATE] = {"template", "template arguments"},
    [BY_VARIANT] = {"variant", "words that mark a variant"},
};

enum {
    MOST_LOOKALIKES = 64, // among more names that start alike, a likeness is no evidence
    LEAST_SHARED_WORDS = 2,
};

// The groups of one run that have one name and library.
struct kernel {
    const struct kernel_group *group; // the first
    bool in_b;
    double launches, threads;
    struct name_parts parts;
    const char *key; // in this round
    uint32_t family; // NAME_ABSENT while it is alone
};

struct search {
    struct families *families;
    ARRAY(struct kernel) kernels;
    struct arena texts;
};

// Kernels that have one key, with A's first.
struct bunch {
    struct kernel **items;
    size_t count, in_a;
};

static const char *kept(struct search *search, char *text) {
    const char *copy = arena_string(&search->texts, text, strlen(text));
    free(text);
    return copy;
}

// A key starts with the library, so that a stand-in never meets a kernel of the program's.
static char *whole_name(const struct kernel *kernel) {
    return must_format("%s\n%s", kernel->group->library ?: "", kernel->group->kernel);
}

// Only numbers need to stay apart: "matmul" is "mat_mul".
static char *run_together(char *words) {
    char *end = words;
    for (const char *at = words; *at; at++)
        if (*at != ' ' || isdigit((unsigned char)at[1])) *end++ = *at;
    *end = 0;
    return words;
}

static char *all_words(const struct kernel *kernel) {
    return run_together(
        must_format("%s\n%s %s", kernel->group->library ?: "", kernel->parts.words, kernel->parts.argument_words));
}

static char *own_words(const struct kernel *kernel) {
    return run_together(must_format("%s\n%s", kernel->group->library ?: "", kernel->parts.words));
}

static char *first_word(const struct kernel *kernel) {
    const char *words = kernel->parts.words;
    return must_format("%s\n%.*s", kernel->group->library ?: "", (int)strcspn(words, " "), words);
}

static bool same_text(struct word a, struct word b) {
    return a.length == b.length && !memcmp(a.text, b.text, a.length);
}

static enum likeness likeness_of(const struct kernel *a, const struct kernel *b) {
    if (!strcmp(a->group->kernel, b->group->kernel)) return SAME_NAME;
    if (!same_text(a->parts.arguments, b->parts.arguments)) return BY_TEMPLATE;
    if (same_text(a->parts.own, b->parts.own)) return BY_NAMESPACE;
    return a->parts.names_api || b->parts.names_api ? BY_SUFFIX : BY_SPELLING;
}

static uint32_t new_family(struct search *search, enum likeness likeness) {
    array_push(&search->families->likeness, likeness);
    return search->families->likeness.count - 1;
}

static void join_all(struct search *search, struct bunch bunch) {
    enum likeness likeness = SAME_NAME;
    for (size_t i = 0; i < bunch.count; i++) {
        enum likeness own = likeness_of(bunch.items[i], bunch.items[i < bunch.in_a ? bunch.in_a : 0]);
        likeness = MAX(likeness, own);
    }
    uint32_t family = new_family(search, likeness);
    for (size_t i = 0; i < bunch.count; i++) bunch.items[i]->family = family;
}

static void join_if_launched_alike(struct search *search, struct bunch bunch) {
    double surplus = 0;
    for (size_t i = 0; i < bunch.count; i++) surplus += (i < bunch.in_a ? 1 : -1) * bunch.items[i]->launches;
    if (!surplus) join_all(search, bunch);
}

static size_t shared_words(const struct kernel *a, const struct kernel *b) {
    size_t count = 0;
    struct word word;
    for (const char *rest = a->parts.words; next_word(&rest, &word);) count += word_index(b->parts.words, word) >= 0;
    return count;
}

// Two back ends name their variants in their own ways. Within one API, another name means another kernel.
static bool may_be_variant(const struct kernel *kernel, const struct kernel *other) {
    return other->family == NAME_ABSENT && other->in_b != kernel->in_b && strcmp(other->group->api, kernel->group->api);
}

// As "pme_solve<true>" and "pme_solve<false>" are to "pmeSolveXYZ" and "pmeSolveXYZEnergy".
static bool is_in_spelt_out_family(const struct kernel *stem, const struct kernel *other) {
    if (other->in_b == stem->in_b)
        return other->family == NAME_ABSENT && !strcmp(other->parts.words, stem->parts.words);
    return may_be_variant(stem, other) && shared_words(stem, other) == stem->parts.word_count;
}

static void join_spelt_out(struct search *search, struct bunch bunch, const struct kernel *stem) {
    struct kernel *members[MOST_LOOKALIKES];
    size_t count = 0;
    double surplus = 0;
    for (size_t i = 0; i < bunch.count; i++) {
        if (!is_in_spelt_out_family(stem, bunch.items[i])) continue;
        members[count++] = bunch.items[i];
        surplus += (i < bunch.in_a ? 1 : -1) * bunch.items[i]->launches;
    }
    if (surplus) return;
    uint32_t family = new_family(search, BY_VARIANT);
    while (count) members[--count]->family = family;
}

// The longest names go first, as a shorter one would fit their partners too.
static void join_longer_names(struct search *search, struct bunch bunch) {
    if (bunch.count > MOST_LOOKALIKES) return;
    size_t most = 0;
    for (size_t i = 0; i < bunch.count; i++) most = MAX(most, bunch.items[i]->parts.word_count);
    for (size_t words = most; words >= LEAST_SHARED_WORDS; words--)
        for (struct kernel **stem = bunch.items; stem < bunch.items + bunch.count; stem++)
            if ((*stem)->family == NAME_ABSENT && (*stem)->parts.word_count == words)
                join_spelt_out(search, bunch, *stem);
}

// As "clearThreeBuffers" and "clearFourBuffers". NULL unless there is exactly one.
static struct kernel *one_word_away(struct bunch bunch, const struct kernel *kernel) {
    struct kernel *found = NULL;
    size_t words = kernel->parts.word_count, count = 0;
    for (struct kernel **other = bunch.items; other < bunch.items + bunch.count; other++) {
        if (!may_be_variant(kernel, *other) || (*other)->parts.word_count != words || words <= LEAST_SHARED_WORDS ||
            shared_words(kernel, *other) != words - 1 || (*other)->launches != kernel->launches ||
            (*other)->threads != kernel->threads)
            continue;
        found = *other;
        count++;
    }
    return count == 1 ? found : NULL;
}

static void join_near_names(struct search *search, struct bunch bunch) {
    for (size_t i = 0; bunch.count <= MOST_LOOKALIKES && i < bunch.in_a; i++) {
        struct kernel *kernel = bunch.items[i], *other = one_word_away(bunch, kernel);
        if (other && one_word_away(bunch, other) == kernel)
            kernel->family = other->family = new_family(search, BY_VARIANT);
    }
}

static const struct round {
    char *(*key)(const struct kernel *kernel);
    void (*join)(struct search *search, struct bunch bunch);
} rounds[] = {
    {whole_name, join_all},          {all_words, join_all}, {own_words, join_if_launched_alike},
    {first_word, join_longer_names}, {own_words, join_all}, {first_word, join_near_names},
};

static int by_key(const void *left, const void *right) {
    const struct kernel *a = *(struct kernel *const *)left, *b = *(struct kernel *const *)right;
    return strcmp(a->key, b->key) ?: COMPARE(a, b);
}

static void play_round(struct search *search, const struct round *round) {
    ARRAY(struct kernel *) alone = {0};
    array_each (kernel, &search->kernels) {
        if (kernel->family != NAME_ABSENT) continue;
        kernel->key = kept(search, round->key(kernel));
        array_push(&alone, kernel);
    }
    if (alone.count) qsort((void *)alone.items, alone.count, ITEM_SIZE(&alone), by_key);
    for (size_t next = 0; next < alone.count;) {
        struct bunch bunch = {.items = alone.items + next};
        for (; next < alone.count && !strcmp(alone.items[next]->key, bunch.items[0]->key); next++, bunch.count++)
            bunch.in_a += !alone.items[next]->in_b;
        if (bunch.in_a && bunch.in_a < bunch.count) round->join(search, bunch);
    }
    array_free(&alone);
}

// Gives each group's kernel.
static uint32_t *add_kernels(struct search *search, const struct recording *run, bool in_b) {
    uint32_t *of_group = NEW_ARRAY(uint32_t, run->groups.count + 1);
    struct names numbers = {0};
    array_each (group, &run->groups) {
        struct kernel kernel = {.group = group, .in_b = in_b, .family = NAME_ABSENT};
        const char *key = kept(search, whole_name(&kernel));
        uint32_t number = names_find(&numbers, key, strlen(key));
        if (number == NAME_ABSENT) {
            kernel.parts = take_name_apart(&search->texts, group->kernel);
            names_set(&numbers, key, strlen(key), number = search->kernels.count);
            array_push(&search->kernels, kernel);
        }
        search->kernels.items[number].launches += group->total.of[M_LAUNCHES];
        search->kernels.items[number].threads += group->total.of[M_THREADS];
        of_group[group - run->groups.items] = number;
    }
    names_free(&numbers);
    return of_group;
}

// Renames that share a name make one family.
static void join_as_asked(struct search *search, const struct rename *rename) {
    uint32_t family = new_family(search, AS_ASKED);
    array_each (kernel, &search->kernels) {
        uint32_t earlier = kernel->family;
        if (earlier == family || strcmp(kernel->group->kernel, rename->names[kernel->in_b])) continue;
        kernel->family = family;
        array_each (relative, &search->kernels)
            if (earlier != NAME_ABSENT && relative->family == earlier) relative->family = family;
    }
}

void find_families(struct families *families, const struct recording *const runs[2], const struct rename *renames,
                   size_t rename_count) {
    *families = (struct families){0};
    struct search search = {.families = families};
    for (int side = 0; side < 2; side++) families->of_group[side] = add_kernels(&search, runs[side], side);
    for (size_t i = 0; i < rename_count; i++) join_as_asked(&search, &renames[i]);
    for (size_t i = 0; i < COUNT_OF(rounds); i++) play_round(&search, &rounds[i]);
    array_each (kernel, &search.kernels)
        if (kernel->family == NAME_ABSENT) kernel->family = new_family(&search, SAME_NAME);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; search.kernels.items && i < runs[side]->groups.count; i++)
            families->of_group[side][i] = search.kernels.items[families->of_group[side][i]].family;
    array_free(&search.kernels);
    arena_free(&search.texts);
}

void families_free(struct families *families) {
    free(families->of_group[0]);
    free(families->of_group[1]);
    array_free(&families->likeness);
}
