// L1 is not coherent: ld.global.nc gives what its SM first read, though another SM has written there since. A valid
// kernel cannot tell. But some overwrite their own __restrict__ input, and work on hardware because each SM has read it
// before any block ends. Loads here otherwise read memory itself, so where that may happen each SM keeps a copy.
#pragma once

#include "ir/exec/memory/log.h"

struct stale_window {
    uint64_t address;
    uint32_t bytes; // 0 for none
    uint32_t cores;
    struct stale_copy **copies; // by core, made when first needed
};

struct stale_window stale_window_create(uint64_t address, uint32_t bytes, uint32_t cores);
void stale_window_free(struct stale_window *window);
// Replaces what the span has read within the window with what this core first read there. Not for a block that has
// written to global memory, which may be reading its own results.
void stale_overlay(const struct stale_window *window, const struct exec_core *core, const struct exec_span *span,
                   struct lane_words *words);
