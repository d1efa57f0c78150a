#include "cli/gap/source_lines.h"

#include "cli/analysis/words.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

struct gathering {
    struct source_lines source;
    struct names numbers; // by the text without spaces or comment
    int side;
    double instructions, cycles; // of that side
    bool has_text;
};

static struct source_line *line_reading(struct gathering *gathering, const char *text) {
    struct source_lines *source = &gathering->source;
    char *key = arena_alloc(&source->texts, strlen(text) + 1), *end = key;
    for (const char *at = text; *at && strncmp(at, "//", 2); at++)
        if (!isspace((unsigned char)*at)) *end++ = *at;
    uint32_t number = names_find(&gathering->numbers, key, end - key);
    if (number != NAME_ABSENT) return &source->lines.items[number];
    names_set(&gathering->numbers, key, end - key, source->lines.count);
    text += strspn(text, " \t");
    array_push(&source->lines, {.text = arena_string(&source->texts, text, strlen(text)), .key = key});
    return &array_last(&source->lines);
}

static void add_row(struct gathering *gathering, const json_t *files, const char *place, const json_t *row) {
    struct line_place found = find_line(files, place);
    double instructions = (double)record_count(row, "instructions"), cycles = instructions + stalled_cycles(row);
    gathering->instructions += instructions;
    gathering->cycles += cycles;
    if (!found.text || !strncmp(record_text(found.file, "name", ""), "<ptx", strlen("<ptx"))) return;
    gathering->has_text = true;
    struct line_cost *cost = &line_reading(gathering, found.text)->of[gathering->side];
    cost->number = cost->number ?: found.number;
    cost->instructions += instructions;
    cost->ns += cycles;
    const json_t *mix = json_object_get(row, "mix");
    for (size_t i = 0; i < KIND_COUNT; i++)
        cost->kinds[i] += mix || !instructions ? (double)record_count(mix, instruction_kinds[i]) : NAN;
}

// The compiler may have made no code of a line that is there.
static void add_texts(struct gathering *gathering, const json_t *files) {
    const char *number = NULL;
    json_t *text = NULL;
    for (size_t i = 0; i < json_array_size(files); i++)
        json_object_foreach (json_object_get(json_array_get(files, i), "text"), number, text) {
            struct line_cost *cost = &line_reading(gathering, json_string_value(text) ?: "")->of[gathering->side];
            cost->number = cost->number ?: strtoul(number, NULL, 10);
        }
}

// The rows are sums over all the group's launches, of which only some may have a partner.
static void scale_to(struct gathering *gathering, const struct measures *measures) {
    double scale = measures->of[M_INSTRUCTIONS] / gathering->instructions;
    array_each (line, &gathering->source.lines) {
        struct line_cost *cost = &line->of[gathering->side];
        cost->instructions *= scale;
        for (size_t i = 0; i < KIND_COUNT; i++) cost->kinds[i] *= scale;
        cost->ns *= measures->of[M_RUNNING_NS] / gathering->cycles;
    }
}

static bool add_side(struct gathering *gathering, const struct profiled *side) {
    gathering->instructions = gathering->cycles = 0;
    gathering->has_text = false;
    json_t *listings = unpacked(&side->group->lines), *rows = NULL, *row = NULL;
    const char *id = NULL, *place = NULL;
    json_object_foreach (listings, id, rows) {
        json_t *files = files_of_listing(side->run, id);
        json_object_foreach (rows, place, row) add_row(gathering, files, place, row);
        add_texts(gathering, files);
        json_decref(files);
    }
    json_decref(listings);
    scale_to(gathering, side->measures);
    return gathering->has_text;
}

// What a line of OpenCL C has before its first question on the work-item or its first barrier, and after its last.
struct frame {
    size_t before, after;
};

static bool find_frame(const char *key, struct frame *frame) {
    static const char *const calls[] = {"get_global_", "get_local_", "get_group_id(", "get_num_groups(", "barrier("};
    const char *first = NULL, *last = key;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        for (const char *at = key; (at = strstr(at, calls[i])); at++) {
            first = first && first < at ? first : at;
            last = MAX(last, at + strcspn(at, ")") + (strchr(at, ')') != NULL));
        }
    if (first) *frame = (struct frame){first - key, strlen(last)};
    return first;
}

static bool fits_frame(const char *key, const char *framed, struct frame frame) {
    size_t length = strlen(key);
    if (!frame.before) return !strcmp(key, "__syncthreads();") && !strncmp(framed, "barrier(", strlen("barrier("));
    return length > frame.before + frame.after && !strncmp(key, framed, frame.before) &&
           !strcmp(key + length - frame.after, strchr(framed, '\0') - frame.after);
}

// CUDA has its own words for those, as in "i = threadIdx.x;". Such a line is the same if only one has its frame.
static void join_dialects(struct source_lines *source, int opencl) {
    array_each (line, &source->lines) {
        struct frame frame;
        if (is_in_both(line) || !line->of[opencl].number || !find_frame(line->key, &frame)) continue;
        struct source_line *twin = NULL;
        size_t count = 0;
        array_each (other, &source->lines)
            if (!other->of[opencl].number && other->of[!opencl].number && fits_frame(other->key, line->key, frame) &&
                !count++)
                twin = other;
        if (count != 1) continue;
        line->of[!opencl] = twin->of[!opencl];
        twin->of[!opencl] = (struct line_cost){0};
        line->other_text = opencl ? line->text : twin->text;
        line->text = opencl ? twin->text : line->text;
    }
}

// Without times, the instructions decide.
static int by_falling_gap(const void *left, const void *right) {
    const struct source_line *a = left, *b = right;
    return COMPARE(fabs(line_gap_ns(b)), fabs(line_gap_ns(a)))
               ?: COMPARE(fabs(b->of[1].instructions - b->of[0].instructions),
                          fabs(a->of[1].instructions - a->of[0].instructions))
                      ?: strcmp(a->text, b->text);
}

struct source_lines pair_source_lines(const struct profiled sides[2]) {
    struct gathering gathering = {0};
    bool has_both = true;
    for (; has_both && gathering.side < 2; gathering.side++) has_both = add_side(&gathering, &sides[gathering.side]);
    names_free(&gathering.numbers);
    struct source_lines source = gathering.source;
    if (!has_both) source.lines.count = 0;
    if (dialect_of(sides[0].group->api) != dialect_of(sides[1].group->api))
        join_dialects(&source, dialect_of(sides[1].group->api) == dialect_of("opencl"));
    if (source.lines.count) qsort(source.lines.items, source.lines.count, sizeof *source.lines.items, by_falling_gap);
    return source;
}

bool differs_in_cost(const struct source_line *line, const struct measures *measures) {
    static const double notable = 0.02;
    return fabs(line_gap_ns(line)) >= notable * measures->of[M_RUNNING_NS] ||
           fabs(line->of[1].instructions - line->of[0].instructions) >= notable * measures->of[M_INSTRUCTIONS];
}

void source_lines_free(struct source_lines *source) {
    array_free(&source->lines);
    arena_free(&source->texts);
}
