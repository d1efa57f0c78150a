// Allocations, in the one address space that all GPUs share.
#pragma once

#include "device/gpu.h"
#include "device/memory/shared_file.h"

enum tw_memory_kind {
    TW_MEMORY_DEVICE,  // the host cannot dereference its address
    TW_MEMORY_MANAGED, // every other kind has one address for the host and for kernels
    TW_MEMORY_PINNED,
    TW_MEMORY_REGISTERED, // the program's own memory
};

static inline bool tw_lies_on_device(enum tw_memory_kind kind) {
    return kind == TW_MEMORY_DEVICE || kind == TW_MEMORY_MANAGED;
}

struct tw_allocation {
    uint64_t address, bytes;
    enum tw_memory_kind kind;
    struct tw_gpu *gpu;
    void *backing;   // where the host finds the bytes; only meaningful while no queued work uses them
    unsigned flags;  // the frontend's own, as given
    bool is_virtual; // see virtual.h
};

// What an allocation is for, which only checkers and the debugger use. Undescribed, it is a buffer of the program's.
struct tw_purpose {
    const char *name;  // of a variable, or NULL; copied
    bool is_runtimes;  // the program need not free it or write it, as with a variable or a texture's header
    bool is_read_only; // to kernels
    bool is_spare;     // the program has given it back to a pool: launches queued from now on must not use it
};

// Some bytes of a file that processes share.
struct tw_shared_part {
    struct tw_shared_file file;
    uint64_t offset, bytes;
};

// New memory reads as zero and is aligned to 512 bytes. Addresses depend only on the order of the calls.
EXPORT enum tw_status tw_allocate(struct tw_gpu *gpu, enum tw_memory_kind kind, uint64_t bytes, unsigned flags,
                                  uint64_t *address);
// For pools, which keep their own account: device memory that counts as taken only through tw_charge.
EXPORT enum tw_status tw_allocate_uncharged(struct tw_gpu *gpu, uint64_t bytes, uint64_t *address);
// Takes so much of the GPU's memory, or gives it back.
EXPORT enum tw_status tw_charge(struct tw_gpu *gpu, int64_t bytes);
// Zeroes an allocation of device memory that no queued work uses, and so gives the host its pages back.
EXPORT void tw_discard(uint64_t address);
// Makes host memory reachable by kernels. Overlapping another allocation is TW_INVALID_VALUE.
EXPORT enum tw_status tw_register(struct tw_gpu *gpu, void *host, uint64_t bytes, unsigned flags);
// Lets other processes open the allocation of device memory that starts there, and with it the rest of its pages.
EXPORT bool tw_share(uint64_t address, struct tw_shared_part *part, struct reason *why);
// Makes another process's allocation one of this GPU's, which takes none of its memory.
EXPORT bool tw_open_shared(struct tw_gpu *gpu, struct tw_shared_part part, uint64_t *address, struct reason *why);
// Frees or unregisters at once: the caller first waits for the work that uses it. `address` must be its start.
EXPORT enum tw_status tw_free(uint64_t address);
EXPORT void tw_describe(uint64_t address, struct tw_purpose purpose);
// The program has asked to free what it cannot, which is a finding under --check memory.
EXPORT void tw_note_bad_free(const char *why);
// Finds the allocation that holds any byte at `address`.
EXPORT bool tw_find_allocation(uint64_t address, struct tw_allocation *found);
// Whether the address lies in the part of the address space that the host cannot dereference, allocated or not.
EXPORT bool tw_is_device_address(uint64_t address);
EXPORT uint64_t tw_free_bytes(const struct tw_gpu *gpu);
