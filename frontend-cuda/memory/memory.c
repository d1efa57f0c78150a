#include "frontend-cuda/memory/memory.h"

#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/memory/pool.h"
#include "frontend-cuda/runtime/stream.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HOST_MAPPED = 2, HOST_ALLOCATION_FLAGS = 7, REGISTER_FLAGS = 3, REGISTER_IO_OR_READ_ONLY = 12 };
enum { ATTACH_GLOBAL = 1, ATTACH_HOST = 2 };

void free_allocation(void *pointer, enum tw_status status __attribute__((unused))) { tw_free(address_of(pointer)); }

static void forget(struct memory *memory) {
    handle_remove(&memory->handle);
    array_free(&memory->placements);
    free(memory);
}

static void destroy_memory(void *object) {
    struct memory *memory = object;
    tw_free(address_of(memory->handle.key));
    forget(memory);
}

const struct handle_type memory_type = {"memory that the program allocated", CUDA_INVALID_VALUE, destroy_memory};

static void track(enum tw_memory_kind kind, const void *pointer) {
    static uint64_t last_id;
    struct memory *memory = NEW(struct memory);
    memory->id = ++last_id;
    memory->kind = kind;
    handle_add(&memory->handle, &memory_type, pointer, current_device());
}

cuda_error reserve(struct device *device, enum tw_memory_kind kind, uint64_t bytes, unsigned flags, uint64_t *address) {
    if (tw_allocate(device->gpu, kind, bytes, flags, address) == TW_OK) return CUDA_OK;
    if (kind != TW_MEMORY_DEVICE) return fail(CUDA_OUT_OF_MEMORY, "the host cannot provide %" PRIu64 " bytes", bytes);
    return fail(CUDA_OUT_OF_MEMORY,
                "cannot allocate %" PRIu64 " bytes with %" PRIu64
                " free; the key gpu.memory_bytes sets the device's size",
                bytes, tw_free_bytes(device->gpu));
}

static cuda_error allocate(void **pointer, enum tw_memory_kind kind, uint64_t bytes, unsigned flags) {
    REQUIRE_POINTER(pointer);
    TRY(forbid_during_capture());
    *pointer = NULL;
    if (!bytes) return CUDA_OK;
    if (kind == TW_MEMORY_DEVICE) make_room(primary_context(current_device()), bytes);
    uint64_t address;
    TRY(reserve(current_device(), kind, bytes, flags, &address));
    *pointer = pointer_to(address);
    track(kind, *pointer);
    return CUDA_OK;
}

API(cudaMalloc, void **pointer, size_t bytes) {
    ENTER();
    return allocate(pointer, TW_MEMORY_DEVICE, bytes, 0);
}

API(cudaMallocManaged, void **pointer, size_t bytes, unsigned flags) {
    ENTER();
    REQUIRE(flags == ATTACH_GLOBAL || flags == ATTACH_HOST,
            "the flags must be cudaMemAttachGlobal or cudaMemAttachHost");
    return allocate(pointer, TW_MEMORY_MANAGED, bytes, flags);
}

API(cudaHostAlloc, void **pointer, size_t bytes, unsigned flags) {
    ENTER();
    REQUIRE_FLAGS(flags, HOST_ALLOCATION_FLAGS);
    return allocate(pointer, TW_MEMORY_PINNED, bytes, flags);
}

API(cudaMallocHost, void **pointer, size_t bytes) {
    ENTER();
    return allocate(pointer, TW_MEMORY_PINNED, bytes, 0);
}

static cuda_error allocate_pitched(void **pointer, size_t *pitch, struct extent extent) {
    size_t padded = round_up(extent.width, TEXTURE_ALIGNMENT), bytes;
    if (padded < extent.width || __builtin_mul_overflow(padded, extent.height, &bytes) ||
        __builtin_mul_overflow(bytes, extent.depth, &bytes))
        bytes = SIZE_MAX;
    TRY(allocate(pointer, TW_MEMORY_DEVICE, bytes, 0));
    *pitch = bytes ? padded : 0;
    return CUDA_OK;
}

