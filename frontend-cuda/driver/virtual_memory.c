// Virtual memory management.
#include "device/memory/virtual.h"
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/memory/memory.h"
#include "frontend-cuda/memory/pool.h"

enum { HANDLE_AS_FILE = 1, HANDLE_FOR_FABRIC = 8 };

struct memory_properties {
    unsigned allocation_type, handle_types;
    struct location location;
    void *windows_metadata;
    uint8_t compression, is_for_rdma;
    uint16_t usage;
    uint8_t reserved[4];
};

// The program can name it while it holds references. A mapping keeps it alive without them.
struct created {
    struct handle handle;
    struct tw_physical *physical;
    struct memory_properties properties;
    uint64_t bytes;
    unsigned references;
};

static const struct handle_type created_type = {"memory from cuMemCreate, or has been released", CUDA_INVALID_VALUE,
                                                NULL};

#define REQUIRE_GRANULES(value)                                                                                        \
    REQUIRE((value) % TW_VIRTUAL_GRANULE == 0, "the %s must be a multiple of %d, and is %" PRIu64, #value,             \
            TW_VIRTUAL_GRANULE, value)

static cuda_error check_range(uint64_t address, uint64_t size) {
    REQUIRE(size, "the size is 0");
    REQUIRE_GRANULES(address);
    REQUIRE_GRANULES(size);
    return CUDA_OK;
}

static cuda_error find_gpu(struct location location, struct tw_gpu **gpu) {
    int device;
    TRY(resolve_location(location, &device));
    if (device == HOST_DEVICE_ID) return unsupported("virtual memory on the host");
    *gpu = devices[device].gpu;
    return CUDA_OK;
}

static cuda_error check_properties(const struct memory_properties *properties, struct tw_gpu **gpu) {
    REQUIRE_POINTER(properties);
    REQUIRE(properties->allocation_type == ALLOCATION_PINNED, "the type must be CU_MEM_ALLOCATION_TYPE_PINNED");
    return find_gpu(properties->location, gpu);
}

DRIVER(cuMemGetAllocationGranularity, size_t *granularity, const struct memory_properties *properties,
       unsigned option) {
    REQUIRE_POINTER(granularity);
    REQUIRE_FLAGS(option, 1); // the least and the recommended are the same
    struct tw_gpu *gpu;
    TRY(check_properties(properties, &gpu));
    *granularity = TW_VIRTUAL_GRANULE;
    return CUDA_OK;
}

DRIVER(cuMemAddressReserve, uint64_t *address, uint64_t size, uint64_t alignment, uint64_t wish, uint64_t flags) {
    REQUIRE_POINTER(address);
    REQUIRE(!flags, "the flags must be 0");
    REQUIRE(!(alignment & (alignment - 1)), "the alignment must be a power of two, or 0");
    TRY(check_range(wish, size));
    if (tw_virtual_reserve(size, alignment, &wish) != TW_OK) return CUDA_OUT_OF_MEMORY;
    *address = wish;
    return CUDA_OK;
}

DRIVER(cuMemAddressFree, uint64_t address, uint64_t size) {
    struct reason why;
    REQUIRE(tw_virtual_free(address, size, &why), "%s", why.text);
    return CUDA_OK;
}

static cuda_handle give_reference(struct created *created) {
    if (!created->references++) handle_add(&created->handle, &created_type, created, NULL);
    return created;
}

// Allocators try a handle for the fabric and then go without, and retry when memory is short, so neither is a mistake.
// They ask for a file in case they come to share the memory, which is refused then.
DRIVER(cuMemCreate, cuda_handle *handle, uint64_t size, const struct memory_properties *properties, uint64_t flags) {
    REQUIRE_POINTER(handle);
    REQUIRE(!flags, "the flags must be 0");
    TRY(check_range(0, size));
    struct tw_gpu *gpu;
    TRY(check_properties(properties, &gpu));
    if (properties->handle_types & HANDLE_FOR_FABRIC) return CUDA_NOT_PERMITTED;
    REQUIRE_FLAGS(properties->handle_types, HANDLE_AS_FILE);
    if (properties->usage) return unsupported("memory for sparse arrays or for decompression");
    struct created *created = NEW(struct created);
    *created = (struct created){.properties = *properties, .bytes = size};
    created->properties.compression = 0; // a hint, whose outcome the program can ask for
    if (tw_physical_create(gpu, size, created, &created->physical) != TW_OK) {
        free(created);
        return CUDA_OUT_OF_MEMORY;
    }
    *handle = give_reference(created);
    return CUDA_OK;
}

