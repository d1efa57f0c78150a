// Events that several processes record and wait for. Each function takes any event, shared or not.
#pragma once

#include "frontend-cuda/runtime/stream.h"

// Tells the other processes of the event's latest record, and later of its end.
void announce_record(struct event *event);
// Whether the latest record is another process's, and has not finished.
bool is_pending_elsewhere(struct event *event);
// Returns once that is not so. It keeps the lock: processes share no clock, so this wait takes no simulated time.
cuda_error await_other_process(struct event *event);
