// Virtual memory management: the program reserves addresses, creates memory apart from them, and maps the one into the
// other. Neighbouring mappings that some GPU may use count as one allocation. Every size and address is a multiple of
// TW_VIRTUAL_GRANULE. A call that fails changes nothing, and the caller first waits for work that it would disturb.
#pragma once

#include "device/gpu.h"

enum { TW_VIRTUAL_GRANULE = 2 << 20 };
enum tw_permission { TW_MAY_NOT_USE, TW_MAY_READ, TW_MAY_WRITE };

// Memory without an address. It lives while it is mapped or has a reference.
struct tw_physical;

struct tw_virtual_place {
    uint64_t range_start, range_bytes;     // that was reserved
    uint64_t mapping_start, mapping_bytes; // these and the memory are zero where nothing is mapped
    struct tw_physical *physical;
};

// `address` holds a wish, or 0. The alignment is a power of two, or 0.
EXPORT enum tw_status tw_virtual_reserve(uint64_t bytes, uint64_t alignment, uint64_t *address);
EXPORT bool tw_virtual_free(uint64_t address, uint64_t bytes, struct reason *why);
// Whether the address is reserved.
EXPORT bool tw_virtual_find(uint64_t address, struct tw_virtual_place *place);

// It reads as zero, and starts with one reference. `owner` is the front end's own, and is freed with it.
EXPORT enum tw_status tw_physical_create(struct tw_gpu *gpu, uint64_t bytes, void *owner, struct tw_physical **created);
EXPORT void *tw_physical_owner(const struct tw_physical *physical);
EXPORT void tw_physical_retain(struct tw_physical *physical);
EXPORT void tw_physical_release(struct tw_physical *physical);

// Maps all of it. No GPU has access at first.
EXPORT enum tw_status tw_virtual_map(uint64_t address, struct tw_physical *physical, struct reason *why);
// These two take whole mappings. Only unmapping allows gaps between them.
EXPORT bool tw_virtual_unmap(uint64_t address, uint64_t bytes, struct reason *why);
EXPORT bool tw_virtual_set_access(uint64_t address, uint64_t bytes, const struct tw_gpu *gpu, enum tw_permission access,
                                  struct reason *why);
EXPORT enum tw_permission tw_virtual_access(uint64_t address, const struct tw_gpu *gpu);
