// Functional mode: the same cores and commits, with a quantum of instructions in place of cycles.
// Block i of a launch belongs to one SM, by its number. An SM runs each block as far as it can before it starts the
// next, so blocks that never wait reuse one set of registers, and blocks that do wait fill the GPU as on hardware.
#include "device/engine/state.h"
#include "ir/exec/stretch.h"

enum {
    WARP_QUANTUM = 512,   // steps in a turn
    BLOCK_QUANTUM = 8192, // steps after which a block's warps get no further turn in this epoch
    SM_QUANTUM = 1024,    // steps of blocks that have finished, after which no more start in this epoch
    POLLING_STEPS = 64,   // what a turn of a polling loop counts as: nothing that it waits for changes within a turn
    LONGEST_POLL = 128,   // steps in a turn of a loop that only waits
};

void functional_start(struct engine *engine, struct run *run) {
    uint32_t sms = engine->config->gpu_sms;
    if (engine->runs.count == 1) engine->next_quick_sm = 0;
    run->first_sm = engine->next_quick_sm;
    engine->next_quick_sm = (run->first_sm + run->timed.blocks) % sms;
    run->next_block = NEW_ARRAY(uint64_t, sms);
    for (uint32_t i = 0; i < sms; i++) run->next_block[(run->first_sm + i) % sms] = i;
}

// Tells polling from work, after a turn that went `waits` times round a waiting loop. A poll of a line that an atomic
// is about to change is deferred, which opens the line in the log and ends the turn early.
static void judge_turn(struct quick_sm *sm, const struct exec_warp *warp, uint64_t steps, unsigned waits,
                       bool has_logged) {
    const struct exec_span *last = sm->core->spans->lanes ? sm->core->spans : NULL;
    bool goes_on = warp->state == WARP_RUNNING || warp->state == WARP_AT_COMMIT;
    bool is_short = steps <= (uint64_t)MAX(waits, 1) * (LONGEST_POLL + POLLING_STEPS);
    bool may_be_poll = !last ? is_short
                             : (is_short || last->access == EXEC_UPDATE) && last->access != EXEC_WRITE &&
                                   (last->space == IR_GLOBAL || last->space == IR_SHARED);
    if (goes_on && may_be_poll && (!has_logged || (last && last->is_deferred)))
        waiters_note_poll(&sm->waiters, warp->slot, last, waits);
    else
        waiters_note_work(&sm->waiters, warp->slot);
}

// Returns what the turn counts as.
ALWAYS_INLINE uint64_t take_turn(struct quick_sm *sm, struct exec_warp *warp, const struct op_cost *costs,
                                 struct exec_tally *tallies, const struct exec_watcher *watcher) {
    if (warp->state != WARP_RUNNING) return 0;
    struct exec_core *core = sm->core;
    uint64_t steps = 0;
    unsigned waits = 0;
    size_t stored_lines = core->log.lines.count;
    core->spans->lanes = 0; // until it makes an access
    while (steps < WARP_QUANTUM && warp->state == WARP_RUNNING) {
        struct exec_stretch stretch = stretch_open(core, warp, tallies, watcher);
        uint64_t began = core->clock;
        do {
            stretch_run_plain(&stretch);
            core->clock = began + (stretch.pc - stretch.start);
            if (UNLIKELY(costs[stretch.pc].yields)) {
                steps += POLLING_STEPS - 1;
                waits += warp->ops[stretch.pc].inst->may_wait;
            }
        } while (stretch_run_one(&stretch) && steps + (stretch.pc - stretch.start) < WARP_QUANTUM);
        stretch_close(&stretch);
        core->clock++;
        steps += stretch.pc - stretch.start;
    }
    if (UNLIKELY(waits || sm->waiters.polling >> warp->slot & 1))
        judge_turn(sm, warp, steps, waits, core->log.lines.count > stored_lines);
    else
        waiters_note_work(&sm->waiters, warp->slot);
    return steps;
}

static void retire(struct quick_sm *sm, struct exec_block *block) {
    struct run *run = run_of(block->launch);
    waiters_dismiss(&sm->waiters, block->warps);
    exec_block_retire(sm->core, block);
    resources_add(&sm->used, run->timed.block_needs, -1);
    __atomic_fetch_add(&run->timed.blocks_done, 1, __ATOMIC_RELAXED);
}

// Returns whether the block finished.
HOT static bool run_block(struct quick_sm *sm, struct exec_block *block) {
    struct exec_core *core = sm->core;
    const struct op_cost *costs = run_of(block->launch)->timed.costs->ops;
    uint64_t steps = 0, before;
    struct exec_tally *tallies = exec_own_tallies(core, block->launch);
    do {
        before = steps;
        each_bit (slot, block->live_warps & ~sm->waiters.asleep) {
            struct exec_warp *warp = &core->warps[slot];
            steps += UNLIKELY(core->watcher) ? take_turn(sm, warp, costs, tallies, core->watcher)
                                             : take_turn(sm, warp, costs, tallies, NULL);
        }
    } while (steps > before && steps < BLOCK_QUANTUM);

    if (block->live_warps) return false;
    retire(sm, block);
    return true;
}

static void start_blocks(struct engine *engine, uint32_t number, struct run *run, unsigned worker) {
    struct quick_sm *sm = &engine->quick_sms[number];
    uint64_t *next = &run->next_block[number], finished_steps = 0;
    while (*next < run->timed.blocks && finished_steps < SM_QUANTUM &&
           blocks_that_fit(engine->config, sm->used, run->timed.block_needs)) {
        if (!sm->core) {
            sm->core = exec_core_create(&engine->host, number, engine->config->gpu_clock_mhz);
            sm->core->stops_for_results = true;
            exec_core_resume(sm->core, worker);
        }
        if (sm->core->faults.count) return;
        uint64_t began = sm->core->clock = MAX(sm->core->clock, engine->now);
        resources_add(&sm->used, run->timed.block_needs, 1);
        if (run_block(sm, exec_block_start(sm->core, &run->timed.exec, *next)))
            finished_steps += sm->core->clock - began;
        *next += engine->config->gpu_sms;
    }
}

void functional_run_sm(struct engine *engine, uint32_t number, unsigned worker) {
    struct quick_sm *sm = &engine->quick_sms[number];
    uint64_t began = sm->core ? MAX(sm->core->clock, engine->now) : engine->now;
    if (sm->core) {
        sm->core->clock = began;
        exec_core_resume(sm->core, worker);
        sm->core->changers = 0;
        each_bit (slot, sm->core->used_blocks) {
            struct exec_block *block = &sm->core->blocks[slot];
            if (block->live_warps & ~block->waiting_warps & ~sm->waiters.asleep) run_block(sm, block);
        }
    }
    array_each (run, &engine->runs)
        if ((*run)->next_block && !(*run)->timed.is_stopped && (*run)->start <= engine->now)
            start_blocks(engine, number, *run, worker);
    sm->steps = sm->core && sm->core->clock > began ? sm->core->clock - began : 0;
    if (sm->steps) sm->news = exec_news_of(sm->core);
}

void functional_stop(struct engine *engine, struct run *run) {
    for (struct quick_sm *sm = engine->quick_sms; sm < engine->quick_sms + engine->config->gpu_sms; sm++)
        each_bit (slot, sm->core ? sm->core->used_blocks : 0) {
            struct exec_block *block = &sm->core->blocks[slot];
            if (run_of(block->launch) != run) continue;
            exec_block_abandon(sm->core, block);
            retire(sm, block);
        }
    run->timed.is_stopped = true;
    run->timed.blocks = run->timed.blocks_done;
}
