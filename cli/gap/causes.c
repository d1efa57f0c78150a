// A cause needs two things. A counter must have grown, by a factor that bounds the time which it can have cost. And
// time must have gone where that counter would send it: into the stalls or the resources that it loads.
#include "cli/gap/causes.h"

#include "cli/analysis/figures.h"

#include <math.h>
#include <stdarg.h>

static const double LEAST_GROWTH = 1.03, LEAST_SHARE = 0.3;
static const double NEARLY = 0.75; // a cause that comes this near the best one's share wins if it is more basic

static const double SAVED_BY_FEWER_THREADS = 4; // the most by which their start-up alone cuts the instructions

#define SLOW(measure) (gap.slow->of[measure])
#define FAST(measure) (gap.fast->of[measure])
#define GROWTH(measure) (SLOW(measure) / FAST(measure))
// A quantity of both runs, as two arguments.
#define BOTH(function, unit) QUANTITY(function(gap.slow), unit), QUANTITY(function(gap.fast), unit)
#define BOTH_OF(measure, unit) QUANTITY(SLOW(measure), unit), QUANTITY(FAST(measure), unit)
#define BOTH_MEANS(measure, unit) QUANTITY(mean_of(gap.slow, measure), unit), QUANTITY(mean_of(gap.fast, measure), unit)

static const struct cause no_cause;

