#include "base/diag.h"

#include "base/host/write_signals.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// Not by fprintf, which takes 10 KiB of stack for a stream without a buffer.
static void say(const char *severity, const char *format, va_list arguments) {
    char *text = NULL, *line = NULL;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    if (asprintf(&line, "twinwarp: %s%s\n", severity, text ? text : format) < 0) line = NULL;
    WITHOUT_WRITE_SIGNALS;
    fputs(line ?: format, stderr);
    free(line);
    free(text);
}

#define DEFINE_SAY(name, severity)                                                                                     \
    void name(const char *format, ...) {                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        say(severity, format, arguments);                                                                              \
        va_end(arguments);                                                                                             \
    }

DEFINE_SAY(say_error, "error: ")
DEFINE_SAY(say_warning, "warning: ")
DEFINE_SAY(say_note, "")

bool because(struct reason *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    return false;
}
