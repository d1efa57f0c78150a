// An observer that asks to see every instruction, and does nothing.
#include "timing/policy/plugin.h"

static void on_execute(struct tw_self *self, const struct tw_observed_launch *launch, const struct tw_warp *warp,
                       uint32_t lanes) {
    (void)self, (void)launch, (void)warp, (void)lanes;
}

static void on_issue(struct tw_self *self, const struct tw_observed_launch *launch, const struct tw_warp *warp,
                     uint64_t cycle) {
    (void)self, (void)launch, (void)warp, (void)cycle;
}

static const struct tw_observer observer = {.on_execute = on_execute, .on_issue = on_issue};

TW_PLUGIN(.name = "idle", .observer = &observer);
