#include "frontend-cuda/loading/jit.h"

#include <stdio.h>

enum jit_key {
#define JIT(number, name, take) JIT_##name = (number),
#include "frontend-cuda/loading/jit_options.def"
#undef JIT
};

struct given {
    struct jit *jit;
    enum jit_use use;
    void **place;
    unsigned number; // the low half of the value; the rest may be anything
};

static cuda_error tell_ptxas(struct given given, const char *option, const char *value) {
    char *options = given.jit->choices.ptxas;
    size_t length = strlen(options);
    snprintf(options + length, sizeof given.jit->choices.ptxas - length, " %s %s", option, value);
    return CUDA_OK;
}

static cuda_error tell_ptxas_number(struct given given, const char *option) {
    char number[16];
    snprintf(number, sizeof number, "%u", given.number);
    return tell_ptxas(given, option, number);
}

static cuda_error limit_registers(struct given given) {
    REQUIRE(given.number, "CU_JIT_MAX_REGISTERS is 0; for no limit, leave the option out");
    return tell_ptxas_number(given, "-maxrregcount");
}

// It answers with the size that it aimed at.
static cuda_error fit_threads(struct given given) {
    enum { WARP_THREADS = 32, REGISTER_UNIT = 8 };
    const struct gpu_config *config = current_device()->config;
    unsigned threads = round_up(MIN(MAX(given.number, 1), config->block_max_threads), WARP_THREADS);
    *given.place = pointer_to(threads);
    given.number = config->sm_registers / threads / REGISTER_UNIT * REGISTER_UNIT;
    return given.number < config->block_max_thread_registers ? tell_ptxas_number(given, "-maxrregcount") : CUDA_OK;
}

static cuda_error keep_wall_time(struct given given) { return given.jit->wall_time = given.place, CUDA_OK; }
static cuda_error keep_info_log(struct given given) { return given.jit->info.text = *given.place, CUDA_OK; }
static cuda_error keep_error_log(struct given given) { return given.jit->errors.text = *given.place, CUDA_OK; }

static cuda_error keep_room(struct given given, struct jit_log *log) {
    log->room = given.number;
    log->length = given.place;
    return CUDA_OK;
}
static cuda_error keep_info_room(struct given given) { return keep_room(given, &given.jit->info); }
static cuda_error keep_error_room(struct given given) { return keep_room(given, &given.jit->errors); }

static cuda_error check_target(struct given given) {
    enum { ARCHITECTURE_BITS = 0xffff }; // higher bits stand for the suffixes, as of sm_90a
    unsigned wanted = given.number & ARCHITECTURE_BITS, gpu = architecture_of(current_device());
    if (runs_cubins_of(gpu, wanted)) return CUDA_OK;
    return fail(CUDA_NO_IMAGE,
                "CU_JIT_TARGET asks for code for sm_%u, which this GPU of sm_%u cannot run; leave the option out, or "
                "choose such a GPU with --gpu",
                wanted, gpu);
}

static cuda_error set_fallback(struct given given) {
    enum { PREFER_PTX };
    REQUIRE(given.use != JIT_LINKING, "CU_JIT_FALLBACK_STRATEGY is not for linking");
    given.jit->choices.prefers_ptx = given.number == PREFER_PTX;
    return CUDA_OK;
}

static cuda_error set_cache_mode(struct given given) {
    static const char *const modes[] = {NULL, "cg", "ca"};
    REQUIRE(given.number < COUNT_OF(modes), "there is no CU_JIT_CACHE_MODE %u", given.number);
    return given.number ? tell_ptxas(given, "-dlcm", modes[given.number]) : CUDA_OK;
}

static cuda_error refuse_host_symbols(struct given given) {
    return given.number ? unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES, which binds device symbols to host addresses")
                        : CUDA_OK;
}

static cuda_error set_verbose(struct given given) { return given.jit->is_verbose = given.number, CUDA_OK; }
static cuda_error set_level(struct given given) { return tell_ptxas_number(given, "-O"); }
static cuda_error set_min_blocks(struct given given) { return tell_ptxas_number(given, "-minnctapersm"); }
static cuda_error set_max_threads(struct given given) { return tell_ptxas_number(given, "-maxntid"); }
static cuda_error set_debug(struct given given) { return given.number ? tell_ptxas(given, "-g", "") : CUDA_OK; }
static cuda_error set_override(struct given given) {
    return given.number ? tell_ptxas(given, "-override-directive-values", "") : CUDA_OK;
}

static cuda_error (*const takers[])(struct given given) = {
#define JIT(number, name, take) [number] = (take),
#include "frontend-cuda/loading/jit_options.def"
#undef JIT
};

cuda_error read_jit_options(struct jit_options options, enum jit_use use, struct jit *jit) {
    REQUIRE(!options.count || (options.keys && options.values), "the list of options is NULL");
    bool is_given[COUNT_OF(takers)] = {0};
    for (unsigned i = 0; i < options.count; i++) {
        unsigned key = options.keys[i];
        REQUIRE(key < COUNT_OF(takers), "there is no JIT option %u", key);
        if (is_given[key]) continue; // the driver takes the first
        is_given[key] = true;
        REQUIRE(!is_given[JIT_TARGET] || !is_given[JIT_THREADS_PER_BLOCK],
                "CU_JIT_TARGET and CU_JIT_THREADS_PER_BLOCK exclude each other");
        if (takers[key]) TRY(takers[key]((struct given){jit, use, &options.values[i], address_of(options.values[i])}));
    }
    return CUDA_OK;
}

struct target jit_target(const struct jit_choices *choices, const struct device *device) {
    struct target target = target_for(architecture_of(device));
    target.prefers_ptx = choices->prefers_ptx;
    target.jit_options = choices->ptxas;
    return target;
}

// As with NVIDIA's driver, a number that goes back takes the low half of its place.
static void give_back(void **place, uint32_t bits) {
    if (place) memcpy(place, &bits, sizeof bits);
}

static void write_log(struct jit_log log, const char *text) {
    if (!log.text || !log.room) return;
    snprintf(log.text, log.room, "%s", text);
    give_back(log.length, strlen(log.text));
}

cuda_error finish_jit(const struct jit *jit, cuda_error error, const struct reason *outcome) {
    write_log(jit->info, !error && jit->is_verbose ? outcome->text : "");
    write_log(jit->errors, error ? outcome->text : "");
    give_back(jit->wall_time, 0); // a float's zero: host code takes no simulated time
    return error ? fail(error, "%s", outcome->text) : CUDA_OK;
}
