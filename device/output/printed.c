#include "device/output/printed.h"

#include "device/host/lock.h"

#include <stdlib.h>

static struct {
    FILE *stream; // NULL while nothing is kept
    char *text;
    size_t length;
} kept;
static bool is_unflushed;

FILE *printed_begin(void) {
    is_unflushed = true;
    if (!kept.stream && !ftrylockfile(stdout)) return stdout;
    if (!kept.stream) kept.stream = open_memstream(&kept.text, &kept.length);
    return kept.stream;
}

void printed_end(FILE *stream) {
    if (stream == stdout) funlockfile(stdout);
}

// Returns the text that was kept, if any.
static char *take_kept(size_t *length) {
    is_unflushed = false;
    *length = 0;
    if (!kept.stream) return NULL;
    fclose(kept.stream);
    kept.stream = NULL;
    *length = kept.length;
    return kept.text;
}

static void write_and_flush(char *text, size_t length) {
    if (text) fwrite(text, 1, length, stdout);
    fflush(stdout);
    free(text);
}

void printed_flush(void) {
    if (!is_unflushed || ftrylockfile(stdout)) return;
    size_t length = 0;
    char *text = take_kept(&length);
    write_and_flush(text, length);
    funlockfile(stdout);
}

void printed_write_kept(void) {
    if (!is_unflushed) return;
    size_t length = 0;
    char *text = take_kept(&length);
    device_unlock();
    write_and_flush(text, length);
    device_lock();
}
