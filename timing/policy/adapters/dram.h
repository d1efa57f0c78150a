// A DRAM channel under its scheduler, or under an access trace.
#pragma once

#include "timing/memory/l2/l2.h"

// What a scheduler chooses among, and the request that it was shown last.
struct dram_view {
    struct tw_self self; // for the inlined scheduler only
    const struct dram_channel *channel;
    const struct dram_request *requests;
    struct tw_dram_request shown;
};

struct dram_hooks {
    struct policy *scheduler; // NULL if it is inlined
    struct dram_view view;
    unsigned count; // of the requests in view
    struct tw_request cause;
    const struct l2 *l2;
    struct site *site;
    uint32_t number;
};

void dram_hooks_attach(struct dram_channel *channel, uint32_t number, const struct l2 *l2, struct site *site);
// A request has just joined the queue.
void dram_hooks_arrive(struct dram_channel *channel, const dram_queue *queue, uint32_t line, unsigned sectors);
unsigned dram_hooks_pick(struct dram_channel *channel, const struct dram_request *requests,
                         const struct tw_dram_queue *queue);
const struct tw_dram_request *dram_hooks_serve_request(struct tw_self *self, unsigned position);

ALWAYS_INLINE double cycles_of(uint64_t ticks) { return (double)(int64_t)ticks / TICKS_PER_CYCLE; }

ALWAYS_INLINE const struct tw_dram_request *show_dram_request(struct dram_view *view, unsigned position,
                                                              const struct tw_request *cause) {
    const struct dram_request *request = &view->requests[position];
    view->shown = (struct tw_dram_request){
        .arrival = cycles_of(request->time),
        .ready = cycles_of(dram_ready_time(view->channel, request)),
        .bank = request->bank,
        .row = request->row,
        .sector_count = request->sectors,
        .is_row_open = dram_row_is_open(view->channel, request),
        .cause = cause,
    };
    return &view->shown;
}
