// Says when L2 is to see what functional blocks and copies have done, and spreads that over the host's threads.
#include "device/engine/state.h"
#include "timing/memory/warming.h"

enum { LINES_PER_THREAD = 250 };

static void warm_part(void *context, uint32_t index, unsigned worker) {
    (void)worker;
    warming_apply(context, index);
}

// Every part asks the address map about every line, and a policy's has one state.
static void warm(struct engine *engine, const struct run *run, touch_list accesses, bool are_its_own) {
    uint64_t lines = accesses.count ?: engine->chip->transfer_lines;
    unsigned parts =
        engine->chip->policies.address_map ? 1 : MAX(MIN(lines / LINES_PER_THREAD, engine->options.threads), 1);
    workers_run(engine->workers, parts, parts, warm_part,
                &(struct warming_task){engine->chip, accesses, &run->grid, are_its_own ? &run->grid : NULL,
                                       MAX(run->start, engine->now), parts});
}

static void drop_count(void *context, const char *name, uint64_t count) { (void)context, (void)name, (void)count; }

static void warm_with_accesses(struct engine *engine, const struct run *run, bool are_its_own) {
    touch_list accesses = warming_take_accesses(engine->chip);
    if (!accesses.count) return;
    warm(engine, run, accesses, are_its_own);
    array_free(&accesses);
    policies_take_counts(&engine->chip->policies, run->grid.slot, drop_count, NULL); // they are other launches'
}

static void catch_up(struct engine *engine, const struct run *run) {
    warm_with_accesses(engine, run, false);
    warm(engine, run, (touch_list){0}, false);
    chip_drop_transfers(engine->chip);
}

// What has been noted does not say whose it is, so L2 sees such a launch's accesses apart from all others.
static bool has_window(const struct run *run) { return run->grid.l2.window_bytes; }

// A launch's own functional blocks come before its timed ones too.
static void catch_up_before_timing(struct engine *engine, struct run *run) {
    if (run->has_warm_caches || !has_reached_timing(&run->grid) || run->grid.blocks_done < run->grid.timed_from) return;
    run->has_warm_caches = true;
    catch_up(engine, run);
}

void warm_start(struct engine *engine, struct run *run) {
    catch_up_before_timing(engine, run);
    if (!run->grid.warms) return;
    chip_prepare(engine->chip, &run->grid);
    if (has_window(run)) catch_up(engine, run);
    warming_start_launch(engine->chip, &run->grid);
}

void warm_after_epoch(struct engine *engine, struct run *run) {
    catch_up_before_timing(engine, run);
    if (run->grid.warms && warming_is_full(engine->chip)) warm_with_accesses(engine, run, has_window(run));
}

void warm_end(struct engine *engine, const struct run *run) {
    if (!run->grid.warms) return;
    warming_end_launch(engine->chip, &run->grid);
    if (has_window(run) || engine->options.flushes_l2 || warming_is_full(engine->chip))
        warm_with_accesses(engine, run, has_window(run));
}
