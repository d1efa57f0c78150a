#include "base/diag.h"

#include "base/hash.h"
#include "base/host/write_signals.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

// The table needs no lock. One that is full lets all through.
static bool is_first_time(const char *line) {
    static _Atomic uint64_t said[1024];
    uint64_t hash = hash_bytes(0, line, strlen(line)) | 1;
    for (size_t i = 0; i < COUNT_OF(said); i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&said[(hash / 2 + i) % COUNT_OF(said)], &found, hash)) return true;
        if (found == hash) return false;
    }
    return true;
}

// Not by fprintf, which takes 10 KiB of stack for a stream without a buffer.
static void say(const char *severity, bool only_once, const char *format, va_list arguments) {
    char *text = NULL, *line = NULL;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    if (asprintf(&line, "twinwarp: %s%s\n", severity, text ? text : format) < 0) line = NULL;
    WITHOUT_WRITE_SIGNALS;
    if (!only_once || is_first_time(line ?: format)) fputs(line ?: format, stderr);
    free(line);
    free(text);
}

#define DEFINE_SAY(name, severity, only_once)                                                                          \
    void name(const char *format, ...) {                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        say(severity, only_once, format, arguments);                                                                   \
        va_end(arguments);                                                                                             \
    }

DEFINE_SAY(say_error, "error: ", false)
DEFINE_SAY(say_warning, "warning: ", true)
DEFINE_SAY(say_note, "", false)

bool because(struct reason *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    return false;
}
