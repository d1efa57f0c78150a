// The race check within a cluster: its barrier, and what a block does to its peers. That is checked when the thread
// executes it, and not when it arrives, since only what the program has synchronised counts.
#pragma once

#include "device/observers/race/state.h"

// The block of that rank in the step's cluster, which may be its own. NULL if it has ended.
struct block_races *races_of_rank(struct race_check *check, const struct observed_step *step, unsigned rank);
// The lane has just used a peer's shared memory, so the peer must not end before it knows that.
void note_visitor(struct block_races *home, const struct block_races *races, const struct observed_step *step,
                  unsigned lane, uint32_t address, uint32_t bytes);
// Whoever sees the phase of that mbarrier end is ordered after what the lane has done.
void signal_mbarrier(struct block_races *home, struct block_races *races, unsigned warp, unsigned lane,
                     uint32_t mbarrier);
void access_peer(struct race_check *check, struct block_races *races, const struct observed_step *step,
                 const struct exec_span *span);
// The second half of st.async and red.async.
void signal_stores(struct race_check *check, struct block_races *races, const struct observed_step *step);
// For a block that has come to its end.
void report_late_visitors(const struct race_check *check, const struct block_races *races);

// An exit counts as an arrival.
void arrive_at_cluster_barrier(struct race_check *check, const struct observed_step *step);
void open_cluster_barrier(struct race_check *check, const struct exec_core *core, const struct exec_block *block);
void leave_cluster_barrier(struct race_check *check, struct block_races *races, const struct exec_warp *warp);
