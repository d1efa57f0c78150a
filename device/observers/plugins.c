// Shows a run to the plug-ins' observers, in the terms of timing/policy/plugin.h.
#include "device/observers/plugins.h"

#include "device/engine/state.h"
#include "timing/policy/adapters/describe.h"

#include <math.h>

struct plugin_observer {
    struct tw_self self; // first, so that a service leads back here
    const struct tw_plugin *plugin;
    const struct tw_observer *hooks;
    struct observer observer;
    const struct settings *settings;
    ARRAY(char *) counter_names;
    struct plugin_watch *current; // the launch of the hook that is running, or NULL
    bool is_running;
    struct reason blame; // the first thing that it did wrong
};

struct plugin_watch {
    struct plugin_observer *owner;
    struct tw_observed_launch shown;
    struct launch *launch;
    uint64_t counts[MAX_OBSERVER_COUNTERS];
};

#define CALL(watch, hook, ...)                                                                                         \
    do {                                                                                                               \
        struct plugin_observer *owner_ = (watch)->owner;                                                               \
        owner_->current = (watch);                                                                                     \
        if (owner_->hooks->hook) owner_->hooks->hook(&owner_->self, &(watch)->shown, ##__VA_ARGS__);                   \
        owner_->current = NULL;                                                                                        \
    } while (0)

static struct plugin_observer *owner_of(const struct tw_self *self) { return (struct plugin_observer *)self; }

// Its figures can no longer be trusted, so every launch fails from now on.
static void blame(const struct tw_self *self, const char *what, const char *detail) {
    struct plugin_observer *owner = owner_of(self);
    if (*owner->blame.text) return;
    because(&owner->blame, "the observer of the plug-in '%s' %s: %s", owner->plugin->name, what, detail);
    if (owner->is_running) say_error("%s", owner->blame.text);
}

static const struct gpu_config *config_of(const struct tw_self *self) {
    const struct plugin_observer *owner = owner_of(self);
    return &owner->settings->gpus.items[owner->current ? owner->current->shown.device : 0];
}

static double serve_number(const struct tw_self *self, const char *name) {
    const struct config_key *key = config_key_in(owner_of(self)->plugin->name, name);
    if (key && !config_is_text(key)) return config_number(config_of(self), key);
    blame(self, "asked for a number that is no key's", name);
    return 1;
}

static const char *serve_text(const struct tw_self *self, const char *name) {
    const struct config_key *key = config_key_in(owner_of(self)->plugin->name, name);
    if (key && config_is_text(key)) return config_text(config_of(self), key);
    blame(self, "asked for a text that is no key's", name);
    return "";
}

static void serve_count(struct tw_self *self, unsigned counter, uint64_t amount) {
    struct plugin_observer *owner = owner_of(self);
    if (owner->current && counter < owner->counter_names.count)
        owner->current->counts[counter] += amount;
    else
        blame(self, "counted outside a launch, or past its list of counters", "tw_count");
}

static double serve_metric(const struct tw_self *self, const char *name) {
    const struct plugin_watch *watch = owner_of(self)->current;
    const struct metric *metric = watch ? launch_metric_named(watch->launch, name) : NULL;
    return metric ? metric->value : NAN;
}

static const struct tw_warp *refuse_warp(struct tw_self *self, unsigned slot __attribute__((unused))) {
    blame(self, "called a function that is for policies", "tw_warp_in");
    return &no_warp;
}

static bool refuse_prefetch(struct tw_self *self, uint64_t line, unsigned sectors) {
    (void)line, (void)sectors;
    blame(self, "called a function that is for policies", "tw_prefetch");
    return false;
}

static const struct tw_dram_request *refuse_request(struct tw_self *self, unsigned position __attribute__((unused))) {
    static const struct tw_dram_request none;
    blame(self, "called a function that is for policies", "tw_dram_request_at");
    return &none;
}

static const struct tw_services services = {serve_number,    serve_text,     serve_count, refuse_warp,
                                            refuse_prefetch, refuse_request, serve_metric};

static void start(struct plugin_observer *owner) {
    if (owner->self.state) memset(owner->self.state, 0, owner->hooks->state_bytes);
    if (owner->hooks->start) owner->hooks->start(&owner->self);
    owner->is_running = true;
}

static void stop(void *context) {
    struct plugin_observer *owner = context;
    if (!owner->hooks->stop) return;
    owner->hooks->stop(&owner->self);
    owner->is_running = false;
}

static void *start_launch(void *context, const struct observed_launch *observed) {
    struct plugin_observer *owner = context;
    if (!owner->is_running) start(owner); // a destructor of the program's has launched a kernel
    struct plugin_watch *watch = NEW(struct plugin_watch);
    struct launch *launch = watch->launch = run_of(observed->exec)->launch;
    watch->owner = owner;
    watch->shown = (struct tw_observed_launch){launch->number, launch->gpu, launch->name, .is_timed = launch->timed};
    memcpy(watch->shown.grid, launch->request.grid, sizeof watch->shown.grid);
    memcpy(watch->shown.block, launch->request.block, sizeof watch->shown.block);
    if (owner->hooks->launch_bytes) watch->shown.state = must_alloc_aligned(owner->hooks->launch_bytes);
    CALL(watch, on_launch_start);
    return watch;
}

static void end_launch(void *state, const struct observed_launch *observed) {
    (void)observed;
    struct plugin_watch *watch = state;
    struct launch *launch = watch->launch;
    CALL(watch, on_launch_end);
    for (size_t i = 0; i < watch->owner->counter_names.count; i++)
        launch->metrics[launch->metric_count++] =
            (struct metric){watch->owner->counter_names.items[i], (double)watch->counts[i], true};
    if (*watch->owner->blame.text && launch->status == TW_OK) launch->status = TW_INVALID_VALUE;
    free(watch->shown.state);
    free(watch);
}

// In local memory a span's offsets lead to words that lie a row apart.
static int64_t lane_offset(const struct exec_span *span, unsigned lane) {
    int32_t offset = span->offset[lane];
    return span->space == IR_LOCAL ? offset / ROW_BYTES * 4 + offset % 4 : offset;
}

static void show_span(struct plugin_watch *watch, const struct tw_warp *warp, const struct exec_span *span) {
    static const enum tw_space spaces[] = {[IR_GLOBAL] = TW_GLOBAL_SPACE,
                                           [IR_CONST] = TW_CONSTANT_SPACE,
                                           [IR_SHARED] = TW_SHARED_SPACE,
                                           [IR_PEER] = TW_SHARED_SPACE,
                                           [IR_LOCAL] = TW_LOCAL_SPACE};
    if (span->space == IR_PARAM) return;
    struct tw_access access = {request_kind_of(span->access), spaces[span->space], span->lanes, span->bytes, {0}};
    if (warp->instruction->category == TW_TEXTURE) access.space = TW_TEXTURE_SPACE;
    uint64_t base = span->address - lane_offset(span, __builtin_ctz(span->lanes));
    each_bit (lane, span->lanes) access.address[lane] = base + lane_offset(span, lane);
    CALL(watch, on_access, warp, &access);
}

static void show_step(void *state, const struct observed_step *step) {
    struct plugin_watch *watch = state;
    const struct exec_block *block = step->warp->block;
    struct tw_instruction instruction = describe_op(step->op, step->split.pc);
    struct tw_warp warp = describe_launch(block->launch);
    warp.sm = step->core->number;
    warp.slot = step->sm ? step->warp->hardware_slot : step->warp->slot;
    warp.number = step->warp->number;
    warp.block_slot = step->sm ? step->sm->warps[warp.slot].block - step->sm->blocks : block - step->core->blocks;
    memcpy(warp.block, block->id, sizeof warp.block);
    warp.instruction = &instruction;
    CALL(watch, on_execute, &warp, step->executed);
    for (unsigned i = 0; watch->owner->hooks->on_access && i < step->span_count; i++)
        show_span(watch, &warp, &step->spans[i]);
}

static void show_issue(void *state, const struct sm *sm, unsigned slot) {
    struct tw_warp warp;
    struct tw_instruction instruction;
    describe_warp(sm, slot, &warp);
    warp.instruction = describe_instruction(sm, slot, &instruction);
    CALL((struct plugin_watch *)state, on_issue, &warp, sm->now);
}

static void show_visit(void *state, const struct tw_visit *visit) {
    CALL((struct plugin_watch *)state, on_visit, visit);
}

static bool may_access(enum ir_opcode opcode) { return !ir_unit_only_computes(ir_ops[opcode].unit); }

static bool attach(const struct tw_plugin *plugin, const struct settings *settings, struct reason *why) {
    const struct tw_observer *hooks = plugin->observer;
    struct plugin_observer *owner = NEW(struct plugin_observer);
    *owner =
        (struct plugin_observer){.self.services = &services, .plugin = plugin, .hooks = hooks, .settings = settings};
    if (hooks->state_bytes) owner->self.state = must_alloc_aligned(hooks->state_bytes);
    for (size_t i = 0; i < count_counters(hooks->counters); i++)
        array_push(&owner->counter_names, must_format("%s.%s", plugin->name, hooks->counters[i].name));
    owner->observer = (struct observer){
        .levels = hooks->on_visit ? 1 << TW_L1 | 1 << TW_L2 | 1 << TW_DRAM : 0,
        .exiting = stop,
        .launch_starting = start_launch,
        .wants = hooks->on_execute ? NULL : may_access,
        .after_step = hooks->on_execute || hooks->on_access ? show_step : NULL,
        .issuing = hooks->on_issue ? show_issue : NULL,
        .visited = show_visit,
        .launch_ended = end_launch,
    };
    start(owner);
    return observer_attach(&owner->observer, owner, why) &&
           (!*owner->blame.text || because(why, "%s", owner->blame.text));
}

bool plugin_observers_open(const struct settings *settings, struct reason *why) {
    for (const struct tw_plugin *const *plugin = plugin_list(); *plugin; plugin++)
        if ((*plugin)->observer && !attach(*plugin, settings, why)) return false;
    return true;
}
