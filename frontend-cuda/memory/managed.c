// Advice about managed memory. The host and all devices share one copy of it here, so advice is checked and can be read
// back, but moves nothing and takes no time.
#include "frontend-cuda/memory/memory.h"
#include "frontend-cuda/runtime/stream.h"

enum { PAGE_BYTES = 4096 };
enum advice { SET_READ_MOSTLY = 1, UNSET_READ_MOSTLY, SET_PREFERRED, UNSET_PREFERRED, SET_ACCESSED, UNSET_ACCESSED };
enum range_attribute {
    READ_MOSTLY = 1,
    PREFERRED_LOCATION,
    ACCESSED_BY,
    LAST_PREFETCH,
    PREFERRED_TYPE,
    PREFERRED_ID,
    LAST_PREFETCH_TYPE,
    LAST_PREFETCH_ID,
};

// The pages of a range.
struct range {
    struct memory *memory;
    uint64_t begin, end;
};

static void forget_variable(void *object) {
    struct memory *memory = object;
    handle_remove(&memory->handle);
    array_free(&memory->placements);
    free(memory);
}

// A __managed__ variable is no allocation of the program's, so its advice is kept apart.
static struct memory *memory_at(const void *start) {
    static const struct handle_type variable_advice_type = {"advice", CUDA_INVALID_VALUE, forget_variable};
    struct memory *memory = handle_find(&memory_type, start) ?: handle_find(&variable_advice_type, start);
    if (memory) return memory;
    memory = NEW(struct memory);
    handle_add(&memory->handle, &variable_advice_type, start, current_device());
    return memory;
}

static cuda_error find_uncaptured_stream(cuda_handle key, struct stream **stream) {
    TRY(find_stream(key, stream));
    if (!(*stream)->capture) return CUDA_OK;
    return spoil_capture((*stream)->capture, CUDA_CAPTURE_UNSUPPORTED, "managed memory cannot be moved or attached");
}

static cuda_error find_range(const void *pointer, size_t bytes, struct range *range) {
    uint64_t address = address_of(pointer);
    struct tw_allocation allocation;
    REQUIRE(tw_find_allocation(address, &allocation) && allocation.kind == TW_MEMORY_MANAGED,
            "%p is not managed memory; get it from cudaMallocManaged", pointer);
    REQUIRE(bytes && bytes <= allocation.address + allocation.bytes - address,
            "the %zu bytes at %p are not within its allocation", bytes, pointer);
    *range = (struct range){memory_at(pointer_to(allocation.address)), address - address % PAGE_BYTES,
                            round_up(address + bytes, PAGE_BYTES)};
    return CUDA_OK;
}

static void place(struct range range, enum range_attribute attribute, int device, int value) {
    size_t kept = 0;
    array_each (old, &range.memory->placements) {
        bool covered = old->attribute == (int)attribute && old->device == device && old->begin >= range.begin &&
                       old->end <= range.end;
        if (!covered) range.memory->placements.items[kept++] = *old;
    }
    range.memory->placements.count = kept;
    array_push(&range.memory->placements, (struct placement){range.begin, range.end, attribute, device, value});
}

// The value that all pages of the range share, or else `unset`.
static int common_value(struct range range, enum range_attribute attribute, int device, int unset) {
    int common = unset;
    for (uint64_t page = range.begin; page < range.end; page += PAGE_BYTES) {
        int value = unset;
        array_each (placement, &range.memory->placements)
            if (placement->attribute == (int)attribute && placement->device == device && page >= placement->begin &&
                page < placement->end)
                value = placement->value;
        if (page > range.begin && value != common) return unset;
        common = value;
    }
    return common;
}

static struct location location_of(int device) {
    return (struct location){device == HOST_DEVICE_ID ? LOCATION_HOST : LOCATION_DEVICE, device};
}

API_13(cudaMemAdvise, const void *pointer, size_t bytes, enum advice advice, struct location location) {
    ENTER();
    REQUIRE(advice >= SET_READ_MOSTLY && advice <= UNSET_ACCESSED, "there is no advice %d", (int)advice);
    struct range range;
    TRY(find_range(pointer, bytes, &range));
    bool is_about_access = advice == SET_ACCESSED || advice == UNSET_ACCESSED;
    REQUIRE(!is_about_access || (location.type != LOCATION_HOST_NODE && location.type != LOCATION_CURRENT_HOST_NODE),
            "only a device or the whole host can access memory");
    int device = NO_DEVICE_ID;
    if (advice == SET_PREFERRED || is_about_access) TRY(resolve_location(location, &device));
    if (advice == SET_READ_MOSTLY || advice == UNSET_READ_MOSTLY)
        place(range, READ_MOSTLY, 0, advice == SET_READ_MOSTLY);
    else if (advice == SET_PREFERRED || advice == UNSET_PREFERRED)
        place(range, PREFERRED_LOCATION, 0, device);
    else
        place(range, ACCESSED_BY, device, advice == SET_ACCESSED);
    return CUDA_OK;
}
EXPORT_AS(cudaMemAdvise_v2, v13_cudaMemAdvise);

