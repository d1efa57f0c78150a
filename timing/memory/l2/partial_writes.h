// A slice's table of lines with sectors that were written in part, and never read from DRAM.
#pragma once

#include "timing/memory/l2/slices.h"

struct partial_line {
    uint32_t key;
    uint8_t lacking[LINE_SECTORS]; // bytes
};

// A line that has given up its place in the table, with masks of its sectors.
struct displaced {
    uint32_t key;
    uint8_t incomplete, dirty;
};

// Keeps count of the bytes that sectors lack. `bytes` is as a packet's rounds.
ALWAYS_INLINE struct displaced note_written_bytes(const struct l2 *l2, struct slice *slice, uint32_t key,
                                                  unsigned sectors, unsigned bytes, unsigned were_valid) {
    struct displaced displaced = {0};
    uint32_t count = l2->config->l2_partial_lines;
    unsigned fresh = bytes ? sectors & ~were_valid : 0;
    if (!count || (!fresh && !slice->partial)) return displaced;
    if (!slice->partial) slice->partial = NEW_ARRAY(struct partial_line, count);
    struct partial_line *line = &slice->partial[(uint64_t)(key * 0x9e3779b9) * count >> 32];
    if (line->key != key) {
        if (!fresh) return displaced;
        displaced.key = line->key;
        for (unsigned sector = 0; sector < LINE_SECTORS; sector++)
            displaced.incomplete |= (line->lacking[sector] != 0) << sector;
        struct line_state *state = displaced.incomplete ? slice_peek(l2, slice, line->key) : NULL;
        if (state) state->dirty &= ~(displaced.dirty = state->dirty & displaced.incomplete);
        *line = (struct partial_line){.key = key};
    }
    each_bit (sector, sectors) {
        unsigned lacking = fresh >> sector & 1 ? SECTOR_BYTES : line->lacking[sector];
        line->lacking[sector] = bytes ? lacking - MIN(lacking, bytes) : 0;
    }
    return displaced;
}
