// Allocating, and asking about pointers.
#include "frontend-cuda/memory/memory.h"

#include "device/memory/virtual.h"
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/memory/pool.h"

// Unlike the runtime, the driver refuses an empty allocation.
#define REQUIRE_BYTES(bytes) REQUIRE(bytes, "an allocation cannot be empty")

DRIVER(cuMemAlloc, void **pointer, size_t bytes) {
    REQUIRE_BYTES(bytes);
    return api_cudaMalloc(pointer, bytes);
}

DRIVER(cuMemAllocManaged, void **pointer, size_t bytes, unsigned flags) {
    REQUIRE_BYTES(bytes);
    return api_cudaMallocManaged(pointer, bytes, flags);
}

DRIVER(cuMemAllocPitch, void **pointer, size_t *pitch, size_t row_bytes, size_t rows, unsigned element_bytes) {
    REQUIRE_BYTES(row_bytes && rows);
    REQUIRE(element_bytes == 4 || element_bytes == 8 || element_bytes == 16, "an element has 4, 8 or 16 bytes, not %u",
            element_bytes);
    return api_cudaMallocPitch(pointer, pitch, row_bytes, rows);
}

// Programs ask this and the attributes to learn what a pointer is, so an unknown one is no mistake.
DRIVER(cuMemGetAddressRange, uint64_t *start, size_t *bytes, const void *pointer) {
    struct tw_allocation allocation;
    if (!tw_find_allocation(address_of(pointer), &allocation)) return CUDA_SYMBOL_NOT_FOUND;
    struct tw_virtual_place place = {.mapping_start = allocation.address, .mapping_bytes = allocation.bytes};
    tw_virtual_find(address_of(pointer), &place);
    if (start) *start = place.mapping_start;
    if (bytes) *bytes = place.mapping_bytes;
    return CUDA_OK;
}

enum pointer_attribute {
    CONTEXT = 1,
    MEMORY_TYPE,
    DEVICE_POINTER,
    HOST_POINTER,
    SYNCHRONOUS_COPIES = 6,
    BUFFER_ID,
    IS_MANAGED,
    DEVICE_INDEX,
    CAN_BE_SHARED,
    RANGE_START,
    RANGE_BYTES,
    IS_MAPPED,
    SHAREABLE_HANDLE_TYPES,
    CAN_DO_RDMA,
    ACCESS_FLAGS,
    POOL,
};

#define GIVE(type, value) (*(type *)result = (value), CUDA_OK)

// An allocation of zeros stands for memory that CUDA does not know.
static cuda_error give_attribute(void *result, enum pointer_attribute attribute, const void *pointer,
                                 struct tw_allocation allocation) {
    REQUIRE_POINTER(result);
    bool known = allocation.gpu, on_device = tw_lies_on_device(allocation.kind);
    int device = device_index_of(allocation.gpu);
    const struct memory *memory = handle_find(&memory_type, pointer_to(allocation.address));
    struct tw_virtual_place place = {allocation.address, allocation.bytes, .mapping_start = allocation.address};
    tw_virtual_find(address_of(pointer), &place);
    switch (attribute) {
    case CONTEXT: return GIVE(cuda_handle, memory ? memory->handle.device : device >= 0 ? &devices[device] : NULL);
    case MEMORY_TYPE: return GIVE(unsigned, !known ? 0 : on_device ? MEMORY_DEVICE : MEMORY_HOST);
    case DEVICE_POINTER: return GIVE(const void *, known ? pointer : NULL);
    case HOST_POINTER: return GIVE(const void *, tw_is_device_address(address_of(pointer)) ? NULL : pointer);
    case SYNCHRONOUS_COPIES: return GIVE(unsigned, allocation.kind == TW_MEMORY_MANAGED);
    case BUFFER_ID: return GIVE(uint64_t, memory ? memory->id : place.mapping_start);
    case IS_MANAGED: return GIVE(unsigned, allocation.kind == TW_MEMORY_MANAGED);
    case DEVICE_INDEX: return GIVE(int, device);
    case RANGE_START: return GIVE(uint64_t, place.range_start);
    case RANGE_BYTES: return GIVE(size_t, place.range_bytes);
    case IS_MAPPED: return GIVE(unsigned, known);
    case CAN_BE_SHARED:
    case SHAREABLE_HANDLE_TYPES:
    case CAN_DO_RDMA: return GIVE(unsigned, 0);
    case ACCESS_FLAGS: return GIVE(unsigned, known ? ACCESS_READ_WRITE : 0);
    case POOL: return GIVE(cuda_handle, pool_of(pointer_to(allocation.address)));
    default: return fail(CUDA_NOT_SUPPORTED, "twinwarp does not implement the pointer attribute %d", (int)attribute);
    }
}

DRIVER(cuPointerGetAttribute, void *result, enum pointer_attribute attribute, const void *pointer) {
    struct tw_allocation allocation;
    if (!tw_find_allocation(address_of(pointer), &allocation) ||
        (attribute == HOST_POINTER && allocation.kind == TW_MEMORY_DEVICE))
        return CUDA_INVALID_VALUE;
    return give_attribute(result, attribute, pointer, allocation);
}

DRIVER(cuPointerGetAttributes, unsigned count, const enum pointer_attribute *attributes, void *const *results,
       const void *pointer) {
    REQUIRE(attributes && results, "the list of attributes is missing");
    struct tw_allocation allocation;
    if (!tw_find_allocation(address_of(pointer), &allocation)) allocation = (struct tw_allocation){0};
    for (unsigned i = 0; i < count; i++) TRY(give_attribute(results[i], attributes[i], pointer, allocation));
    return CUDA_OK;
}
