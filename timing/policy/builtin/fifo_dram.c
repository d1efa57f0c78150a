// Serves a channel's requests in the order of their arrival.
#include "timing/policy/plugin.h"

static unsigned pick(struct tw_self *self, const struct tw_dram_queue *queue) {
    (void)self, (void)queue;
    return 0;
}

const struct tw_policy fifo_dram_scheduler = {TW_DRAM_SCHEDULER, "fifo", .pick_request = pick};
