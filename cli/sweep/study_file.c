#include "cli/sweep/study_file.h"

#include "device/config/text.h"
#include "device/config/text_file.h"

#include <ctype.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Walks over text as a shell reads it.
struct scanner {
    const char *rest;
    char open_quote;
    char letter;
    enum { BARE, QUOTED, QUOTE_MARK } role;
};

static bool scan(struct scanner *at) {
    if (!*at->rest) return false;
    char letter = *at->rest++, next = *at->rest;
    at->role = at->open_quote ? QUOTED : BARE;
    if (letter == '\\' && next && (!at->open_quote || (at->open_quote == '"' && strchr("\"\\$`", next)))) {
        letter = *at->rest++;
        at->role = QUOTED;
    } else if (at->open_quote ? letter == at->open_quote : letter == '"' || letter == '\'') {
        at->open_quote = at->open_quote ? 0 : letter;
        at->role = QUOTE_MARK;
    }
    at->letter = letter;
    return true;
}

// A comment follows a space, outside quotes.
static bool cut_comment(char *value, struct reason *why) {
    struct scanner at = {.rest = value};
    bool after_space = isspace((unsigned char)value[-1]);
    for (char *here = value; scan(&at); here = value + (at.rest - value)) {
        if (at.role == BARE && after_space && (*here == ';' || *here == '#')) {
            *here = 0;
            break;
        }
        if (at.role == BARE && after_space && (!strncmp(here, "\u201C", 3) || !strncmp(here, "\u2018", 3)))
            return because(why, "%.3s is a typographic quote; write \" or ' instead", here);
        after_space = at.role == BARE && isspace((unsigned char)*here);
    }
    return !at.open_quote || because(why, "a quote is not closed; write \\%c for one that is text", at.open_quote);
}

static bool tidy_entry(struct entry *entry, struct reason *why) {
    if (!*entry->section) return because(why, "%s stands before any heading, such as [study]", entry->name);
    if (!cut_comment(entry->value, why)) return false;
    entry->value = trim(entry->value);
    if (!*entry->value) return because(why, "%s has no value; give one, or leave the line out", entry->name);
    json_t *stored = json_pack("[ss]", entry->name, entry->value); // as the results will hold them
    json_decref(stored);
    return stored || because(why, "the line is not UTF-8; save the file as UTF-8 text");
}

bool read_entries(const char *path, struct arena *arena, entries *found, struct reason *why) {
    char *text = read_text_file(path, "study", why);
    bool is_ini = text && read_ini(path, text, arena, found, why);
    free(text);
    if (!is_ini) return false;
    struct reason cause;
    array_each (entry, found)
        if (entry->name && !tidy_entry(entry, &cause)) return because(why, "%s:%u: %s", path, entry->line, cause.text);
    return true;
}

// Unquotes up to the next bare separator, and moves `out` past the result. NULL if there were only spaces.
static char *next_piece(struct scanner *at, const char *separators, char **out, bool *is_bare) {
    char *piece = *out, *next = piece, *end = piece;
    bool has_begun = false;
    *is_bare = true;
    while (scan(at) && !(at->role == BARE && strchr(separators, at->letter))) {
        bool is_space = at->role == BARE && isspace((unsigned char)at->letter);
        if (at->role != QUOTE_MARK && (has_begun || !is_space)) *next++ = at->letter;
        has_begun |= !is_space;
        if (!is_space) end = next;
        *is_bare &= at->role == BARE;
    }
    if (!has_begun) return NULL;
    *end = 0;
    *out = end + 1;
    return piece;
}

bool split_list(const char *value, struct arena *arena, texts *items, struct reason *why) {
    char *out = arena_alloc(arena, strlen(value) + 1);
    bool is_bare = false;
    for (struct scanner at = {.rest = value}; *at.rest;) {
        const char *item = next_piece(&at, ",", &out, &is_bare);
        if (!item || !*item) return because(why, "item %zu of the list is empty", items->count + 1);
        array_push(items, item);
    }
    return true;
}

bool split_words(const char *value, struct arena *arena, texts *words, struct reason *why) {
    char *out = arena_alloc(arena, strlen(value) + 1);
    bool is_bare = false;
    for (struct scanner at = {.rest = value}; *at.rest;) {
        const char *word = next_piece(&at, " \t", &out, &is_bare);
        if (!word) continue;
        if (is_bare && (strchr("<>|&", *word) || !strncmp(word, "2>", 2)))
            return because(why, "no shell reads this line; quote '%s' to pass it on, or use sh -c '...'", word);
        array_push(words, word);
    }
    return true;
}

char *shell_quoted(struct arena *arena, const char *word) {
    const char *odd = word;
    while (isalnum((unsigned char)*odd) || (*odd && strchr("%+,-./:=@_", *odd))) odd++;
    if (*word && !*odd) return arena_format(arena, "%s", word);
    char *quoted = arena_alloc(arena, 4 * strlen(word) + 3), *end = stpcpy(quoted, "'");
    for (; *word; word++) end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}
