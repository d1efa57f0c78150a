// Runs Slurm's own commands.
#pragma once

#include "cli/sweep/slurm/replies.h"
#include "cli/sweep/study_file.h"

bool slurm_read_limits(struct slurm_limits *limits, struct reason *why);

// A controller that is busy may take an array although sbatch fails, or long after.
enum slurm_answer { SLURM_ACCEPTED, SLURM_REFUSED, SLURM_UNSURE };
// Submits `folder`/SLURM_SCRIPT as an array named after the folder, where task N logs to N.log.
#define SLURM_SCRIPT "task.sh"
enum slurm_answer slurm_submit(const char *folder, size_t tasks, unsigned cores, const texts *options,
                               struct slurm_job *job, struct reason *why);

// Visits the tasks in the queue, which include those that ended in the last minutes. Commas separate the names.
bool slurm_list_tasks(const char *arrays, const char *cluster, task_visitor *visit, void *context, struct reason *why);
// Visits those in the accounts, and any older job of the same number. Not every cluster keeps accounts.
bool slurm_recall_tasks(const struct slurm_job *job, task_visitor *visit, void *context);
