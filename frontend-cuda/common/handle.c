// The set of live objects, by type and key, so that a stale or wild handle is an error and not a crash.
#include "frontend-cuda/common/runtime.h"

#include <search.h>

static void *tree;

static int order(uintptr_t a, uintptr_t b) { return (a > b) - (a < b); }

static int compare(const void *left, const void *right) {
    const struct handle *a = left, *b = right;
    return a->type != b->type ? order(address_of(a->type), address_of(b->type))
                              : order(address_of(a->key), address_of(b->key));
}

void handle_add(struct handle *handle, const struct handle_type *type, cuda_handle key, struct device *device) {
    *handle = (struct handle){type, key, device};
    tsearch(handle, &tree, compare);
}

void *handle_find(const struct handle_type *type, cuda_handle key) {
    void **node = tfind(&(struct handle){.type = type, .key = key}, &tree, compare);
    return node ? *node : NULL;
}

void handle_remove(struct handle *handle) {
    if (handle_find(handle->type, handle->key) == handle) tdelete(handle, &tree, compare);
}

struct census {
    const struct device *device;
    ARRAY(struct handle) handles;
};

static void collect(const void *node, VISIT visit, void *context) {
    struct census *census = context;
    const struct handle *handle = *(struct handle *const *)node;
    if ((visit == postorder || visit == leaf) && handle->device == census->device)
        array_push(&census->handles, *handle);
}

void handle_destroy_all(const struct device *device) {
    struct census census = {.device = device};
    twalk_r(tree, collect, &census);
    // Destroying one object may take others with it.
    array_each (handle, &census.handles) {
        void *object = handle_find(handle->type, handle->key);
        if (object) handle->type->destroy(object);
    }
    array_free(&census.handles);
}
