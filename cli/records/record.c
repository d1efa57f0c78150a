#include "cli/records/record.h"

#include "base/names.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { EXACT_DIGITS = 15 }; // a double holds so many, and the powers of ten up to there

struct metric_name {
    char *text;
    size_t length;
    size_t position; // among the metrics of the last record that had it
};

static ARRAY(struct metric_name) known;
static struct names numbers;

static void add_metric(struct record *record, struct word name, double value, bool is_whole) {
    // Nearly always it is the one that stood here in the record before.
    static ARRAY(uint32_t) usual;
    size_t position = record->metrics.count;
    if (position == usual.count) array_push(&usual, NAME_ABSENT);
    uint32_t number = usual.items[position];
    if (number == NAME_ABSENT || known.items[number].length != name.length ||
        memcmp(known.items[number].text, name.text, name.length))
        number = names_find(&numbers, name.text, name.length);
    if (number == NAME_ABSENT) {
        array_push(&known, {must_format("%.*s", (int)name.length, name.text), name.length, 0});
        names_set(&numbers, array_last(&known).text, name.length, number = known.count - 1);
    }
    usual.items[position] = number;
    known.items[number].position = position;
    array_push(&record->metrics, {known.items[number].text, number, is_whole, value});
}

double record_metric(const struct record *record, const char *name) {
    uint32_t number = names_find(&numbers, name, strlen(name));
    size_t position = number == NAME_ABSENT ? SIZE_MAX : known.items[number].position;
    bool is_there = position < record->metrics.count && record->metrics.items[position].number == number;
    return is_there ? record->metrics.items[position].value : 0;
}

// These scan the usual form of the text, and give where they end. They give NULL for any other, which jansson judges.

static const char *skip_spaces(const char *at) {
    while (*at == ' ') at++;
    return at;
}

static const char *scan_number(const char *start, double *value, bool *is_whole) {
    const char *at = start, *point = NULL;
    double digits = 0, scale = 1;
    for (; (*at >= '0' && *at <= '9') || (*at == '.' && !point); at++) {
        if (*at == '.') {
            point = at;
            continue;
        }
        digits = 10 * digits + (*at - '0');
        if (point) scale *= 10;
    }
    *value = digits / scale;
    *is_whole = !point;
    if (!isdigit((unsigned char)start[*start == '-'])) return NULL;
    if (at > start && at - start <= EXACT_DIGITS && *at != 'e' && *at != 'E') return at;
    char *end = NULL;
    *value = strtod(start, &end);
    *is_whole = start + strspn(start, "-0123456789") == end;
    return isfinite(*value) ? end : NULL;
}

static const char *scan_metrics(struct record *record, const char *at, const char *end) {
    while (*at == (record->metrics.count ? ',' : '{')) {
        const char *name = skip_spaces(at + 1), *quote = name < end ? memchr(name + 1, '"', end - name - 1) : NULL;
        if (*name++ != '"' || !quote || quote[1] != ':' || name + strcspn(name, "\"\\") != quote) return NULL;
        double value = 0;
        bool is_whole = false;
        if (!(at = scan_number(skip_spaces(quote + 2), &value, &is_whole))) return NULL;
        add_metric(record, (struct word){name, quote - name}, value, is_whole);
    }
    return at < end && *at == '}' ? at + 1 : NULL;
}

// No name within a series holds a brace.
static const char *scan_series(const char *at, const char *end) {
    for (size_t depth = 0; (at += strcspn(at, "{}")) < end && *at; at++)
        if (!(depth += *at == '{' ? 1 : -1)) return at + 1;
    return NULL;
}

// The object after a key. A quote within a string has a backslash before it, so no string can hold such a key.
static const char *find_object(const char *text, const char *end, const char *key) {
    const char *found = memmem(text, end - text, key, strlen(key)), *value = found ? found + strlen(key) : NULL;
    return value && *(value = skip_spaces(value)) == '{' && value < end ? value : NULL;
}

static void keep_text(struct record *record, const char *from, const char *to) {
    memcpy(array_reserve(&record->rest, record->rest.count + (to - from)) + record->rest.count, from, to - from);
    record->rest.count += to - from;
}

// Only the braces of the two objects reach jansson, which shows whether they stood in their own places.
static bool parse_in_parts(struct record *record, const char *text, const char *end) {
    const char *metrics = find_object(text, end, "\"metrics\":");
    const char *rest = metrics ? scan_metrics(record, metrics, end) : NULL;
    if (!rest) return false;
    const char *series = find_object(rest, end, "\"series\":"), *last = series ? scan_series(series, end) : NULL;
    record->rest.count = 0;
    keep_text(record, text, metrics + 1);
    keep_text(record, rest - 1, last ? series + 1 : end);
    if (last) keep_text(record, last - 1, end);
    record->fields = json_loadb(record->rest.items, record->rest.count, 0, NULL);
    const json_t *left[] = {json_object_get(record->fields, "metrics"),
                            json_object_get(json_object_get(record->fields, "profile"), "series")};
    if (last) record->series = (struct word){series, last - series};
    return json_is_object(left[0]) && !json_object_size(left[0]) && !left[1] == !last && !json_object_size(left[1]);
}

static void parse_whole_text(struct record *record, const char *text, size_t length) {
    record->fields = json_loadb(text, length, 0, NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(record->fields, "metrics"), name, value)
        if (json_is_number(value))
            add_metric(record, (struct word){name, strlen(name)}, json_number_value(value), json_is_integer(value));
    record->series_copy =
        json_dumps(json_object_get(json_object_get(record->fields, "profile"), "series"), JSON_COMPACT);
    if (record->series_copy) record->series = (struct word){record->series_copy, strlen(record->series_copy)};
}

static void clear(struct record *record) {
    json_decref(record->fields);
    free(record->series_copy);
    record->fields = NULL;
    record->series_copy = NULL;
    record->series = (struct word){0};
    record->metrics.count = 0;
}

bool record_parse(struct record *record, const char *text, size_t length) {
    clear(record);
    if (!parse_in_parts(record, text, text + length)) {
        clear(record);
        parse_whole_text(record, text, length);
    }
    record->type = json_string_value(json_object_get(record->fields, "type"));
    return record->type;
}

void record_free(struct record *record) {
    clear(record);
    array_free(&record->metrics);
    array_free(&record->rest);
}
