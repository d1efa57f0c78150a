// Adds up what was counted for each instruction, by the lines of its listing.
#include "device/observers/profile/profile.h"
#include "device/output/records.h"
#include "timing/stopping.h"

static const struct {
    enum counter counter;
    const char *name;
} fields[] = {
    {WARP_INSTRUCTIONS, "instructions"},     {THREAD_INSTRUCTIONS, "thread_instructions"},
    {GLOBAL_REQUESTS, "global_requests"},    {GLOBAL_SECTORS, "global_sectors"},
    {GLOBAL_IDEAL_SECTORS, "ideal_sectors"}, {LOCAL_SECTORS, "local_sectors"},
    {SHARED_WAVEFRONTS, "shared_passes"},    {BANK_CONFLICTS, "bank_conflicts"},
};

static const char *const stall_names[] = {
#define STALL(id, name, ...) name,
#include "timing/stalls.def"
#undef STALL
};

// The others, such as branches and barriers, are "other".
static const char *const unit_kinds[UNIT_COUNT] = {
    [UNIT_EITHER] = "integer", [UNIT_ALU] = "integer",  [UNIT_IMAD] = "integer", [UNIT_FP32] = "float",
    [UNIT_FP16] = "float",     [UNIT_TENSOR] = "float", [UNIT_FP64] = "double",  [UNIT_XU] = "special",
    [UNIT_LSU] = "memory",     [UNIT_TEX] = "memory",
};

static void add(json_t *row, const char *name, uint64_t count) {
    json_t *sum = count ? json_object_get(row, name) : NULL;
    if (sum)
        json_integer_set(sum, json_integer_value(sum) + (json_int_t)count);
    else if (count)
        json_object_set_new_nocheck(row, name, json_integer((json_int_t)count));
}

static void count_instruction(counters sums, const struct chip_launch *grid, size_t pc, struct exec_tally tally) {
    for (unsigned worker = 0; grid->op_counters && worker < grid->exec.workers; worker++)
        for (unsigned i = 0; grid->op_counters[worker] && i < COUNTER_COUNT; i++)
            sums[i] += grid->op_counters[worker][pc][i];
    sums[WARP_INSTRUCTIONS] = tally.executions * grid->costs->ops[pc].instructions;
    sums[THREAD_INSTRUCTIONS] = tally.lanes * grid->costs->ops[pc].instructions;
}

static void add_mix(json_t *kinds, const struct op_mix *mix, uint64_t executions, uint64_t instructions) {
    for (unsigned unit = 0; unit < UNIT_COUNT; unit++) {
        uint64_t some = unit_kinds[unit] ? MIN(executions * mix->units[unit], instructions) : 0;
        add(kinds, unit_kinds[unit], some);
        instructions -= some;
    }
    add(kinds, "other", instructions);
}

json_t *lines_value(const struct observed_launch *launch, const struct listing *listing) {
    struct exec_tally *tally = chip_issued_tally(launch->chip, launch->grid);
    json_t *lines = json_object();
    for (size_t pc = 0; pc < launch->exec->kernel->ops.count; pc++) {
        if (!tally[pc].executions) continue;
        counters sums = {0};
        count_instruction(sums, launch->grid, pc, tally[pc]);
        char key[24];
        snprintf(key, sizeof key, "%u:%u", listing->positions[pc].file, listing->positions[pc].line);
        json_t *row = object_within(lines, key);
        for (size_t i = 0; i < COUNT_OF(fields); i++) add(row, fields[i].name, sums[fields[i].counter]);
        if (sums[WARP_INSTRUCTIONS])
            add_mix(object_within(row, "mix"), &launch->grid->costs->mix[pc], tally[pc].executions,
                    sums[WARP_INSTRUCTIONS]);
        for (unsigned i = 0; i < STALL_COUNT; i++)
            if (sums[FIRST_STALL + i]) add(object_within(row, "stalls"), stall_names[i], sums[FIRST_STALL + i]);
    }
    free(tally);
    return lines;
}
