// Chooses a tile by shape, and whether to split the depth among blocks, from a rough estimate of each choice's cycles.
#include "libraries/products/plan.h"

enum {
    MOST_PARTS = 128,
    OTHER_REGISTERS = 40,  // of a thread, beside its sums and what it is fetching
    FETCH_CYCLES = 600,    // of a step that must wait for its own loads
    COPY_CYCLES = 300,     // of one that only starts its copies
    TMA_CYCLES = 1800,     // from freeing a stage to finding it full, under load
    SCRATCH_BYTES = 1000,  // in a cycle, written and read back
    FINISH_CYCLES = 1500,  // of a tile, before its first step and after its last
    CHIP_L2_BYTES = 5000,  // in a cycle, where neighbouring SMs read the same lines
    WGMMA_PRODUCTS = 2048, // of 16 bits, for an SM in a cycle
};

// clang-format off
// With fewer stages, several blocks share an SM.
static const struct tile tma_tiles[] = {
    {{128, 256}, {8, 1}, 4}, {{128, 128}, {8, 1}, 6}, {{128, 128}, {8, 1}, 3}, {{128, 64}, {8, 1}, 8}, {{64, 128}, {4, 1}, 8},
    {{64, 64}, {4, 1}, 12}, {{64, 64}, {4, 1}, 4}, {{64, 32}, {4, 1}, 16}, {{0}, {0}, 0}};
// Where threads fetch, no side is longer than there are threads.
static const struct tile wgmma_tiles[] = {
    {{128, 128}, {8, 1}, 2}, {{128, 64}, {8, 1}, 2}, {{64, 128}, {4, 1}, 2}, {{64, 64}, {4, 1}, 2}, {{64, 16}, {4, 1}, 2},
    {{0}, {0}, 0}};
static const struct tile warp_tiles[] = {
    {{128, 128}, {2, 4}, 2}, {{128, 64}, {4, 2}, 2}, {{64, 64}, {2, 2}, 2}, {{32, 32}, {2, 2}, 2}, {{32, 64}, {2, 2}, 2},
    {{16, 64}, {1, 4}, 2},
    {{64, 16}, {4, 1}, 2}, {{16, 16}, {1, 1}, 2}, {{0}, {0}, 0}};
// clang-format on

static unsigned tile_sums(struct tile tile) { return (unsigned)tile.sides[ROWS] * tile.sides[COLUMNS]; }

unsigned shared_bytes(const struct variant *variant) {
    struct tile tile = variant->tile;
    unsigned sums = tile.sides[ROWS] * (tile.sides[COLUMNS] + STAGING_PAD) * number_bytes(variant->sum_type);
    return BARRIER_BYTES + MAX(tile.stages * stage_bytes(tile), sums);
}

static unsigned registers_needed(const struct variant *variant) {
    struct tile tile = variant->tile;
    unsigned words = tile_sums(tile) * number_bytes(variant->sum_type) / 4 * (1 + variant->promotes);
    for (enum axis side = ROWS; side <= COLUMNS && !variant->uses_tma && !variant->copies_ahead; side++) {
        unsigned chunk_words = variant->factors[side].has_vectors ? 4 : MAX(chunk_elements(variant), 4);
        words += tile.sides[side] * LINE_CHUNKS * chunk_words;
    }
    return words / tile_threads(tile) + OTHER_REGISTERS;
}

// How many such blocks an SM holds.
static unsigned resident_blocks(const struct variant *variant, const struct gpu_config *config) {
    unsigned registers = registers_needed(variant), shared = shared_bytes(variant);
    for (enum axis side = ROWS; side <= COLUMNS; side++)
        if (variant->factors[side].lies_across && variant->tile.sides[side] % ACROSS_SIDE) return 0;
    if (registers > config->block_max_thread_registers || shared > config->block_shared_optin_bytes) return 0;
    return MIN(config->sm_shared_bytes / shared, config->sm_registers / (registers * tile_threads(variant->tile)));
}

