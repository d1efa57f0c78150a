#include "device/gpgpu_sim/values.h"

#include "device/config/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUIRED = -1, SHOWN_BYTES = 40 };

struct field {
    const char *name;
    char separator;      // that stands before it
    int fallback;        // if it is left out
    unsigned least;      // of a number
    const char *letters; // its choices, if it is no number
};

// clang-format off
static const struct field clock_fields[] = {
    {"core", 0, REQUIRED, 1, NULL}, {"interconnect", ':', REQUIRED, 1, NULL}, {"L2", ':', REQUIRED, 1, NULL},
    {"DRAM", ':', REQUIRED, 1, NULL}, {0}};
static const struct field pipeline_fields[] = {
    {"threads", 0, REQUIRED, 32, NULL}, {"warp size", ':', REQUIRED, 1, NULL}, {0}};
static const struct field opcode_fields[] = {
    {"add", 0, REQUIRED, 1, NULL}, {"max", ',', REQUIRED, 1, NULL}, {"mul", ',', REQUIRED, 1, NULL},
    {"mad", ',', REQUIRED, 1, NULL}, {"div", ',', REQUIRED, 1, NULL}, {"shfl", ',', 0, 0, NULL}, {0}};
// Version 3 has no kind, and its first releases no index.
static const struct field cache_fields[] = {
    {"kind", 0, REQUIRED, 0, "NS"}, {"sets", ':', REQUIRED, 1, NULL}, {"line size", ':', REQUIRED, 1, NULL},
    {"ways", ':', REQUIRED, 1, NULL},
    {"replacement", ',', REQUIRED, 0, "LF"}, {"write policy", ':', REQUIRED, 0, "RBTEL"},
    {"allocation", ':', REQUIRED, 0, "mfs"}, {"write allocation", ':', REQUIRED, 0, "NWFL"},
    {"index", ':', 'L', 0, "LHPXC"},
    {"MSHR kind", ',', REQUIRED, 0, "ASFT"}, {"MSHR entries", ':', REQUIRED, 1, NULL},
    {"MSHR merges", ':', REQUIRED, 1, NULL},
    {"miss queue", ',', REQUIRED, 0, NULL}, {"result FIFO", ':', 0, 0, NULL}, {"port width", ',', 0, 0, NULL}, {0}};
static const struct field timing_fields[] = {
    {"nbk", 0, REQUIRED, 1, NULL}, {"CCD", ':', REQUIRED, 0, NULL}, {"RRD", ':', REQUIRED, 0, NULL},
    {"RCD", ':', REQUIRED, 0, NULL}, {"RAS", ':', REQUIRED, 0, NULL}, {"RP", ':', REQUIRED, 0, NULL},
    {"RC", ':', REQUIRED, 0, NULL}, {"CL", ':', REQUIRED, 0, NULL}, {"WL", ':', REQUIRED, 0, NULL},
    {"CDLR", ':', REQUIRED, 0, NULL}, {"WR", ':', REQUIRED, 0, NULL}, {"nbkgrp", ':', 1, 1, NULL},
    {"CCDL", ':', 0, 0, NULL}, {"RTPL", ':', 0, 0, NULL}, {0}};
static const struct field two_level_fields[] = {
    {"active warps", ':', REQUIRED, 1, NULL}, {"inner policy", ':', REQUIRED, 0, NULL},
    {"outer policy", ':', REQUIRED, 0, NULL}, {0}};
static const struct field warp_limiting_fields[] = {
    {"policy", ':', REQUIRED, 0, NULL}, {"warps", ':', REQUIRED, 1, NULL}, {0}};
static const struct field channel_bit_field = {"dramid", 0, REQUIRED, 0, NULL};
// clang-format on

// A quoted value that spans lines has spaces in it.
static const char *past_spaces(const char *text) { return text + strspn(text, " "); }

// Takes one field off the text.
static bool take_field(const struct field *field, const char **text, double *number, struct reason *why) {
    const char *start = past_spaces(*text);
    int length = (int)strcspn(start, ":,; ");
    char word[SHOWN_BYTES];
    snprintf(word, sizeof word, "%.*s", length, start);
    *text = past_spaces(start + length);
    if (!length) return because(why, "the field '%s' is missing", field->name);
    if (field->letters) {
        *number = (unsigned char)*word;
        return (length == 1 && strchr(field->letters, *word)) ||
               because(why, "the field '%s' is '%s', but must be one of the letters %s", field->name, word,
                       field->letters);
    }
    bool is_real = field >= clock_fields && field < clock_fields + COUNT_OF(clock_fields);
    bool is_plain = length < SHOWN_BYTES && !word[strspn(word, is_real ? "0123456789." : "0123456789")];
    return (is_plain && parse_real(word, number) && *number >= field->least) ||
           because(why, "the field '%s' is '%s', but must be a %snumber of at least %u", field->name, word,
                   is_real ? "" : "whole ", field->least);
}

// The first field has no separator, unless `is_continued`.
static bool take_fields(const struct field *fields, const char *text, bool is_continued, double *numbers,
                        struct reason *why) {
    const struct field *field = fields;
    for (; field->name; field++, numbers++) {
        bool is_separated = field != fields || is_continued;
        if (!is_separated || *text == field->separator) {
            text += is_separated;
            if (!take_field(field, &text, numbers, why)) return false;
        } else if (field->fallback != REQUIRED) {
            *numbers = field->fallback;
        } else {
            return because(why, "the field '%s' is missing: expected '%c' %s%.*s%s", field->name, field->separator,
                           *text ? "before '" : "and it at the end", SHOWN_BYTES, text, *text ? "'" : "");
        }
    }
    return !*text || because(why, "'%.*s' follows its last field", SHOWN_BYTES, text);
}

