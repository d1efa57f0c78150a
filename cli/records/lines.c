#include "cli/records/lines.h"

#include "base/array.h"
#include "device/output/gzip_members.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16, MAX_LINE_BYTES = 64 << 20, GZIP_MAGIC_BYTES = 3 };

struct reading {
    line_visitor *visit;
    void *context;
    bool goes_on, has_gaps;
    ARRAY(char) line;
    z_stream stream;
    enum { BETWEEN_MEMBERS, IN_MEMBER, AFTER_DAMAGE } place;
};

static void end_line(struct reading *reading, bool is_whole) {
    size_t length = reading->line.count;
    array_push(&reading->line, 0);
    reading->line.count = 0;
    if (reading->goes_on && (is_whole || length))
        reading->goes_on = reading->visit(reading->context, (struct line){reading->line.items, length, is_whole});
}

static void take_text(struct reading *reading, const char *text, const char *end) {
    while (text < end) {
        const char *newline = memchr(text, '\n', end - text);
        size_t count = (newline ?: end) - text;
        memcpy(array_reserve(&reading->line, reading->line.count + count) + reading->line.count, text, count);
        reading->line.count += count;
        text += count + !!newline;
        if (newline || reading->line.count > MAX_LINE_BYTES) end_line(reading, true);
    }
}

static void give_up_member(struct reading *reading) {
    reading->has_gaps = true;
    reading->place = AFTER_DAMAGE;
    end_line(reading, false);
    inflateReset(&reading->stream);
}

// No member of ours starts within these bytes, unless at the first.
static void take_compressed(struct reading *reading, const char *bytes, const char *end) {
    z_stream *stream = &reading->stream;
    char text[CHUNK_BYTES];
    for (bool has_more = true; has_more;) {
        if (reading->place == AFTER_DAMAGE && !(bytes = memmem(bytes, end - bytes, MEMBER_START, GZIP_MAGIC_BYTES)))
            return;
        stream->next_in = (Bytef *)bytes;
        stream->avail_in = end - bytes;
        stream->next_out = (Bytef *)text;
        stream->avail_out = sizeof text;
        int status = inflate(stream, Z_NO_FLUSH);
        bytes = (const char *)stream->next_in;
        has_more = bytes < end || (status == Z_OK && !stream->avail_out);
        take_text(reading, text, (const char *)stream->next_out);
        reading->place = status == Z_STREAM_END ? BETWEEN_MEMBERS : IN_MEMBER;
        if (status == Z_STREAM_END) inflateReset(stream);
        if (status < 0 && status != Z_BUF_ERROR) give_up_member(reading);
    }
}

// Returns how many bytes it took. Unless they are the file's last, it leaves those that might begin a member.
static size_t take_members(struct reading *reading, const char *bytes, size_t count, bool are_last) {
    const char *at = bytes, *end = bytes + count, *limit = are_last ? end : end - MEMBER_START_BYTES;
    while (at < limit) {
        if (end - at >= MEMBER_START_BYTES && !memcmp(at, MEMBER_START, MEMBER_START_BYTES) &&
            reading->place == IN_MEMBER)
            give_up_member(reading);
        const char *next = memmem(at + 1, end - at - 1, MEMBER_START, MEMBER_START_BYTES) ?: limit;
        take_compressed(reading, at, next);
        at = next;
    }
    return at - bytes;
}

bool each_line(const char *path, line_visitor *visit, void *context, bool *has_gaps) {
    FILE *file = fopen(path, "re");
    if (!file) return false;
    struct reading reading = {.visit = visit, .context = context, .goes_on = true};
    inflateInit2(&reading.stream, GZIP_BITS + MAX_WBITS);
    char chunk[CHUNK_BYTES];
    size_t count = fread(chunk, 1, sizeof chunk, file);
    bool is_compressed = count >= GZIP_MAGIC_BYTES && !memcmp(chunk, MEMBER_START, GZIP_MAGIC_BYTES);
    while (count && reading.goes_on && !ferror(file)) {
        size_t taken = is_compressed ? take_members(&reading, chunk, count, count < sizeof chunk) : count;
        if (!is_compressed) take_text(&reading, chunk, chunk + count);
        memmove(chunk, chunk + taken, count -= taken);
        count += fread(chunk + count, 1, sizeof chunk - count, file);
    }
    bool is_read = !ferror(file);
    if (is_read) end_line(&reading, false);
    *has_gaps = reading.has_gaps || reading.place == IN_MEMBER;
    inflateEnd(&reading.stream);
    array_free(&reading.line);
    fclose(file);
    return is_read;
}
