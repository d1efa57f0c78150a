// Textures and surfaces: formats, geometries, address modes and filtering.
#include "tests/hardware/units/trial.h"

#include "base/bits.h"

#include <math.h>

enum { THREADS = 1024, MOST_TEXEL_BYTES = 1 << 14 };

static const struct format {
    const char *name;
    uint8_t kind, channels, channel_bytes;
} formats[] = {
    {"f32x4", IR_CHANNEL_FLOAT, 4, 4},     {"f32", IR_CHANNEL_FLOAT, 1, 4},      {"f16x2", IR_CHANNEL_FLOAT, 2, 2},
    {"unorm8x4", IR_CHANNEL_UNORM, 4, 1},  {"snorm8x4", IR_CHANNEL_SNORM, 4, 1}, {"unorm16x2", IR_CHANNEL_UNORM, 2, 2},
    {"snorm16x4", IR_CHANNEL_SNORM, 4, 2}, {"u8", IR_CHANNEL_UNSIGNED, 1, 1},    {"s8x2", IR_CHANNEL_SIGNED, 2, 1},
    {"u16x4", IR_CHANNEL_UNSIGNED, 4, 2},  {"s16", IR_CHANNEL_SIGNED, 1, 2},     {"s32x2", IR_CHANNEL_SIGNED, 2, 4},
};

static const struct geometry {
    const char *name;
    uint32_t size[3];
    unsigned axes;
} geometries[] = {
    {"1d", {37, 1, 1}, 1},  {"2d", {13, 8, 1}, 2},  {"3d", {7, 4, 5}, 3},     {"a1d", {16, 1, 3}, 1},
    {"a2d", {6, 11, 3}, 2}, {"cube", {5, 5, 6}, 3}, {"acube", {4, 4, 12}, 3}, {"buffer", {100, 1, 1}, 1},
};
static const struct geometry *const line = &geometries[0], *const plane = &geometries[1],
                                    *const volume = &geometries[2], *const buffer = &geometries[7];

static const char *const mode_names[] = {"wrap", "clamp", "mirror", "border"};

static uint32_t texels[MOST_TEXEL_BYTES / 4], inputs[THREADS][8]; // coordinates, then offsets or values

static bool is_layered(const struct geometry *geometry) { return geometry->name[0] == 'a'; }
static bool is_cube(const struct geometry *geometry) { return strstr(geometry->name, "cube"); }
static float random_between(float least, float most) {
    return least + (most - least) * (float)(random_word() >> 8) * 0x1p-24F;
}

// Floats have exponents up to `spread` from 1's. A wide spread brings denormals, infinities and NaNs too.
static struct trial_image random_image(const char *name, const struct geometry *geometry, const struct format *format,
                                       unsigned spread) {
    seed_with(name);
    for (size_t i = 0; i < COUNT_OF(texels); i++) {
        texels[i] = random_word();
        if (format->kind != IR_CHANNEL_FLOAT) continue;
        bool is_half = format->channel_bytes == 2, is_edge = spread > 8 && random_word() % 4 == 0;
        if (is_half) texels[i] = random_float(5, 10, 15 - spread, 15 + spread) << 16;
        texels[i] = is_half ? texels[i] | random_float(5, 10, 15 - spread, 15 + spread)
                            : random_float(8, 23, 127 - spread, 127 + spread);
        static const uint32_t edges[] = {0,          0x80000000, 0x7f800000, 0xffc17c00,
                                         0x00012345, 0x00812345, 0x7f7f7e01, 0x80808000};
        if (is_edge) texels[i] = edges[random_word() % COUNT_OF(edges)];
    }
    return (struct trial_image){{.width = geometry->size[0],
                                 .height = geometry->size[1],
                                 .depth = geometry->size[2],
                                 .channels = format->channels,
                                 .channel_bytes = format->channel_bytes,
                                 .kind = format->kind,
                                 .sampler.address_mode = {IR_ADDRESS_CLAMP, IR_ADDRESS_CLAMP, IR_ADDRESS_CLAMP}},
                                geometry->name,
                                texels,
                                false};
}

