// wgmma: its arithmetic in every type, its shapes, and the layouts that its descriptors describe.
#include "tests/hardware/units/elements.h"

// A thread's record holds its registers of A, its metadata, its share of shared memory, and its registers of C.
enum { A_AT = 0, METADATA_AT = 16, SHARED_AT = 32, C_AT = 288, RECORD = 800, GROUP = 128, SHARED_BYTES = 32768 };

// Offsets count from the start of the warp group's part of shared memory.
struct layout {
    unsigned start, leading, stride, swizzle, base_offset;
    bool is_transposed;
};

struct group_product {
    const char *d, *a, *b, *suffix;
    unsigned n;
    unsigned groups; // each with numbers of its own flavour
    bool is_sparse, has_a_in_registers, drops_c, negates_a, negates_b;
    unsigned selector;
    struct layout a_layout, b_layout;
};

static const struct layout packed_a = {.leading = 128, .stride = 256},
                           packed_b = {.start = 2048, .leading = 128, .stride = 512};

static const char *describe(unsigned target, struct layout layout) {
    uint64_t fields = layout.start / 16 | layout.leading / 16 << 16 | (uint64_t)layout.stride / 16 << 32 |
                      (uint64_t)layout.base_offset << 49 | (uint64_t)layout.swizzle << 62;
    return text("add.u64 %%d%u, %%d0, 0x%lx;\n", target, fields);
}

static const char *name_layout(struct layout layout) {
    return text("%u,%u,%u,%u,%u%s", layout.start, layout.leading, layout.stride, layout.swizzle, layout.base_offset,
                layout.is_transposed ? ",T" : "");
}

// Leaves in %d0 a descriptor of the warp group's part.
static const char *fill_shared_memory(unsigned groups) {
    unsigned share = SHARED_BYTES / GROUP / groups;
    const char *code = text("mov.u32 %%r60, matrices; mad.lo.u32 %%r61, %%t, %u, %%r60;\n", share);
    for (unsigned at = 0; at < share; at += 16)
        code = text("%sld.global.v4.b32 %s, [%%in+%u]; st.shared.v4.b32 [%%r61+%u], %s;\n", code, registers('r', 0, 4),
                    SHARED_AT + at, at, registers('r', 0, 4));
    return text("%sfence.proxy.async; bar.sync 0;\nshr.u32 %%r61, %%t, 7; mad.lo.u32 %%r61, %%r61, %u, %%r60;\n"
                "shr.u32 %%r61, %%r61, 4; cvt.u64.u32 %%d0, %%r61;\n",
                code, SHARED_BYTES / groups);
}

// Where A and B share a layout's memory, both get B's type.
static void fill_records(uint8_t (*records)[RECORD], const struct group_product *product) {
    memset(records, 0, (size_t)product->groups * GROUP * RECORD);
    for (unsigned thread = 0; thread < product->groups * GROUP; thread++) {
        enum flavour flavour = product->groups > 1 ? thread / GROUP : NEAR_ONE;
        bool holds_a = product->groups > 1 && thread % GROUP < GROUP / 2;
        fill_with_elements(&records[thread][A_AT], METADATA_AT, product->a, flavour, false);
        fill_with_metadata(&records[thread][METADATA_AT], !strcmp(product->a, "tf32"));
        fill_with_elements(&records[thread][SHARED_AT], SHARED_BYTES / GROUP / product->groups,
                           holds_a ? product->a : product->b, flavour, false);
        fill_with_elements(&records[thread][C_AT], 2 * product->n, product->d, flavour, true);
    }
}

static const char *last_operands(const struct group_product *product) {
    const char *list = text("%s, %%p0", product->is_sparse ? text(", %%r4, %u", product->selector) : "");
    struct element factor = element_named(product->a);
    if (factor.exponent_bits) list = text("%s, %d, %d", list, product->negates_a ? -1 : 1, product->negates_b ? -1 : 1);
    if (factor.bits == 16 && !product->has_a_in_registers) list = text("%s, %d", list, product->a_layout.is_transposed);
    return factor.bits == 16 ? text("%s, %d", list, product->b_layout.is_transposed) : list;
}

static void try_product(struct group_product product) {
    static uint8_t records[FLAVOURS * GROUP][RECORD];
    unsigned sums = product.n * element_named(product.d).bits / 64;
    const char *form = text("wgmma.mma_async%s.sync.aligned.m64n%uk%u.%s.%s.%s%s", product.is_sparse ? ".sp" : "",
                            product.n, (256 << product.is_sparse) / element_named(product.a).bits, product.d, product.a,
                            product.b, product.suffix ? product.suffix : "");
    const char *name =
        text("%s:%s:%s:%u%s%s%s", form, product.has_a_in_registers ? "registers" : name_layout(product.a_layout),
             name_layout(product.b_layout), product.selector, product.drops_c ? ":no-c" : "",
             product.negates_a ? ":-a" : "", product.negates_b ? ":-b" : "");
    seed_with(name);
    fill_records(records, &product);
    const char *body =
        text(".reg .b32 %%c<128>;\n%s%s%s%s%ssetp.lt.u32 %%p0, %%t, %u;\nwgmma.fence.sync.aligned;\n"
             "%s %s, %s, %%d2%s;\nwgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n%s",
             fill_shared_memory(product.groups), describe(1, product.a_layout), describe(2, product.b_layout),
             load_inputs('r', 0, 5, A_AT), load_inputs('c', 0, sums, C_AT), product.drops_c ? 0 : 1024, form,
             registers('c', 0, sums), product.has_a_in_registers ? registers('r', 0, 4) : "%d1",
             last_operands(&product), store_outputs('c', 0, sums, 0));
    run_trial((struct trial){name, body, text(".shared .align 1024 .b8 matrices[%u];", SHARED_BYTES),
                             product.groups * GROUP, records, RECORD, .output_bytes = 4 * sums});
}

