// inih cannot read these files: it takes a ';' between quotes for a comment, and cuts long lines.
#include "cli/sweep/study_file.h"

#include "device/config/text.h"

#include <ctype.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_STUDY_BYTES = 1 << 20 };

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list measured, written;
    va_start(measured, format);
    va_copy(written, measured);
    size_t bytes = vsnprintf(NULL, 0, format, measured) + 1;
    char *text = arena_alloc(arena, bytes);
    vsnprintf(text, bytes, format, written);
    va_end(measured);
    va_end(written);
    return text;
}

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

// Cuts the comment off, and makes plain the no-break spaces that come with text pasted from a web page.
static bool clean_line(char *line, struct reason *why) {
    struct scanner at = {.rest = line};
    bool after_space = true;
    for (char *here = line; scan(&at); here = line + (at.rest - line)) {
        if (at.role == BARE && !strncmp(here, "\xC2\xA0", 2)) here[0] = here[1] = ' ';
        if (at.role == BARE && after_space && (*here == ';' || *here == '#')) {
            *here = 0;
            break;
        }
        if (at.role == BARE && after_space && (!strncmp(here, "\u201C", 3) || !strncmp(here, "\u2018", 3)))
            return because(why, "%.3s is a typographic quote; write \" or ' instead", here);
        after_space = at.role == BARE && isspace((unsigned char)*here);
    }
    if (at.open_quote) return because(why, "a quote is not closed; write \\%c for one that is text", at.open_quote);
    json_t *text = json_string(line);
    json_decref(text);
    return text || because(why, "the line is not UTF-8; save the file as UTF-8 text");
}

static bool read_entry(char *line, struct entry *entry, entries *found, struct reason *why) {
    if (!clean_line(line, why)) return false;
    line = trim(line);
    if (!*line) return true;
    char *sign = strpbrk(line, "=:");
    if (*line == '[' && ends_with(line, "]")) {
        line[strlen(line) - 1] = 0;
        *entry = (struct entry){.section = trim(line + 1), .line = entry->line};
    } else if (sign && sign != line) {
        *sign = 0;
        entry->name = trim(line);
        entry->value = trim(sign + 1);
        if (!entry->section) return because(why, "%s stands before any heading, such as [study]", entry->name);
        if (!*entry->value) return because(why, "%s has no value; give one, or leave the line out", entry->name);
    } else {
        return because(why, "expected '[section]', 'name = value' or a comment after ';'");
    }
    array_push(found, *entry);
    return true;
}

static char *read_text(const char *path, struct arena *arena, struct reason *why) {
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > MAX_STUDY_BYTES)) {
        because(why, "%s is not a study, which is a regular file of at most %d bytes", path, MAX_STUDY_BYTES);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        because(why, "cannot read the study %s: %m", path);
        return NULL;
    }
    char *text = arena_alloc(arena, MAX_STUDY_BYTES + 1);
    size_t length = fread(text, 1, MAX_STUDY_BYTES, file);
    fclose(file);
    if (strlen(text) == length) return strncmp(text, "\uFEFF", 3) ? text : text + 3;
    because(why, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8 text", path);
    return NULL;
}

bool read_entries(const char *path, struct arena *arena, entries *found, struct reason *why) {
    char *rest = read_text(path, arena, why);
    if (!rest) return false;
    for (struct entry entry = {.line = 1}; *rest; entry.line++) {
        char *line = rest, *end = line + strcspn(line, "\r\n");
        rest = end + (*end != 0) + !strncmp(end, "\r\n", 2);
        *end = 0;
        struct reason cause;
        if (!read_entry(line, &entry, found, &cause)) return because(why, "%s:%u: %s", path, entry.line, cause.text);
    }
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
