// Tensor cores: every form of mma and wmma, and the instructions that move their fragments.
#include "tests/hardware/units/elements.h"

#include <stdio.h>
#include <string.h>

// A thread's record holds its registers of each operand.
enum { A_AT = 0, B_AT = 64, C_AT = 128, METADATA_AT = 192, RECORD = 256, THREADS = 512 };

static void fill_operand(uint8_t (*records)[RECORD], unsigned at, const char *type) {
    for (unsigned thread = 0; thread < THREADS; thread++) // each warp gets numbers of one flavour
        fill_with_elements(&records[thread][at], B_AT, type, thread / 32 % FLAVOURS, at == C_AT);
}

static void fill_metadata(uint8_t (*records)[RECORD], bool is_tf32) {
    for (unsigned thread = 0; thread < THREADS; thread++) fill_with_metadata(&records[thread][METADATA_AT], is_tf32);
}

struct product {
    const char *mnemonic, *shape, *d, *a, *b, *c;
    unsigned selector; // of a sparse one
};

static unsigned registers_for(const char *type, unsigned count) {
    unsigned bits = element_named(type).bits;
    return count / 32 * bits / MAX(bits, 32);
}

static void try_product(struct product product) {
    static uint8_t records[THREADS][RECORD];
    unsigned m, n, k;
    if (sscanf(product.shape, "m%un%uk%u", &m, &n, &k) != 3) return; // NOLINT(cert-err34-c): the shapes are ours
    bool is_sparse = strstr(product.mnemonic, ".sp"), is_f16 = !strcmp(product.a, "f16");
    unsigned copies = is_f16 && k == 4 ? 4 : 1, wmma_halves = is_f16 && product.mnemonic[0] == 'w' ? 8 : 0;
    unsigned a = wmma_halves ? wmma_halves : registers_for(product.a, copies * m * k >> is_sparse);
    unsigned b = wmma_halves ? wmma_halves : registers_for(product.b, copies * n * k);
    unsigned c = registers_for(product.c, copies * m * n), d = registers_for(product.d, copies * m * n);
    char kind = strcmp(product.a, "f64") ? 'r' : 'd';
    const char *name = is_sparse ? text("%s:%u", product.mnemonic, product.selector) : product.mnemonic;
    seed_with(name);
    memset(records, 0, sizeof records);
    fill_operand(records, A_AT, product.a);
    fill_operand(records, B_AT, product.b);
    fill_operand(records, C_AT, product.c);
    fill_metadata(records, !strcmp(product.a, "tf32"));
    const char *body =
        text("%s%s%s%s%s %s, %s, %s, %s%s;\n%s", load_inputs(kind, 0, a, A_AT), load_inputs(kind, 8, b, B_AT),
             load_inputs(kind, 16, c, C_AT), load_inputs('r', 32, 1, METADATA_AT), product.mnemonic,
             registers(kind, 24, d), registers(kind, 0, a), registers(kind, 8, b), registers(kind, 16, c),
             is_sparse ? text(", %%r32, %u", product.selector) : "", store_outputs(kind, 24, d, 0));
    run_trial(
        (struct trial){name, body, .threads = THREADS, .inputs = records, .input_bytes = RECORD, .output_bytes = 32});
}

// `before` and `after` stand around the types.
static void try_mma(const char *shapes, const char *before, const char *sums, const char *as, const char *bs,
                    const char *after) {
    each_word(shape, shapes) each_word(sum, sums) each_word(a, as) each_word(b, bs ? bs : a) try_product(
        (struct product){text("mma.sync.aligned.%s.row.col%s.%s.%s.%s.%s%s", shape, before, sum, a, b, sum, after),
                         shape, sum, a, b, sum, 0});
}

