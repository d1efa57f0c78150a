// Where a line lies: its channel, and there its bank and row.
#pragma once

#include "ir/exec/op.h"
#include "timing/policy/inlined.h"
#include "timing/policy/policy.h"

struct line_place {
    uint32_t channel, line; // the line's number within its channel
};

struct row_place {
    uint32_t bank, row;
};

// The mask of the address bits that dram.address_bits gives to a letter.
uint64_t address_bits_of(const struct gpu_config *config, char letter);
bool address_bits_are_sound(const struct gpu_config *config, struct reason *why);
// Refuses a change to the rows or the banks that dram.address_bits would override.
bool address_bits_allow(const struct gpu_config *before, const struct gpu_config *after, struct reason *why);
void address_map_start(struct policies *policies);
uint32_t address_map_channel(const struct policies *policies, uint32_t chunk);
struct row_place address_map_row(const struct policies *policies, uint32_t line);
// The physical line at a place. It searches, so it is for prefetches and traces only.
uint64_t line_at(const struct policies *policies, struct line_place place);

static inline unsigned chunk_shift(const struct gpu_config *config) {
    return __builtin_ctz(config->dram_interleave_bytes / LINE_BYTES);
}
static inline uint32_t row_of(const struct gpu_config *config, uint32_t line) {
    return line >> __builtin_ctz(config->dram_row_bytes / LINE_BYTES);
}

static inline struct line_place place_line(const struct policies *policies, uint32_t line) {
    uint32_t shift = chunk_shift(policies->config), chunk = line >> shift, channels = policies->config->dram_channels;
    return (struct line_place){UNLIKELY(policies->address_map)
                                   ? address_map_channel(policies, chunk)
                                   : hashed_address_map.channel_of(absent(), chunk, channels),
                               chunk / channels << shift | (line & low_bits(shift))};
}

// `line` counts within its channel.
static inline struct row_place place_row(const struct policies *policies, uint32_t line) {
    if (UNLIKELY(policies->address_map)) return address_map_row(policies, line);
    uint32_t row = row_of(policies->config, line);
    return (struct row_place){hashed_address_map.bank_of(absent(), row, policies->config->dram_banks), row};
}
