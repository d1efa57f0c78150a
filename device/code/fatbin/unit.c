// Units of PTX, and what the options and CUDA's variables do to them.
#include "device/code/fatbin/parts.h"
#include "device/code/ptxas.h"

#include <string.h>

static bool is_switched_on(const char *variable, const char *weaker_variable) {
    return strtol(getenv(variable) ?: getenv(weaker_variable) ?: "", NULL, 10) == 1;
}

struct target target_for(unsigned architecture) {
    return (struct target){architecture, .ignores_cubins = is_switched_on("CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"),
                           .forbids_jit = is_switched_on("CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT")};
}

void add_unit(struct device_code *code, char *text) { array_push(&code->units, {text, strlen(text)}); }

void add_options(struct device_code *code, struct bytes options) {
    if (!options.size) return;
    char *words = must_format("%.*s", (int)options.size, (const char *)options.data);
    for (char *letter = words; *letter; letter++)
        if (*letter < ' ' || *letter == '"' || *letter == '\\') *letter = ' ';
    char *pragma = must_format(PTXAS_PRAGMA, words);
    struct ptx_unit *unit = &array_last(&code->units);
    unit->text = must_realloc(unit->text, unit->length + strlen(pragma) + 1);
    unit->length = stpcpy(unit->text + unit->length, pragma) - unit->text;
    free(pragma);
    free(words);
}

enum fatbin_status compile_just_in_time(struct device_code *code, struct target target, struct reason *why) {
    const char *options = target.jit_options ?: "";
    add_options(code, (struct bytes){(const uint8_t *)options, strlen(options)});
    if (!target.forbids_jit) return FATBIN_OK;
    because(why,
            "a GPU of sm_%u would have to compile its PTX, which CUDA_DISABLE_PTX_JIT or CUDA_DISABLE_JIT forbids; "
            "unset that, or compile with nvcc -arch=sm_%u",
            target.architecture, target.architecture);
    return FATBIN_JIT_FORBIDDEN;
}

void device_code_free(struct device_code *code) {
    array_each (unit, &code->units) free(unit->text);
    array_free(&code->units);
    array_free(&code->usages);
    free(code->cubin);
    free(code->gap);
    *code = (struct device_code){0};
}