static void mma_trials(void) {
    try_mma("m16n8k8 m16n8k16", "", "f16 f32", "f16", NULL, "");
    try_mma("m16n8k8 m16n8k16", "", "f32", "bf16", NULL, "");
    try_mma("m16n8k4 m16n8k8", "", "f32", "tf32", NULL, "");
    try_mma("m16n8k16 m16n8k32", "", "f32 f16", "e4m3 e5m2", "e4m3 e5m2", "");
    try_mma("m8n8k4 m16n8k4 m16n8k8 m16n8k16", "", "f64", "f64", NULL, "");
    each_word(rounding, "rz rm rp") {
        char after[sizeof rounding + 1];
        snprintf(after, sizeof after, ".%s", rounding);
        try_mma("m8n8k4 m16n8k8", "", "f64", "f64", NULL, after);
    }
    for (int saturates = 0; saturates < 2; saturates++) {
        try_mma("m8n8k16 m16n8k16 m16n8k32", saturates ? ".satfinite" : "", "s32", "s8 u8", "s8 u8", "");
        try_mma("m8n8k32 m16n8k32 m16n8k64", saturates ? ".satfinite" : "", "s32", "s4 u4", "s4 u4", "");
    }
    try_mma("m8n8k128 m16n8k128 m16n8k256", "", "s32", "b1", NULL, ".and.popc");
    try_mma("m8n8k128 m16n8k128 m16n8k256", "", "s32", "b1", NULL, ".xor.popc");
    each_word(a, "row col") each_word(b, "row col") each_word(d, "f16 f32")
        each_word(c, d[1] == '1' ? "f16" : "f16 f32") try_product((struct product){
            text("mma.sync.aligned.m8n8k4.%s.%s.%s.f16.f16.%s", a, b, d, c), "m8n8k4", d, "f16", "f16", c, 0});
}

static void try_sparse(const char *shape, const char *sums, const char *types, unsigned selectors) {
    each_word(sum, sums) each_word(type, types) for (unsigned selector = 0; selector < selectors; selector++)
        try_product((struct product){text("mma.sp%s.sync.aligned.%s.row.col.%s.%s.%s.%s",
                                          selector % 2 ? "" : "::ordered_metadata", shape, sum, type, type, sum),
                                     shape, sum, type, type, sum, selector});
}

static void sparse_trials(void) {
    try_sparse("m16n8k16", "f16 f32", "f16", 4);
    try_sparse("m16n8k32", "f16 f32", "f16", 2);
    try_sparse("m16n8k16", "f32", "bf16", 4);
    try_sparse("m16n8k32", "f32", "bf16", 2);
    try_sparse("m16n8k8", "f32", "tf32", 4);
    try_sparse("m16n8k16", "f32", "tf32", 2);
    try_sparse("m16n8k32", "s32", "s8 u8", 2);
    try_sparse("m16n8k64", "s32", "s8 u8", 1);
    try_sparse("m16n8k64", "s32", "s4 u4", 2);
    try_sparse("m16n8k128", "s32", "s4 u4", 1);
    try_sparse("m16n8k64", "f32", "e4m3 e5m2", 1);
}

static void try_wmma(const char *operation, const char *layouts, const char *shapes, const char *before,
                     const char *sum, const char *types, const char *after) {
    each_word(shape, shapes) each_word(type, types)
        try_product((struct product){text("wmma.mma%s.sync.aligned.%s.%s%s.%s.%s.%s.%s%s", operation, layouts, shape,
                                          before, sum, type, type, sum, after),
                                     shape, sum, type, type, sum, 0});
}

#define K16_SHAPES "m16n16k16 m32n8k16 m8n32k16"

static void wmma_trials(void) {
    static const char *const layouts[] = {"row.col", "row.row", "col.row", "col.col"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        each_word(shape, K16_SHAPES) each_word(d, "f16 f32") each_word(c, i ? d : "f16 f32")
            try_product((struct product){text("wmma.mma.sync.aligned.%s.%s.%s.%s", layouts[i], shape, d, c), shape, d,
                                         "f16", "f16", c, 0});
        try_wmma("", layouts[i], K16_SHAPES, "", "f32", "bf16", "");
        try_wmma("", layouts[i], K16_SHAPES, "", "s32", "s8 u8", i % 2 ? ".satfinite" : "");
        try_wmma("", layouts[i], "m16n16k8", "", "f32", "tf32", "");
        try_wmma("", layouts[i], "m8n8k4", (const char *[]){"", ".rz", ".rm", ".rp"}[i], "f64", "f64", "");
    }
    try_wmma("", "row.col", "m8n8k32", "", "s32", "s4 u4", "");
    try_wmma("", "row.col", "m8n8k32", "", "s32", "s4 u4", ".satfinite");
    try_wmma(".xor.popc", "row.col", "m8n8k128", "", "s32", "b1", "");
    try_wmma(".and.popc", "row.col", "m8n8k128", "", "s32", "b1", "");
}

