// Reads only what is asked for.
#include "timing/policy/builtin/common/builtin.h"

static inline void prefetch_nothing(struct tw_self *self, const struct tw_request *request, unsigned hits) {
    (void)self, (void)request, (void)hits;
}

BUILTIN_POLICY no_prefetcher = {TW_PREFETCHER, "none", .on_load = prefetch_nothing};
