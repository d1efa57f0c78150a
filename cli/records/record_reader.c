#include "cli/records/record_reader.h"

#include "cli/records/lines.h"
#include "device/output/records.h"

#include <string.h>

enum { MAX_WARNINGS = 5 };

struct reader {
    const char *path;
    record_visitor *visit;
    void *context;
    struct record record;
    size_t number, records, damaged;
    struct reason *why;
    bool is_refused;
};

static bool refuse_foreign(const struct reader *reader, struct reason *why) {
    return because(why, "%s is not a twinwarp statistics file; `twinwarp run --stats FILE` writes one", reader->path);
}

static bool skip_damaged(struct reader *reader, struct line line) {
    static const char opening[] = "{\"type\":\"run\",\"format\":";
    if (!reader->records && !reader->damaged && memcmp(line.text, opening, MIN(line.length, strlen(opening))))
        return refuse_foreign(reader, reader->why);
    if (reader->damaged++ < MAX_WARNINGS)
        say_warning("%s:%zu: %s", reader->path, reader->number,
                    line.is_whole ? "skipping a damaged record"
                                  : "a record is cut short, as by a run that was killed; skipping it");
    return true;
}

static bool check_record(const struct reader *reader, const char *type, const json_t *record, struct reason *why) {
    bool is_run = !strcmp(type, "run");
    json_int_t format = (json_int_t)record_count(record, "format");
    if (is_run && format > RECORD_FORMAT)
        return because(why,
                       "%s is in format %lld, which is newer than this twinwarp's format %d; read it with version %s",
                       reader->path, format, RECORD_FORMAT, record_text(record, "version", "that wrote it"));
    // A file may have been filtered down to its launches.
    return reader->records || (is_run ? format > 0 : json_object_get(record, "api") != NULL) ||
           refuse_foreign(reader, why);
}

static bool take_record(struct reader *reader) {
    if (!check_record(reader, reader->record.type, reader->record.fields, reader->why)) return false;
    reader->records++;
    reader->visit(reader->context, &reader->record);
    return true;
}

// A record that was added after one that was cut short shares its line.
static bool take_pieces(struct reader *reader, struct line line) {
    static const char opening[] = "{\"type\":";
    bool ok = true;
    for (const char *start = line.text, *end = start + line.length, *next = NULL; ok && start < end; start = next) {
        next = memmem(start + 1, end - start - 1, opening, strlen(opening)) ?: end;
        struct line piece = {start, next - start, line.is_whole && next == end};
        ok = record_parse(&reader->record, start, piece.length) ? take_record(reader) : skip_damaged(reader, piece);
    }
    return ok;
}

static bool take_line(void *context, struct line line) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct reader *reader = context;
    size_t skipped = strncmp(line.text, byte_order_mark, strlen(byte_order_mark)) ? 0 : strlen(byte_order_mark);
    line.text += skipped;
    line.length -= skipped;
    reader->number++;
    if (strspn(line.text, " \t\r") == line.length) return true;
    bool is_record = record_parse(&reader->record, line.text, line.length);
    reader->is_refused = !(is_record ? take_record(reader) : take_pieces(reader, line));
    return !reader->is_refused;
}

static bool check_end(const struct reader *reader, bool has_gaps, struct reason *why) {
    if (!reader->records && (reader->damaged || has_gaps))
        return because(why, "%s is cut short or damaged before the end of its first record", reader->path);
    if (!reader->records)
        return because(why, "%s is empty; a program that never uses the GPU writes no records", reader->path);
    if (has_gaps && !reader->damaged)
        say_warning("%s is cut short or damaged in part; showing the %zu records that are whole", reader->path,
                    reader->records);
    if (reader->damaged > MAX_WARNINGS) say_warning("%s: skipped %zu lines in all", reader->path, reader->damaged);
    return true;
}

bool read_records(const char *path, record_visitor *visit, void *context, struct reason *why) {
    struct reader reader = {.path = path, .visit = visit, .context = context, .why = why};
    bool has_gaps = false;
    bool is_read = each_line(path, take_line, &reader, &has_gaps) || because(why, "cannot read %s: %m", path);
    record_free(&reader.record);
    return is_read && !reader.is_refused && check_end(&reader, has_gaps, why);
}