// One warp, whose shared memory starts as a copy of its 8 KB of inputs. %d30 is the generic address of that copy.
static void try_with_tile(const char *name, const char *body) {
    static uint32_t inputs[32 * RECORD / 4];
    seed_with(name);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) inputs[i] = random_word();
    const char *copy =
        "mov.u32 %r60, tile; mad.lo.u32 %r61, %t, 256, %r60; mov.u64 %d29, tile; cvta.shared.u64 %d30, %d29;\n";
    for (unsigned at = 0; at < RECORD; at += 16)
        copy = text("%sld.global.v4.b32 %s, [%%in+%u]; st.shared.v4.b32 [%%r61+%u], %s;\n", copy, registers('r', 0, 4),
                    at, at, registers('r', 0, 4));
    run_trial((struct trial){name, text("%sbar.sync 0;\n%s", copy, body), .threads = 32, .inputs = inputs,
                             .input_bytes = RECORD, .output_bytes = RECORD});
}

static const char *copy_tile_out(void) {
    const char *copy = "bar.sync 0;\n";
    for (unsigned at = 0; at < RECORD; at += 16)
        copy = text("%sld.shared.v4.b32 %s, [%%r61+%u];\n%s", copy, registers('r', 0, 4), at,
                    store_outputs('r', 0, 4, at));
    return copy;
}

// From global memory with the default stride, from shared memory with one in a register, and by a generic address.
static void try_fragment(int matrix, const char *layouts, const char *shapes, const char *types) {
    each_word(layout, layouts) each_word(shape, shapes) each_word(type, types) {
        unsigned m, n, k, bits = element_named(type).bits;
        if (sscanf(shape, "m%un%uk%u", &m, &n, &k) != 3) return; // NOLINT(cert-err34-c): the shapes are ours
        unsigned count = registers_for(type, matrix == 'a' ? m * k : matrix == 'b' ? n * k : m * n);
        if (matrix < 'c' && !strcmp(type, "f16")) count = 8;
        char kind = bits == 64 ? 'd' : 'r';
        const char *list = registers(kind, 0, count);
        const char *form =
            text("wmma.%s.%c.sync.aligned.%s.%s", matrix == 'd' ? "store" : "load", matrix, layout, shape);
        const char *stride = text("mov.u32 %%r62, %u;\n", 160 * 8 / bits);
        try_with_tile(text("%s.%s", form, type),
                      matrix == 'd' ? text("%s%s%s.shared.%s [%%r60+32], %s, %%r62;\n%s.%s [%%d30+6144], %s;\n%s"
                                           "bar.sync 0;\n%s%s.global.%s [%%outputs+7168], %s;",
                                           stride, load_inputs(kind, 0, count, 0), form, type, list, form, type, list,
                                           copy_tile_out(), load_inputs(kind, 0, count, 32), form, type, list)
                                    : text("%s%s.global.%s %s, [%%inputs];\n%s%s.shared.%s %s, [%%r60+32], %%r62;\n%s"
                                           "%s.%s %s, [%%d30+64], %u;\n%s",
                                           stride, form, type, list, store_outputs(kind, 0, count, 0), form, type, list,
                                           store_outputs(kind, 0, count, 32), form, type, list, 192 * 8 / bits,
                                           store_outputs(kind, 0, count, 64)));
    }
}