// Mostly inside; some on the edges of texels and of weights, some far outside, and a few that are no numbers.
static float random_coordinate(unsigned thread, uint32_t size, bool normalized) {
    static const float edges[] = {NAN, INFINITY, -INFINITY, 1e30F, -1e30F, -0.0F, -1e-30F, 70000.3F, -70000.3F, 1e-40F};
    float at =
        thread % 4 ? random_between(-1, (float)size + 1) : random_between(-2.5F * (float)size, 3.5F * (float)size);
    if (thread % 8 == 1) at = floorf(2 * at) / 2;
    if (thread % 8 == 2) at = floorf(512 * at) / 512;
    if (thread % 16 == 3) at = floorf(at) - random_between(0, 0.004F);
    if (thread >= THREADS - 32 && random_word() % 2) return edges[random_word() % COUNT_OF(edges)];
    return normalized ? at / (float)size : at;
}

static void choose_coordinates(const struct geometry *geometry, bool normalized) {
    for (unsigned thread = 0; thread < THREADS; thread++) {
        uint32_t *input = inputs[thread];
        for (unsigned i = 0; i < 8; i++) input[i] = random_word() % 16 - 8;
        if (is_layered(geometry)) *input++ = random_word() % 4;
        for (unsigned axis = 0; axis < geometry->axes; axis++)
            input[axis] = geometry == buffer ? random_word() % 120 - 10
                          : is_cube(geometry)
                              ? float_bits(thread % 8 ? random_between(-2, 2) : (float)(random_word() % 4) - 1.5F)
                              : float_bits(random_coordinate(thread, geometry->size[axis], normalized));
        // The hardware divides by the longest component with an approximate reciprocal, which is exact for 2.
        if (is_cube(geometry) && thread % 8) input[thread % 3] = float_bits(thread & 8 ? 2 : -2);
    }
}

static const char *padded(unsigned first, unsigned count) { return registers('r', first, count == 3 ? 4 : count); }
static const char *coordinates_of(const struct geometry *geometry) {
    return padded(0, is_layered(geometry) + geometry->axes);
}

// The code finds its inputs in %r0 to %r7, and leaves its results in %r8 to %r11.
static void try_code(const char *name, const struct trial_image *image, const char *code) {
    run_trial((struct trial){name,
                             text("%smov.b32 %%r8, 0; mov.b32 %%r9, 0; mov.b32 %%r10, 0; mov.b32 %%r11, 0;\n%s\n%s",
                                  load_inputs('r', 0, 8, 0), code, store_outputs('r', 8, 4, 0)),
                             .threads = THREADS, .inputs = inputs, .input_bytes = sizeof inputs[0], .output_bytes = 16,
                             .image = image});
}

static void try_fetch(const char *name, const struct geometry *geometry, const struct trial_image *image,
                      const char *opcode, const char *more_operands) {
    static const char *const types[] = {"u32", "s32", "f32", "f32", "f32"};
    choose_coordinates(geometry, image->descriptor.sampler.normalized);
    try_code(name, image,
             text("%s.%s.v4.%s.%s {%%r8, %%r9, %%r10, %%r11}, [%%image, %s]%s;", opcode,
                  geometry == buffer ? "1d" : geometry->name, types[image->descriptor.kind],
                  geometry == buffer ? "s32" : "f32", coordinates_of(geometry), more_operands));
}

static void format_trials(void) {
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        const char *name = text("tex:buffer:%s", format->name);
        struct trial_image image = random_image(name, buffer, format, 14);
        memset(image.descriptor.sampler.address_mode, IR_ADDRESS_BORDER, 3);
        try_fetch(name, buffer, &image, "tex", "");
        for (int linear = 0; linear <= (format->kind >= IR_CHANNEL_UNORM); linear++)
            for (const struct geometry *geometry = line; geometry <= (linear ? volume : line); geometry++)
                for (unsigned spread = 2; spread <= (format->kind == IR_CHANNEL_FLOAT ? 14 : 2); spread += 6) {
                    // How the hardware adds two planes of singles so far apart in size is not known to the last bit.
                    if (geometry == volume && spread > 8 && format->channel_bytes == 4) continue;
                    name = text("tex:%s:%s:%s:spread%u", geometry->name, format->name, linear ? "linear" : "nearest",
                                spread);
                    image = random_image(name, geometry, format, spread);
                    image.descriptor.sampler.linear = linear;
                    try_fetch(name, geometry, &image, "tex", "");
                }
    }
}

