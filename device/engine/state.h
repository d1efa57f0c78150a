// The engine's own state, for its parts.
#pragma once

#include "device/code/kernel.h"
#include "device/engine/engine.h"
#include "device/engine/workers.h"
#include "timing/chip.h"

// A launch under way.
struct run {
    struct chip_launch grid; // the chip's part of it
    struct launch *launch;
    uint64_t start, end;   // cycles; the end is NEVER until it is known
    uint64_t limited_from; // where --max-cycles counts from: its start, or the end of its detailed warming
    counters totals;
    uint64_t warming_work;       // done since its detailed warming began, in timed steps
    bool has_warm_caches;        // L2 has seen all that came before its first timed block
    struct watched_run *watched; // or NULL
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
    uint64_t last_work;       // in timed steps: the last epoch's, which tells how many threads the next is worth
    uint64_t last_requests;   // likewise, since their replies are work for the next
    ARRAY(struct run *) runs; // oldest first
    // Cores, in the order of their commits: those that stored in this epoch, and those that deferred work or faulted.
    ARRAY(struct exec_core *) storing, deferring;
    uint64_t stored_lines;
    uint64_t now;            // cycles
    double parallel_seconds; // of the host, in this call of engine_run
    uint64_t launch_count, epochs;
    bool is_interrupted;
    struct usage used;   // by the timed launches that have ended, and the blocks of all that have started
    uint64_t used_until; // the cycle at which the last of them ended
    struct watchdog watchdog;
};

static inline struct run *run_of(const struct exec_launch *launch) { return launch->owner; }

// Up to where its figures count. One that was stopped stays until its requests have drained, which is no work of its
// own.
static inline uint64_t last_cycle_of(const struct run *run) {
    return run->grid.last_figures ? MAX(run->grid.last_figures->cycle, run->start + 1) : run->end;
}

// Ends a run's blocks where they are.
void engine_fail(struct engine *engine, struct run *run, enum tw_status status);

// epoch.c
// Runs one epoch. Returns the work done, in steps.
uint64_t engine_epoch(struct engine *engine);

// mode.c: which of a run's blocks are timed. That is planned before it starts, and may change after any epoch.
void mode_plan_blocks(const struct engine *engine, struct run *run);
bool mode_is_warming_in_detail(const struct run *run);
void mode_after_epoch(const struct engine *engine, struct run *run);

// overlap.c
struct stale_window find_stale_window(const struct engine *engine, const struct tw_launch *request);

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

// warm.c: at a run's start, after each epoch, and once it has left the engine. See timing/memory/warming.h.
void warm_start(struct engine *engine, struct run *run);
void warm_after_epoch(struct engine *engine, struct run *run);
void warm_end(struct engine *engine, const struct run *run);

// watchdog.c
void watchdog_reset(struct engine *engine);
// Call after each epoch. Returns true once it has proved that no running kernel can ever get on.
bool watchdog_finds_deadlock(struct engine *engine, uint64_t steps);

// services.c
void serve_thread(void *context, const struct exec_thread *thread, struct exec_service *service);

// metrics.c
void fill_metrics(const struct engine *engine, struct run *run);
