#include "cli/analysis/bottleneck.h"

#include "cli/analysis/figures.h"

#include <math.h>
#include <string.h>

static const double SATURATED_PCT = 60, MOSTLY_PCT = 50, LITTLE_PCT = 25, NEARLY_ALL_PCT = 90, WASTEFUL = 1.5;
static const double FEW_INSTRUCTIONS = 100; // of a warp: too few to share among more threads
static const double QUEUED_CYCLES = 1500;   // a wait for memory that latency alone does not explain

// No counter tells which addresses the atomics had. But if they all had one, they would fill the running time, and
// the kernel waits long for an L2 that has little else to do.
static bool atomics_queue(const struct kernel_group *group) {
    const struct measures *total = &group->total;
    const double *m = total->of;
    // L1 counts an atomic's sector again for each lane that repeats an address.
    double turns =
        fmin(32 * m[M_ATOMIC_SECTORS], m[M_L1_SECTORS] - m[M_LOAD_SECTORS] - m[M_STORE_SECTORS] - m[M_LOCAL_SECTORS]);
    double turn_ns =
        1000 * record_number(group->config, "l2.same_line_cycles") / record_number(group->config, "l2.clock_mhz");
    double wait_cycles = (sum_of_parts(total, STALLS, MEMORY_STALLS) + ending_cycles(total)) / m[M_REQUESTS];
    bool waits_long = wait_cycles >= QUEUED_CYCLES || idle_share(total) >= MOSTLY_PCT;
    return 100 * turns * turn_ns / m[M_RUNNING_NS] >= MOSTLY_PCT && utilisation(total, L2) < LITTLE_PCT && waits_long;
}

// Few warps hide little latency. Says why an SM has few, if it has.
static void name_lack_of_warps(FILE *out, const struct kernel_group *group) {
    const struct measures *total = &group->total;
    const struct dialect *terms = dialect_of(group->api);
    enum measure limit = occupancy_limit(total);
    if (100 * waves(total) <= MOSTLY_PCT)
        fprintf(out, " Its grid has too few %ss: they fill %s of the GPU's room for them.", terms->block,
                QUANTITY(100 * waves(total), PERCENT));
    else if (mean_of(total, M_MOST_OCCUPANCY) <= MOSTLY_PCT && limit == M_LIMIT_BLOCKS)
        fprintf(out, " Occupancy is limited by the small size of its %ss.", terms->block);
    else if (mean_of(total, M_MOST_OCCUPANCY) <= MOSTLY_PCT)
        fprintf(out, " Occupancy is limited by its use of %s.", limit_words(limit, terms));
}

// For a kernel that keeps no unit busy.
static const char *name_wait(FILE *out, const struct kernel_group *group) {
    const struct measures *total = &group->total;
    size_t worst = 0;
    for (size_t part = 0; part < part_count(STALLS); part++)
        if (total->of[part_measure(STALLS, part)] > total->of[part_measure(STALLS, worst)]) worst = part;
    double share = stall_share(total, worst);
    if (isnan(share) || isnan(total->of[M_USED_SMS] + total->of[M_WARP_SLOTS])) {
        fputs("The records lack what it takes to name a bottleneck.", out);
        return "unknown";
    }
    double ending = waiting_share(total, ending_cycles(total));
    if (total->of[M_ATOMIC_SECTORS] > 0 && ending > share) {
        fprintf(out, "It is bound by atomics: %s of its warps' waiting is for their last ones to finish.",
                QUANTITY(ending, PERCENT));
        return "atomics";
    }
    if (idle_share(total) >= MOSTLY_PCT) {
        fprintf(out, "Its SMs are idle for %s of its running time, while the last %ss or stores finish.",
                QUANTITY(idle_share(total), PERCENT), dialect_of(group->api)->block);
        return "idle SMs";
    }
    const char *stall = part_name(STALLS, worst);
    bool is_queueing = strstr(stall, "throttle");
    const char *limit = is_queueing ? "queueing" : "latency";
    fprintf(out, "It is bound by %s: %s of its warps' waiting is for %s, at an occupancy of %s.", limit,
            QUANTITY(share, PERCENT), part_words(STALLS, stall), QUANTITY(occupancy(total), PERCENT));
    bool memory_is_flooded = is_queueing && !strstr(stall, "math"); // more warps would only lengthen that queue
    if (!memory_is_flooded) name_lack_of_warps(out, group);
    return limit;
}

// More blocks are advice only where there is work to share out, and SMs that are free to take it.
static const char *name_few_blocks(FILE *out, const struct kernel_group *group, double sms) {
    const struct measures *total = &group->total;
    const struct dialect *terms = dialect_of(group->api);
    double each = total->of[M_THREAD_INSTRUCTIONS] / total->of[M_THREADS];
    bool has_little_work = each < FEW_INSTRUCTIONS && utilisation(total, busiest_resource(total)) < LITTLE_PCT;
    if (has_little_work)
        fprintf(out, "It has too little work to fill the GPU: %s %ss, with %s instructions each.",
                QUANTITY(mean_of(total, M_THREADS), COUNT), terms->thread, QUANTITY(each, COUNT));
    else
        fprintf(out, "It has too few %ss: they occupy %s of the %s SMs.", terms->block,
                QUANTITY(used_sms(total), COUNT), QUANTITY(sms, COUNT));
    double overlap = percent_of(total, M_OVERLAP_NS, M_NANOSECONDS);
    if (overlap >= MOSTLY_PCT)
        fprintf(out, " Other launches run beside it for %s of its time, and may use the rest.",
                QUANTITY(overlap, PERCENT));
    return has_little_work ? "too little work" : "too few blocks";
}

