#include "cli/pairing/name_parts.h"

#include <ctype.h>
#include <string.h>

static bool is_letter_or_digit(char letter) { return isalnum((unsigned char)letter) || letter & 0x80; }

// As in "pme|Solve|XYZ|Energy|2". `at` is not the first of its text, and the one before it is a letter or digit.
static bool starts_word(const char *at) {
    unsigned char before = at[-1], here = at[0], after = at[1];
    return !isdigit(before) != !isdigit(here) || (isupper(here) && (islower(before) || islower(after)));
}

static char *words_of(struct arena *arena, struct word text) {
    char *words = arena_alloc(arena, 2 * text.length + 1), *end = words;
    for (const char *at = text.text; at < text.text + text.length; at++) {
        if (!is_letter_or_digit(*at)) continue;
        if (end > words && (!is_letter_or_digit(at[-1]) || starts_word(at))) *end++ = ' ';
        *end++ = (char)tolower((unsigned char)*at);
    }
    return words;
}

// The short forms could mean anything in the middle of a name.
static bool is_api(struct word word, bool is_at_an_end) {
    return word_index("cuda opencl ocl", word) >= 0 || (is_at_an_end && word_index("cu cl", word) >= 0);
}

static void keep_telling_words(struct arena *arena, struct name_parts *parts, char *all) {
    char *split = strstr(all, "open cl"); // as "OpenCL" comes out
    if (split) memmove(split + strlen("open"), split + strlen("open "), strlen(split + strlen("open")));
    char *kept = arena_alloc(arena, strlen(all) + 1), *end = kept;
    struct word word;
    for (const char *rest = all; next_word(&rest, &word);) {
        bool names_api = is_api(word, word.text == all || !word.text[word.length]);
        parts->names_api |= names_api;
        if (names_api || word_index("kernel", word) >= 0) continue;
        if (parts->word_count++) *end++ = ' ';
        end = mempcpy(end, word.text, word.length);
    }
    parts->words = parts->word_count ? kept : all;
}

struct name_parts take_name_apart(struct arena *arena, const char *name) {
    const char *own = name, *end = strchr(name, '\0');
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (!depth && at[0] == ':' && at[1] == ':') own = at + 2;
    }
    const char *arguments = strchrnul(own, '<');
    struct name_parts parts = {
        .scope = {name, own - name}, .own = {own, arguments - own}, .arguments = {arguments, end - arguments}};
    keep_telling_words(arena, &parts, words_of(arena, parts.own));
    parts.argument_words = words_of(arena, parts.arguments);
    return parts;
}