API(cudaMallocPitch, void **pointer, size_t *pitch, size_t row_bytes, size_t rows) {
    ENTER();
    REQUIRE_POINTER(pitch);
    return allocate_pitched(pointer, pitch, (struct extent){row_bytes, rows, 1});
}

API(cudaMalloc3D, struct pitched_pointer *result, struct extent extent) {
    ENTER();
    REQUIRE_POINTER(result);
    void *pointer;
    size_t pitch;
    TRY(allocate_pitched(&pointer, &pitch, extent));
    *result = (struct pitched_pointer){pointer, pitch, extent.width, extent.height};
    return CUDA_OK;
}

// Says what a pointer is that the call in progress cannot free.
static cuda_error refuse_to_free(const void *pointer, cuda_error error) {
    static const char *const remedies[] = {
        [TW_MEMORY_DEVICE] = "device memory, which cudaFree frees",
        [TW_MEMORY_MANAGED] = "managed memory, which cudaFree frees",
        [TW_MEMORY_PINNED] = "pinned host memory, which cudaFreeHost frees",
        [TW_MEMORY_REGISTERED] = "registered host memory, which cudaHostUnregister releases",
    };
    const struct memory *memory = handle_find(&memory_type, pointer);
    struct tw_allocation allocation;
    struct reason why;
    if (memory)
        because(&why, "%p is %s", pointer, remedies[memory->kind]);
    else if (tw_find_allocation(address_of(pointer), &allocation) && allocation.address != address_of(pointer))
        because(&why, "%p points %" PRIu64 " bytes into an allocation; pass its start", pointer,
                address_of(pointer) - allocation.address);
    else
        because(&why, "%p was not allocated by CUDA, or has already been freed", pointer);
    tw_note_bad_free(why.text);
    return fail(error, "%s", why.text);
}

// Freeing waits for all queued work, as on hardware.
static cuda_error release(const void *pointer, unsigned kinds, cuda_error error) {
    TRY(forbid_during_capture());
    struct memory *memory = handle_find(&memory_type, pointer);
    if (!memory || !(kinds >> memory->kind & 1)) return refuse_to_free(pointer, error);
    wait_for_all_devices();
    destroy_memory(FIND(memory, pointer));
    return device_fault(current_device());
}

cuda_error free_device_memory(const void *pointer) {
    if (!pointer) return forbid_during_capture();
    if (pool_of(pointer)) return free_pool_memory(pointer);
    return release(pointer, 1 << TW_MEMORY_DEVICE | 1 << TW_MEMORY_MANAGED, CUDA_INVALID_VALUE);
}

cuda_error free_in_stream_order(const void *pointer, struct stream *stream) {
    struct memory *memory = handle_find(&memory_type, pointer);
    if (!memory || memory->kind != TW_MEMORY_DEVICE) return free_device_memory(pointer);
    struct tw_event *last_use;
    TRY(forbid_during_capture() ?: mark_stream(stream, NULL, &last_use));
    tw_event_clean_up(last_use, (struct tw_callback){free_allocation, (void *)pointer});
    tw_event_release(last_use);
    forget(memory);
    return CUDA_OK;
}

API(cudaFree, const void *pointer) {
    ENTER();
    return free_device_memory(pointer);
}

API(cudaFreeHost, const void *pointer) {
    ENTER();
    return pointer ? release(pointer, 1 << TW_MEMORY_PINNED, CUDA_INVALID_VALUE) : CUDA_OK;
}

bool is_mapped(uint64_t address, uint64_t bytes) {
    uint64_t page_offset = address % getpagesize();
    return !tw_is_device_address(address) && bytes <= UINT64_MAX - address &&
           msync(pointer_to(address - page_offset), page_offset + bytes, MS_ASYNC) == 0;
}

static bool is_writable(uint64_t address, uint64_t bytes) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return true;
    char *line = NULL, *rest;
    size_t room = 0;
    bool writable = true;
    // Each line begins "start-end rw".
    while (writable && getline(&line, &room, maps) > 0 && strtoull(line, &rest, 16) < address + bytes)
        writable = strtoull(rest + 1, &rest, 16) <= address || rest[2] == 'w';
    free(line);
    fclose(maps);
    return writable;
}

