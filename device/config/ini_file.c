#include "device/config/ini_file.h"

#include "device/config/text.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

// inih gets two lines for each of the file's. It reports no heading by itself, so the second line after a heading is an
// empty entry, which it reports with the new section. After any other line it is blank.
struct parse {
    const char *rest;
    char *line; // without its indentation, which inih would take for a continued value
    unsigned lines_given;
    struct arena *arena;
    entries *found;
};

static unsigned line_in_file(unsigned lines_given) { return (lines_given + 1) / 2; }

static char *next_line(char *buffer, int size, void *context) {
    struct parse *parse = context;
    if (parse->lines_given++ % 2) {
        snprintf(buffer, size, "%s", *parse->line == '[' ? "=" : "");
        return buffer;
    }
    if (!*parse->rest) return NULL;
    const char *start = parse->rest + strspn(parse->rest, " \t\f\v"), *end = start + strcspn(start, "\r\n");
    parse->rest = end + (*end != 0) + !strncmp(end, "\r\n", 2);
    parse->line = arena_string(parse->arena, start, end - start);
    snprintf(buffer, size, "%s", parse->line);
    return buffer;
}

static char *trimmed_copy(struct arena *arena, const char *text) {
    return trim(arena_string(arena, text, strlen(text)));
}

// inih overlooks what follows a heading on its line, where an entry must not be lost unseen.
static bool has_entry_after_heading(const char *line) {
    const char *after = strchrnul(line, ']');
    return after[strcspn(after, "=;#")] == '=';
}

static int on_entry(void *context, const char *section, const char *name, const char *value) {
    struct parse *parse = context;
    struct entry *entry = array_add(parse->found);
    *entry = (struct entry){.section = trimmed_copy(parse->arena, section), .line = line_in_file(parse->lines_given)};
    if (*parse->line == '[') return !has_entry_after_heading(parse->line);
    entry->name = trimmed_copy(parse->arena, name);
    // inih's copy of the value ends with its buffer, or at a ';' even in quotes. So only its start is of use.
    entry->value = parse->line + (value - name);
    return *name != 0;
}

bool read_ini(const char *file, const char *text, struct arena *arena, entries *found, struct reason *why) {
    struct parse parse = {.rest = text, .arena = arena, .found = found};
    unsigned wrong = ini_parse_stream(next_line, &parse, on_entry, &parse);
    return !wrong || because(why, "%s:%u: expected '[section]', 'name = value' or a comment after ';'", file,
                             line_in_file(wrong));
}
