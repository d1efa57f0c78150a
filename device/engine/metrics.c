// A finished launch's metrics, under Nsight Compute's names.
#include "device/engine/mix.h"
#include "device/engine/state.h"
#include "timing/power/power.h"

#include <assert.h>
#include <math.h>

static const char *const counter_names[] = {
#define COUNTER(name, text) text,
#include "timing/counters.def"
#undef COUNTER
};

static const char *const stall_names[] = {
#define STALL(name, text) "smsp__average_warps_issue_stalled_" text "_per_issue_active.ratio",
#include "timing/stalls.def"
#undef STALL
};

static void add(struct launch *launch, struct metric metric) {
    assert(launch->metric_count < LAUNCH_MAX_METRICS);
    launch->metrics[launch->metric_count++] = metric;
}

static void add_count(struct launch *launch, const char *name, double value) {
    add(launch, (struct metric){name, round(value), true});
}

static void add_ratio(struct launch *launch, const char *name, double part, double whole) {
    add(launch, (struct metric){name, whole > 0 ? part / whole : 0, false});
}

static void add_launch_shape(const struct engine *engine, const struct run *run) {
    struct launch *launch = run->launch;
    const struct tw_kernel *kernel = launch->request.kernel;
    struct resources needs = run->timed.block_needs;
    double resident = blocks_that_fit(engine->config, (struct resources){0}, needs);
    add_count(launch, "launch__grid_size", (double)launch->blocks);
    add_count(launch, "launch__block_size", run->timed.exec.block_threads);
    add_count(launch, "launch__registers_per_thread", kernel_registers(kernel, run->timed.exec.block_threads));
    add_count(launch, "launch__shared_mem_per_block_static", kernel->info.shared_bytes);
    add_count(launch, "launch__shared_mem_per_block_dynamic", launch->request.dynamic_shared_bytes);
    struct resources limits = occupancy_limits(engine->config, (struct resources){0}, needs);
    add_count(launch, "launch__occupancy_limit_blocks", limits.blocks);
    add_count(launch, "launch__occupancy_limit_warps", limits.warps);
    add_count(launch, "launch__occupancy_limit_registers", limits.registers);
    add_count(launch, "launch__occupancy_limit_shared_mem", limits.shared_bytes);
    add_ratio(launch, "launch__waves_per_multiprocessor", (double)launch->blocks, resident * engine->config->gpu_sms);
    add_ratio(launch, "sm__maximum_warps_per_active_cycle_pct", 100 * resident * needs.warps,
              engine->config->sm_max_warps);
}

static void add_timing(const struct gpu_config *config, const struct run *run) {
    struct launch *launch = run->launch;
    double total[COUNTER_COUNT], cycles = (double)(last_cycle_of(run) - run->start),
                                 microseconds = cycles / config->gpu_clock_mhz;
    for (unsigned i = 0; i < COUNTER_COUNT; i++) total[i] = (double)run->totals[i];
    add_count(launch, "gpc__cycles_elapsed.max", cycles);
    add_count(launch, "lts__cycles_elapsed.max", microseconds * config->l2_clock_mhz);
    add_count(launch, "dram__cycles_elapsed.max", microseconds * config->dram_clock_mhz);
    add_count(launch, "gpu__time_duration.sum", microseconds * 1000);
    add_ratio(launch, "sm__cycles_active.avg", total[SM_ACTIVE_CYCLES], config->gpu_sms);
    add_ratio(launch, "sm__inst_executed.avg.per_cycle_active", total[WARP_INSTRUCTIONS], total[SM_ACTIVE_CYCLES]);
    add_ratio(launch, "sm__warps_active.avg.pct_of_peak_sustained_active", 100 * total[WARP_CYCLES],
              total[SM_ACTIVE_CYCLES] * config->sm_max_warps);
    add_ratio(launch, "l1tex__t_sector_hit_rate.pct", 100 * total[L1_HITS], total[L1_SECTORS]);
    add_ratio(launch, "lts__t_sector_hit_rate.pct", 100 * total[L2_HITS], total[L2_SECTORS]);
    add_ratio(launch, "dram__bytes.sum.per_second", total[DRAM_READ_BYTES] + total[DRAM_WRITE_BYTES],
              microseconds * 1e-6);
    for (unsigned i = 0; i < STALL_COUNT; i++)
        add_ratio(launch, stall_names[i], total[FIRST_STALL + i], total[WARP_INSTRUCTIONS]);
}

