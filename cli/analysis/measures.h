// A launch's metrics in a form that adds up: every rate is kept as its two totals. So one launch and all the launches
// of a kernel are analysed alike. What the records lack is NaN, as is all that follows from it.
#pragma once

#include "cli/records/record.h"

// Families of metrics whose members are learnt from the records, so that a new stall reason needs no change here.
enum breakdown { STALLS, PIPELINES, COMPONENTS, BREAKDOWN_COUNT };
enum { MAX_PARTS = 24 };

// What a kernel can run out of.
enum resource { ISSUE, ALU, FMA, FP64, SFU, TENSOR, SHARED, L1, CROSSBAR, L2, DRAM, DISPATCH, RESOURCE_COUNT };
// Sets of them.
enum {
    ARITHMETIC_PATH = 1 << ISSUE | 1 << ALU | 1 << FMA | 1 << FP64 | 1 << SFU | 1 << TENSOR,
    GLOBAL_MEMORY_PATH = 1 << L1 | 1 << CROSSBAR | 1 << L2 | 1 << DRAM,
    SHARED_BY_SMS = 1 << L2 | 1 << DRAM | 1 << DISPATCH, // each SM has one of the others to itself
};

enum measure {
#define MEASURE(name, metric) M_##name,
#include "cli/analysis/measures.def"
#undef MEASURE
    M_LAUNCHES,
    M_DRIVER_CHOSE_BLOCK,
    M_THREADS,
    M_USED_SMS,   // those that the grid can give a block
    M_MOST_WARPS, // that an SM has room for
    M_WARP_SLOTS, // the warp cycles that the active SMs had room for
    M_FP32_FLOPS,
    M_FP64_FLOPS,
    M_DRAM_BYTES,
    M_ATOMIC_SECTORS,
    M_L2_BYTES,    // to and from the SMs; what passes between its sides has ports of its own
    M_RUNNING_NS,  // without the fixed cost of starting and finishing a launch
    M_ACTIVE_NS,   // for which the average used SM has a warp
    M_OVERLAP_NS,  // spent beside another launch
    M_HELD_CYCLES, // in which the scheduler held back a warp that could have issued
    // Times the running time, so that a mean over launches goes by those that matter:
    M_USED_SM_NS,
    M_WAVE_NS,
    M_FIRST_BUSY, // for each resource, the nanoseconds that the work takes at its peak rate
    M_FIRST_PART = M_FIRST_BUSY + RESOURCE_COUNT, // warp cycles stalled, instructions, and joules
    MEASURE_COUNT = M_FIRST_PART + BREAKDOWN_COUNT * MAX_PARTS,
};

struct measures {
    double of[MEASURE_COUNT];
};

// A GPU's peak rates, for each nanosecond.
struct peaks {
    double fp32_flops, fp64_flops, l2_bytes, dram_bytes;
};

// `config` is the launch's GPU, from its run record. Returns a hash of all its metrics, measured or not.
uint64_t measure_launch(struct measures *measures, const struct record *record, const json_t *config);
// A zeroed sum is empty.
void measures_add(struct measures *sum, const struct measures *more);
struct peaks peaks_of(const json_t *config);

static inline double mean_of(const struct measures *measures, enum measure measure) {
    return measures->of[measure] / measures->of[M_LAUNCHES];
}
static inline double busy_ns(const struct measures *measures, enum resource resource) {
    return measures->of[M_FIRST_BUSY + resource];
}
static inline enum measure part_measure(enum breakdown breakdown, size_t part) {
    return M_FIRST_PART + breakdown * MAX_PARTS + part;
}

// The parts that any record has had so far. A name is the metric's own, such as "long_scoreboard".
size_t part_count(enum breakdown breakdown);
const char *part_name(enum breakdown breakdown, size_t part);
// What a warp waits for, what a pipeline runs or what draws power. A part that is new keeps its own name.
const char *part_words(enum breakdown breakdown, const char *name);
// The total of the parts that a list of names gives, or of all for NULL.
double sum_of_parts(const struct measures *measures, enum breakdown breakdown, const char *names);
