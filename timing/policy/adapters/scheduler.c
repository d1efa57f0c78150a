#include "timing/policy/adapters/hooks.h"
#include "timing/sm/subcore/turns.h"

enum { PATIENCE_CYCLES = 10000 };

struct scheduler_hooks {
    struct sm *sm;
    struct site *site;
    struct policy *of_subcore[MAX_SUBCORES];
    uint64_t resident;
    uint64_t next_check; // for a scheduler that lets nothing issue
    bool was_stuck;
    struct tw_warp warp;
    struct tw_instruction instruction;
};

void scheduler_hooks_attach(struct sm *sm) {
    if (!sm->policies->hooks_scheduler) return;
    struct scheduler_hooks *hooks = sm->schedulers = NEW(struct scheduler_hooks);
    hooks->sm = sm;
    hooks->site = site_create(sm->policies);
    for (unsigned i = 0; i < sm->config->sm_subcores; i++)
        hooks->of_subcore[i] = policy_start(sm->policies, "sm", "scheduler", hooks->site, sm->core->number, hooks);
}

// Whether nothing on the SM waits for anything but the schedulers.
static bool only_issue_can_help(const struct scheduler_hooks *hooks) {
    struct sm *sm = hooks->sm;
    each_bit (slot, hooks->resident) {
        const struct timed_warp *warp = &sm->warps[slot];
        bool is_awake = group_of(sm, warp)->wake[warp->position % GROUP_WARPS] <= cycle_byte(sm, sm->now);
        bool is_starved = warp->cost->pipe == PIPE_GLOBAL && sm->starved >> warp->subcore & 1;
        if (warp->state != TIMED_AT_BARRIER && (!is_awake || is_starved)) return false;
    }
    return true;
}

static void check_progress(struct scheduler_hooks *hooks, struct policy *policy) {
    bool is_stuck = only_issue_can_help(hooks);
    if (is_stuck && hooks->was_stuck)
        policy_blame(policy, "has let no warp issue for %d cycles, though all that are not at a barrier are ready",
                     PATIENCE_CYCLES);
    hooks->was_stuck = is_stuck;
    hooks->next_check = hooks->sm->now + PATIENCE_CYCLES;
}

unsigned scheduler_hooks_pick(struct sm *sm, const struct subcore *subcore, uint64_t candidates) {
    struct scheduler_hooks *hooks = sm->schedulers;
    struct policy *policy = hooks->of_subcore[subcore - sm->subcores];
    struct tw_warps warps = {.cycle = sm->now,
                             .ready = candidates,
                             .resident = hooks->resident & subcore->warps,
                             .loading = sm->loading & subcore->warps,
                             .polled = sm->polled & hooks->resident & subcore->warps,
                             .age = sm->age,
                             .last = subcore->holders[LAST_TICKET]->slot};
    if (policy->counter_count) hooks->site->launch = launch_slot_of(sm, __builtin_ctzll(candidates));
    unsigned slot = policy->hooks->pick_warp(&policy->self, &warps);
    if (LIKELY(slot < TW_WARP_SLOTS && candidates >> slot & 1)) return slot;
    if (slot != TW_NO_WARP) policy_blame(policy, "picked slot %u, where no warp is ready", slot);
    if (sm->now >= hooks->next_check) check_progress(hooks, policy);
    return TW_NO_WARP;
}

static struct policy *policy_of(const struct sm *sm, unsigned slot) {
    return sm->schedulers->of_subcore[slot % sm->config->sm_subcores];
}

static void tell(const struct sm *sm, struct policy *policy, void (*hook)(struct tw_self *, unsigned), unsigned slot) {
    if (!hook) return;
    policy->site->launch = launch_slot_of(sm, slot);
    hook(&policy->self, slot);
}

void scheduler_hooks_issue(struct sm *sm, unsigned slot) {
    struct policy *policy = policy_of(sm, slot);
    sm->schedulers->was_stuck = false;
    tell(sm, policy, policy->hooks->on_issue, slot);
}

void scheduler_hooks_start(struct sm *sm, unsigned slot) {
    struct policy *policy = policy_of(sm, slot);
    sm->schedulers->resident |= UINT64_C(1) << slot;
    tell(sm, policy, policy->hooks->on_warp_start, slot);
}

void scheduler_hooks_end(struct sm *sm, unsigned slot) {
    struct policy *policy = policy_of(sm, slot);
    tell(sm, policy, policy->hooks->on_warp_end, slot);
    sm->schedulers->resident &= ~(UINT64_C(1) << slot);
}

const struct tw_warp *scheduler_hooks_serve_warp(struct tw_self *self, unsigned slot) {
    struct policy *policy = (struct policy *)self;
    struct scheduler_hooks *hooks = policy->owner;
    if (policy->hooks->kind != TW_WARP_SCHEDULER || slot >= TW_WARP_SLOTS || !(hooks->resident >> slot & 1)) {
        policy_blame(policy, "called tw_warp_in for slot %u; only a scheduler can, and only for a resident warp", slot);
        return &no_warp;
    }
    describe_warp(hooks->sm, slot, &hooks->warp);
    hooks->warp.instruction = describe_instruction(hooks->sm, slot, NULL, &hooks->instruction);
    return &hooks->warp;
}