static void try_types(const char *sums, const char *factors, const char *suffix, unsigned selectors) {
    each_word(d, sums) each_word(a, factors) each_word(b, factors) for (unsigned i = 0; i < 2 + 2 * selectors; i++)
        try_product((struct group_product){d, a, b, suffix, 16, FLAVOURS, .is_sparse = i >= 2,
                                           .has_a_in_registers = i % 2, .selector = i / 4, .a_layout = packed_a,
                                           .b_layout = packed_b});
}

static void try_signs(const char *d, const char *factor) {
    for (unsigned i = 1; i <= 4; i++)
        try_product((struct group_product){d, factor, factor, NULL, 8, FLAVOURS, .has_a_in_registers = i == 1,
                                           .negates_a = i & 1, .negates_b = i & 2, .drops_c = i == 4,
                                           .a_layout = packed_a, .b_layout = packed_b});
}

static void arithmetic_trials(void) {
    try_types("f16 f32", "f16", NULL, 2);
    try_types("f32", "bf16", NULL, 2);
    try_types("f32", "tf32", NULL, 2);
    try_types("f16 f32", "e4m3 e5m2", NULL, 1);
    try_types("s32", "s8 u8", NULL, 1);
    try_types("s32", "s8 u8", ".satfinite", 1);
    try_types("s32", "b1", ".and.popc", 0);
    try_signs("f16", "f16");
    try_signs("f32", "tf32");
    try_signs("f32", "e5m2");
}

// With `is_odd`, it starts anywhere in the swizzle's pattern, and its strides are no multiples of that.
static struct layout random_layout(unsigned swizzle, bool is_transposed, bool is_odd) {
    unsigned width = swizzle ? 256 >> swizzle : 16, unit = is_odd ? 16 : 8 * width;
    struct layout layout = {.swizzle = swizzle, .is_transposed = is_transposed};
    layout.start = random_word() % (4096 / unit) * unit;
    layout.leading = (1 + random_word() % (1024 / unit)) * unit;
    layout.stride = (1 + random_word() % (1024 / unit)) * unit;
    layout.base_offset = is_odd ? random_word() % 8 : 0;
    return layout;
}

static void layout_trials(void) {
    for (unsigned swizzle = 0; swizzle < 4; swizzle++)
        for (unsigned i = 0; i < 12; i++) {
            seed_with(text("layout %u %u", swizzle, i));
            bool is_transposed = i % 3 == 1, is_odd = i >= 6;
            const char *type = i % 3 < 2 ? "bf16" : swizzle % 2 ? "tf32" : "e4m3";
            struct group_product product = {"f32", type, type, NULL, 136, 1, .is_sparse = i / 3 % 2};
            product.a_layout = random_layout(swizzle, is_transposed, is_odd);
            product.b_layout = random_layout(swizzle, is_transposed, is_odd);
            try_product(product);
        }
}

static void shape_trials(void) {
    static const struct {
        const char *d, *factor, *suffix;
        unsigned n;
    } shapes[] = {{"f32", "f16", NULL, 256}, {"f16", "f16", NULL, 248}, {"f32", "tf32", NULL, 72},
                  {"s32", "s8", NULL, 24},   {"s32", "u8", NULL, 256},  {"s32", "b1", ".and.popc", 208},
                  {"f16", "e4m3", NULL, 40}};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++)
        try_product((struct group_product){shapes[i / 2].d, shapes[i / 2].factor, shapes[i / 2].factor,
                                           shapes[i / 2].suffix, shapes[i / 2].n, 1, .has_a_in_registers = i % 2,
                                           .drops_c = i % 4 == 3, .a_layout = {4128, 16, 1024, .swizzle = 1},
                                           .b_layout = {32, 16, 512, .swizzle = 2}});
}

static void try_descriptors(const char *name, const char *code) {
    static const uint32_t inputs[GROUP];
    run_trial((struct trial){
        name,
        text("mov.u32 %%r60, tile; shr.u32 %%r60, %%r60, 4; cvt.u64.u32 %%d1, %%r60; mov.u64 %%d2, %%d1;\n%s"
             "mad.lo.u32 %%r61, %%r60, 16, %%t; st.shared.u8 [%%r61], %%t; st.shared.u8 [%%r61+128], 7;\n"
             "fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned;\n"
             "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 %s, %%d1, %%d2, 0;\n"
             "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n%s",
             code, registers('r', 0, 4), store_outputs('r', 0, 4, 0)),
        .threads = GROUP, .inputs = inputs, .input_bytes = 4, .output_bytes = 16});
}

static void descriptor_trials(void) {
    try_descriptors("wgmma:descriptors-differ-by-warp",
                    "shr.u32 %r8, %t, 5; mad.wide.u32 %d1, %r8, 2, %d1; mad.wide.u32 %d2, %r8, 1, %d2;\n");
    try_descriptors("wgmma:unused-bits", "or.b64 %d1, %d1, 0x3ff1c000c000c000; or.b64 %d2, %d2, 0x3ff1c000c000c000;\n");
    try_descriptors("wgmma:a-outside", "add.u64 %d1, %d1, 0x1000;\n");
    try_descriptors("wgmma:b-outside", "add.u64 %d2, %d2, 0x10000000;\n");
}

void warp_group_trials(void) {
    arithmetic_trials();
    layout_trials();
    shape_trials();
    descriptor_trials();
}
