// Keeps a GPU's timed launches within the limits on their sum. Once one is reached no more start, and the last to end
// is marked.
#include "device/engine/mix.h"
#include "device/engine/state.h"
#include "timing/stopping.h"

#define each_timed_run(at, engine)                                                                                     \
    array_each (at, &(engine)->runs)                                                                                   \
        if ((*at)->launch->timed)

static bool is_at_limit(uint64_t used, uint64_t limit) { return limit && used >= limit; }

void limits_admit(struct engine *engine, struct run *run) {
    uint64_t limit = engine->options.limits.blocks, before = engine->used.blocks;
    engine->used.blocks += run->grid.blocks;
    run->launch->is_at_limit = is_at_limit(engine->used.blocks, limit);
    if (run->launch->is_at_limit) run->grid.blocks = before < limit ? limit - before : 1;
}

// Launches that overlap count their cycles once, from this one on.
static uint64_t first_uncounted_cycle(const struct engine *engine) {
    uint64_t first = NEVER;
    each_timed_run (run, engine) first = MIN(first, (*run)->start);
    return MAX(first, engine->used_until);
}

uint64_t limits_deadline(const struct engine *engine) {
    uint64_t limit = engine->options.limits.cycles, first = limit ? first_uncounted_cycle(engine) : NEVER;
    return first == NEVER ? NEVER : first + limit - MIN(limit, engine->used.cycles);
}

static bool has_issued_enough(const struct engine *engine) {
    uint64_t limit = engine->options.limits.thread_instructions, most = engine->used.thread_instructions,
             passing = most;
    if (!limit) return false;
    each_timed_run (run, engine) {
        counters totals = {0};
        chip_count_instructions(engine->chip, &(*run)->grid, totals);
        most += totals[THREAD_INSTRUCTIONS];
    }
    if (most < limit) return false;
    each_timed_run (run, engine) {
        counters totals = {0};
        chip_count_instructions(engine->chip, &(*run)->grid, totals);
        passing += mix_of_launch(engine->chip, &(*run)->grid, totals).passing_threads;
    }
    return passing >= limit;
}

// The program ends here and the chip never runs again, so nothing waits for the requests that are under way.
void limits_enforce(struct engine *engine) {
    uint64_t blocks_done = engine->used.blocks_done, until = 0;
    each_timed_run (run, engine) {
        blocks_done += (*run)->grid.blocks_done;
        until = MAX(until, MIN((*run)->end, engine->now));
    }
    if (until < limits_deadline(engine) && !is_at_limit(blocks_done, engine->options.limits.blocks_done) &&
        !has_issued_enough(engine))
        return;
    each_timed_run (at, engine) {
        struct run *run = *at;
        run->launch->is_at_limit = true;
        if (run->end == NEVER) engine_fail(engine, run, TW_TIMEOUT);
        run->end = MIN(run->end, MAX(engine->now, run->start + 1));
    }
}

void limits_settle(struct engine *engine, const struct run *run) {
    uint64_t first = MAX(MIN(run->start, first_uncounted_cycle(engine)), engine->used_until),
             until = last_cycle_of(run);
    engine->used.cycles += until - MIN(until, first);
    engine->used_until = MAX(engine->used_until, until);
    engine->used.blocks_done += run->grid.blocks_done;
    engine->used.thread_instructions += (uint64_t)launch_metric(run->launch, METRIC_PASSING_INSTRUCTIONS);
    each_timed_run (other, engine) {
        (*other)->launch->is_at_limit |= run->launch->is_at_limit;
        run->launch->is_at_limit = false;
    }
}
