// The engine's own state, for its parts.
#pragma once

#include "device/code/kernel.h"
#include "device/engine/engine.h"
#include "device/engine/waiters.h"
#include "device/engine/workers.h"
#include "timing/chip.h"

// A launch under way. A functional one uses the fields of `timed` that describe it, and stays out of the chip.
struct run {
    struct timed_launch timed;
    struct launch *launch;
    uint64_t start, end;  // cycles; the end is NEVER until it is known
    uint64_t *next_block; // functional: for each SM, the next that it starts
    uint32_t first_sm;    // functional: where block 0 runs
    counters totals;
    struct watched_run *watched; // or NULL
};

// An SM in functional mode.
struct quick_sm {
    struct exec_core *core;
    struct resources used;
    uint64_t steps; // in the last epoch
    struct exec_news news;
    struct sm_waiters waiters;
};

struct watchdog {
    uint64_t quiet_steps; // since a launch started or a block ended
    uint64_t progress, next_probe, probe_ends;
    bool is_probing, memory_changed;
    bool is_stuck;       // the last probe found so, and the one under way has not refuted it
    bool polls_host;     // that probe saw reads of memory that the program can write
    bool others_pending; // as engine_run was last told
};

struct engine {
    const struct gpu_config *config;
    struct engine_options options;
    struct engine_host device;
    struct exec_host host;
    struct chip *chip;
    struct workers *workers;
    struct workbench *benches; // one for each worker
    uint64_t epoch_end;
    uint64_t last_work;     // in timed steps: the last epoch's, which tells how many threads the next is worth
    uint64_t last_requests; // likewise, since their replies are work for the next
    struct quick_sm *quick_sms;
    uint32_t next_quick_sm;
    struct waiters waiters;
    ARRAY(struct run *) runs; // oldest first
    // Cores, in the order of their commits: those that stored in this epoch, and those that need attention.
    ARRAY(struct exec_core *) storing, needy;
    uint64_t stored_lines;
    uint64_t now;            // cycles
    double parallel_seconds; // of the host, in this call of engine_run
    uint64_t launch_count;
    struct usage used;   // by the timed launches that have ended, and the blocks of all that have started
    uint64_t used_until; // the cycle at which the last of them ended
    struct watchdog watchdog;
};

static inline struct run *run_of(const struct exec_launch *launch) { return launch->owner; }

// Up to where its figures count. One that was stopped stays until its requests have drained, which is no work of its
// own.
static inline uint64_t last_cycle_of(const struct run *run) {
    return run->timed.last_figures ? MAX(run->timed.last_figures->cycle, run->start + 1) : run->end;
}

// The timed SMs' cores, then the functional ones. Returns NULL for one that has not been built.
static inline struct exec_core *core_at(const struct engine *engine, uint32_t index) {
    uint32_t sms = engine->config->gpu_sms;
    if (index >= sms) return engine->quick_sms[index - sms].core;
    return engine->chip->sms[index] ? engine->chip->sms[index]->core : NULL;
}
#define each_core(core, engine)                                                                                        \
    for (uint32_t index_ = 0; index_ < 2 * (engine)->config->gpu_sms; index_++)                                        \
        for (struct exec_core *core = core_at(engine, index_); core; core = NULL)

// Ends a run's blocks where they are.
void engine_fail(struct engine *engine, struct run *run, enum tw_status status);

// epoch.c
void timed_start(struct engine *engine, struct run *run);
// Runs one epoch of the timed launches, the functional ones or both. Returns the work done, in steps.
uint64_t engine_epoch(struct engine *engine, bool timed, bool functional);

// functional.c
void functional_start(struct engine *engine, struct run *run);
// Runs one SM's quantum. It shares only its launches' totals with other SMs.
void functional_run_sm(struct engine *engine, uint32_t number, unsigned worker);
void functional_stop(struct engine *engine, struct run *run);

// faults.c
// Explains a core's fault and warns of its stray access, if it has them.
void report_faults(struct engine *engine, struct exec_core *core);
void report_timeout(struct engine *engine, struct run *run);
void report_endless_spin(struct engine *engine, struct run *run);

// limits.c, for timed runs: before one starts, between epochs, and once one has left the engine and has its metrics.
void limits_admit(struct engine *engine, struct run *run);
void limits_enforce(struct engine *engine);
void limits_settle(struct engine *engine, const struct run *run);
// The cycle at which the limit on cycles will be reached, or NEVER.
uint64_t limits_deadline(const struct engine *engine);

// warm.c: see timing/memory/warming.h.
// What watches the functional cores for now, which may be nothing.
const struct exec_watcher *functional_watcher(const struct engine *engine);
// Lets L2 see what fast-forwarded launches and copies have done since it last did.
void warm_before(struct engine *engine, const struct run *run);
// For a run that warms: at its start, after each epoch, and once it has left the engine.
void warm_start(struct engine *engine, struct run *run);
void warm_if_full(struct engine *engine, const struct run *run);
void warm_end(struct engine *engine, const struct run *run);

// watchdog.c
void watchdog_reset(struct engine *engine);
// Call after each epoch. Returns true once it has proved that no running kernel can ever get on.
bool watchdog_finds_deadlock(struct engine *engine, uint64_t steps);

// services.c
uint64_t serve_thread(void *context, const struct exec_thread *thread, enum ir_opcode service,
                      const uint64_t *arguments, enum exec_fault_kind *fault);

// metrics.c
void fill_metrics(const struct engine *engine, struct run *run);
