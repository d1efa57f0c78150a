#include "device/output/gzip_members.h"

#include "base/array.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

// A small window is quick to set up, and most members are one record. A trace's rows come in bulk, and want speed.
enum { WINDOW_BITS = 13, MEMORY_LEVEL = 5, BULK_BYTES = 1 << 16 };

char *gzip_member(const char *text, size_t *length) {
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = *length};
    deflateInit2(&stream, *length > BULK_BYTES ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                 GZIP_BITS + WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    stream.avail_out = deflateBound(&stream, *length);
    char *member = must_realloc(NULL, stream.avail_out);
    stream.next_out = (Bytef *)member;
    deflate(&stream, Z_FINISH);
    *length = stream.total_out;
    deflateEnd(&stream);
    return member;
}

// Whether the bytes are a member that stops early, whose whole lines then become `salvage`. If they hold all of one,
// `start` moves past it.
static bool is_cut(const char **start, const char *end, char **salvage, size_t *salvage_bytes) {
    z_stream stream = {.next_in = (Bytef *)*start, .avail_in = MIN(end - *start, UINT32_MAX)};
    ARRAY(char) text = {0};
    int status = inflateInit2(&stream, GZIP_BITS + MAX_WBITS);
    for (; status == Z_OK; text.count = stream.total_out) {
        stream.next_out = (Bytef *)array_reserve(&text, text.count + BULK_BYTES) + text.count;
        stream.avail_out = BULK_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    if (status == Z_STREAM_END) *start += stream.total_in;
    bool stops_early = status == Z_BUF_ERROR && (const char *)stream.next_in == end;
    const char *last = stops_early && text.count ? memrchr(text.items, '\n', text.count) : NULL;
    if (last) {
        *salvage_bytes = last + 1 - text.items;
        *salvage = gzip_member(text.items, salvage_bytes);
    }
    inflateEnd(&stream);
    array_free(&text);
    return stops_early;
}

bool gzip_mend_end(int file, size_t size) {
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return true; // the reader can still find the next member
    const char *end = bytes + size, *start = end - MIN(size, MEMBER_START_BYTES);
    while (start > bytes && memcmp(start, MEMBER_START, MEMBER_START_BYTES)) start--;
    char *salvage = NULL;
    size_t salvage_bytes = 0;
    bool found = false;
    for (const char *tried = NULL; !found && start != tried && start < end && *start == *MEMBER_START;) {
        tried = start;
        found = is_cut(&start, end, &salvage, &salvage_bytes);
    }
    off_t kept = start - bytes;
    munmap((void *)bytes, size);
    bool ok = !found || (!ftruncate(file, kept) && write(file, salvage ?: "", salvage_bytes) == (ssize_t)salvage_bytes);
    free(salvage);
    return ok;
}
