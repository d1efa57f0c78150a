#include "device/gpgpu_sim/job.h"

#include "device/config/config_file.h"
#include "device/config/text.h"
#include "device/gpgpu_sim/conversion.h"
#include "ir/module.h"

#include <math.h>
#include <string.h>

enum { FIRST_RUN_OPTION = OPT_PTX_SIM_MODE, LINE_COLUMNS = 116 };

// What the file has no option for comes from the preset of the nearest generation.
static const char *nearest_preset(double capability) {
    return capability < 20    ? "fx5800"
           : capability < 30  ? "gtx480"
           : capability < 80  ? "v100"
           : capability == 80 ? "a100"
           : capability < 90  ? "rtx3070"
                              : "h100";
}

// Version 3 has no options for the compute capability, but names the newest PTX to load.
static double capability(struct conversion *c) {
    if (!is_given(c, OPT_COMPUTE_CAPABILITY_MAJOR) && c->options.values[OPT_PTX_FORCE_MAX_CAPABILITY].fields[0])
        return number_of(c, OPT_PTX_FORCE_MAX_CAPABILITY);
    return 10 * number_of(c, OPT_COMPUTE_CAPABILITY_MAJOR) + fmin(number_of(c, OPT_COMPUTE_CAPABILITY_MINOR), 9);
}

static void convert_identity(struct conversion *c) {
    const char *preset = nearest_preset(capability(c));
    c->has_failed = !config_load(c->config, preset, c->why);
    put(c, "gpu.compute_major", floor(capability(c) / 10));
    put(c, "gpu.compute_minor", fmod(capability(c), 10));
    char *description = must_format("Converted from GPGPU-Sim's format, with the rest from %s", preset);
    put_text(c, "gpu.name", "GPGPU-Sim configuration");
    put_text(c, "gpu.description", description);
    put_text(c, "power.source", "estimate");
    free(description);
}

// Blames the options behind the keys that the reason names.
static void check_keys(struct conversion *c) {
    struct reason cause;
    if (c->has_failed || gpu_config_is_consistent(c->config, &cause)) return;
    array_each (source, &c->sources)
        for (enum option_id id = 0; id < OPTION_COUNT; id++)
            c->pending.has[id] |= source->options.has[id] && strstr(cause.text, source->key);
    refuse(c, cause.text);
}

static uint64_t limit_of(struct conversion *c, enum option_id id) { return (uint64_t)fmin(number_of(c, id), 0x1p62); }

static void read_run_options(struct conversion *c, struct gpgpu_job *job) {
    job->is_functional = number_of(c, OPT_PTX_SIM_MODE);
    job->flushes_l2 = number_of(c, OPT_FLUSH_L2_CACHE);
    job->counts_active_lanes = number_of(c, OPT_CLOCK_GATED_LANES);
    job->logs_power = number_of(c, OPT_POWER_SIMULATION_ENABLED);
    job->limits = (struct usage){.cycles = limit_of(c, OPT_MAX_CYCLE),
                                 .thread_instructions = limit_of(c, OPT_MAX_INSN),
                                 .blocks = limit_of(c, OPT_MAX_CTA),
                                 .blocks_done = limit_of(c, OPT_MAX_COMPLETED_CTA)};
    job->stack_bytes = limit_of(c, OPT_STACK_SIZE_LIMIT);
    job->heap_bytes = limit_of(c, OPT_HEAP_SIZE_LIMIT);
    if (job->logs_power)
        add_caveat(c, OPT_POWER_SIMULATION_ENABLED, "the log has averages only, from twinwarp's own power model");
    if (!number_of(c, OPT_FLUSH_L1_CACHE)) add_caveat(c, OPT_FLUSH_L1_CACHE, "a kernel always starts with an empty L1");
    if (job->stack_bytes > IR_MAX_STACK_BYTES)
        add_caveat(c, OPT_STACK_SIZE_LIMIT, "it is %d, the most that a thread can have", IR_MAX_STACK_BYTES);
}

// Returns whether the option gave any key.
static bool print_keys(const struct conversion *c, enum option_id id, FILE *out) {
    bool found = false;
    array_each (source, &c->sources) {
        if (!source->options.has[id]) continue;
        if (!found) fprintf(out, "%s:", c->options.known[id].name);
        fprintf(out, " %s", source->key);
        found = true;
    }
    if (found) fputc('\n', out);
    return found;
}

