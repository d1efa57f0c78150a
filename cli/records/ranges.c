#include "cli/records/ranges.h"

#include "cli/command.h"
#include "device/config/text.h"
#include "device/ranges/range_names.h"

#include <stdio.h>
#include <string.h>

void range_view_or_exit(struct range_view *view, const char *pattern, const char *depth) {
    uint64_t levels = 0;
    bool is_innermost = depth && !strcmp(depth, "innermost");
    if (depth && !is_innermost && !(parse_whole(depth, &levels) && levels)) {
        say_error("--by-range is '%s'; give a number of levels from 1, or 'innermost'", depth);
        exit(EXIT_USAGE);
    }
    *view = (struct range_view){.selects = pattern, .depth = is_innermost ? INNERMOST : (int)MIN(levels, ALL_LEVELS)};
    if (pattern) compile_or_exit(&view->wanted, "range", pattern);
}

void range_view_free(struct range_view *view) {
    if (view->selects) regfree(&view->wanted);
}

static const char *range_at(const json_t *ranges, size_t level) {
    return json_string_value(json_array_get(ranges, level)) ?: "";
}

bool is_in_wanted_range(const struct range_view *view, const json_t *record) {
    const json_t *ranges = json_object_get(record, "ranges");
    bool is_in = !view->selects;
    for (size_t level = 0; !is_in && level < json_array_size(ranges); level++)
        is_in = range_name_matches(&view->wanted, range_at(ranges, level));
    return is_in;
}

char *range_label(int depth, const json_t *record) {
    if (!depth) return NULL;
    const json_t *ranges = json_object_get(record, "ranges");
    size_t count = json_array_size(ranges), length = 0;
    if (!count) return must_strdup("(in no range)");
    size_t first = depth == INNERMOST ? count - 1 : 0, end = MIN(count, (size_t)depth);
    char *label = NULL;
    FILE *out = open_memstream(&label, &length);
    for (size_t level = first; level < end; level++)
        fprintf(out, "%s%.*s", level > first ? " / " : "", range_name_length(range_at(ranges, level)),
                range_at(ranges, level));
    fclose(out);
    return label;
}
