// GPU configurations as text: the presets and users' files.
#pragma once

#include "device/gpgpu_sim/job.h"

#include <stdio.h>

#define DEFAULT_PRESET "h100"

struct preset {
    const char *name, *text;
};

// The files of configs/, built in. The last has no name.
extern const struct preset presets[];

const struct preset *preset_named(const char *name);
// Loads a preset or, if there is none of that name, a file. Keys that it leaves out have the default preset's values.
// Each key is checked against its range, but not against the others.
bool config_load(struct gpu_config *config, const char *name, struct reason *why);
// The same, and a file in GPGPU-Sim's format also fills the job. Whatever the outcome, gpgpu_job_free releases that.
bool config_load_job(struct gpu_config *config, struct gpgpu_job *job, const char *name, struct reason *why);
// Writes every key with its unit and meaning, as a file that config_load reads.
void config_print(const struct gpu_config *config, FILE *out);
