// Asynchronous operations, such as cp.async: one is issued, completes later, and then signals.
//
// The executor does an operation's work at once, and holds back its signals, the arrivals at mbarriers that tell other
// threads of it. A driver with a clock marks where in the warp's program each operation stands, and says when all
// before a mark have completed. It must have said so of them all before the warp's block retires. Without a clock,
// nothing is held back.
#pragma once

#include "ir/exec/core.h"

// Stands for all that the warp has executed so far.
static inline uint32_t exec_async_mark(const struct exec_warp *warp) { return warp->signals_made; }
// The warp's operations before the mark have completed. Marks come in their order, and may repeat.
void exec_async_complete(struct exec_warp *warp, uint32_t mark);
