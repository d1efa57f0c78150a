// An SM's translation lookaside buffer. It only takes time: the addresses that timing sees are physical already.
#pragma once

#include "timing/launch.h"
#include "timing/memory/cache.h"

struct tlb {
    struct cache pages;
    uint32_t last_page;         // the one that it translated last, plus one
    uint32_t first_walk_cycles; // what its next request waits for the page tables
};

static inline void tlb_init(struct tlb *tlb, const struct gpu_config *config) {
    cache_configure(&tlb->pages, (uint64_t)config->tlb_entries * LINE_BYTES, config->tlb_entries);
}

static inline void tlb_free(struct tlb *tlb) { cache_free(&tlb->pages); }

// For a launch that starts with empty caches.
static inline void tlb_make_cold(struct tlb *tlb, const struct gpu_config *config) {
    tlb->first_walk_cycles = config->tlb_cold_cycles;
    tlb->last_page = 0;
}

// Returns the cycles that a request for the line waits for its translation.
ALWAYS_INLINE unsigned tlb_translate(struct tlb *tlb, const struct gpu_config *config, uint32_t line) {
    uint32_t page = line >> __builtin_ctz(config->tlb_page_bytes / LINE_BYTES);
    if (LIKELY(page + 1 == tlb->last_page)) return 0;
    tlb->last_page = page + 1;
    unsigned walk = tlb->first_walk_cycles;
    tlb->first_walk_cycles = 0;
    return walk + (cache_touch(&tlb->pages, page) ? 0 : config->tlb_miss_cycles);
}
