// Tells the chip what fast-forwarded launches do, and spreads the warming of L2 over the host's threads.
#include "device/engine/state.h"
#include "device/observers/events.h"
#include "timing/memory/warming.h"

enum { LINES_PER_THREAD = 250 };

// The observers' watcher, or NULL, stands behind this one.
static const struct exec_watcher *inner;

static struct chip *chip_of(const struct exec_core *core) { return ((struct engine *)core->host->context)->chip; }

static void step(struct exec_core *core, struct exec_warp *warp) {
    core->span_count = 0;
    if (inner && inner->sees[warp->ops[warp->now.pc].inst->opcode])
        inner->step(core, warp);
    else
        exec_step_unwatched(core, warp);
    if (timed_launch_of(warp->block)->warms) warming_note_spans(chip_of(core), core, warp);
}

static void start_block(const struct exec_core *core, const struct exec_block *block) {
    if (inner) inner->block_started(core, block);
    if (timed_launch_of(block)->warms) warming_start_block(chip_of(core), core, block);
}

static void end_block(const struct exec_core *core, const struct exec_block *block) {
    if (inner) inner->block_ending(core, block);
    if (timed_launch_of(block)->warms) warming_end_block(chip_of(core), core, block);
}

const struct exec_watcher *functional_watcher(const struct engine *engine) {
    static struct exec_watcher watcher = {.step = step, .block_started = start_block, .block_ending = end_block};
    bool warms = false;
    array_each (run, &engine->runs) warms |= (*run)->timed.warms;
    inner = observers_watcher();
    if (!warms) return inner;
    watcher.sees_plain = inner && inner->sees_plain;
    for (unsigned opcode = 0; opcode < IR_OPCODE_COUNT; opcode++)
        watcher.sees[opcode] = ir_ops[opcode].flags & (IR_LOADS | IR_STORES) || (inner && inner->sees[opcode]);
    return &watcher;
}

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
                &(struct warming_task){engine->chip, accesses, &run->timed, are_its_own ? &run->timed : NULL,
                                       MAX(run->start, engine->now), parts});
}

static void drop_count(void *context, const char *name, uint64_t count) { (void)context, (void)name, (void)count; }

static void warm_with_accesses(struct engine *engine, const struct run *run, bool are_its_own) {
    touch_list accesses = warming_take_accesses(engine->chip);
    if (!accesses.count) return;
    warm(engine, run, accesses, are_its_own);
    array_free(&accesses);
    policies_take_counts(&engine->chip->policies, run->timed.slot, drop_count, NULL); // they are other launches'
}

void warm_before(struct engine *engine, const struct run *run) {
    warm_with_accesses(engine, run, false);
    warm(engine, run, (touch_list){0}, false);
    chip_drop_transfers(engine->chip);
}

// What has been noted does not say whose it is, so L2 sees such a launch's accesses apart from all others.
static bool has_window(const struct run *run) { return run->timed.l2.window_bytes; }

void warm_start(struct engine *engine, struct run *run) {
    chip_prepare(engine->chip, &run->timed);
    if (has_window(run)) warm_before(engine, run);
    warming_start_launch(engine->chip, &run->timed);
}

void warm_if_full(struct engine *engine, const struct run *run) {
    if (warming_is_full(engine->chip)) warm_with_accesses(engine, run, has_window(run));
}

void warm_end(struct engine *engine, const struct run *run) {
    warming_end_launch(engine->chip, &run->timed);
    if (has_window(run) || engine->options.flushes_l2 || warming_is_full(engine->chip))
        warm_with_accesses(engine, run, has_window(run));
}
