// Device memory that several processes use. Each has its own address for it, and its own GPUs and caches.
#include "frontend-cuda/memory/memory.h"

#include "frontend-cuda/sharing/handle.h"

enum { ENABLES_PEER_ACCESS = 1 };

struct opened {
    struct handle handle;
    struct tw_shared_part part;
    unsigned references;
};

static ARRAY(struct opened *) all_opened;

static void destroy_opened(void *object) {
    struct opened *opened = object;
    tw_free(address_of(opened->handle.key));
    handle_remove(&opened->handle);
    array_remove(&all_opened, opened);
    free(opened);
}

static const struct handle_type opened_type = {"memory from cudaIpcOpenMemHandle", CUDA_INVALID_VALUE, destroy_opened};

// A pointer into an allocation stands for all of it.
API(cudaIpcGetMemHandle, void *result, const void *pointer) {
    ENTER();
    REQUIRE_POINTER(result);
    struct tw_allocation allocation;
    REQUIRE(tw_find_allocation(address_of(pointer), &allocation) && allocation.kind == TW_MEMORY_DEVICE &&
                handle_find(&memory_type, pointer_to(allocation.address)),
            "%p is not memory from cudaMalloc", pointer);
    struct tw_shared_part part;
    struct reason why;
    if (!tw_share(allocation.address, &part, &why)) return fail(CUDA_OPERATING_SYSTEM, "%s", why.text);
    return give_shared_handle(result, SHARES_MEMORY, part);
}

API(cudaIpcOpenMemHandle, const void **pointer, struct shared_handle handle, unsigned flags) {
    ENTER();
    REQUIRE_POINTER(pointer);
    REQUIRE_FLAGS(flags, ENABLES_PEER_ACCESS);
    TRY(check_shared_handle(handle, SHARES_MEMORY));
    array_each (each, &all_opened) {
        struct opened *opened = *each;
        if (opened->handle.device != current_device() || memcmp(&opened->part, &handle.part, sizeof handle.part) != 0)
            continue;
        opened->references++;
        *pointer = opened->handle.key;
        return CUDA_OK;
    }
    uint64_t address;
    struct reason why;
    if (!tw_open_shared(current_device()->gpu, handle.part, &address, &why))
        return fail(CUDA_INVALID_HANDLE, "%s", why.text);
    struct opened *opened = NEW(struct opened);
    *opened = (struct opened){.part = handle.part, .references = 1};
    handle_add(&opened->handle, &opened_type, *pointer = pointer_to(address), current_device());
    array_push(&all_opened, opened);
    return CUDA_OK;
}

API(cudaIpcCloseMemHandle, const void *pointer) {
    ENTER();
    if (FIND(opened, pointer)->references == 1) wait_for_all_devices();
    struct opened *opened = FIND(opened, pointer);
    if (!--opened->references) destroy_opened(opened);
    return CUDA_OK;
}
