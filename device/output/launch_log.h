// The launches of this process, in order: names them, and reports them in the records and in the summary at exit.
// The caller holds the device lock.
#pragma once

#include "device/output/records.h"

struct logged_launch;

// Sets the launch's name and mode.
struct logged_launch *launch_log_begin(struct launch *launch, const char *mangled_name, const struct tw_range *ranges);
void launch_log_end(struct logged_launch *logged, const struct launch *launch, const struct record_origin *origin);
// The number that the next launch will get.
uint64_t launch_log_count(void);
// Writes the records that still wait for a launch that never ran, and the summary.
void launch_log_close(void);
// Forgets the parent's launches, which must then not be ended.
void launch_log_after_fork(void);
