// The side of caller.h that the rest of the device layer sees. The caller holds the device lock.
#pragma once

#include "device/nested/caller.h"
#include "device/nested/family.h"
#include "ir/exec/core.h"

struct tw_caller {
    struct command *command; // its kernel's
    const struct exec_thread *thread;
    struct exec_service *service;
};

// Serves an IR_DEVICE_CALL.
void calls_serve(const struct launch *launch, const struct exec_thread *thread, struct exec_service *service);
// A command for the caller's GPU, which is ready once the call has taken its time. NULL on failure.
struct command *caller_create_command(struct tw_caller *caller, struct tw_queue *queue,
                                      const struct tw_command *request, struct reason *why);

// Whether the kernel's threads have queued any work.
bool calls_have_queued(const struct calls *calls);
void calls_note_finish(const struct command *command);
void calls_free(struct calls *calls);
// No kernel is running.
void calls_reset(const struct tw_gpu *gpu);
