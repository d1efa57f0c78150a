// One epoch: the SMs run, their stores commit, and then what they deferred does while the memory partitions run.
#include "base/host/clock.h"
#include "device/engine/state.h"

enum {
    WORK_PER_THREAD = 400, // in timed steps: about ten times what waking a thread costs
    WORK_PER_REQUEST = 3,
    WORK_PER_NEW_WARP = 20, // it executes ahead when it starts
    LINES_PER_THREAD = 250, // of stores
    FUNCTIONAL_SPEED_UP = 4,
};

static unsigned threads_for(const struct engine *engine, uint64_t shares) {
    return MIN(shares, engine->options.threads);
}

static void run_tasks(struct engine *engine, unsigned threads, uint32_t count, worker_task *task, void *context) {
    double began = host_seconds();
    workers_run(engine->workers, threads, count, task, context);
    engine->parallel_seconds += host_seconds() - began;
}

void timed_start(struct engine *engine, struct run *run) {
    chip_start(engine->chip, &run->timed, run->start, engine->options.flush_caches);
    warm_before(engine, run);
}

static void take_news(struct engine *engine, struct exec_core *core, struct exec_news news) {
    engine->stored_lines += news.stored_lines;
    if (news.stored_lines) array_push(&engine->storing, core);
    // A debugger reads through any core's log, which must then be cleared at the commit.
    if (news.needs_attention || engine->options.keeps_order) array_push(&engine->needy, core);
}

static void run_timed_sm(void *context, uint32_t index, unsigned worker) {
    struct engine *engine = context;
    chip_run_sm(engine->chip, index, &engine->benches[worker], worker, engine->now, engine->epoch_end);
}

static uint64_t run_timed_sms(struct engine *engine, unsigned threads, uint64_t *requests) {
    struct chip *chip = engine->chip;
    crossbar_open_round(&chip->crossbar.requests);
    run_tasks(engine, threads, chip->sms_built, run_timed_sm, engine);
    uint64_t steps = 0;
    for (const struct sm_news *news = chip->news; news < chip->news + chip->sms_built; news++) {
        if (!news->has_run) continue;
        steps += news->steps;
        *requests += news->requests;
        take_news(engine, news->core, news->executed);
    }
    return steps;
}

static void run_functional_sm(void *context, uint32_t index, unsigned worker) {
    struct engine *engine = context;
    if (engine->quick_sms[index].core) engine->quick_sms[index].core->watcher = engine->host.watcher;
    functional_run_sm(engine, index, worker);
}

// The nominal clock counts the steps of the busiest SM.
static uint64_t run_functional_sms(struct engine *engine, unsigned threads) {
    uint64_t steps = 0;
    const struct exec_watcher *for_timed = engine->host.watcher;
    engine->host.watcher = functional_watcher(engine); // a new core takes the host's
    waiters_wake(engine);
    run_tasks(engine, threads, engine->config->gpu_sms, run_functional_sm, engine);
    engine->host.watcher = for_timed;
    for (const struct quick_sm *sm = engine->quick_sms; sm < engine->quick_sms + engine->config->gpu_sms; sm++) {
        if (!sm->steps) continue;
        steps += sm->steps;
        engine->epoch_end = MAX(engine->epoch_end, engine->now + sm->steps);
        take_news(engine, sm->core, sm->news);
    }
    return steps;
}

static void commit_shard(void *context, uint32_t shard, unsigned worker) {
    const struct engine *engine = context;
    (void)worker;
    array_each (core, &engine->storing) log_commit_shard(&(*core)->log, shard);
}

static void run_partition(void *context, uint32_t index, unsigned worker) {
    struct engine *engine = context;
    chip_run_partition(engine->chip, index, worker, engine->now, engine->epoch_end);
}

// Partitions know no values, the commit no times and the dispatcher neither of them, so they run side by side. What was
// deferred commits on the caller's thread, which may hold the lock of the stream that printf writes to. Either way, the
// stores to one line land in the order of the SMs. Returns how many warps have been dispatched.
static uint64_t run_memory_side(struct engine *engine, bool timed, uint64_t requests) {
    struct chip *chip = engine->chip;
    bool *changed = engine->watchdog.is_probing ? &engine->watchdog.memory_changed : NULL;
    unsigned committers = changed ? 1 : threads_for(engine, engine->stored_lines / LINES_PER_THREAD);
    if (committers > 1) run_tasks(engine, committers, LOG_SHARDS, commit_shard, engine);
    if (timed) crossbar_open_round(&chip->crossbar.replies);
    double began = host_seconds();
    workers_start(engine->workers,
                  threads_for(engine, WORK_PER_REQUEST * (requests + engine->last_requests) / WORK_PER_THREAD),
                  timed ? chip->partition_count : 0, run_partition, engine);
    double alone = host_seconds();
    for (size_t i = 0; committers <= 1 && i < engine->storing.count; i++)
        log_commit_stores(&engine->storing.items[i]->log, changed);
    array_each (core, &engine->needy) exec_commit_deferred(*core, changed);
    uint64_t warps = timed ? chip_run_rest(chip, engine->now, engine->epoch_end) : 0;
    double joined = host_seconds();
    workers_finish(engine->workers);
    engine->parallel_seconds += alone - began + host_seconds() - joined;
    engine->last_requests = requests;
    return warps;
}

uint64_t engine_epoch(struct engine *engine, bool timed, bool functional) {
    uint64_t start = engine->now, functional_steps = 0, timed_steps = 0, requests = 0;
    unsigned threads = threads_for(engine, engine->last_work / WORK_PER_THREAD);
    if (!engine->options.keeps_order) workers_turn_round(engine->workers);
    engine->storing.count = engine->needy.count = engine->stored_lines = 0;
    engine->epoch_end = start + 1;
    if (functional) functional_steps = run_functional_sms(engine, threads);
    if (timed) {
        engine->epoch_end = start + chip_epoch_cycles(engine->config);
        timed_steps = run_timed_sms(engine, threads, &requests);
    }
    uint64_t new_warps = run_memory_side(engine, timed, requests);
    if (timed) chip_close_epoch(engine->chip);
    engine->now = engine->epoch_end;
    engine->last_work = timed_steps + WORK_PER_REQUEST * requests + WORK_PER_NEW_WARP * new_warps +
                        functional_steps / FUNCTIONAL_SPEED_UP;
    array_each (core, &engine->needy) report_faults(engine, *core);
    array_each (run, &engine->runs)
        if ((*run)->timed.warms) warm_if_full(engine, *run);
    return functional_steps + timed_steps;
}