// Texels of 0 and 1 show the weights themselves.
static struct trial_image checkered_image(const char *name, const struct geometry *geometry) {
    struct trial_image image = random_image(name, geometry, formats, 0);
    const uint32_t *size = geometry->size;
    for (unsigned i = 0; i < size[0] * size[1] * size[2]; i++) {
        unsigned x = i % size[0], y = i / size[0] % size[1], z = i / size[0] / size[1];
        for (unsigned channel = 0; channel < 4; channel++)
            texels[4 * i + channel] = float_bits(channel != x % 2 + y % 2 * 2 ? 0 : z % 2 ? 512 : 1);
    }
    return image;
}

static void address_trials(void) {
    for (const struct geometry *geometry = geometries; geometry < buffer; geometry++)
        for (unsigned bits = 0; bits < 16; bits++) {
            struct ir_sampler sampler = {{bits % 4, bits % 4, bits % 4}, bits & 4, bits & 8};
            bool repeats = bits % 4 == IR_ADDRESS_WRAP || bits % 4 == IR_ADDRESS_MIRROR;
            if (!sampler.normalized && (repeats || is_cube(geometry))) continue;
            const char *name =
                text("tex:%s:%s:%s:%s", geometry->name, mode_names[bits % 4], sampler.linear ? "linear" : "nearest",
                     sampler.normalized ? "normalized" : "texels");
            struct trial_image image = sampler.linear && !is_cube(geometry) ? checkered_image(name, geometry)
                                                                            : random_image(name, geometry, formats, 0);
            image.descriptor.sampler = sampler;
            if (!sampler.linear)
                memcpy(image.descriptor.border, (float[]){2, -3, 5, 7}, sizeof image.descriptor.border);
            try_fetch(name, geometry, &image, "tex", "");
        }
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        for (int linear = 0; linear <= (format->kind >= IR_CHANNEL_UNORM); linear++) {
            const char *name = text("tex:border:%s:%s", format->name, linear ? "linear" : "nearest");
            struct trial_image image = random_image(name, plane, format, 1);
            image.descriptor.sampler = (struct ir_sampler){{IR_ADDRESS_BORDER, IR_ADDRESS_BORDER}, linear, false};
            memcpy(image.descriptor.border, (float[]){0.3F, -0.7F, 5, 0.123F}, sizeof image.descriptor.border);
            try_fetch(name, plane, &image, "tex", "");
        }
}

// These show how many bits of a normalized coordinate count.
static void wide_trials(void) {
    static const uint32_t widths[] = {256, 1000, 4096, 8000, 8192, 8193, 16384, 30000, 131072};
    static uint8_t bytes[131072];
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        for (int linear = 0; linear < 2; linear++) {
            const char *name = text("tex:width%u:%s", widths[i], linear ? "linear" : "nearest");
            const struct geometry wide = {"1d", {widths[i], 1, 1}, 1};
            struct trial_image image = random_image(name, &wide, &(struct format){"", IR_CHANNEL_UNORM, 1, 1}, 0);
            for (uint32_t x = 0; x < widths[i]; x++) bytes[x] = x % 2 * 255;
            image.texels = bytes;
            image.descriptor.sampler = (struct ir_sampler){{IR_ADDRESS_WRAP}, linear, true};
            try_fetch(name, &wide, &image, "tex", "");
        }
}

// Asks only about the axes that the geometry has.
static const char *ask_size(const char *opcode, const struct geometry *geometry) {
    return text("%s.width.b32 %%r8, [%%image]; %s%s", opcode,
                geometry->axes > 1 ? text("%s.height.b32 %%r9, [%%image];", opcode) : "",
                geometry->size[1] > 1 && geometry->size[2] > 1 && !is_cube(geometry)
                    ? text("%s.depth.b32 %%r10, [%%image];", opcode)
                    : "");
}