PRINTF_LIKE(5)
static struct cause weigh(struct gap gap, const char *name, double growth, double lost_ns, const char *format, ...) {
    if (!(growth >= LEAST_GROWTH && lost_ns > 0)) return no_cause;
    double most_ns = SLOW(M_RUNNING_NS) * (1 - 1 / growth);
    struct cause cause = {name, fmin(1, fmin(most_ns, lost_ns) / (SLOW(M_NANOSECONDS) - FAST(M_NANOSECONDS))), ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    return cause;
}

// The SMs' active time is shared out as the warps' own cycles are.
static double ns_per_warp_cycle(const struct measures *measures) {
    return measures->of[M_ACTIVE_NS] / (sum_of_parts(measures, STALLS, NULL) + measures->of[M_INSTRUCTIONS]);
}

static double more_stalled_ns(struct gap gap, const char *stalls) {
    return sum_of_parts(gap.slow, STALLS, stalls) * ns_per_warp_cycle(gap.slow) -
           sum_of_parts(gap.fast, STALLS, stalls) * ns_per_warp_cycle(gap.fast);
}

// SMs that have no warp wait for the last block, or for stores to land.
static double more_idle_ns(struct gap gap) {
    return SLOW(M_RUNNING_NS) - SLOW(M_ACTIVE_NS) - (FAST(M_RUNNING_NS) - FAST(M_ACTIVE_NS));
}

// `resources` has a bit for each.
static double more_busy_ns(struct gap gap, unsigned resources) {
    double most = 0;
    each_bit (resource, resources) most = fmax(most, busy_ns(gap.slow, resource) - busy_ns(gap.fast, resource));
    return most;
}

static double lost_to_memory(struct gap gap) {
    return fmax(more_stalled_ns(gap, MEMORY_STALLS) + fmax(0, more_idle_ns(gap)),
                more_busy_ns(gap, GLOBAL_MEMORY_PATH));
}

static double lost_to_shared(struct gap gap) {
    return fmax(more_stalled_ns(gap, SHARED_STALLS), more_busy_ns(gap, 1 << SHARED));
}

static double lost_to_arithmetic(struct gap gap) {
    double issuing =
        SLOW(M_INSTRUCTIONS) * ns_per_warp_cycle(gap.slow) - FAST(M_INSTRUCTIONS) * ns_per_warp_cycle(gap.fast);
    return fmax(more_stalled_ns(gap, ARITHMETIC_STALLS) + issuing, more_busy_ns(gap, ARITHMETIC_PATH));
}

// More warps can only fill the time in which the busiest resource has nothing to do.
static double slack_ns(struct gap gap) { return SLOW(M_RUNNING_NS) - busy_ns(gap.slow, busiest_resource(gap.slow)); }

static const char *chooser(struct gap gap) { return SLOW(M_DRIVER_CHOSE_BLOCK) ? " left to the driver" : ""; }

static double filled_lanes(const struct measures *measures) {
    double threads = mean_of(measures, M_BLOCK_THREADS);
    return threads / ceil(threads / 32);
}

static struct cause partial_warps(struct gap gap) {
    return weigh(gap, "block-size", MIN(filled_lanes(gap.fast) / filled_lanes(gap.slow), GROWTH(M_INSTRUCTIONS)),
                 INFINITY,
                 "the %s size%s (%s against %s) leaves warps part empty, with %s of 32 lanes active against %s",
                 gap.terms->block, chooser(gap), BOTH_MEANS(M_BLOCK_THREADS, COUNT), BOTH(active_lanes, RATIO));
}

static struct cause more_threads(struct gap gap) {
    bool do_the_same = fabs(GROWTH(M_THREAD_INSTRUCTIONS) / GROWTH(M_THREADS) - 1) < 0.25;
    return weigh(gap, "more-threads", do_the_same ? GROWTH(M_THREADS) : 1, INFINITY,
                 "it does more work, with %s %ss against %s", QUANTITY(SLOW(M_THREADS), COUNT), gap.terms->thread,
                 QUANTITY(FAST(M_THREADS), COUNT));
}

static struct cause local_memory(struct gap gap) {
    return weigh(gap, "local-memory", 1 + (SLOW(M_LOCAL_SECTORS) - FAST(M_LOCAL_SECTORS)) / FAST(M_L1_SECTORS),
                 lost_to_memory(gap), "it keeps arrays or a stack in %s, which takes %s sectors against %s",
                 gap.terms->local, BOTH_OF(M_LOCAL_SECTORS, COUNT));
}

// A sector says nothing of how many lanes went to it, so only records that count atomics can show that there are more.
static struct cause atomics(struct gap gap) {
    double slow = SLOW(M_ATOMIC_SECTORS), fast = FAST(M_ATOMIC_SECTORS);
    if (!(slow > SLOW(M_SECTORS) / 100)) return no_cause;
    if (GROWTH(M_ATOMICS) >= LEAST_GROWTH)
        return weigh(gap, "atomics", fmax(GROWTH(M_ATOMICS), fast / slow), lost_to_memory(gap),
                     "it makes more atomic operations on global memory, %s against %s", BOTH_OF(M_ATOMICS, COUNT));
    // As many that touch fewer sectors would be quicker, unless they queue.
    double more = isnan(GROWTH(M_ATOMICS)) ? GROWTH(M_REQUESTS) : GROWTH(M_ATOMICS);
    if (slow < fast && more >= 1 && more < LEAST_GROWTH)
        return weigh(gap, "atomics", fast / slow, lost_to_memory(gap),
                     "its atomics queue at fewer addresses, touching %s sectors against %s",
                     BOTH_OF(M_ATOMIC_SECTORS, COUNT));
    return weigh(gap, "atomics", slow / fast, lost_to_memory(gap),
                 "its atomics on global memory touch %s sectors against %s", BOTH_OF(M_ATOMIC_SECTORS, COUNT));
}

static double sectors_per_request(const struct measures *measures) {
    return measures->of[M_SECTORS] / measures->of[M_REQUESTS];
}

static struct cause uncoalesced(struct gap gap) {
    return weigh(gap, "coalescing", MIN(GROWTH(M_SECTORS) / GROWTH(M_IDEAL_SECTORS), GROWTH(M_SECTORS)),
                 lost_to_memory(gap),
                 "its global accesses are poorly coalesced, at %s sectors for each request against %s",
                 BOTH(sectors_per_request, RATIO));
}

static struct cause bank_conflicts(struct gap gap) {
    return weigh(gap, "bank-conflicts", passes_per_access(gap.slow) / passes_per_access(gap.fast), lost_to_shared(gap),
                 "bank conflicts in %s take %s passes for each access against %s", gap.terms->shared,
                 BOTH(passes_per_access, RATIO));
}

static struct cause divergence(struct gap gap) {
    double emptier =
        active_lanes(gap.fast) / filled_lanes(gap.fast) / (active_lanes(gap.slow) / filled_lanes(gap.slow));
    return weigh(gap, "divergence", MIN(emptier, GROWTH(M_INSTRUCTIONS)), INFINITY,
                 "its warps diverge, with %s of 32 lanes active against %s", BOTH(active_lanes, RATIO));
}

static struct cause few_blocks(struct gap gap) {
    // Fewer blocks cost only what each SM then has more to do.
    double crowding =
        used_sms(gap.fast) / used_sms(gap.slow) * fmin(1, GROWTH(M_INSTRUCTIONS) * SAVED_BY_FEWER_THREADS);
    return weigh(gap, "few-blocks", GROWTH(M_BLOCKS) < 1 ? crowding : 1, INFINITY,
                 "it has too few %ss%s, which occupy %s SMs against %s", gap.terms->block,
                 SLOW(M_DRIVER_CHOSE_BLOCK) ? ", of a size left to the driver" : "", BOTH(used_sms, COUNT));
}

static double running_warps(const struct measures *measures) {
    return resident_warps(measures) * (1 - held_share(measures) / 100);
}

static struct cause held_warps(struct gap gap) {
    return weigh(gap, "scheduler", (100 - held_share(gap.fast)) / (100 - held_share(gap.slow)), slack_ns(gap),
                 "its scheduler holds warps back, so that %s of an SM's are at work against %s",
                 BOTH(running_warps, RATIO));
}

static struct cause low_occupancy(struct gap gap) {
    double fewer = resident_warps(gap.fast) / resident_warps(gap.slow);
    double lost = slack_ns(gap);
    if (1 / GROWTH(M_MOST_WARPS) < LEAST_GROWTH)
        return weigh(gap, "few-threads", GROWTH(M_THREADS) < 1 && waves(gap.slow) < 1 ? fewer : 1, lost,
                     "it has too few %ss (%s against %s), for an occupancy of %s against %s", gap.terms->thread,
                     BOTH_MEANS(M_THREADS, COUNT), BOTH(occupancy, PERCENT));
    if (1 / GROWTH(M_MOST_OCCUPANCY) < LEAST_GROWTH)
        return weigh(gap, "occupancy", fewer, lost, "an SM has room for %s of its warps against %s",
                     BOTH_MEANS(M_MOST_WARPS, COUNT));
    enum measure limit = occupancy_limit(gap.slow);
    if (limit == M_LIMIT_REGISTERS && GROWTH(M_REGISTERS) > 1)
        return weigh(gap, "registers", fewer, lost, "its registers (%s against %s) limit occupancy to %s against %s",
                     BOTH_MEANS(M_REGISTERS, COUNT), BOTH_MEANS(M_MOST_OCCUPANCY, PERCENT));
    if (limit == M_LIMIT_SHARED && shared_bytes(gap.slow) > shared_bytes(gap.fast))
        return weigh(gap, "shared-memory", fewer, lost, "its %s (%s against %s) limits occupancy to %s against %s",
                     gap.terms->shared, BOTH(shared_bytes, BYTES), BOTH_MEANS(M_MOST_OCCUPANCY, PERCENT));
    if (GROWTH(M_BLOCK_THREADS) == 1)
        return weigh(gap, "occupancy", fewer, lost, "occupancy is limited to %s against %s",
                     BOTH_MEANS(M_MOST_OCCUPANCY, PERCENT));
    return weigh(gap, "block-size", fewer, lost, "the %s size%s (%s against %s) limits occupancy to %s against %s",
                 gap.terms->block, chooser(gap), BOTH_MEANS(M_BLOCK_THREADS, COUNT),
                 BOTH_MEANS(M_MOST_OCCUPANCY, PERCENT));
}

static struct cause small_blocks(struct gap gap) {
    return weigh(gap, "block-size", 1 / GROWTH(M_BLOCK_THREADS), more_busy_ns(gap, 1 << DISPATCH),
                 "the %s size%s (%s against %s) makes so many that starting them takes %s of its running time",
                 gap.terms->block, chooser(gap), BOTH_MEANS(M_BLOCK_THREADS, COUNT),
                 QUANTITY(utilisation(gap.slow, DISPATCH), PERCENT));
}

static struct cause slow_pipeline(struct gap gap, const char *name, const char *pipeline) {
    double slow = sum_of_parts(gap.slow, PIPELINES, pipeline), fast = sum_of_parts(gap.fast, PIPELINES, pipeline);
    // It must be much of what was added, and have grown as a share of the whole.
    bool stands_out = slow - fast > 0.2 * fabs(SLOW(M_INSTRUCTIONS) - FAST(M_INSTRUCTIONS)) &&
                      slow - fast > 0.02 * SLOW(M_INSTRUCTIONS) && slow / fast > 1.5 * GROWTH(M_INSTRUCTIONS);
    return weigh(gap, name, stands_out ? slow / fast : 1, lost_to_arithmetic(gap),
                 "it executes %s %s instructions against %s", QUANTITY(slow, COUNT), part_words(PIPELINES, pipeline),
                 QUANTITY(fast, COUNT));
}

static struct cause double_precision(struct gap gap) { return slow_pipeline(gap, "double-precision", "fp64"); }
static struct cause special_functions(struct gap gap) { return slow_pipeline(gap, "special-functions", "xu"); }

static struct cause more_accesses(struct gap gap) {
    return weigh(gap, "more-accesses", GROWTH(M_IDEAL_SECTORS), lost_to_memory(gap),
                 "it reads and writes more global memory, %s sectors against %s", BOTH_OF(M_SECTORS, COUNT));
}

static struct cause more_instructions(struct gap gap) {
    return weigh(gap, "more-instructions", GROWTH(M_INSTRUCTIONS), fmax(lost_to_arithmetic(gap), lost_to_shared(gap)),
                 "it executes %s the instructions, %s against %s", format_factor(GROWTH(M_INSTRUCTIONS)).text,
                 BOTH_OF(M_INSTRUCTIONS, COUNT));
}

static struct cause overlap(struct gap gap) {
    double more = SLOW(M_OVERLAP_NS) - FAST(M_OVERLAP_NS);
    return weigh(gap, "overlap", FAST(M_OVERLAP_NS) < FAST(M_NANOSECONDS) / 2 ? INFINITY : 1, more,
                 "it shares the GPU with other launches for %s of its time",
                 QUANTITY(percent_of(gap.slow, M_OVERLAP_NS, M_NANOSECONDS), PERCENT));
}

static double l1_hit_rate(const struct measures *measures) { return percent_of(measures, M_L1_HITS, M_L1_SECTORS); }
static double l2_hit_rate(const struct measures *measures) { return percent_of(measures, M_L2_HITS, M_L2_SECTORS); }

static struct cause l1_misses(struct gap gap) {
    return weigh(gap, "l1-misses", l1_hit_rate(gap.slow) < l1_hit_rate(gap.fast) - 1 ? GROWTH(M_L2_READ_SECTORS) : 1,
                 lost_to_memory(gap), "its L1 hit rate is %s against %s", BOTH(l1_hit_rate, PERCENT));
}

static struct cause l2_misses(struct gap gap) {
    return weigh(gap, "l2-misses", l2_hit_rate(gap.slow) < l2_hit_rate(gap.fast) - 1 ? GROWTH(M_DRAM_BYTES) : 1,
                 lost_to_memory(gap), "its L2 hit rate is %s against %s, so DRAM moves %s against %s",
                 BOTH(l2_hit_rate, PERCENT), BOTH_OF(M_DRAM_BYTES, BYTES));
}

struct cause find_cause(struct gap gap) {
    // Each comes before those that follow from it: divergence adds instructions, and poor coalescing adds misses.
    static struct cause (*const finders[])(struct gap) = {
        partial_warps,     more_threads,  local_memory,      atomics,       uncoalesced,  bank_conflicts,
        divergence,        few_blocks,    held_warps,        low_occupancy, small_blocks, double_precision,
        special_functions, more_accesses, more_instructions, overlap,       l1_misses,    l2_misses,
    };
    struct cause causes[COUNT_OF(finders)];
    double best = 0;
    for (size_t i = 0; i < COUNT_OF(finders); i++) best = fmax(best, (causes[i] = finders[i](gap)).share);
    for (size_t i = 0; i < COUNT_OF(finders); i++)
        if (causes[i].share >= fmax(NEARLY * best, LEAST_SHARE)) return causes[i];
    return no_cause;
}

struct cause find_symptom(struct gap gap) {
    struct cause best = weigh(gap, "idle-sms", idle_share(gap.slow) / idle_share(gap.fast), more_idle_ns(gap),
                              "its SMs wait for the last %ss or stores for %s of its running time against %s",
                              gap.terms->block, BOTH(idle_share, PERCENT));
    for (size_t part = 0; part < part_count(STALLS); part++) {
        const char *name = part_name(STALLS, part);
        enum measure stall = part_measure(STALLS, part);
        double slow = SLOW(stall) / SLOW(M_INSTRUCTIONS), fast = FAST(stall) / FAST(M_INSTRUCTIONS);
        struct cause cause =
            weigh(gap, "stalls", GROWTH(stall) > 1 && slow > fast ? INFINITY : 1, more_stalled_ns(gap, name),
                  "its warps wait longer for %s, %s cycles for each instruction against %s", part_words(STALLS, name),
                  QUANTITY(slow, RATIO), QUANTITY(fast, RATIO));
        if (cause.share > best.share) best = cause;
    }
    return best.share >= LEAST_SHARE ? best : no_cause;
}