// The compiler gives moves and additions to whichever of two pipelines has less to do.
static void add_mix(struct launch *launch, const struct launch_mix *mix) {
    const uint64_t *warps = mix->unit_warps;
    uint64_t alu = warps[UNIT_ALU] + warps[UNIT_EITHER], fma = warps[UNIT_IMAD] + warps[UNIT_FP32];
    uint64_t moved = MIN((alu - MIN(alu, fma)) / 2, warps[UNIT_EITHER]);
    add_count(launch, "smsp__thread_inst_executed_pred_on.sum", (double)mix->passing_threads);
#define PIPE(name, count) add_count(launch, "sm__inst_executed_pipe_" #name ".sum", (double)(count))
    PIPE(alu, alu - moved);
    PIPE(fma, fma + moved);
    PIPE(fp16, warps[UNIT_FP16]);
    PIPE(fp64, warps[UNIT_FP64]);
    PIPE(xu, warps[UNIT_XU]);
    PIPE(tensor, warps[UNIT_TENSOR]);
    PIPE(lsu, warps[UNIT_LSU]);
    PIPE(tex, warps[UNIT_TEX]);
    PIPE(adu, warps[UNIT_ADU]);
    PIPE(cbu, warps[UNIT_CBU]);
#undef PIPE
#define FLOP(name) "smsp__sass_thread_inst_executed_op_" #name "_pred_on.sum"
    static const char *const flops[FLOP_COUNT] = {FLOP(fadd), FLOP(fmul), FLOP(ffma),
                                                  FLOP(dadd), FLOP(dmul), FLOP(dfma)};
#undef FLOP
    for (unsigned i = 0; i < FLOP_COUNT; i++) add_count(launch, flops[i], (double)mix->flops[i]);
}

static void add_power(const struct gpu_config *config, const struct run *run, const struct launch_mix *mix) {
#define METRIC_NAME(name) "power_watts." #name,
    static const char *const names[] = {POWER_COMPONENTS(METRIC_NAME)};
#undef METRIC_NAME
    struct power_events events = {last_cycle_of(run) - run->start, run->totals, mix->unit_threads, mix->tensor_cycles};
    double watts[POWER_COMPONENT_COUNT], sum = power_watts(config, &events, watts);
    add_ratio(run->launch, "power_watts", sum, 1);
    add_ratio(run->launch, "energy_joules", sum * (double)events.cycles, 1e6 * config->gpu_clock_mhz);
    for (unsigned i = 0; i < POWER_COMPONENT_COUNT; i++) add_ratio(run->launch, names[i], watts[i], 1);
}

void fill_metrics(const struct engine *engine, struct run *run) {
    bool is_timed = run->launch->timed;
    struct launch_mix mix = mix_of_launch(engine->chip, &run->timed, is_timed ? run->totals : NULL);
    if (!is_timed) {
        run->totals[WARP_INSTRUCTIONS] = mix.warp_instructions;
        run->totals[THREAD_INSTRUCTIONS] = mix.thread_instructions;
    }
    run->launch->metric_count = 0;
    if (is_timed) add_timing(engine->config, run);
    for (unsigned i = 0; i < (is_timed ? FIRST_STALL : THREAD_INSTRUCTIONS + 1); i++)
        add_count(run->launch, counter_names[i], (double)run->totals[i]);
    add_mix(run->launch, &mix);
    if (is_timed) add_power(engine->config, run, &mix);
    add_launch_shape(engine, run);
}
