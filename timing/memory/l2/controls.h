// What a program can ask of L2 for a launch.
#pragma once

#include <stdint.h>

enum l2_property { L2_NORMAL, L2_STREAMING, L2_PERSISTING, L2_UNCHANGED };

struct l2_controls {
    uint32_t fill_bytes;       // the least that a miss reads from DRAM, or 0 for l2.fill_bytes
    uint64_t persisting_bytes; // the most that may persist
    uint64_t resets;           // how often the program has had all lines made normal
    // Of the lines in this window, a share has the property `hit`, and the rest `miss`.
    uint64_t window_start, window_bytes;
    float hit_ratio;
    enum l2_property hit, miss;
};
