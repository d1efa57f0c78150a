// A gpgpusim.config as a whole: a GPU, how to run, and what became of each option.
#pragma once

#include "device/engine/limits.h"
#include "timing/config/config.h"

#include <stdio.h>

#define GPGPU_SIM_FILE "gpgpusim.config"

struct gpgpu_job {
    bool is_functional, flushes_l2, counts_active_lanes, logs_power;
    struct usage limits; // 0 for none
    uint64_t stack_bytes, heap_bytes;

    // For the user, and NULL unless such a file was read. Every option that it gives is in `mapped`, `unmodelled` or
    // `run_options`.
    char *path;
    char *mapped, *caveats;         // a line for each option, with its keys or with what of it is lost
    char *unmodelled, *run_options; // names, each after a space
};

bool is_gpgpu_sim_file(const char *path, const char *text);
// The reason names the file, the line and the field. Whatever the outcome, gpgpu_job_free releases the job.
bool gpgpu_job_load(struct gpgpu_job *job, struct gpu_config *config, const char *path, const char *text,
                    struct reason *why);
void gpgpu_job_free(struct gpgpu_job *job);
// Says what is not modelled. Unless `is_obeyed`, that includes how to run.
void gpgpu_job_warn(const struct gpgpu_job *job, bool is_obeyed);
// Writes what became of each option, as comments for the head of a configuration of ours.
void gpgpu_job_print(const struct gpgpu_job *job, FILE *out);
