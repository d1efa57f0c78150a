#include "cli/analysis/figures.h"

#include <assert.h>
#include <math.h>

static const struct {
    const char *section, *prefix;
    enum unit unit;
} breakdowns[BREAKDOWN_COUNT] = {
    [STALLS] = {"Cycles stalled for each instruction", "stall_", RATIO},
    [PIPELINES] = {"Instruction mix", "instructions_", COUNT},
    [COMPONENTS] = {"Power by component", "watts_", WATTS},
};

static void add_breakdown(struct figures *figures, const struct measures *measures, enum breakdown breakdown,
                          double divisor) {
    for (size_t part = 0; part < part_count(breakdown); part++) {
        struct figure *figure = &figures->items[figures->count++];
        const char *name = part_name(breakdown, part);
        *figure = (struct figure){breakdowns[breakdown].section, part_words(breakdown, name), "",
                                  breakdowns[breakdown].unit, measures->of[part_measure(breakdown, part)] / divisor};
        snprintf(figure->key, sizeof figure->key, "%s%s", breakdowns[breakdown].prefix, name);
    }
}

void list_figures(struct figures *figures, const struct measures *measures) {
#define ADD(key, label, unit, value)                                                                                   \
    (figures->items[figures->count++] = (struct figure){section, label, key, unit, value})
    const double *m = measures->of;
    double seconds = m[M_NANOSECONDS] * 1e-9;
    figures->count = 0;

    const char *section = "Time";
    ADD("time_ns", "time", NANOSECONDS, m[M_NANOSECONDS]);
    ADD("cycles", "cycles", COUNT, m[M_CYCLES]);
    ADD("instructions", "warp instructions", COUNT, m[M_INSTRUCTIONS]);
    ADD("ipc", "IPC", RATIO, m[M_INSTRUCTIONS] / m[M_SM_CYCLES]);
    ADD("active_lanes", "active lanes of 32", RATIO, active_lanes(measures));
    add_breakdown(figures, measures, PIPELINES, 1);

    section = "Occupancy";
    ADD("blocks", "blocks", COUNT, mean_of(measures, M_BLOCKS));
    ADD("block_threads", "threads in a block", COUNT, mean_of(measures, M_BLOCK_THREADS));
    ADD("registers", "registers of a thread", COUNT, mean_of(measures, M_REGISTERS));
    ADD("shared_bytes", "shared memory of a block", BYTES, shared_bytes(measures));
    ADD("theoretical_occupancy_pct", "theoretical occupancy", PERCENT, mean_of(measures, M_MOST_OCCUPANCY));
    ADD("occupancy_pct", "achieved occupancy", PERCENT, occupancy(measures));

    section = "Memory";
    ADD("global_requests", "global requests", COUNT, m[M_REQUESTS]);
    ADD("sectors_per_request", "sectors for each request", RATIO, m[M_SECTORS] / m[M_REQUESTS]);
    ADD("coalescing_pct", "coalescing", PERCENT, percent_of(measures, M_IDEAL_SECTORS, M_SECTORS));
    ADD("local_sectors", "sectors of threads' stacks", COUNT, m[M_LOCAL_SECTORS]);
    ADD("shared_passes", "shared-memory passes", COUNT, m[M_SHARED_PASSES]);
    ADD("bank_conflicts", "bank conflicts", COUNT, m[M_BANK_CONFLICTS]);
    ADD("l1_hit_pct", "L1 hit rate", PERCENT, percent_of(measures, M_L1_HITS, M_L1_SECTORS));
    ADD("l2_hit_pct", "L2 hit rate", PERCENT, percent_of(measures, M_L2_HITS, M_L2_SECTORS));
    ADD("dram_read_bytes", "DRAM read", BYTES, m[M_DRAM_READ_BYTES]);
    ADD("dram_write_bytes", "DRAM written", BYTES, m[M_DRAM_WRITE_BYTES]);
    ADD("dram_gb_per_s", "DRAM throughput", BYTES_PER_NS, m[M_DRAM_BYTES] / m[M_NANOSECONDS]);
    add_breakdown(figures, measures, STALLS, m[M_INSTRUCTIONS]);

    section = "Power";
    ADD("power_watts", "power", WATTS, m[M_JOULES] / seconds);
    ADD("energy_joules", "energy", JOULES, m[M_JOULES]);
    add_breakdown(figures, measures, COMPONENTS, seconds);
    assert(figures->count <= MAX_FIGURES);
#undef ADD
}

double least_shown(const struct figure *figure) {
    static const double negligible = 0.005;
    for (size_t i = 0; i < BREAKDOWN_COUNT; i++)
        if (figure->section == breakdowns[i].section) return negligible;
    return 0;
}

bool figures_are_shown(const struct figure *a, const struct figure *b) {
    double least = least_shown(a);
    if (least) return a->value >= least || b->value >= least;
    return isfinite(a->value) || isfinite(b->value);
}

enum resource busiest_resource(const struct measures *measures) {
    enum resource busiest = ISSUE;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (busy_ns(measures, resource) > busy_ns(measures, busiest)) busiest = resource;
    return busiest;
}

enum measure occupancy_limit(const struct measures *measures) {
    enum measure tightest = block_limits[0]; // the first wins a tie
    for (size_t i = 1; i < COUNT_OF(block_limits); i++)
        if (measures->of[block_limits[i]] < measures->of[tightest]) tightest = block_limits[i];
    return tightest;
}
