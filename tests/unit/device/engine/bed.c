#include "tests/unit/device/engine/bed.h"

#include "device/code/kernel.h"
#include "device/config/config_file.h"
#include "device/config/config_keys.h"
#include "device/engine/state.h"

#include <sys/mman.h>
#include <unistd.h>

_Alignas(128) uint32_t bed_data[BED_WORDS];

// The page after the buffer is mapped, but belongs to no allocation.
static bool find_region(void *context, uint64_t address, struct ir_region *region) {
    static _Alignas(128) char stray_page[4096];
    (void)context;
    *region = (struct ir_region){.address = BED_ADDRESS, .bytes = sizeof bed_data, .host = (char *)bed_data};
    if (address >= BED_ADDRESS + sizeof bed_data)
        *region = (struct ir_region){.address = BED_ADDRESS + sizeof bed_data,
                                     .bytes = sizeof stray_page,
                                     .host = stray_page,
                                     .physical = sizeof bed_data,
                                     .stray = true};
    return address - region->address < region->bytes;
}

static struct gpu_config configure(const char *settings) {
    struct gpu_config config;
    struct reason why;
    char key[64], value[64];
    assert_true(config_load(&config, DEFAULT_PRESET, &why));
    for (int length; settings && sscanf(settings, " %63[^=]=%63s%n", key, value, &length) == 2; settings += length) {
        if (!strcmp(key, "preset") && config_load(&config, value, &why)) continue;
        const struct config_key *found = config_key_at(key, &why);
        if (!found || !config_set(&config, found, value, &why)) fail_msg("%s", why.text);
    }
    if (!gpu_config_is_consistent(&config, &why)) fail_msg("%s", why.text);
    return config;
}

static char *read_text(const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    assert_true(getdelim(&text, &capacity, 0, file) > 0);
    fclose(file);
    return text;
}

struct parameters {
    uint64_t data;
    uint32_t n;
    uint64_t same_data;
};

static struct launch launch_of(const struct trial *trial, struct tw_kernel *kernel, struct parameters *parameters) {
    *parameters = (struct parameters){BED_ADDRESS, trial->n, BED_ADDRESS};
    return (struct launch){
        .request = {.kernel = kernel,
                    .grid = {MAX(trial->blocks, 1), 1, 1},
                    .block = {MAX(trial->threads, 1), 1, 1},
                    .dynamic_shared_bytes = trial->shared_bytes,
                    .parameters = parameters},
        .name = trial->kernel,
        .timed = trial->timed,
        .warming = trial->warming,
    };
}

static void launch(const struct trial *trial, struct tw_kernel *kernel, struct outcome *outcome) {
    struct parameters parameters[2];
    outcome->launch = launch_of(trial, kernel, &parameters[0]);
    struct launch beside = trial->beside ? launch_of(trial->beside, kernel, &parameters[1]) : (struct launch){0};
    static struct arena kept; // since outcomes are passed around by value
    outcome->launch.metrics = ARENA_NEW(&kept, struct metric, LAUNCH_MAX_METRICS);
    beside.metrics = (struct metric[LAUNCH_MAX_METRICS]){0};
    struct reason why;
    outcome->status = tw_check_launch(&outcome->launch.request, &why);
    if (outcome->status != TW_OK) {
        memcpy(outcome->messages, why.text, sizeof why.text);
        outcome->launch.request = (struct tw_launch){0};
        return;
    }
    struct engine *engine = engine_create(
        kernel->config, (struct engine_options){.max_cycles = trial->max_cycles, .threads = trial->host_threads},
        (struct engine_host){.find_region = find_region});
    int real_stderr = dup(STDERR_FILENO), captured = memfd_create("stderr", 0);
    dup2(captured, STDERR_FILENO);
    engine_start(engine, &outcome->launch, 0, 1024);
    if (trial->beside) engine_start(engine, &beside, 0, 1024);
    while (engine_is_busy(engine)) engine_run(engine, UINT64_MAX, false);
    outcome->built_caches = engine->chip->sms_built || engine->chip->partitions;
    outcome->end_beside_ps = beside.end_ps;
    dup2(real_stderr, STDERR_FILENO);
    assert_true(pread(captured, outcome->messages, sizeof outcome->messages - 1, 0) >= 0);
    close(captured);
    close(real_stderr);
    engine_destroy(engine);
    outcome->status = outcome->launch.status ?: beside.status;
    outcome->launch.request = (struct tw_launch){0};
}

struct outcome run_trial(struct trial trial) {
    struct outcome outcome = {.status = TW_INVALID_PTX};
    struct gpu_config config = trial.config ? *trial.config : configure(trial.settings);
    struct reason why = {"there is no such kernel"};
    char *text = trial.file ? read_text(trial.file) : must_strdup(trial.text);
    struct ir_module *module = ir_module_open(&(struct ir_text){text, strlen(text)}, 1, &why);
    int64_t index = module ? ir_module_find_kernel(module, trial.kernel) : -1;
    struct tw_kernel *kernel = index < 0 ? NULL : kernel_build(module, index, (struct tw_usage){0}, &config, &why);
    if (!trial.keeps_data) memset(bed_data, 0, sizeof bed_data);
    if (kernel)
        launch(&trial, kernel, &outcome);
    else
        memcpy(outcome.messages, why.text, sizeof why.text);
    kernel_free(kernel);
    ir_module_close(module);
    free(text);
    return outcome;
}

struct outcome run_cleanly(struct trial trial) {
    struct outcome outcome = run_trial(trial);
    assert_string_equal(outcome.messages, "");
    assert_int_equal(outcome.status, TW_OK);
    return outcome;
}

void assert_refused(const char *target, const char *instruction, const char *message) {
    char *ptx = must_format(".version 8.7\n.target %s\n.address_size 64\n"
                            ".entry k(.param .u64 data, .param .u32 n) { .reg .b32 %%r; .reg .b64 %%d; %s; }",
                            target, instruction);
    struct outcome outcome = run_trial((struct trial){.text = ptx, .kernel = "k"});
    free(ptx);
    assert_contains(outcome.messages, message);
}

double metric_of(const struct outcome *outcome, const char *name) {
    for (size_t i = 0; i < outcome->launch.metric_count; i++)
        if (!strcmp(outcome->launch.metrics[i].name, name)) return outcome->launch.metrics[i].value;
    fail_msg("there is no metric %s", name);
    return 0;
}

bool next_variant(unsigned *variant, struct trial *trial) {
    static const char *const isas[] = {"baseline", "avx2", "avx512"};
    unsigned number = (*variant)++;
    if (number / 4 > ir_best_isa()) {
        unsetenv("TWINWARP_ISA");
        unsetenv("TWINWARP_PASSES");
        return false;
    }
    trial->timed = number & 1;
    setenv("TWINWARP_PASSES", number & 2 ? "off" : "on", true);
    setenv("TWINWARP_ISA", isas[number / 4], true);
    return true;
}
