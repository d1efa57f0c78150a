// The power report, with twinwarp's components under the nearest of GPGPU-Sim's names. Nothing is sampled within a
// launch, so it has no maxima and minima of a kernel.
#include "device/gpgpu_sim/statistics.h"

#include "device/output/file_uses.h"
#include "device/output/output.h"

#include <math.h>

static const struct {
    const char *name, *metrics[2];
} components[] = {
    {"IBP,", {"power_watts.issue"}},      {"DCP,", {"power_watts.l1"}},
    {"SHRDP,", {"power_watts.shared"}},   {"RFP,", {"power_watts.registers"}},
    {"INTP,", {"power_watts.alu"}},       {"FPUP,", {"power_watts.fp32", "power_watts.fp16"}},
    {"DPUP,", {"power_watts.fp64"}},      {"INT_MULP,", {"power_watts.imad"}},
    {"FP_SINP,", {"power_watts.sfu"}},    {"TENSORP,", {"power_watts.tensor"}},
    {"L2CP,", {"power_watts.l2"}},        {"DRAMP,", {"power_watts.dram"}},
    {"CONSTP", {"power_watts.constant"}}, {"STATICP", {"power_watts.static"}},
};

static char *path;

void place_power_log(void) { path = absolute_path(POWER_LOG_FILE); }

// It is opened late, so that a run which times nothing leaves an earlier log.
static void add_to_log(const char *text, size_t length) {
    static const struct output_form form = {.option = "the power log", .starts_afresh = true};
    static struct output *file;
    struct reason why;
    if (path && !(file = output_open(&form, path, &why))) say_error("%s", why.text);
    free(path);
    path = NULL;
    output_write(file, text, length);
}

void log_power(const struct launch *launch) {
    static double joules, nanoseconds, most, least = INFINITY;
    char *text = NULL;
    size_t length = 0;
    FILE *log = open_memstream(&text, &length);
    double watts = launch_metric(launch, "power_watts");
    joules += launch_metric(launch, "energy_joules");
    nanoseconds += launch_metric(launch, "gpu__time_duration.sum");
    most = fmax(most, watts);
    least = fmin(least, watts);

    print_kernel_lines(log, launch);
    fprintf(log, "\nKernel Average Power Data:\nkernel_avg_power = %g\n", watts);
    for (size_t i = 0; i < COUNT_OF(components); i++)
        fprintf(log, "gpu_avg_%s = %g\n", components[i].name,
                launch_metric(launch, components[i].metrics[0]) +
                    launch_metric(launch, components[i].metrics[1] ?: ""));
    fprintf(log,
            "\nAccumulative Power Statistics Over Previous Kernels:\n"
            "gpu_tot_avg_power = %g\ngpu_tot_max_power = %g\ngpu_tot_min_power = %g\n\n",
            joules / nanoseconds * 1e9, most, least);
    fclose(log);
    add_to_log(text, length);
    free(text);
}
