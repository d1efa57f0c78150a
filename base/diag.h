// Messages to the user. Each goes to stderr in one write, after "twinwarp: ", and gets its final newline here.
// A message names the cause and, where there is one, the remedy.
#pragma once

#include "base/util.h"

void say_error(const char *format, ...) PRINTF_LIKE(1);
// Says nothing if it has said just that before.
void say_warning(const char *format, ...) PRINTF_LIKE(1);
void say_note(const char *format, ...) PRINTF_LIKE(1);

// Why something failed, for a caller that decides whether and where to say it.
struct reason {
    char text[1024];
};

// Fills `reason` and returns false, so that a check can end in `return because(why, ...)`.
bool because(struct reason *reason, const char *format, ...) PRINTF_LIKE(2);
