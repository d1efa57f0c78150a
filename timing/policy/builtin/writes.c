// What stores do in a cache.
#include "timing/policy/builtin/common/builtin.h"

#define WRITE_POLICY(variable, name, answer)                                                                           \
    CONSTANT_POLICY(variable, TW_WRITE_POLICY, name, enum tw_write_policy, on_write, answer)
WRITE_POLICY(write_through_policy, "write-through", TW_WRITE_THROUGH);
WRITE_POLICY(write_back_policy, "write-back", TW_WRITE_LATER);
WRITE_POLICY(write_evict_policy, "write-evict", TW_WRITE_EVICT);

// No other SM can see a thread's stack, so only that is safe to keep.
static enum tw_write_policy keep_local(struct tw_self *self, const struct tw_request *request) {
    (void)self;
    return request->is_local ? TW_WRITE_LATER : TW_WRITE_EVICT;
}

BUILTIN_POLICY local_write_back_policy = {TW_WRITE_POLICY, "local-write-back", .on_write = keep_local};

#define WRITE_ALLOCATE(variable, name, answer)                                                                         \
    CONSTANT_POLICY(variable, TW_WRITE_ALLOCATE, name, enum tw_write_allocate, on_write_miss, answer)
WRITE_ALLOCATE(lazy_write_allocate, "lazy", TW_ALLOCATE_LAZILY);
WRITE_ALLOCATE(no_write_allocate, "none", TW_ALLOCATE_NOTHING);
WRITE_ALLOCATE(fetch_write_allocate, "fetch", TW_FETCH_IF_PARTIAL);
WRITE_ALLOCATE(always_fetch_write_allocate, "always-fetch", TW_FETCH_ALWAYS);