static void operand_trials(void) {
    for (const struct geometry *geometry = geometries; geometry < buffer; geometry++) {
        struct trial_image image = random_image(geometry->name, geometry, formats, 0);
        image.descriptor.sampler.normalized = is_cube(geometry);
        try_fetch(text("tex.level:%s", geometry->name), geometry, &image, "tex.level", ", 0f3fc00000");
        if (!is_cube(geometry)) {
            try_fetch(text("tex.grad:%s", geometry->name), geometry, &image, "tex.grad",
                      text(", %s, %s", padded(0, geometry->axes), padded(0, geometry->axes)));
            try_fetch(text("tex:offsets:%s", geometry->name), geometry, &image, "tex",
                      text(", %s", padded(4, geometry->axes)));
        }
        for (const char *component = "rgba"; *component && geometry->size[1] > 1 && geometry != volume; component++)
            try_fetch(text("tld4.%c:%s", *component, geometry->name), geometry, &image, text("tld4.%c", *component),
                      *component == 'a' && !is_cube(geometry) ? ", {%r4, %r5}" : "");
        try_code(text("txq:%s", geometry->name), &image, ask_size("txq", geometry));
    }
    struct trial_image image = random_image("results", plane, formats, 8);
    choose_coordinates(plane, false);
    try_code("tex:f16", &image,
             "tex.2d.v4.f16.f32 {%h0, %h1, %h2, %h3}, [%image, {%r0, %r1}]; mov.b32 %r8, {%h0, %h1}; mov.b32 %r9, "
             "{%h2, %h3};\n"
             "tex.base.2d.v2.f16x2.f32 {%r10, %r11}, [%image, {%r1, %r0}];");
    try_code("tex:predicate", &image,
             "setp.lt.u32 %p1, %r4, 4; @%p1 tex.2d.v4.f32.f32 {%r8, %r9, %r10, %r12}|%p0, [%image, {%r0, %r1}];\n"
             "@%p1 selp.u32 %r11, 7, 9, %p0;");
    try_code("istypep", &image,
             "istypep.texref %p0, %image; istypep.surfref %p1, %image;\n"
             "selp.u32 %r8, 3, 5, %p0; selp.u32 %r9, 3, 5, %p1;");
    try_code("tex:wild-handle", &image,
             "mov.u64 %d0, 123456789; tex.2d.v4.f32.f32 {%r8, %r9, %r10, %r11}, [%d0, {%r0, %r1}];");
    try_code(
        "tex:integers", &image,
        "and.b32 %r4, %r4, 7; and.b32 %r5, %r5, 7; tex.2d.v4.f32.s32 {%r8, %r9, %r10, %r11}, [%image, {%r4, %r5}];");
}

// Each thread has a place of its own, and some are outside. x counts bytes.
static void choose_places(const struct geometry *geometry, unsigned bytes, unsigned row_bytes, int margin) {
    for (unsigned thread = 0; thread < THREADS; thread++) {
        uint32_t *input = inputs[thread], rest = thread;
        for (unsigned i = 0; i < 8; i++) input[i] = random_word();
        if (is_layered(geometry)) *input++ = random_word() % (geometry->size[2] + margin);
        for (unsigned axis = 0; axis < geometry->axes; axis++) {
            uint32_t extent = (axis ? geometry->size[axis] : row_bytes / bytes) + 2 * margin;
            input[axis] = (rest % extent - margin) * (axis ? 1 : bytes);
            rest /= extent;
        }
    }
}

