// A GPU's parameters. The key "l2.bytes" is the field l2_bytes.
#pragma once

#include "base/diag.h"

enum { CONFIG_TEXT_BYTES = 128, MAX_PLUGIN_KEYS = 64 };

struct gpu_config {
#define COUNT(section, name, ...) uint32_t section##_##name;
#define LARGE(section, name, ...) uint64_t section##_##name;
#define REAL(section, name, ...) double section##_##name;
#define TEXT(section, name, ...) char section##_##name[CONFIG_TEXT_BYTES];
#define POLICY(section, name, ...) char section##_##name[CONFIG_TEXT_BYTES];
#include "timing/config/config.def"
#undef COUNT
#undef LARGE
#undef REAL
#undef TEXT
#undef POLICY
    _Alignas(uint64_t) char plugin_values[MAX_PLUGIN_KEYS][CONFIG_TEXT_BYTES]; // each a number or a text
};

// Checks the keys against each other, once each is within its own range. The reason names the keys that disagree.
bool gpu_config_is_consistent(const struct gpu_config *config, struct reason *why);

// What L1 has of its array while shared memory takes so much.
static inline uint32_t l1_cache_bytes(const struct gpu_config *config, uint32_t shared_bytes) {
    return config->l1_max_cache_bytes ? MIN(config->l1_bytes - shared_bytes, config->l1_max_cache_bytes)
                                      : config->l1_bytes - MAX(shared_bytes, config->l1_min_shared_bytes);
}

static inline uint64_t picoseconds_at(const struct gpu_config *config, uint64_t cycle) {
    return (unsigned __int128)cycle * 1000000 / config->gpu_clock_mhz;
}

// The peak, in bytes a second.
static inline double dram_bandwidth(const struct gpu_config *config) {
    return config->dram_clock_mhz * 1e6 * 2 * config->dram_channels * config->dram_channel_bits / 8;
}
