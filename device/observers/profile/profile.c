#include "device/observers/profile/profile.h"

#include "device/output/records.h"

struct profile {
    struct series *series; // NULL in functional mode
    struct written *written;
    enum number_kind *stored_kinds;
};

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    struct profile *profile = NEW(struct profile);
    profile->series = launch->launch->timed ? series_start(launch) : NULL;
    profile->written = written_start(launch->exec->workers);
    profile->stored_kinds = find_stored_kinds(launch->exec->kernel);
    return profile;
}

static bool stores(enum ir_opcode opcode) { return ir_ops[opcode].flags & IR_STORES; }

static void after_step(void *state, const struct observed_step *step) {
    const struct profile *profile = state;
    for (const struct exec_span *span = step->spans; span < step->spans + step->span_count; span++)
        if (span->space == IR_GLOBAL && span->access != EXEC_READ)
            written_note(profile->written, step->core->worker, span,
                         profile->stored_kinds[step->op - step->launch->exec->kernel->ops.items]);
}

static void epoch_ended(void *state, const struct observed_launch *launch, uint64_t cycle) {
    const struct profile *profile = state;
    if (profile->series) series_sample(profile->series, launch, cycle);
}

static void launch_ended(void *state, const struct observed_launch *launch) {
    struct profile *profile = state;
    const struct listing *listing = listing_of(launch->launch->request.kernel);
    json_t *value = json_pack("{ss so so*}", "listing", listing->id, "lines", lines_value(launch, listing), "series",
                              profile->series ? series_finish(profile->series, launch) : NULL);
    written_finish(profile->written, &launch->launch->request, value);
    records_add_to_launch("profile", value);
    free(profile->stored_kinds);
    free(profile);
}

bool profile_attach(struct reason *why) {
    static const struct observer profiler = {.is_per_sm = true,
                                             .sees_only_wanted = true,
                                             .counts_each_op = true,
                                             .launch_starting = launch_starting,
                                             .wants = stores,
                                             .after_step = after_step,
                                             .epoch_ended = epoch_ended,
                                             .launch_ended = launch_ended};
    return observer_attach(&profiler, NULL, why);
}