static double products_per_cycle(const struct variant *variant, const struct gpu_config *config) {
    bool is_double = variant->sum_type == NUMBER_F64;
    double halves = number_bytes(variant->factors[0].stored_type) / 2.0;
    if (variant->multiplier == BY_WGMMA) return WGMMA_PRODUCTS / halves;
    if (variant->multiplier == BY_MMA)
        return config->sm_subcores * (is_double ? config->tensor_fp64_products : config->tensor_fp16_products / halves);
    return 32.0 * config->sm_subcores / (is_double ? config->fp64_interval : config->fp32_interval);
}

// For which a step keeps its SM's busiest part busy.
static double step_cycles(const struct variant *variant, const struct gpu_config *config, double active_sms) {
    struct tile tile = variant->tile;
    double arithmetic = tile_sums(tile) * (double)step_depth(variant) / products_per_cycle(variant, config);
    double fetching = stage_bytes(tile) / MIN(config->crossbar_reply_bytes, CHIP_L2_BYTES / active_sms);
    // Shared memory moves a line in a cycle. Each warp reads its own share of both factors, and a warp group's is one.
    double readers = tile.warps[ROWS] / (variant->multiplier == BY_WGMMA ? 4.0 : 1);
    double reading = (tile.sides[ROWS] * tile.warps[COLUMNS] + tile.sides[COLUMNS] * readers) *
                     (variant->multiplier == BY_FMA ? 4 : 1);
    return MAX(MAX(arithmetic, fetching), reading);
}

static double estimate_cycles(const struct plan *plan, uint32_t batches, const struct gpu_config *config) {
    const struct variant *variant = &plan->variant;
    const uint32_t *totals = plan->arguments.totals;
    unsigned resident = resident_blocks(variant, config);
    uint64_t blocks = (uint64_t)batches * plan->parts * divide_up(totals[ROWS], variant->tile.sides[ROWS]) *
                      divide_up(totals[COLUMNS], variant->tile.sides[COLUMNS]);
    double scratch = (double)batches * plan->parts * totals[ROWS] * totals[COLUMNS] * number_bytes(variant->sum_type);
    if (!resident || (plan->parts > 1 && scratch > plan->scratch_limit)) return __builtin_inf();
    uint64_t per_sm = divide_up(blocks, config->gpu_sms);
    double steps = (double)divide_up(plan->arguments.steps, plan->parts), turns = (double)divide_up(per_sm, resident);
    double busy = (double)per_sm * step_cycles(variant, config, (double)MIN(blocks, config->gpu_sms));
    // Threads that fetch do so between their products, and only other blocks can fill that time.
    double fetching = (variant->copies_ahead ? COPY_CYCLES : FETCH_CYCLES) + busy / (double)per_sm;
    double alone = variant->uses_tma ? (double)TMA_CYCLES / (variant->tile.stages - 1) : fetching;
    double ends = turns * FINISH_CYCLES + (double)per_sm * tile_sums(variant->tile) / 16;
    double second_kernel = config->launch_start_cycles + config->launch_finish_cycles + scratch / SCRATCH_BYTES;
    return steps * MAX(busy, turns * alone) + ends + (plan->parts > 1 ? second_kernel : 0);
}

void choose_tile(struct plan *plan, uint32_t batches, const struct gpu_config *config) {
    struct variant *variant = &plan->variant;
    const struct tile *tile = variant->uses_tma                 ? tma_tiles
                              : variant->multiplier == BY_WGMMA ? wgmma_tiles
                                                                : warp_tiles;
    struct tile best_tile = *tile;
    uint32_t best_parts = 1;
    for (double least = __builtin_inf(); tile->stages; tile++)
        for (plan->parts = 1; plan->parts <= MAX(MIN(plan->arguments.steps, MOST_PARTS), 1);
             plan->parts += 1 + plan->parts / 4) {
            variant->tile = *tile;
            if (variant->copies_ahead) variant->tile.stages = COPIED_STAGES;
            double cycles = estimate_cycles(plan, batches, config);
            bool is_last_resort = !tile[1].stages && least == __builtin_inf(); // it may spill
            if (cycles < least || (is_last_resort && plan->parts == 1))
                least = cycles, best_tile = variant->tile, best_parts = plan->parts;
        }
    variant->tile = best_tile;
    plan->parts = best_parts;
}