static void fragment_trials(void) {
    for (int matrix = 'a'; matrix <= 'b'; matrix++) {
        try_fragment(matrix, "row col", K16_SHAPES, "f16 bf16 s8 u8");
        try_fragment(matrix, "row col", "m16n16k8", "tf32");
        try_fragment(matrix, "row col", "m8n8k4", "f64");
        try_fragment(matrix, matrix == 'a' ? "row" : "col", "m8n8k32", "s4 u4");
        try_fragment(matrix, matrix == 'a' ? "row" : "col", "m8n8k128", "b1");
    }
    for (int matrix = 'c'; matrix <= 'd'; matrix++) {
        try_fragment(matrix, "row col", K16_SHAPES, "f16 f32 s32");
        try_fragment(matrix, "row col", "m16n16k8", "f32");
        try_fragment(matrix, "row col", "m8n8k4", "f64");
        try_fragment(matrix, "row col", "m8n8k32 m8n8k128", "s32");
    }
}

static void move_trials(void) {
    // Each lane names a row of its own. Those that name none hold a wild address.
    static const char rows[] = "mul.lo.u32 %%r40, %%t, 208; setp.ge.u32 %%p0, %%t, %u; @%%p0 mov.u32 %%r40, 0x70000;\n"
                               "add.u32 %%r41, %%r40, %%r60; cvt.u64.u32 %%d0, %%r40; add.u64 %%d1, %%d0, %%d30;\n";
    for (unsigned count = 1; count <= 4; count *= 2)
        for (int transposes = 0; transposes < 2; transposes++) {
            const char *form = text("ldmatrix.sync.aligned.m8n8.x%u%s", count, transposes ? ".trans" : "");
            try_with_tile(form, text("%s%s.shared.b16 %s, [%%r41+16];\n%s.b16 %s, [%%d1];\n%s", text(rows, 8 * count),
                                     form, registers('r', 0, count), form, registers('r', count, count),
                                     store_outputs('r', 0, 2 * count, 0)));
            form = text("stmatrix.sync.aligned.m8n8.x%u%s", count, transposes ? ".trans" : "");
            try_with_tile(form,
                          text("%s%s.shared::cta.b16 [%%r41+16], %s;\n%s.b16 [%%d1+64], %s;\n%s", text(rows, 8 * count),
                               form, registers('r', 0, count), form, registers('r', 0, count), copy_tile_out()));
        }
    try_with_tile("movmatrix", "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r0; st.global.b32 [%out], %r0;");
    try_with_tile("ldmatrix:after-divergence",
                  "and.b32 %r4, %t, 7; again: sub.s32 %r4, %r4, 1; ld.volatile.shared.u32 %r5, [%r61];\n"
                  "setp.ge.s32 %p0, %r4, 0; @%p0 bra again;\n"
                  "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r0, %r1}, [%r61]; st.global.v2.b32 [%out], {%r0, %r1};");
    try_with_tile("mma:literals-and-guards",
                  "and.b32 %r0, %r0, 0xbfffbfff; and.b32 %r1, %r1, 0xbfffbfff; setp.lt.u32 %p0, %t, 99;\n"
                  "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r4, %r5, %r6, %r7}, {%r0, %r1}, {%r1},\n"
                  "{0f00000000, 0f3f800000, 0f3fc00000, 0f40000000};\n"
                  "@%p0 mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r7, %r6, %r5, %r4}, {%r0, %r1}, {%r0}, "
                  "{%r4, %r5, %r6, %r7};\n"
                  "@!%p0 mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r7, %r6, %r5, %r4}, {%r0, %r1}, {%r0}, "
                  "{%r4, %r5, %r6, %r7};\n"
                  "st.global.v4.b32 [%out], {%r4, %r5, %r6, %r7};");
    try_with_tile("ldmatrix:misaligned",
                  "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r61+8]; st.global.b32 [%out], %r0;");
    try_with_tile("ldmatrix:outside",
                  "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r61+400000]; st.global.b32 [%out], %r0;");
    try_with_tile("stmatrix:outside", "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r61+400000], {%r0};");
    try_with_tile("wmma.load:null", "mov.u64 %d0, 0; wmma.load.a.sync.aligned.row.m8n8k4.global.f64 {%d1}, [%d0];\n"
                                    "st.global.b64 [%out], %d1;");
}

void matrix_trials(void) {
    mma_trials();
    sparse_trials();
    wmma_trials();
    fragment_trials();
    move_trials();
}
