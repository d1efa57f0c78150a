// What GPGPU-Sim prints on stdout, for the scripts that read it. A line for what twinwarp does not count is left out.
#pragma once

#include "device/config/settings.h"
#include "device/queues/launch.h"

#define POWER_LOG_FILE "accelwattch_power_report.log"

bool gpgpu_statistics_attach(const struct settings *settings, struct reason *why);

// Its parts:
// The two lines that name a launch.
void print_kernel_lines(FILE *out, const struct launch *launch);
// Places the power log in the present working folder.
void place_power_log(void);
// Adds a timed launch to it.
void log_power(const struct launch *launch);
