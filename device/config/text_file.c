#include "device/config/text_file.h"

#include "base/alloc.h"
#include "device/output/file_uses.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 1 << 20 };

// With both its marks, or 0 unless the text starts with a quotation that ends on the same line.
static size_t quotation_length(const char *text) {
    if (*text != '"' && *text != '\'') return 0;
    size_t inside = strcspn(text + 1, (char[]){*text, '\r', '\n', 0});
    return text[1 + inside] == *text ? inside + 2 : 0;
}

// Two characters that nobody can see. Text that was pasted from a web page has no-break spaces, and files that were
// joined with cat can have a byte-order mark at each joint.
static void make_plain(char *text) {
    static const char no_break[] = "\u00A0", byte_order_mark[] = "\uFEFF";
    char *to = text;
    for (const char *from = text; *from;) {
        if (!strncmp(from, byte_order_mark, strlen(byte_order_mark))) {
            from += strlen(byte_order_mark);
        } else if (!strncmp(from, no_break, strlen(no_break))) {
            from += strlen(no_break);
            *to++ = ' ';
        } else {
            for (size_t kept = quotation_length(from) ?: 1; kept; kept--) *to++ = *from++;
        }
    }
    *to = 0;
}

char *read_text_file(const char *path, const char *kind, struct reason *why) {
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)) {
        because(why, "%s is not a %s, which is a regular file of at most %d bytes", path, kind, MAX_FILE_BYTES);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        because(why, "cannot read the %s %s: %m", kind, path);
        return NULL;
    }
    char *text = must_calloc(1, MAX_FILE_BYTES + 1);
    size_t length = fread(text, 1, MAX_FILE_BYTES, file);
    fclose(file);
    if (strlen(text) != length) {
        because(why, "%s holds NUL bytes; save it as UTF-8 text", path);
        free(text);
        return NULL;
    }
    note_input("the input", path);
    make_plain(text);
    return text;
}
