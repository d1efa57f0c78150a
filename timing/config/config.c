#include "timing/config/config.h"

#include "timing/cluster/gpcs.h"
#include "timing/memory/address_map.h"

// A cache has a whole number of sets. That may take a little off its size, but not so much that it is another cache.
static bool has_whole_sets(uint64_t bytes, const char *what, uint32_t ways, const char *what_ways, struct reason *why) {
    uint64_t set_bytes = (uint64_t)ways * LINE_BYTES;
    return bytes % set_bytes <= bytes / 10 ||
           because(why, "%s (%lu) is far from a multiple of %s (%lu bytes); change one of them", what, bytes, what_ways,
                   set_bytes);
}

static bool caches_have_whole_sets(const struct gpu_config *config, struct reason *why) {
    return has_whole_sets(l1_cache_bytes(config, 0),
                          config->l1_max_cache_bytes ? "l1.max_cache_bytes" : "l1.bytes less l1.min_shared_bytes",
                          config->l1_ways, "a set of l1.ways lines", why) &&
           has_whole_sets(config->l2_bytes, "l2.bytes", config->l2_ways, "a set of l2.ways lines", why) &&
           has_whole_sets(config->icache_bytes, "icache.bytes", config->icache_ways, "a set of icache.ways lines",
                          why) &&
           has_whole_sets(config->icache_outer_bytes, "icache.outer_bytes", config->icache_ways,
                          "a set of icache.ways lines", why) &&
           has_whole_sets(config->constant_cache_bytes, "constant.cache_bytes", 1, "a line", why);
}

bool gpu_config_is_consistent(const struct gpu_config *config, struct reason *why) {
#define POWER_OF_TWO(section, name)                                                                                    \
    if (!is_power_of_two(config->section##_##name))                                                                    \
    return because(why, #section "." #name " must be a power of two, not %u", config->section##_##name)
#define AT_MOST(small, what_small, large, what_large)                                                                  \
    if ((uint64_t)(small) > (uint64_t)(large))                                                                         \
    return because(why, "%s (%lu) is more than %s (%lu); lower the first or raise the second", what_small,             \
                   (uint64_t)(small), what_large, (uint64_t)(large))
#define MULTIPLE(large, what_large, small, what_small)                                                                 \
    if ((large) % (small))                                                                                             \
    return because(why, "%s (%u) must be a multiple of %s (%u)", what_large, large, what_small, small)

    POWER_OF_TWO(shared, banks);
    POWER_OF_TWO(l1, fill_bytes);
    POWER_OF_TWO(l2, fill_bytes);
    POWER_OF_TWO(tlb, page_bytes);
    POWER_OF_TWO(dram, row_bytes);
    POWER_OF_TWO(dram, interleave_bytes);
    MULTIPLE(config->l2_slices, "l2.slices", config->dram_channels, "dram.channels");
    MULTIPLE(config->dram_channels, "dram.channels", config->l2_sides, "l2.sides");
    AT_MOST(config->block_max_threads, "block.max_threads", config->sm_max_warps * 32, "32 times sm.max_warps");
    AT_MOST(config->sm_subcores, "sm.subcores", config->sm_max_warps, "sm.max_warps");
    AT_MOST(config->block_max_registers, "block.max_registers", config->sm_registers, "sm.registers");
    AT_MOST(config->block_shared_bytes, "block.shared_bytes", config->block_shared_optin_bytes,
            "block.shared_optin_bytes");
    AT_MOST(config->block_shared_optin_bytes + config->block_reserved_shared_bytes,
            "block.shared_optin_bytes with block.reserved_shared_bytes", config->sm_shared_bytes, "sm.shared_bytes");
    AT_MOST(config->sm_shared_bytes + config->l1_ways * 128, "sm.shared_bytes with one set of l1.ways lines",
            config->l1_bytes, "l1.bytes");
    if (!config->l1_max_cache_bytes) {
        AT_MOST(config->l1_min_shared_bytes + config->l1_ways * 128,
                "l1.min_shared_bytes with one set of l1.ways lines", config->l1_bytes, "l1.bytes");
    }
    AT_MOST((uint64_t)config->l2_slices * config->l2_ways * 128, "one set of l2.ways lines in each of l2.slices",
            config->l2_bytes, "l2.bytes");
    AT_MOST(config->dram_refresh_cycles * 2, "twice dram.refresh_cycles", config->dram_refresh_interval,
            "dram.refresh_interval");
    AT_MOST(config->gpu_epoch_cycles, "gpu.epoch_cycles", 2 * config->crossbar_latency, "twice crossbar.latency");
    return caches_have_whole_sets(config, why) && address_bits_are_sound(config, why) &&
           gpc_sizes_are_sound(config, why) && policy_counters_fit(config, why);
}
