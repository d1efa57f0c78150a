#include "timing/dependents.h"

// A timed block that has triggered keeps its place on the core until it leaves the SM.
bool chip_has_triggered(const struct chip *chip, const struct chip_launch *launch) {
    uint64_t blocks = launch->blocks_done;
    if (blocks + launch->exec.triggered_blocks < launch->blocks) return false;
    each_core (core, chip)
        each_bit (slot, core->used_blocks)
            blocks += core->blocks[slot].launch == &launch->exec && core->blocks[slot].has_triggered;
    return blocks == launch->blocks;
}

// Returns whether any had waited.
static bool wake_warps(struct exec_core *core, const struct exec_launch *launch) {
    bool any = false;
    each_bit (slot, core->used_warps) {
        struct exec_warp *warp = &core->warps[slot];
        if (warp->state != WARP_AWAITS_GRIDS || warp->block->launch != launch) continue;
        warp->state = WARP_RUNNING;
        any = true;
    }
    return any;
}

void chip_end_grid_waits(struct chip *chip, struct chip_launch *launch, uint64_t cycle) {
    launch->exec.awaits_grids = false;
    each_core (core, chip) {
        struct sm *sm = chip->sms[core->number];
        if (!wake_warps(core, &launch->exec) || !sm || !is_in_timing(launch)) continue;
        uint64_t time = fifo_length(&sm->starts) ? MAX(cycle, array_last(&sm->starts).time) : cycle;
        fifo_push(&sm->starts, {.time = time});
        chip->status[core->number].next_event = MIN(chip->status[core->number].next_event, time);
    }
}
