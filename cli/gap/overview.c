#include "cli/gap/overview.h"

#include "device/output/short_names.h"

#include <math.h>
#include <string.h>

// NULL if the run used both, or none.
static const char *api_of(const struct recording *run) {
    const char *api = run->groups.count ? dialect_of(run->groups.items->api)->api : NULL;
    array_each (group, &run->groups)
        if (dialect_of(group->api)->api != api) return NULL;
    return api;
}

struct sorter {
    struct overview *overview;
    struct names numbers; // of the parts
};

// `key` tells it from the others of its kind.
static struct part *part_for(struct sorter *sorter, enum part_kind kind, const char *key, const char *name) {
    struct overview *overview = sorter->overview;
    char *whole = must_format("%d %s", kind, key);
    size_t length = strlen(whole);
    uint32_t number = names_find(&sorter->numbers, whole, length);
    if (number == NAME_ABSENT) {
        names_set(&sorter->numbers, arena_string(&overview->texts, whole, length), length,
                  number = overview->parts.count);
        array_push(&overview->parts, {.kind = kind, .name = name});
    }
    free(whole);
    return &overview->parts.items[number];
}

static struct part *part_of_kernel(struct sorter *sorter, const struct kernel_pair *kernel, const bool *has_pair) {
    const struct kernel_group *group = kernel->a ?: kernel->b;
    if (kernel->stage) return part_for(sorter, PART_STAGE, kernel->stage->name, kernel->stage->name);
    if (group->library && !has_pair[kernel->family])
        return part_for(sorter, PART_LIBRARY, group->library, group->library);
    char key[16];
    snprintf(key, sizeof key, "%u", kernel->family);
    return part_for(sorter, PART_KERNEL, key, group->kernel);
}

static void add_launch(const struct overview *overview, struct part *part, const struct recorded_launch *launch,
                       int side) {
    const struct kernel_group *group = group_of(overview->pairing->runs[side], launch);
    struct part_side *sum = &part->of[side];
    part->library = part->library ?: group->library;
    sum->launches++;
    sum->instructions += fmax(0, launch->measures.of[M_INSTRUCTIONS]);
    sum->own_ns += group->timed ? fmax(0, launch->measures.of[M_NANOSECONDS]) : 0;
    sum->elapsed_ns += launch->elapsed_ns;
    if (overview->has_steps && is_in_steps(&overview->steps[side], launch))
        sum->step_ns += launch->elapsed_ns / (double)overview->steps[side].count;
}

static void add_kernel(struct sorter *sorter, const struct kernel_pair *kernel, const bool *has_pair) {
    const struct launch_pair *first = kernel->pairs.items[0];
    bool by_range = (first->a ?: first->b)->range;
    struct part *part = by_range ? NULL : part_of_kernel(sorter, kernel, has_pair);
    if (part) array_push(&part->kernels, kernel - sorter->overview->pairing->kernels.items);
    array_each (pair, &kernel->pairs)
        for (int side = 0; side < 2; side++) {
            const struct recorded_launch *launch = side ? (*pair)->b : (*pair)->a;
            if (launch)
                add_launch(sorter->overview, part ?: part_for(sorter, PART_RANGE, launch->range, launch->range), launch,
                           side);
        }
}

static void sort_into_parts(struct overview *overview) {
    const struct pairing *pairing = overview->pairing;
    bool *has_pair = NEW_ARRAY(bool, pairing->families.likeness.count + 1); // by family
    array_each (kernel, &pairing->kernels) has_pair[kernel->family] |= is_paired(kernel);
    struct sorter sorter = {.overview = overview};
    array_each (kernel, &pairing->kernels) add_kernel(&sorter, kernel, has_pair);
    names_free(&sorter.numbers);
    free(has_pair);
}

static double ranked_figure(const struct part_side *side, enum ranking ranking) {
    return ranking == BY_ELAPSED ? side->elapsed_ns : ranking == BY_STEP ? side->step_ns : side->instructions;
}

static int by_falling_gap(const void *left, const void *right) {
    const struct part *a = left, *b = right;
    return COMPARE(fabs(b->gap), fabs(a->gap))
               ?: COMPARE(b->of[0].own_ns + b->of[1].own_ns, a->of[0].own_ns + a->of[1].own_ns)
                      ?: strcmp(a->name, b->name);
}