static void try_surface(const struct geometry *geometry, const char *type, unsigned bytes,
                        const struct format *format) {
    static const char *const modes[] = {"trap", "clamp", "zero"};
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        const char *name = text("surface:%s.%s.%s:%s", geometry->name, type, modes[mode], format->name);
        struct trial_image image = random_image(name, geometry, format, 8);
        image.is_surface = true;
        choose_places(geometry, bytes, geometry->size[0] * format->channels * format->channel_bytes, mode ? 2 : 0);
        bool is_narrow = strstr(type, "b8") || strstr(type, "b16"), is_wide = strstr(type, "b64");
        unsigned count = type[0] == 'v' ? type[1] - '0' : 1;
        const char *values = registers(is_narrow ? 'h' : is_wide ? 'd' : 'r', is_narrow || is_wide ? 0 : 8, count);
        const char *form = text("b.%s.%s.%s", geometry->name, type, modes[mode]), *at = coordinates_of(geometry);
        // Every thread that writes a place writes the same there: the complement of what it held.
        const char *complement =
            "not.b16 %h0, %h0; not.b16 %h2, %h2; not.b64 %d0, %d0; not.b32 %r8, %r8; not.b32 %r10, %r10;";
        try_code(name, &image,
                 text("mov.b64 {%%h0, %%h1, %%h2, %%h3}, 0; mov.b64 %%d0, 0; mov.b64 %%d1, 0;\n"
                      "suld.%s %s, [%%image, %s]; %s bar.sync 0;\n"
                      "sust.%s [%%image, %s], %s; membar.gl; bar.sync 0;\n"
                      "suld.b.%s.cg.%s.%s %s, [%%image, %s];\n%s",
                      form, values, at, complement, form, at, values, geometry->name, type, modes[mode], values, at,
                      is_narrow ? "mov.b32 %r8, {%h0, %h1}; mov.b32 %r9, {%h2, %h3};"
                      : is_wide ? "mov.b64 {%r8, %r9}, %d0; mov.b64 {%r10, %r11}, %d1;"
                                : ""));
    }
}

static void surface_trials(void) {
    const struct format *words = &formats[1];
    for (const struct geometry *geometry = geometries; !is_cube(geometry); geometry++) {
        try_surface(geometry, "b32", 4, words);
        struct trial_image image = random_image("suq", geometry, words, 0);
        image.is_surface = true;
        try_code(text("suq:%s", geometry->name), &image, ask_size("suq", geometry));
    }
    try_surface(plane, "b8", 1, &formats[7]);
    try_surface(plane, "b16", 2, &formats[10]);
    try_surface(plane, "v4.b8", 4, &formats[3]);
    try_surface(plane, "v4.b16", 8, &formats[9]);
    try_surface(plane, "b64", 8, &formats[11]);
    try_surface(plane, "v4.b32", 16, formats);
    try_surface(plane, "v2.b64", 16, formats);
    try_surface(plane, "b8", 1, words);
    try_surface(plane, "v2.b32", 8, words);

    struct trial_image image = random_image("sured", plane, words, 8);
    image.is_surface = true;
    choose_places(plane, 4, 4 * plane->size[0], 1);
    static const char *const reductions[] = {"add.2d.u32", "min.2d.s32", "max.2d.u32", "and.2d.b32", "or.2d.b32"};
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        try_code(text("sured.b.%s", reductions[i]), &image,
                 text("sured.b.%s.%s [%%image, {%%r0, %%r1}], %%r4; membar.gl; bar.sync 0;\n"
                      "suld.b.2d.cg.b32.zero {%%r8}, [%%image, {%%r0, %%r1}];",
                      reductions[i], i % 2 ? "clamp" : "zero"));
    try_code("suld:outside", &image, "suld.b.2d.b32.trap {%r8}, [%image, {%r0, %r1}];");
    try_code("sust:outside", &image, "sust.b.2d.b32.trap [%image, {%r0, %r1}], {%r4};");
    try_code("suld:guarded", &image, "setp.eq.u32 %p0, %t, 20; @%p0 suld.b.2d.b32.trap {%r8}, [%image, {%r0, %r1}];");
    try_code("suld:misaligned", &image, "add.u32 %r0, %r0, 2; suld.b.2d.b32.zero {%r8}, [%image, {%r0, %r1}];");
}

void texture_trials(void) {
    format_trials();
    address_trials();
    wide_trials();
    operand_trials();
    surface_trials();
}
