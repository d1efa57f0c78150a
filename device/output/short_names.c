#include "device/output/short_names.h"

#include "base/array.h"
#include "base/names.h"
#include "base/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define GAP ".."
enum { GAP_LENGTH = sizeof GAP - 1 };

static bool is_in_word(char letter) { return isalnum((unsigned char)letter) || letter == '_' || letter & 0x80; }

static bool next_identifier(const char **rest, struct word *word) {
    while (**rest && !is_in_word(**rest)) ++*rest;
    word->text = *rest;
    while (is_in_word(**rest)) ++*rest;
    return (word->length = *rest - word->text);
}

static char *without_namespaces(struct arena *arena, const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    char *bare = arena_alloc(arena, strlen(name) + 1), *end = bare;
    for (const char *at = name; *at;) {
        if (!strncmp(at, anonymous, strlen(anonymous))) {
            at += strlen(anonymous);
        } else if (!strncmp(at, "::", 2) && end > bare && is_in_word(end[-1])) {
            while (end > bare && is_in_word(end[-1])) end--;
            at += 2;
        } else {
            *end++ = *at++;
        }
    }
    *end = 0;
    return bare;
}

// How many of the names have a word.
struct usage {
    size_t names, last_name;
};

struct vocabulary {
    struct names numbers;
    ARRAY(struct usage) usages;
};

static struct usage *usage_of(struct vocabulary *vocabulary, struct word word) {
    uint32_t number = names_find(&vocabulary->numbers, word.text, word.length);
    if (number != NAME_ABSENT && number < vocabulary->usages.count) return &vocabulary->usages.items[number];
    names_set(&vocabulary->numbers, word.text, word.length, vocabulary->usages.count);
    array_push(&vocabulary->usages, {0, SIZE_MAX});
    return &array_last(&vocabulary->usages);
}

static void count_words(struct vocabulary *vocabulary, const char *name, size_t number) {
    for (struct word word; next_identifier(&name, &word);) {
        struct usage *usage = usage_of(vocabulary, word);
        usage->names += usage->last_name != number;
        usage->last_name = number;
    }
}

// The rarest of a text's words, and of those the longest.
static struct word most_telling(struct vocabulary *vocabulary, const char *text) {
    struct word best = {text, 0};
    size_t fewest = SIZE_MAX;
    for (struct word word; next_identifier(&text, &word);) {
        size_t names = usage_of(vocabulary, word)->names;
        if (names > fewest || (names == fewest && word.length <= best.length)) continue;
        fewest = names;
        best = word;
    }
    return best;
}

// Keeps its start, and so many bytes of its end. No letter of UTF-8 is split.
static int print_cut(FILE *out, struct word word, size_t room, size_t end_bytes) {
    if (word.length <= room) return fprintf(out, "%.*s", (int)word.length, word.text);
    size_t head = room - GAP_LENGTH - end_bytes, tail = word.length - end_bytes;
    while (head && (word.text[head] & 0xc0) == 0x80) head--;
    while (tail < word.length && (word.text[tail] & 0xc0) == 0x80) tail++;
    return fprintf(out, "%.*s" GAP "%.*s", (int)head, word.text, (int)(word.length - tail), word.text + tail);
}

// Such as "elementwise_kernel<..GeluFunctor..>". What the namesakes share may be cut short for what they do not.
static void print_template(FILE *out, struct vocabulary *vocabulary, const char *bare, size_t width) {
    struct word own = {bare, strcspn(bare, "<")}, word = most_telling(vocabulary, bare + own.length);
    if (usage_of(vocabulary, own)->names == 1 && own.length + strlen("<" GAP ">") <= width) {
        fprintf(out, "%.*s<" GAP ">", (int)own.length, own.text);
        return;
    }
    size_t room = width - strlen("<" GAP GAP ">"), for_own = MAX(room - MIN(word.length, room), room * 2 / 5);
    room -= print_cut(out, own, for_own, 0);
    fputs("<" GAP, out);
    print_cut(out, word, room, room / 2);
    fputs(GAP ">", out);
}

// A number after it tells it from earlier ones that read the same.
static char *shorten(struct vocabulary *vocabulary, const char *bare, unsigned number) {
    char *text = NULL, mark[16] = "";
    size_t length = 0, width = NAME_WIDTH - (number > 1 ? snprintf(mark, sizeof mark, " #%u", number) : 0);
    FILE *out = open_memstream(&text, &length);
    if (strlen(bare) > width && strchr(bare, '<'))
        print_template(out, vocabulary, bare, width);
    else
        print_cut(out, (struct word){bare, strlen(bare)}, width, width / 2);
    fputs(mark, out);
    fclose(out);
    return text;
}

// `taken` counts how often a text was wanted.
static const char *shorten_anew(struct vocabulary *vocabulary, struct names *taken, const char *bare,
                                struct arena *arena) {
    for (uint32_t number = 1;;) {
        char *text = shorten(vocabulary, bare, number);
        size_t length = strlen(text);
        const char *kept = arena_string(arena, text, length);
        free(text);
        uint32_t wanted = names_find(taken, kept, length);
        number = MAX(number, wanted == NAME_ABSENT ? 0 : wanted) + 1;
        names_set(taken, kept, length, wanted == NAME_ABSENT ? 1 : number);
        if (wanted == NAME_ABSENT) return kept;
    }
}

void shorten_names(const char **names, size_t count, struct arena *arena) {
    struct names firsts = {0}, taken = {0};
    struct vocabulary vocabulary = {0};
    const char **bare = NEW_ARRAY(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(names[i]);
        if (length <= NAME_WIDTH) {
            names_set(&taken, names[i], length, 1);
        } else if (names_find(&firsts, names[i], length) == NAME_ABSENT) {
            names_set(&firsts, names[i], length, i);
            count_words(&vocabulary, bare[i] = without_namespaces(arena, names[i]), i);
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t first = names_find(&firsts, names[i], strlen(names[i]));
        if (first != NAME_ABSENT)
            names[i] = first < i ? names[first] : shorten_anew(&vocabulary, &taken, bare[i], arena);
    }
    free((void *)bare);
    names_free(&firsts);
    names_free(&taken);
    names_free(&vocabulary.numbers);
    array_free(&vocabulary.usages);
}
