// Merges Hopper's reads that pass L1 by, such as those of bulk copies. One reply can go to every GPC of a side, but to
// only one SM in each. A further reply for a line that is under way costs its slice a look at the tags, and no data.
//
// This has the card's effect, but is not its structure. An H200 merges reads within a GPC, and puts neighbouring blocks
// there. Our dispatcher deals them across the GPCs, so the same blocks merge here. Times are in ticks.
#pragma once

#include "timing/memory/message.h"

enum { COALESCED_LINES = 512, SIDE_GPCS = 8 }; // more GPCs on a side are not told apart

struct coalesced_line {
    uint64_t until; // its last reply lands
    uint32_t line;
    uint8_t sectors;
    uint8_t replies;
    uint8_t riders[SIDE_GPCS]; // by GPC: how many of those go there
};

struct coalescer {
    uint32_t gpcs, sides;
    struct coalesced_line lines[COALESCED_LINES]; // by a hash of the line, and then the side
};

enum coalescing { READS_SLICE, REPEATS_REPLY, RIDES_ON_REPLY };

// SMs are numbered across the GPCs, and those across the one or two sides. `line` tells the lines behind it apart.
static inline struct coalesced_line *coalescer_entry(struct coalescer *coalescer, uint32_t sm, uint32_t line) {
    uint32_t hash = line * 0x9e3779b9 / (UINT32_MAX / COALESCED_LINES + 1), side_bit = coalescer->sides - 1;
    return &coalescer->lines[(hash & ~side_bit) | (sm & side_bit)];
}

// Unless the read rides on a reply, the caller sets the entry's `until`.
static inline enum coalescing coalescer_take(const struct coalescer *coalescer, struct coalesced_line *entry,
                                             const struct packet *read, uint32_t line, uint64_t arrival) {
    if (entry->line != line || entry->until <= arrival || read->sectors & ~entry->sectors ||
        entry->replies == UINT8_MAX)
        *entry = (struct coalesced_line){.line = line, .sectors = read->sectors};
    uint32_t gpc = read->sm % coalescer->gpcs / coalescer->sides % SIDE_GPCS;
    if (entry->riders[gpc]++ < entry->replies) return RIDES_ON_REPLY;
    return entry->replies++ ? REPEATS_REPLY : READS_SLICE;
}
