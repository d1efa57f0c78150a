// The two ways to do a plan's runs, and the tally of progress that both show.
#pragma once

#include "cli/sweep/plan.h"

struct tally {
    size_t total, ended, failed;
    double started, shown; // seconds_now()
    bool on_terminal;
};

struct tally tally_start(size_t total);
// Tells of a run that has ended: always if it failed, and otherwise now and then.
void tally_count(struct tally *tally, const struct plan *plan, size_t number);
void tally_show(struct tally *tally);
// Takes the line off a terminal.
void tally_clear(const struct tally *tally);

// Does each run that is not ok, `jobs` at a time or with 0 as many as suit the cores. Returns the signal that
// interrupted it, or 0.
int run_locally(struct plan *plan, unsigned jobs);

// The job arrays of earlier sweeps and of this one that are not yet accounted for.
struct slurm {
    struct plan *plan;
    bool may_write, lacks_accounts;
    ARRAY(struct batch) batches;
    struct tally *tally; // or NULL
};

// Marks the runs that Slurm still has as queued or running, and those that it lost as failed.
bool slurm_open(struct slurm *slurm, struct plan *plan, bool may_write, struct reason *why);
// Submits each run that is neither ok nor under way. With `wait`, it stays until all have ended.
bool slurm_run(struct slurm *slurm, bool wait, struct reason *why);
void slurm_close(struct slurm *slurm);
// What each task of an array runs. Returns the exit status.
int slurm_task(const char *batch_folder);