static void account_for_options(struct conversion *c, struct gpgpu_job *job) {
    size_t sizes[4];
    FILE *mapped = open_memstream(&job->mapped, &sizes[0]), *caveats = open_memstream(&job->caveats, &sizes[1]),
         *unmodelled = open_memstream(&job->unmodelled, &sizes[2]),
         *run_options = open_memstream(&job->run_options, &sizes[3]);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const char *name = c->options.known[id].name;
        const struct value *value = &c->options.values[id];
        if (!name) continue;
        bool is_for_run = (int)id >= FIRST_RUN_OPTION, is_used = is_for_run || print_keys(c, id, mapped);
        if (is_for_run || !is_used) fprintf(is_used ? run_options : unmodelled, " %s", name);
        if (value->has_junk)
            add_caveat(c, id, "it is %.0f, as GPGPU-Sim ignores what follows the digits", *value->fields);
        if (is_used && c->caveats[id]) fprintf(caveats, "%s: %s\n", name, c->caveats[id]);
    }
    array_each (name, &c->options.others) fprintf(unmodelled, " %s", *name);
    fclose(mapped);
    fclose(caveats);
    fclose(unmodelled);
    fclose(run_options);
}

bool is_gpgpu_sim_file(const char *path, const char *text) {
    return ends_with(path, GPGPU_SIM_FILE) || starts_with_option(text);
}

bool gpgpu_job_load(struct gpgpu_job *job, struct gpu_config *config, const char *path, const char *text,
                    struct reason *why) {
    *job = (struct gpgpu_job){.path = must_strdup(path)};
    struct conversion *c = NEW(struct conversion);
    c->config = config;
    c->why = why;
    bool loaded = options_read(&c->options, path, text, why);
    if (loaded) {
        convert_identity(c);
        convert_cores(c);
        convert_memory(c);
        check_keys(c);
        loaded = !c->has_failed;
    }
    if (loaded) {
        read_run_options(c, job);
        account_for_options(c, job);
    }
    for (enum option_id id = 0; id < OPTION_COUNT; id++) free(c->caveats[id]);
    array_free(&c->sources);
    options_free(&c->options);
    free(c);
    return loaded;
}

void gpgpu_job_free(struct gpgpu_job *job) {
    free(job->path);
    free(job->mapped);
    free(job->caveats);
    free(job->unmodelled);
    free(job->run_options);
}

// Breaks the text at its line ends, and at spaces where a line would be too long.
static void print_list(FILE *out, const char *margin, const char *heading, const char *text) {
    if (*text) fprintf(out, "%s%s\n", margin, heading);
    while (*(text += strspn(text, " \n"))) {
        size_t length = strcspn(text, "\n");
        const char *space = length > LINE_COLUMNS ? memrchr(text, ' ', LINE_COLUMNS) : NULL;
        if (length > LINE_COLUMNS) length = space ? (size_t)(space - text) : strcspn(text, " \n");
        fprintf(out, "%s  %.*s\n", margin, (int)length, text);
        text += length;
    }
}

static void print_losses(const struct gpgpu_job *job, bool is_obeyed, const char *margin, FILE *out) {
    print_list(out, margin, "These options are not modelled, so their values have no effect:", job->unmodelled);
    print_list(out, margin, "These are modelled in part:", job->caveats);
    if (!is_obeyed) print_list(out, margin, "These apply only under --gpgpu-sim:", job->run_options);
}

void gpgpu_job_warn(const struct gpgpu_job *job, bool is_obeyed) {
    if (!job->path) return;
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    print_losses(job, is_obeyed, "  ", out);
    fclose(out);
    if (length) say_note("reading %s\n%.*s", job->path, (int)length - 1, text);
    free(text);
}

void gpgpu_job_print(const struct gpgpu_job *job, FILE *out) {
    if (!job->path) return;
    fputs("; Converted from GPGPU-Sim's format.\n", out);
    print_losses(job, false, "; ", out);
    print_list(out, "; ", "The keys that each option gave:", job->mapped);
    fputc('\n', out);
}
