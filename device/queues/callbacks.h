// The program's callbacks. As in NVIDIA's driver they run one at a time on a thread that does nothing else, so they may
// block, or take a lock that the program holds during a call. The caller holds the device lock.
#pragma once

#include "device/queues/queue.h"

struct command;

// OpenCL has one such thread, and CUDA one for each GPU. Each is made when first needed.
enum { OPENCL_CALLBACKS };
static inline unsigned callback_thread_of(const struct tw_gpu *gpu, enum tw_api api) {
    return api == TW_OPENCL ? OPENCL_CALLBACKS : 1 + tw_gpu_index(gpu);
}

// `command` is NULL, or goes to timeline_end_callback once the callback has returned.
void callback_post(unsigned number, struct tw_callback callback, enum tw_status status, struct command *command);
bool callbacks_are_pending(void);
// Whether this thread has posted any since it last asked. Needs no lock.
bool callbacks_were_posted(void);
// Simulated time stands still while callbacks run, so that a run repeats exactly. But one may be waiting for the
// program, and so this gives the host_seconds after which time goes on without them; 0 if it need not wait at all.
double callbacks_awaited_until(void);

bool is_callback_thread(void);
// The calling thread waits for the GPU, or has ceased to. If it is in a callback, time must not wait for that.
void callback_note_wait(bool waits);

// While the program exits its callbacks are dropped, as on hardware: what they use may have been destroyed. The work
// behind them then never runs.
void callbacks_drop(bool drops);
void callbacks_after_fork(void);
