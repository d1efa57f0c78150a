// A DRAM channel under its scheduler.
#include "timing/policy/adapters/hooks.h"

struct dram_hooks {
    const struct dram_channel *channel;
    const struct l2 *l2;
    struct policy *scheduler;
    const struct dram_request *requests; // those that it is choosing among
    unsigned count;
    struct tw_dram_request shown;
};

static double cycles_of(uint64_t ticks) { return (double)ticks / TICKS_PER_CYCLE; }

void dram_hooks_attach(struct dram_channel *channel, uint32_t number, const struct l2 *l2, struct site *site) {
    struct dram_hooks *hooks = channel->hooks = NEW(struct dram_hooks);
    hooks->channel = channel;
    hooks->l2 = l2;
    hooks->scheduler = policy_start(channel->policies, "dram", TW_DRAM_SCHEDULER, site, number, hooks);
}

void dram_hooks_arrive(struct dram_channel *channel, const dram_queue *queue, uint32_t line, unsigned sectors) {
    if (!is_traced(TW_DRAM)) return;
    const struct policy *scheduler = channel->hooks->scheduler;
    struct traced_access *row = trace_access(scheduler->site, TW_DRAM, scheduler->self.unit);
    row->bank = array_last(queue).bank;
    row->row = array_last(queue).row;
    row->what.request.kind = queue == &channel->writes ? TW_STORE : TW_LOAD;
    row->what.request.sectors = sectors;
    row->what.request.address = line_at(channel->policies, (struct line_place){row->unit, line}) * LINE_BYTES;
}

unsigned dram_hooks_pick(struct dram_channel *channel, const struct dram_request *requests, unsigned count) {
    struct dram_hooks *hooks = channel->hooks;
    struct policy *policy = hooks->scheduler;
    struct tw_dram_queue queue = {cycles_of(channel->next_decision), cycles_of(channel->bus_free), count,
                                  channel->writes_to_drain};
    hooks->requests = requests;
    hooks->count = count;
    unsigned chosen = policy->hooks->pick_request(&policy->self, &queue);
    hooks->count = 0;
    return policy_answer(policy, "pick_request", chosen, count);
}

const struct tw_dram_request *dram_hooks_serve_request(struct tw_self *self, unsigned position) {
    static const struct tw_dram_request none;
    struct policy *policy = (struct policy *)self;
    struct dram_hooks *hooks = policy->owner;
    if (policy->hooks->kind != TW_DRAM_SCHEDULER || position >= hooks->count) {
        policy_blame(policy, "called tw_dram_request_at outside pick_request, or past the end of the queue");
        return &none;
    }
    const struct dram_request *request = &hooks->requests[position];
    hooks->shown = (struct tw_dram_request){
        .arrival = cycles_of(request->time),
        .ready = cycles_of(dram_ready_time(hooks->channel, request)),
        .bank = request->bank,
        .row = request->row,
        .sector_count = request->sectors,
        .is_row_open = dram_row_is_open(hooks->channel, request),
    };
    if (!hooks->channel->writes_to_drain)
        hooks->shown.cause = l2_hooks_cause(hooks->l2, &hooks->l2->misses.open.items[request->tag]);
    return &hooks->shown;
}