static const char *name_limit(FILE *out, const struct kernel_group *group) {
    const struct measures *total = &group->total;
    double fixed = 100 - percent_of(total, M_RUNNING_NS, M_NANOSECONDS), sms = record_number(group->config, "gpu.sms");
    if (fixed >= MOSTLY_PCT) {
        fprintf(out, "It is so short that starting and finishing the launch take %s of its time.",
                QUANTITY(fixed, PERCENT));
        return "launch cost";
    }
    enum resource busiest = busiest_resource(total);
    bool is_saturated = utilisation(total, busiest) >= SATURATED_PCT;
    bool queues = !is_saturated && atomics_queue(group), is_held = !is_saturated && held_share(total) >= MOSTLY_PCT;
    bool more_sms_help = !queues && !(is_saturated && SHARED_BY_SMS >> busiest & 1);
    if (100 * used_sms(total) / sms <= MOSTLY_PCT && more_sms_help) return name_few_blocks(out, group, sms);
    if (is_saturated) {
        fprintf(out, "It is bound by %s, which is busy for %s of its running time.", resource_words[busiest],
                QUANTITY(fmin(100, utilisation(total, busiest)), PERCENT));
        if (busiest == SFU && sum_of_parts(total, PIPELINES, "fp64") > sum_of_parts(total, PIPELINES, "xu") / 4)
            fputs(" It computes in double precision, and conversions to and from that run there.", out);
        if (busiest == DISPATCH) name_lack_of_warps(out, group);
        return resource_words[busiest];
    }
    if (is_held) {
        fprintf(out, "It is bound by its scheduler, which holds back warps that could issue for %s of their time.",
                QUANTITY(held_share(total), PERCENT));
        return "the scheduler";
    }
    if (queues) {
        fputs("It is bound by atomics: many go to the same few addresses in global memory, and take turns there.", out);
        return "atomics";
    }
    return name_wait(out, group);
}

static void name_waste(FILE *out, const struct kernel_group *group) {
    const double *m = group->total.of;
    const struct dialect *terms = dialect_of(group->api);
    double lanes = active_lanes(&group->total), passes = passes_per_access(&group->total);
    if (m[M_SECTORS] / m[M_IDEAL_SECTORS] >= WASTEFUL)
        fprintf(out, " Its global accesses are poorly coalesced, and touch %s the sectors that they need.",
                format_factor(m[M_SECTORS] / m[M_IDEAL_SECTORS]).text);
    if (passes >= WASTEFUL)
        fprintf(out, " Bank conflicts in %s take %s passes for each access.", terms->shared, QUANTITY(passes, RATIO));
    if (32 / lanes >= WASTEFUL) fprintf(out, " Only %s of a warp's 32 lanes are active.", QUANTITY(lanes, RATIO));
    if (percent_of(&group->total, M_LOCAL_SECTORS, M_L1_SECTORS) >= MOSTLY_PCT)
        fprintf(out, " Most of its traffic is to arrays or a stack in %s.", terms->local);
    if (percent_of(&group->total, M_ATOMIC_SECTORS, M_SECTORS) >= MOSTLY_PCT)
        fputs(" Most of its global accesses are atomic.", out);
}

struct bottleneck find_bottleneck(const struct kernel_group *group) {
    struct bottleneck bottleneck = {group->error ? "failed" : "not timed", ""};
    FILE *out = fmemopen(bottleneck.text, sizeof bottleneck.text - 1, "w");
    if (group->error)
        fprintf(out, "It failed (%.64s), so its figures cover only what ran.", group->error);
    else if (!group->timed)
        fputs("It ran in functional mode, which counts instructions and no time.", out);
    else
        bottleneck.name = name_limit(out, group);
    if (!group->error) name_waste(out, group);
    fclose(out);
    return bottleneck;
}

const char *limit_words(enum measure limit, const struct dialect *terms) {
    switch (limit) {
    case M_LIMIT_REGISTERS: return "registers";
    case M_LIMIT_SHARED: return terms->shared;
    case M_LIMIT_WARPS: return "warp slots";
    default: return "slots";
    }
}

char *explain_occupancy(const struct kernel_group *group) {
    const struct measures *total = &group->total;
    const struct dialect *terms = dialect_of(group->api);
    enum measure limit = occupancy_limit(total);
    if (isnan(total->of[limit])) return must_strdup("");
    double blocks = mean_of(total, limit);
    return must_format("An SM has %s for %s %s%s, which allows an occupancy of %s.%s", limit_words(limit, terms),
                       QUANTITY(blocks, COUNT), terms->block, blocks == 1 ? "" : "s",
                       QUANTITY(mean_of(total, M_MOST_OCCUPANCY), PERCENT),
                       100 * mean_of(total, M_WAVES) < NEARLY_ALL_PCT ? " The grid is too small to reach that." : "");
}
