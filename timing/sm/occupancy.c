#include "timing/sm/occupancy.h"

#include "ir/ir.h"

static uint32_t warp_registers(const struct gpu_config *config, uint32_t thread_registers) {
    return round_up(MAX(thread_registers, 1) * WARP_LANES, config->sm_register_unit);
}

// Each sub-core has its own share of the registers, which holds a whole number of warps.
static uint32_t warps_held(const struct gpu_config *config, uint32_t registers, uint32_t per_warp) {
    return registers / config->sm_subcores / per_warp * config->sm_subcores;
}

struct resources block_needs(const struct gpu_config *config, uint32_t threads, uint32_t thread_registers,
                             uint32_t shared_bytes) {
    uint32_t warps = divide_up(threads, WARP_LANES);
    return (struct resources){
        1, warps, warps * warp_registers(config, thread_registers),
        round_up((uint64_t)shared_bytes + config->block_reserved_shared_bytes, config->sm_shared_unit), 0};
}

struct resources occupancy_limits(const struct gpu_config *config, struct resources used, struct resources needs) {
    uint32_t per_warp = needs.registers / needs.warps;
    uint32_t usable = warps_held(config, config->sm_registers, per_warp) * per_warp;
    uint32_t shared_bytes = needs.carveout ?: config->sm_shared_bytes;
    return (struct resources){config->sm_max_blocks - used.blocks, (config->sm_max_warps - used.warps) / needs.warps,
                              (usable - MIN(usable, used.registers)) / needs.registers,
                              needs.shared_bytes
                                  ? (shared_bytes - MIN(shared_bytes, used.shared_bytes)) / needs.shared_bytes
                                  : config->sm_max_blocks,
                              0};
}

uint32_t blocks_that_fit(const struct gpu_config *config, struct resources used, struct resources needs) {
    struct resources limits = occupancy_limits(config, used, needs);
    return MIN(MIN(limits.blocks, limits.warps), MIN(limits.registers, limits.shared_bytes));
}

// From CUDA's programming guide: the sizes in KiB below the greatest, and the generations that have them.
uint32_t carveout_holding(const struct gpu_config *config, uint64_t bytes) {
    static const struct {
        uint32_t kib, first_major;
    } sizes[] = {{0, 7}, {8, 7}, {16, 2}, {32, 3}, {64, 7}, {100, 8}, {132, 8}, {164, 8}, {196, 9}};
    bool is_turing = config->gpu_compute_major == 7 && config->gpu_compute_minor == 5;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (bytes <= sizes[i].kib << 10 && config->gpu_compute_major >= sizes[i].first_major &&
            (!is_turing || sizes[i].kib >= 32))
            return MIN(sizes[i].kib << 10, config->sm_shared_bytes);
    return config->sm_shared_bytes;
}

uint32_t threads_that_fit(const struct gpu_config *config, uint32_t thread_registers) {
    uint32_t warps = warps_held(config, config->block_max_registers, warp_registers(config, thread_registers));
    return MIN(warps * WARP_LANES, config->block_max_threads);
}
