// Slurm's own commands, and what they print.
#pragma once

#include "cli/sweep/study_file.h"

struct slurm_limits {
    size_t array_tasks, jobs;
};

bool slurm_read_limits(struct slurm_limits *limits, struct reason *why);

struct slurm_job {
    uint64_t number;  // 0 if it is not known
    char cluster[64]; // empty for the one that this machine belongs to
};

// Reads a line of `sbatch --parsable`.
bool slurm_parse_job(const char *line, struct slurm_job *job);

// A controller that is busy may take an array although sbatch fails, or long after.
enum slurm_answer { SLURM_ACCEPTED, SLURM_REFUSED, SLURM_UNSURE };
// Submits `folder`/SLURM_SCRIPT as an array named after the folder, where task N logs to N.log.
#define SLURM_SCRIPT "task.sh"
enum slurm_answer slurm_submit(const char *folder, size_t tasks, unsigned cores, const texts *options,
                               struct slurm_job *job, struct reason *why);

struct slurm_tasks {
    size_t first, last, step;
};
// `state` is Slurm's word for it, such as PENDING.
typedef void task_visitor(void *context, const char *array, struct slurm_tasks tasks, const char *state);
// Visits the tasks in the queue, which include those that ended in the last minutes. Commas separate the names.
bool slurm_list_tasks(const char *arrays, const char *cluster, task_visitor *visit, void *context, struct reason *why);
// Visits those in the accounts, and any older job of the same number. Not every cluster keeps accounts.
bool slurm_recall_tasks(const struct slurm_job *job, task_visitor *visit, void *context);

// From the least hope of a result to the most.
enum slurm_phase { SLURM_UNLISTED, SLURM_FAILED, SLURM_MAY_REQUEUE, SLURM_COMPLETED, SLURM_QUEUED, SLURM_RUNNING };
enum slurm_phase slurm_phase_of(const char *state);
