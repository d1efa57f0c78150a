// Reads what Slurm's commands print.
#pragma once

#include "base/util.h"

struct slurm_limits {
    size_t array_tasks, jobs;
};

// From `scontrol show config`.
struct slurm_limits slurm_parse_limits(const char *config);

struct slurm_job {
    uint64_t number;  // 0 if it is not known
    char cluster[64]; // empty for the one that this machine belongs to
};

// Reads a line of `sbatch --parsable`.
bool slurm_parse_job(const char *line, struct slurm_job *job);
// Finds that line in all that sbatch printed, which it cuts up.
bool slurm_find_job(char *output, struct slurm_job *job);

struct slurm_tasks {
    size_t first, last, step;
};
// `state` is Slurm's word for it, such as PENDING.
typedef void task_visitor(void *context, const char *array, struct slurm_tasks tasks, const char *state);
// Cuts up what squeue or sacct printed.
void slurm_visit_tasks(char *output, task_visitor *visit, void *context);

// Ordered, and compared so: from the least hope of a result to the most.
enum slurm_phase { SLURM_UNLISTED, SLURM_FAILED, SLURM_MAY_REQUEUE, SLURM_COMPLETED, SLURM_QUEUED, SLURM_RUNNING };
enum slurm_phase slurm_phase_of(const char *state);
