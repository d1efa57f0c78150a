// A warp whose mbarrier.try_wait fails sleeps until the phase ends or its time is up, and takes no issue slots.
#include "ir/exec/sync/mbarrier.h"
#include "timing/sm/subcore/arbiter.h"

void sm_fall_asleep(struct sm *sm, unsigned slot) {
    sm->at_mbarrier |= UINT64_C(1) << slot;
    sm->warps[slot].not_before = NEVER;
    sm->warps[slot].held_for = STALL_LONG_SCOREBOARD;
    sm_set_alarm(sm, sm->times_out_at[slot] = sm->now + sm->config->mbarrier_wait_cycles);
}

static uint64_t wakes_at(const struct sm *sm, unsigned slot) {
    const struct gpu_config *config = sm->config;
    const struct exec_warp *warp = sm->warps[slot].executing;
    uint64_t since = sm->times_out_at[slot] - config->mbarrier_wait_cycles;
    uint64_t slept = round_up(sm->now - since, warp->now.lanes == warp->live ? 1 : config->mbarrier_diverged_cycles);
    return since + slept + config->mbarrier_wake_cycles;
}

void sm_wake_sleepers(struct sm *sm) {
    each_bit (slot, sm->at_mbarrier) {
        if (sm->warps[slot].executing->state == WARP_AT_MBARRIER) continue;
        sm->at_mbarrier &= ~(UINT64_C(1) << slot);
        sm->warps[slot].not_before = wakes_at(sm, slot);
        sm_look_again_at(sm, slot);
    }
}

void sm_time_out_sleepers(struct sm *sm) {
    each_bit (slot, sm->at_mbarrier) {
        if (sm->times_out_at[slot] <= sm->now)
            exec_end_sleep(sm->warps[slot].executing);
        else
            sm_set_alarm(sm, sm->times_out_at[slot]);
    }
    sm_wake_sleepers(sm);
}