DRIVER(cuMemRelease, cuda_handle handle) {
    struct created *created = FIND(created, handle);
    if (!--created->references) handle_remove(&created->handle);
    tw_physical_release(created->physical);
    return CUDA_OK;
}

DRIVER(cuMemGetAllocationPropertiesFromHandle, struct memory_properties *properties, cuda_handle handle) {
    REQUIRE_POINTER(properties);
    *properties = FIND(created, handle)->properties;
    return CUDA_OK;
}

// Programs ask this to learn what a pointer is, so one of another kind is no mistake.
DRIVER(cuMemRetainAllocationHandle, cuda_handle *handle, uint64_t address) {
    REQUIRE_POINTER(handle);
    struct tw_virtual_place place;
    if (!tw_virtual_find(address, &place) || !place.physical) return CUDA_INVALID_VALUE;
    tw_physical_retain(place.physical);
    *handle = give_reference(tw_physical_owner(place.physical));
    return CUDA_OK;
}

DRIVER(cuMemMap, uint64_t address, uint64_t size, uint64_t offset, cuda_handle handle, uint64_t flags) {
    REQUIRE(!flags, "the flags must be 0");
    TRY(check_range(address, size));
    const struct created *created = FIND(created, handle);
    if (offset || size != created->bytes)
        return fail(CUDA_NOT_SUPPORTED, "memory is mapped whole: the offset must be 0, and the size %" PRIu64,
                    created->bytes);
    struct reason why;
    enum tw_status status = tw_virtual_map(address, created->physical, &why);
    return status == TW_OK ? CUDA_OK : fail(error_of(status), "%s", why.text);
}

DRIVER(cuMemUnmap, uint64_t address, uint64_t size) {
    TRY(check_range(address, size));
    wait_for_all_devices();
    struct reason why;
    REQUIRE(tw_virtual_unmap(address, size, &why), "%s", why.text);
    return CUDA_OK;
}

static const unsigned access_flags[] = {[TW_MAY_READ] = ACCESS_READ, [TW_MAY_WRITE] = ACCESS_READ_WRITE};

static cuda_error read_access(struct pool_access described, struct tw_gpu **gpu, enum tw_permission *access) {
    for (*access = 0; *access < COUNT_OF(access_flags); ++*access)
        if (access_flags[*access] == described.flags) return find_gpu(described.location, gpu);
    return fail(CUDA_INVALID_VALUE, "the flags %#x are not valid", described.flags);
}

DRIVER(cuMemSetAccess, uint64_t address, uint64_t size, const struct pool_access *list, size_t count) {
    REQUIRE(list && count, "the list of devices is missing");
    TRY(check_range(address, size));
    struct tw_gpu *gpu;
    enum tw_permission access;
    for (size_t i = 0; i < count; i++) TRY(read_access(list[i], &gpu, &access));
    for (size_t i = 0; i < count; i++) {
        TRY(read_access(list[i], &gpu, &access));
        if (access < tw_virtual_access(address, gpu)) wait_for_all_devices();
        struct reason why;
        REQUIRE(tw_virtual_set_access(address, size, gpu, access, &why), "%s", why.text);
    }
    return CUDA_OK;
}

DRIVER(cuMemGetAccess, uint64_t *flags, const struct location *location, uint64_t address) {
    REQUIRE_POINTER(flags);
    REQUIRE_POINTER(location);
    struct tw_gpu *gpu;
    TRY(find_gpu(*location, &gpu));
    struct tw_virtual_place place;
    REQUIRE(tw_virtual_find(address, &place) && place.physical, "nothing is mapped at %#" PRIx64, address);
    *flags = access_flags[tw_virtual_access(address, gpu)];
    return CUDA_OK;
}
