// Finds where a launch's buffers may overlap, as far as its arguments show: see ir/exec/memory/stale.h.
#include "device/engine/state.h"

static bool loads_without_coherence(const struct ir_kernel *kernel) {
    array_each (op, &kernel->ops)
        if (op->inst && ir_has(op->inst, MOD_NC)) return true;
    return false;
}

// 0 for one that is too narrow or too wide to be a pointer.
static uint64_t argument(const struct tw_launch *request, unsigned number) {
    const struct tw_parameter *parameter = &request->kernel->parameters[number];
    uint64_t value = 0;
    if (parameter->bytes == sizeof value)
        memcpy(&value, (const char *)request->parameters + parameter->offset, sizeof value);
    return value;
}

// Two buffers overlap from the start of the later one. The nearest two count, and L1 holds only so much of them.
struct stale_window find_stale_window(const struct engine *engine, const struct tw_launch *request) {
    enum { MOST_ARGUMENTS = 64 }; // bounds the search
    unsigned count = MIN(request->kernel->info.parameter_count, MOST_ARGUMENTS);
    uint64_t reach = engine->config->l1_bytes, nearest = reach, start = 0, end = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t later = argument(request, i);
        for (unsigned j = 0; later && j < count; j++) {
            uint64_t earlier = argument(request, j);
            struct ir_region region;
            if (j == i || later - earlier >= nearest ||
                !engine->device.find_region(engine->device.context, later, &region) || region.stray ||
                region.is_registered || earlier < region.address)
                continue;
            nearest = later - earlier;
            start = later;
            end = MIN(region.address + region.bytes, later + reach);
        }
    }
    if (!start || !loads_without_coherence(request->kernel->ir)) return (struct stale_window){0};
    return stale_window_create(start, end - start, engine->config->gpu_sms);
}
