#include "tests/hardware/units/trial.h"

#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct arena texts;
static uint64_t random_state;

const char *text(const char *format, ...) {
    static char buffer[1 << 16];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return arena_string(&texts, buffer, strlen(buffer));
}

const char *registers(char kind, unsigned first, unsigned count) {
    const char *list = "";
    for (unsigned i = 0; i < count; i++) list = text("%s%s%%%c%u", list, i ? ", " : "", kind, first + i);
    return text("{%s}", list);
}

static unsigned bytes_of(char kind) { return kind == 'd' ? 8 : kind == 'h' ? 2 : 4; }

const char *load_inputs(char kind, unsigned first, unsigned count, unsigned offset) {
    const char *code = "";
    for (unsigned i = 0, bytes = bytes_of(kind); i < count; i++)
        code = text("%sld.global.b%u %%%c%u, [%%in+%u];\n", code, 8 * bytes, kind, first + i, offset + i * bytes);
    return code;
}

const char *store_outputs(char kind, unsigned first, unsigned count, unsigned offset) {
    const char *code = "";
    for (unsigned i = 0, bytes = bytes_of(kind); i < count; i++)
        code = text("%sst.global.b%u [%%out+%u], %%%c%u;\n", code, 8 * bytes, offset + i * bytes, kind, first + i);
    return code;
}

static uint64_t digest(const void *bytes, size_t count) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < count; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

void seed_with(const char *name) { random_state = digest(name, strlen(name)); }

uint32_t random_word(void) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return random_state >> 32;
}

uint64_t random_float(unsigned exponent_bits, unsigned fraction_bits, unsigned least, unsigned most) {
    uint64_t sign = random_word() & 1, exponent = least + random_word() % (most - least + 1), high = random_word();
    return (sign << exponent_bits | exponent) << fraction_bits |
           ((high << 32 | random_word()) & low_bits(fraction_bits));
}

// Keeps what lies behind a digest, so that the two sides can be compared.
static void dump(const struct trial *trial, const char *kind, const void *bytes, size_t count) {
    const char *folder = getenv("TRIAL_DUMPS");
    FILE *file = folder && count ? fopen(text("%s/%s.%s", folder, trial->name, kind), "wb") : NULL;
    if (!file) return;
    fwrite(bytes, 1, count, file);
    fclose(file);
}

void run_trial(struct trial trial) {
    const char *ptx = text(".version 8.7\n.target sm_90a\n.address_size 64\n%s\n"
                           ".visible .entry trial(.param .u64 inputs, .param .u64 outputs, .param .u64 image) {\n"
                           ".reg .b32 %%r<64>, %%t; .reg .b16 %%h<8>; .reg .pred %%p<8>;\n"
                           ".reg .b64 %%d<32>, %%inputs, %%outputs, %%in, %%out, %%image;\n"
                           ".shared .align 128 .b8 tile[16384];\n"
                           "ld.param.u64 %%inputs, [inputs]; ld.param.u64 %%outputs, [outputs];\n"
                           "ld.param.u64 %%image, [image]; mov.u32 %%t, %%tid.x;\n"
                           "mad.wide.u32 %%in, %%t, %u, %%inputs; mad.wide.u32 %%out, %%t, %u, %%outputs;\n"
                           "%s\nret;\n}\n",
                           trial.functions ? trial.functions : "", trial.input_bytes, trial.output_bytes, trial.body);
    size_t output_bytes = (size_t)trial.threads * trial.output_bytes;
    void *outputs = calloc(1, output_bytes);
    const char *fault = execute(&trial, ptx, outputs);
    const struct ir_texture *image = trial.image ? &trial.image->descriptor : NULL;
    dump(&trial, "ptx", ptx, strlen(ptx));
    dump(&trial, "in", trial.inputs, (size_t)trial.threads * trial.input_bytes);
    if (!fault) dump(&trial, "out", outputs, output_bytes);
    if (image)
        dump(&trial, "texels", trial.image->texels,
             (size_t)image->width * image->height * image->depth * image->channels * image->channel_bytes);
    conclude(&trial, fault ? fault : text("%016lx", digest(outputs, output_bytes)));
    free(outputs);
    arena_free(&texts);
    texts = (struct arena){0};
}
