// The handles by which processes share memory and events.
#pragma once

#include "frontend-cuda/common/runtime.h"

#include <unistd.h>

// Arbitrary, so that other bytes are unlikely to pass for a handle.
enum shared_kind { SHARES_MEMORY = 0x6d777774, SHARES_EVENT = 0x65777774 };

// The start of a cudaIpcMemHandle_t or cudaIpcEventHandle_t. Those are passed by value, and the driver's entry points
// hand on only this much of their stack.
struct shared_handle {
    enum shared_kind kind;
    struct tw_shared_part part;
};
_Static_assert(sizeof(struct shared_handle) <= 5 * sizeof(uintptr_t), "see driver/entry_points.c");

static inline cuda_error give_shared_handle(void *result, enum shared_kind kind, struct tw_shared_part part) {
    enum { HANDLE_BYTES = 64 };
    // Programs compare whole handles, padding included.
    memset(result, 0, HANDLE_BYTES);
    memcpy((char *)result + offsetof(struct shared_handle, kind), &kind, sizeof kind);
    memcpy((char *)result + offsetof(struct shared_handle, part), &part, sizeof part);
    return CUDA_OK;
}

static inline cuda_error check_shared_handle(struct shared_handle handle, enum shared_kind kind) {
    REQUIRE(handle.kind == kind, "the handle does not come from cudaIpcGet%sHandle",
            kind == SHARES_MEMORY ? "Mem" : "Event");
    if (handle.part.file.owner != getpid()) return CUDA_OK;
    return fail(CUDA_INVALID_CONTEXT, "a handle cannot be opened in the process that made it");
}
