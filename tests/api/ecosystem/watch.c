// A plug-in that shows a program each access that kernels make to its global memory.
#include "timing/policy/plugin.h"

// The program sets it.
__attribute__((visibility("default"))) void (*watcher)(uint64_t address, uint32_t bytes, bool writes);

static void on_access(struct tw_self *self, const struct tw_observed_launch *launch, const struct tw_warp *warp,
                      const struct tw_access *access) {
    (void)self, (void)launch, (void)warp;
    if (!watcher || access->space != TW_GLOBAL_SPACE) return;
    for (uint32_t rest = access->lanes; rest; rest &= rest - 1)
        watcher(access->address[__builtin_ctz(rest)], access->bytes, access->kind != TW_LOAD);
}

static const struct tw_observer observer = {.on_access = on_access};

TW_PLUGIN(.name = "watch", .observer = &observer);