API_12(cudaMemAdvise, const void *pointer, size_t bytes, enum advice advice, int device) {
    return v13_cudaMemAdvise(pointer, bytes, advice, location_of(device));
}

API_13(cudaMemPrefetchAsync, const void *pointer, size_t bytes, struct location location, unsigned flags,
       cuda_handle key) {
    ENTER();
    REQUIRE_FLAGS(flags, 0);
    struct stream *stream;
    struct range range;
    int device;
    TRY(find_uncaptured_stream(key, &stream));
    TRY(resolve_location(location, &device));
    TRY(find_range(pointer, bytes, &range));
    place(range, LAST_PREFETCH, 0, device);
    return CUDA_OK;
}
PER_THREAD_13(cudaMemPrefetchAsync, const void *, size_t, struct location, unsigned, cuda_handle);
EXPORT_AS(cudaMemPrefetchAsync_v2, v13_cudaMemPrefetchAsync);
EXPORT_AS(cudaMemPrefetchAsync_v2_ptsz, v13_cudaMemPrefetchAsync_ptsz);

API_12(cudaMemPrefetchAsync, const void *pointer, size_t bytes, int device, cuda_handle stream) {
    return v13_cudaMemPrefetchAsync(pointer, bytes, location_of(device), 0, stream);
}
PER_THREAD_12(cudaMemPrefetchAsync, const void *, size_t, int, cuda_handle);

API(cudaStreamAttachMemAsync, cuda_handle key, const void *pointer, size_t bytes, unsigned flags) {
    enum { ATTACH_SINGLE = 4 };
    ENTER();
    REQUIRE(is_power_of_two(flags) && flags <= ATTACH_SINGLE, "the flags %#x are not valid", flags);
    struct stream *stream;
    TRY(find_uncaptured_stream(key, &stream));
    REQUIRE(flags != ATTACH_SINGLE || !stream->is_legacy, "memory cannot be attached to the default stream alone");
    struct range range;
    TRY(find_range(pointer, MAX(bytes, 1), &range));
    struct tw_allocation whole;
    tw_find_allocation(address_of(pointer), &whole);
    REQUIRE(whole.address == address_of(pointer) && (!bytes || bytes == whole.bytes),
            "only a whole allocation can be attached");
    return CUDA_OK;
}
PER_THREAD(cudaStreamAttachMemAsync, _ptsz, cuda_handle, const void *, size_t, unsigned);

static void list_accessors(struct range range, int *list, size_t room) {
    size_t count = 0;
    for (int device = HOST_DEVICE_ID; device < device_count && count < room; device++)
        if (common_value(range, ACCESSED_BY, device, false)) list[count++] = device;
    while (count < room) list[count++] = NO_DEVICE_ID;
}

API(cudaMemRangeGetAttribute, int *result, size_t result_bytes, enum range_attribute attribute, const void *pointer,
    size_t bytes) {
    ENTER();
    REQUIRE_POINTER(result);
    REQUIRE(attribute >= READ_MOSTLY && attribute <= LAST_PREFETCH_ID, "there is no attribute %d", (int)attribute);
    REQUIRE(attribute == ACCESSED_BY ? result_bytes && result_bytes % sizeof(int) == 0 : result_bytes == sizeof(int),
            "the result cannot take %zu bytes", result_bytes);
    struct range range;
    TRY(find_range(pointer, bytes, &range));
    if (attribute == ACCESSED_BY) {
        list_accessors(range, result, result_bytes / sizeof(int));
    } else if (attribute == READ_MOSTLY) {
        *result = common_value(range, READ_MOSTLY, 0, false);
    } else {
        bool preferred = attribute == PREFERRED_LOCATION || attribute == PREFERRED_TYPE || attribute == PREFERRED_ID;
        *result = common_value(range, preferred ? PREFERRED_LOCATION : LAST_PREFETCH, 0, NO_DEVICE_ID);
        if (attribute == PREFERRED_TYPE || attribute == LAST_PREFETCH_TYPE)
            *result = *result == NO_DEVICE_ID ? LOCATION_NONE : (int)location_of(*result).type;
    }
    return CUDA_OK;
}

API(cudaMemRangeGetAttributes, int *const *results, const size_t *result_bytes, const enum range_attribute *attributes,
    size_t count, const void *pointer, size_t bytes) {
    ENTER();
    REQUIRE(results && result_bytes && attributes && count, "the list of attributes is missing");
    for (size_t i = 0; i < count; i++)
        TRY(api_cudaMemRangeGetAttribute(results[i], result_bytes[i], attributes[i], pointer, bytes));
    return CUDA_OK;
}
