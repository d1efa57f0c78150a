// The line on a terminal that shows how far a long launch has come. The caller holds the device lock.
#pragma once

#include "device/queues/launch.h"

// `number` tells one launch from the next. The line appears once the same one has been shown for a second.
void progress_show(const struct launch *launch, uint64_t number, uint64_t elapsed_ps);
// To be called before anything else may print.
void progress_hide(void);
