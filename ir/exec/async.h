// Asynchronous operations, such as cp.async: one is issued, completes later, and then signals.
//
// The executor does an operation's work at once, and holds back its signals, the arrivals at mbarriers that tell other
// threads of it. A driver with a clock marks where in the warp's program each operation stands, and says when all
// before a mark have completed. It must have said so of them all before the warp's block retires. Without a clock,
// nothing is held back. A bulk load signals by itself, and in any order: see exec_bulk_complete.
#pragma once

#include "ir/exec/memory/access.h"

// Stands for all that the warp has executed so far.
static inline uint32_t exec_async_mark(const struct exec_warp *warp) { return warp->signals_made; }
// The warp's operations before the mark have completed. Marks come in their order, and may repeat.
void exec_async_complete(struct exec_core *core, struct exec_warp *warp, uint32_t mark);

// Makes the running warp try its copy again after the commit, if that has atomics on its bytes. Returns whether it
// does. Once is enough: any atomics that come meanwhile are not ordered before the copy.
static inline bool exec_postpone_copy(struct exec_core *core, bool is_unsettled) {
    struct exec_warp *warp = core->warp;
    warp->repeats_copy = is_unsettled && !warp->repeats_copy;
    if (!warp->repeats_copy) return false;
    core->span_count = 0;
    warp->now.pc--;
    exec_await_commit(core);
    return true;
}
