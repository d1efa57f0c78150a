// One Slurm array. It has a folder, and the folder's name, before Slurm hears of it. So a sweep that is killed at any
// point leaves what the next one needs to find the array, and submits nothing twice.
#pragma once

#include "cli/sweep/runner.h"
#include "cli/sweep/slurm/tools.h"

#define BATCHES_FOLDER ".slurm"
#define BATCH_PREFIX "twinwarp-"
// A line for each task. Its time is when Slurm last had the array under way.
#define JOBS_FILE "jobs.jsonl"

struct task {
    uint32_t run;      // NAME_ABSENT if the study no longer has it
    bool is_accounted; // it has ended, and its run knows
    json_t *fingerprint;

    // From the last reply:
    enum slurm_phase phase;
    char state[24];        // Slurm's word for it, or empty
    bool is_from_accounts; // which lag behind the queue

    unsigned doubts; // replies in a row that left open whether a result will come
    double doubted_since;
};

struct batch {
    const char *folder;
    ARRAY(struct task) tasks;
    struct slurm_job job;
    bool is_taken;                // Slurm is known to have accepted it
    bool is_refused;              // so sbatch said
    bool is_listed, is_under_way; // by the last reply
};

// Reads what the folder knows.
struct batch batch_load(const struct plan *plan, const char *folder);
void batch_free(struct batch *batch);

// These keep a fact for later sweeps too.
void batch_note_taken(struct batch *batch);
void batch_note_under_way(const struct batch *batch);
void batch_note_accounted(const struct batch *batch, size_t task);

// Whether a task has ever started.
bool batch_has_started(const struct batch *batch);
// Whether a task is running, as far as the file system's locks reach.
bool batch_task_is_running(const struct batch *batch, size_t task);
double batch_seconds_unseen(const struct batch *batch);

// slurm_watch.c

// Asks Slurm once, and brings the runs up to date. `doubts` counts the tasks that more replies must decide.
bool slurm_refresh(struct slurm *slurm, size_t *doubts, struct reason *why);
// Asks until there are no doubts, or only a few times for a sweep that changes nothing.
bool slurm_settle(struct slurm *slurm, struct reason *why);
// The longest that Slurm may stay silent.
enum { OUTAGE_SECONDS = 600 };