static void rank_parts(struct overview *overview) {
    size_t count = overview->parts.count;
    if (!count) return;
    array_each (part, &overview->parts)
        part->gap = ranked_figure(&part->of[1], overview->ranking) - ranked_figure(&part->of[0], overview->ranking);
    qsort(overview->parts.items, count, sizeof(struct part), by_falling_gap);
    const char **names = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++) names[i] = overview->parts.items[i].name;
    if (overview->parts.items->kind != PART_RANGE) shorten_names(names, count, &overview->texts);
    for (size_t i = 0; i < count; i++) overview->parts.items[i].short_name = names[i];
    free((void *)names);
}

static double weight_of(const struct comparison *comparison) {
    return fmax(0, fabs(comparison->b.measures.of[M_NANOSECONDS] - comparison->a.measures.of[M_NANOSECONDS]));
}

static int by_falling_weight(const void *left, const void *right, void *comparisons) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const struct comparison *all = comparisons;
    return COMPARE(weight_of(&all[b]), weight_of(&all[a])) ?: COMPARE(a, b);
}

static void rank_kernels(struct overview *overview) {
    size_t count = overview->pairing->kernels.count;
    for (size_t i = 0; i < count; i++) array_push(&overview->ranked_kernels, i);
    if (count) qsort_r(overview->ranked_kernels.items, count, sizeof(size_t), by_falling_weight, overview->comparisons);
}

static void shorten_for_sentences(struct overview *overview) {
    enum { LONGEST_NAME = 100 };
    ARRAY(const char **) places = {0};
    ARRAY(const char *) names = {0};
    for (size_t i = 0; i < 2 * overview->pairing->kernels.count; i++) {
        const char **name = i % 2 ? &overview->comparisons[i / 2].b.name : &overview->comparisons[i / 2].a.name;
        if (!*name || strlen(*name) <= LONGEST_NAME) continue;
        array_push(&places, name);
        array_push(&names, *name);
    }
    shorten_names(names.items, names.count, &overview->texts);
    for (size_t i = 0; i < names.count; i++) *places.items[i] = names.items[i];
    array_free(&places);
    array_free(&names);
}

void make_overview(struct overview *overview, const struct pairing *pairing) {
    const char *apis[] = {api_of(pairing->runs[0]), api_of(pairing->runs[1])};
    const char *const *labels = apis[0] && apis[1] && apis[0] != apis[1] ? apis : pairing->letters;
    *overview = (struct overview){.pairing = pairing,
                                  .labels = {labels[0], labels[1]},
                                  .comparisons = NEW_ARRAY(struct comparison, pairing->kernels.count + 1)};
    array_each (kernel, &pairing->kernels)
        compare_pairs(&overview->comparisons[kernel - pairing->kernels.items], pairing, kernel, kernel->pairs.items,
                      kernel->pairs.count);
    shorten_for_sentences(overview);
    overview->has_steps = find_steps(pairing, overview->steps);
    if (!(pairing->runs[0]->elapsed.kernels_ns > 0 && pairing->runs[1]->elapsed.kernels_ns > 0))
        overview->ranking = BY_INSTRUCTIONS;
    else if (overview->has_steps && overview->steps[0].count != overview->steps[1].count)
        overview->ranking = BY_STEP;
    sort_into_parts(overview);
    rank_parts(overview);
    rank_kernels(overview);
}

void overview_free(struct overview *overview) {
    array_each (part, &overview->parts) array_free(&part->kernels);
    array_free(&overview->parts);
    array_free(&overview->ranked_kernels);
    free(overview->comparisons);
    arena_free(&overview->texts);
}

const struct comparison *main_comparison(const struct overview *overview, const struct part *part) {
    const struct comparison *heaviest = NULL;
    array_each (number, &part->kernels) {
        const struct comparison *comparison = &overview->comparisons[*number];
        if (is_paired(comparison->kernel) && (!heaviest || weight_of(comparison) > weight_of(heaviest)))
            heaviest = comparison;
    }
    return heaviest;
}
