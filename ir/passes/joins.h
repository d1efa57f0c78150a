// The parts of the pass that places joins.
#pragma once

#include "ir/passes/analysis/cfg.h"

// The paths along which lanes can still meet others, with one more block, the last, that all exits lead to.
struct meeting_paths {
    struct cfg cfg;
    bool *has_dead_end; // for each block: whether the lanes that go one of its ways meet no others before they exit
};
struct meeting_paths find_meeting_paths(const struct ir_function *function, const struct cfg *cfg);

// Sets may_spin and may_wait.
void mark_waits(struct ir_function *function, const struct cfg *cfg);
