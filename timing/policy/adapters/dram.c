#include "timing/policy/adapters/dram.h"

#include "timing/policy/adapters/l2.h"

void dram_hooks_attach(struct dram_channel *channel, uint32_t number, const struct l2 *l2, struct site *site) {
    struct dram_hooks *hooks = channel->hooks = NEW(struct dram_hooks);
    *hooks = (struct dram_hooks){.view.channel = channel, .l2 = l2, .site = site, .number = number};
    hooks->scheduler = policy_start(channel->policies, "dram", TW_DRAM_SCHEDULER, site, number, hooks);
}

void dram_hooks_arrive(struct dram_channel *channel, const dram_queue *queue, uint32_t line, unsigned sectors) {
    if (!is_traced(TW_DRAM)) return;
    struct traced_access *row = trace_access(channel->hooks->site, TW_DRAM, channel->hooks->number);
    row->bank = array_last(queue).bank;
    row->row = array_last(queue).row;
    row->what.request.kind = queue == &channel->writes ? TW_STORE : TW_LOAD;
    row->what.request.sectors = sectors;
    row->what.request.address = line_at(channel->policies, (struct line_place){row->unit, line}) * LINE_BYTES;
}

unsigned dram_hooks_pick(struct dram_channel *channel, const struct dram_request *requests,
                         const struct tw_dram_queue *queue) {
    struct dram_hooks *hooks = channel->hooks;
    struct policy *policy = hooks->scheduler;
    hooks->view.requests = requests;
    hooks->count = queue->count;
    unsigned chosen = policy->hooks->pick_request(&policy->self, queue);
    hooks->count = 0;
    return policy_answer(policy, "pick_request", chosen, queue->count);
}

const struct tw_dram_request *dram_hooks_serve_request(struct tw_self *self, unsigned position) {
    static const struct tw_dram_request none;
    struct policy *policy = (struct policy *)self;
    struct dram_hooks *hooks = policy->owner;
    if (policy->hooks->kind != TW_DRAM_SCHEDULER || position >= hooks->count) {
        policy_blame(policy, "called tw_dram_request_at outside pick_request, or past the end of the queue");
        return &none;
    }
    if (hooks->view.channel->writes_to_drain) return show_dram_request(&hooks->view, position, NULL);
    const struct miss *miss = &hooks->l2->misses.open.items[hooks->view.requests[position].tag];
    return show_dram_request(&hooks->view, position, l2_hooks_cause(hooks->l2, miss, &hooks->cause));
}