static bool parse_number(struct value *value, enum value_form form, const char *text, struct reason *why) {
    char *end = NULL;
    double number = isdigit((unsigned char)text[*text == '+']) ? (double)strtoull(text, &end, 0) : -1;
    value->fields[0] = number;
    value->has_junk = end && *end;
    if (form == FORM_FLAG) return number == 0 || number == 1 || because(why, "it must be 0 or 1");
    return number >= (form == FORM_POSITIVE) ||
           because(why, "it must be a whole number of at least %d", form == FORM_POSITIVE);
}

static bool parse_cache(double *fields, const char *text, struct reason *why) {
    if (!strcmp(text, "none")) return true;
    bool lacks_kind = isdigit((unsigned char)*text);
    fields[CACHE_KIND] = 'N';
    return take_fields(cache_fields + lacks_kind, text, false, fields + lacks_kind, why);
}

static bool parse_named_timing(double *fields, const char *text, struct reason *why) {
    for (const struct field *field = timing_fields; field->name; field++)
        fields[field - timing_fields] = field->fallback;
    while (*(text += strspn(text, ":; "))) {
        int length = (int)strcspn(text, "=:; ");
        const struct field *field = timing_fields;
        while (field->name && (strncmp(field->name, text, length) || field->name[length])) field++;
        if (!field->name) return because(why, "it has no field '%.*s'", MIN(length, SHOWN_BYTES), text);
        text += length + strspn(text + length, "= ");
        if (!take_field(field, &text, &fields[field - timing_fields], why)) return false;
    }
    for (const struct field *field = timing_fields; field->name; field++)
        if (fields[field - timing_fields] == REQUIRED) return because(why, "the field '%s' is missing", field->name);
    return true;
}

static bool parse_address_map(struct value *value, const char *text, struct reason *why) {
    static const char prefix[] = "dramid@";
    bool names_channel_bit = !strncmp(text, prefix, strlen(prefix));
    if (names_channel_bit) {
        text += strlen(prefix);
        if (!take_field(&channel_bit_field, &text, &value->fields[MAP_CHANNEL_BIT], why)) return false;
        if (*text++ != ';') return because(why, "the field 'dramid' must end in ';'");
    }
    unsigned count = 0, kept = 0;
    for (; *text; text++) {
        if (strchr(".| ", *text)) continue;
        char letter = (char)toupper((unsigned char)*text);
        if (!strchr(names_channel_bit ? "RBCS0" : "RBCS0D", letter))
            return because(why,
                           "letter %u of the field 'map' is '%c', but must be R, B, C, S, 0 or, without dramid@, D",
                           count + 1, *text);
        if (++count > MAP_BITS) continue;
        if (letter == 'D')
            value->fields[MAP_CHANNEL_BIT] = MAP_BITS - count;
        else
            value->address_bits[kept++] = letter;
        value->fields[MAP_ROW_BITS] += letter == 'C' || letter == 'S';
    }
    return count == MAP_BITS || because(why, "the field 'map' has %u letters, but must have %d", count, MAP_BITS);
}

static bool parse_scheduler(double *fields, const char *text, struct reason *why) {
    // In the order in which GPGPU-Sim looks for them in the text.
    static const char *const names[] = {[LOOSE_ROUND_ROBIN] = "lrr",
                                        [TWO_LEVEL] = "two_level_active",
                                        [GREEDY_OLDEST] = "gto",
                                        [STRICT_ROUND_ROBIN] = "rrr",
                                        [OLDEST] = "old",
                                        [WARP_LIMITING] = "warp_limiting"};
    for (size_t kind = 0; kind < COUNT_OF(names); kind++) {
        const char *found = strstr(text, names[kind]);
        if (!found) continue;
        const char *rest = found + strlen(names[kind]);
        fields[SCHEDULER_KIND] = (double)kind;
        if (kind == TWO_LEVEL) return take_fields(two_level_fields, rest, true, fields + SCHEDULER_WARPS, why);
        if (kind != WARP_LIMITING) return true;
        double numbers[2] = {0};
        bool parsed = take_fields(warp_limiting_fields, rest, true, numbers, why);
        fields[SCHEDULER_INNER] = numbers[0];
        fields[SCHEDULER_WARPS] = numbers[1];
        return parsed;
    }
    return because(why, "it must be lrr, gto, rrr, old, two_level_active:ACTIVE:INNER:OUTER or "
                        "warp_limiting:POLICY:WARPS");
}

bool value_parse(struct value *value, enum value_form form, const char *text, struct reason *why) {
    *value = (struct value){0};
    double *fields = value->fields;
    text = past_spaces(text);
    switch (form) {
    case FORM_CLOCKS: return take_fields(clock_fields, text, false, fields, why);
    case FORM_PIPELINE:
        return take_fields(pipeline_fields, text, false, fields, why) &&
               (fields[PIPELINE_WARP_SIZE] == 32 || because(why, "the field 'warp size' must be 32"));
    case FORM_OPCODES: return take_fields(opcode_fields, text, false, fields, why);
    case FORM_CACHE: return parse_cache(fields, text, why);
    case FORM_DRAM_TIMING:
        return strchr(text, '=') ? parse_named_timing(fields, text, why)
                                 : take_fields(timing_fields, text, false, fields, why);
    case FORM_ADDRESS_MAP: return parse_address_map(value, text, why);
    case FORM_SCHEDULER: return parse_scheduler(fields, text, why);
    default: return parse_number(value, form, text, why);
    }
}
