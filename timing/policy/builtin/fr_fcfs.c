// First ready, first come, first served: the oldest request that keeps the bus busy, or else the one that is ready
// first.
#include "timing/policy/plugin.h"

static unsigned pick(struct tw_self *self, const struct tw_dram_queue *queue) {
    unsigned chosen = 0;
    struct tw_dram_request best = *tw_dram_request_at(self, 0);
    for (unsigned i = 1; i < queue->count && best.ready > queue->bus_free; i++) {
        const struct tw_dram_request *request = tw_dram_request_at(self, i);
        if (request->ready < best.ready) chosen = i, best = *request;
    }
    for (unsigned i = chosen + 1; !best.is_row_open && i < queue->count; i++) {
        const struct tw_dram_request *request = tw_dram_request_at(self, i);
        if (request->bank == best.bank && request->is_row_open) return i; // before it closes
    }
    return chosen;
}

const struct tw_policy fr_fcfs_scheduler = {TW_DRAM_SCHEDULER, "fr-fcfs", .pick_request = pick};
