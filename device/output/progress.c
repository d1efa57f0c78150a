#include "device/output/progress.h"

#include "device/gpu_state.h"
#include "device/output/kernel_table.h"

#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_AFTER_MS = 1000, REDRAW_MS = 200, USUAL_COLUMNS = 80 };

#define ERASE_LINE "\033[K"

static struct {
    bool visible;
    uint64_t number, since_ms, next_ms;
} line = {.number = UINT64_MAX};

static uint64_t host_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// 0 unless stderr is a terminal on which this is the foreground job.
static int terminal_columns(void) {
    struct winsize size;
    if (tcgetpgrp(STDERR_FILENO) != getpgrp() || ioctl(STDERR_FILENO, TIOCGWINSZ, &size)) return 0;
    return size.ws_col ?: USUAL_COLUMNS;
}

void progress_show(const struct launch *launch, uint64_t number, uint64_t elapsed_ps) {
    uint64_t now = host_ms();
    if (number != line.number) {
        line.number = number;
        line.since_ms = now;
        line.next_ms = now + FIRST_AFTER_MS;
    }
    if (now < line.next_ms || run_settings()->quiet) return;
    line.next_ms = now + REDRAW_MS;
    int columns = terminal_columns();
    if (!columns) return;
    char *text =
        must_format("twinwarp: %.32s: %lu of %lu blocks, %s simulated in %lu s", launch->name, launch->blocks_done,
                    launch->blocks, format_duration((double)elapsed_ps / 1e3).text, (now - line.since_ms) / 1000);
    // The cursor goes back to the start, so that a fault's message overwrites the line.
    fprintf(stderr, "%.*s" ERASE_LINE "\r", columns - 1, text);
    free(text);
    line.visible = true;
}

void progress_hide(void) {
    if (line.visible) fputs(ERASE_LINE, stderr);
    line.visible = false;
}
