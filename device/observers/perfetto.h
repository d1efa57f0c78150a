// --timeline: queues, launches, copies and each SM's blocks, in the Trace Event Format that Perfetto opens.
#pragma once

#include "device/observers/observer.h"

#include <stdint.h>
#include <stdio.h>

bool perfetto_open(const char *path, struct reason *why);

// For those who add events. Events in one row nest, or else do not overlap.
enum perfetto_group { PERFETTO_QUEUES, PERFETTO_SMS, PERFETTO_PIPELINES, PERFETTO_GROUPS };
struct perfetto_place {
    unsigned device;
    enum perfetto_group group;
    unsigned unit, row; // a queue or an SM, and one of its 128 rows
    const char *label;  // follows the unit's name, or NULL
};
struct perfetto_time {
    uint64_t start_ps, end_ps;
};

struct perfetto_row *perfetto_row_at(struct perfetto_place place);
// Takes the first row from there on that is free at that time.
struct perfetto_row *perfetto_free_row(struct perfetto_place first, struct perfetto_time time);
// Writes an event up to the opening of its arguments, and returns where to go on. `name` is JSON.
FILE *perfetto_begin(const struct perfetto_row *row, const char *category, const char *name, struct perfetto_time time);