API(cudaHostRegister, void *pointer, size_t bytes, unsigned flags) {
    ENTER();
    REQUIRE_FLAGS(flags, REGISTER_FLAGS | REGISTER_IO_OR_READ_ONLY);
    if (flags & REGISTER_IO_OR_READ_ONLY) return unsupported("registering read-only or I/O memory");
    REQUIRE(bytes && is_mapped(address_of(pointer), bytes), "the %zu bytes at %p are not host memory", bytes, pointer);
    REQUIRE(is_writable(address_of(pointer), bytes), "the %zu bytes at %p are not all writable", bytes, pointer);
    TRY(forbid_during_capture());
    struct tw_allocation other;
    REQUIRE(!tw_find_allocation(address_of(pointer), &other) || other.kind == TW_MEMORY_REGISTERED,
            "%p was allocated by CUDA, and needs no registering", pointer);
    enum tw_status status = tw_register(current_device()->gpu, pointer, bytes, flags);
    if (status == TW_INVALID_VALUE) return fail_quietly(CUDA_ALREADY_REGISTERED);
    if (status != TW_OK) return fail(error_of(status), "cannot register %zu bytes", bytes);
    track(TW_MEMORY_REGISTERED, pointer);
    return CUDA_OK;
}

API(cudaHostUnregister, const void *pointer) {
    ENTER();
    REQUIRE_POINTER(pointer);
    struct tw_allocation allocation;
    bool known = tw_find_allocation(address_of(pointer), &allocation);
    return release(pointer, 1 << TW_MEMORY_REGISTERED, known ? CUDA_INVALID_VALUE : CUDA_NOT_REGISTERED);
}

static cuda_error find_host_allocation(const void *pointer, struct tw_allocation *allocation) {
    REQUIRE(tw_find_allocation(address_of(pointer), allocation) && allocation->kind != TW_MEMORY_DEVICE,
            "%p is not pinned; get it from cudaHostAlloc, or pass it to cudaHostRegister", pointer);
    return CUDA_OK;
}

API(cudaHostGetDevicePointer, void **result, void *pointer, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(result);
    REQUIRE_FLAGS(flags, 0);
    struct tw_allocation allocation;
    TRY(find_host_allocation(pointer, &allocation));
    *result = pointer;
    return CUDA_OK;
}

API(cudaHostGetFlags, unsigned *flags, const void *pointer) {
    ENTER();
    REQUIRE_POINTER(flags);
    struct tw_allocation allocation;
    TRY(find_host_allocation(pointer, &allocation));
    *flags = allocation.flags | HOST_MAPPED;
    return CUDA_OK;
}

API(cudaPointerGetAttributes, struct pointer_attributes *attributes, const void *pointer) {
    ENTER_DESPITE_FAULT();
    REQUIRE_POINTER(attributes);
    struct tw_allocation allocation;
    if (!tw_find_allocation(address_of(pointer), &allocation)) {
        *attributes = (struct pointer_attributes){POINTER_UNKNOWN, NO_DEVICE_ID, NULL, pointer};
        return CUDA_OK;
    }
    enum pointer_type type = allocation.kind == TW_MEMORY_DEVICE    ? POINTER_DEVICE
                             : allocation.kind == TW_MEMORY_MANAGED ? POINTER_MANAGED
                                                                    : POINTER_HOST;
    int device = device_index_of(allocation.gpu);
    *attributes = (struct pointer_attributes){type, device, pointer, type == POINTER_DEVICE ? NULL : pointer};
    return CUDA_OK;
}

API(cudaMemGetInfo, size_t *free_bytes, size_t *total_bytes) {
    ENTER();
    if (free_bytes) *free_bytes = tw_free_bytes(current_device()->gpu);
    if (total_bytes) *total_bytes = current_device()->config->gpu_memory_bytes;
    return CUDA_OK;
}

cuda_error resolve_location(struct location location, int *device) {
    REQUIRE(location.type >= LOCATION_DEVICE && location.type <= LOCATION_CURRENT_HOST_NODE,
            "there is no type of location %d", (int)location.type);
    *device = location.type == LOCATION_DEVICE ? location.id : HOST_DEVICE_ID;
    return location.type == LOCATION_DEVICE ? check_device(location.id) : CUDA_OK;
}
