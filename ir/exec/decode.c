#include "ir/exec/decode.h"

#include "base/names.h"

#include <string.h>

#define VECTOR_SELECTORS(isa)                                                                                          \
    {                                                                                                                  \
        select_integer_##isa, select_float_##isa, select_half_##isa, select_compare_##isa, select_move_##isa,          \
            select_memory_##isa, select_across_lanes_##isa, select_async_copy_##isa, select_fragments_##isa,           \
            select_tensor_core_##isa, select_group_products_##isa                                                      \
    }

static exec_selector *const vector_selectors[][11] = {
    [IR_ISA_BASELINE] = VECTOR_SELECTORS(baseline),
#ifdef __x86_64__
    [IR_ISA_AVX2] = VECTOR_SELECTORS(avx2),
    [IR_ISA_AVX512] = VECTOR_SELECTORS(avx512),
#endif
};

static exec_selector *const other_selectors[] = {
    select_control,        select_barrier,     select_service,      select_texture,        select_surface,
    select_mbarrier,       select_alloca,      select_ranks,        select_scalar_integer, select_scalar_convert,
    select_scalar_compare, select_scalar_half, select_scalar_video, select_grids,          select_cluster_barrier,
    select_async_store,    select_warp_groups, select_bulk_copy,
};

enum ir_isa ir_best_isa(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    if (has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd"))
        return IR_ISA_AVX512;
    if (has_avx2) return IR_ISA_AVX2;
#endif
    return IR_ISA_BASELINE;
}

struct decoder {
    struct ir_kernel *kernel;
    const struct ir_function *function;
    uint32_t *label_pcs;
    struct names constant_rows; // from a constant's key to its first row
};

static uint32_t constant_row(struct decoder *decoder, const struct ir_operand *operand) {
    bool from_bank = operand->kind == IR_BANK;
    uint64_t value = from_bank                                    ? operand->index
                     : operand->type == IR_PRED && operand->value ? ALL_LANES
                                                                  : operand->value;
    uint64_t key[2] = {value, from_bank | ir_bits(operand->type) << 1};
    uint32_t row = names_find(&decoder->constant_rows, (const char *)key, sizeof key);
    if (row != NAME_ABSENT) return row;

    struct ir_kernel *kernel = decoder->kernel;
    row = kernel->constants.count;
    names_set(&decoder->constant_rows, arena_copy(&kernel->arena, key, sizeof key), sizeof key, row);
    for (unsigned part = 0; part < MAX(ir_rows(operand->type), 1); part++) {
        uint32_t word = from_bank ? value + 4 * part : part < 2 ? value >> 32 * part : 0;
        array_push(&kernel->constants, {from_bank, MIN(ir_bits(operand->type) / 8, 4), word});
    }
    return row;
}

static exec_arg decode_operand(struct decoder *decoder, const struct ir_operand *operand) {
    const struct ir_function *function = decoder->function;
    exec_arg flags = (operand->negate ? ARG_NEGATE : 0) | (operand->absolute ? ARG_ABSOLUTE : 0);
    switch (operand->kind) {
    case IR_REGISTER: {
        uint32_t place = function->registers.items[operand->index].place;
        return flags | (operand->type == IR_PRED ? 4 * (1 + place) : first_row_offset(function) + place * ROW_BYTES);
    }
    case IR_IMMEDIATE:
    case IR_BANK: return flags | ARG_CONSTANT | constant_row(decoder, operand) * ROW_BYTES;
    case IR_NONE: return operand->type == IR_PRED ? 0 : first_row_offset(function) + function->row_count * ROW_BYTES;
    case IR_TARGET: return decoder->label_pcs[operand->index];
    default: return operand->index;
    }
}

static bool select_any(struct exec_op *op, enum ir_isa isa) {
    for (size_t i = 0; i < COUNT_OF(vector_selectors[isa]); i++)
        if (vector_selectors[isa][i](op)) return true;
    for (size_t i = 0; i < COUNT_OF(other_selectors); i++)
        if (other_selectors[i](op)) return true;
    return false;
}

static bool decode_inst(struct decoder *decoder, const struct ir_inst *inst, enum ir_isa isa) {
    exec_arg *args = ARENA_NEW(&decoder->kernel->arena, exec_arg, ir_operand_count(inst));
    for (unsigned i = 0; i < ir_operand_count(inst); i++) args[i] = decode_operand(decoder, &inst->operands[i]);
    const struct ir_modifier_info *rounding = ir_meaning(inst, IR_ROUNDS | IR_ROUNDS_TO_WHOLE);
    struct exec_op op = {
        .guard = ir_is_guarded(inst) ? decode_operand(decoder, &inst->guard) : 0,
        .is_control = ir_is(inst, IR_CONTROL),
        .rounding = rounding->kind ? rounding->value : ROUND_NEAREST,
        .flushes = ir_has(inst, MOD_FTZ),
        .saturates = ir_has(inst, MOD_SAT),
        .args = args,
        .inst = inst,
        .function = decoder->function,
    };
    memcpy(op.to, args, MIN(inst->result_count, COUNT_OF(op.to)) * sizeof *args);
    memcpy(op.from, args + inst->result_count, MIN(inst->source_count, COUNT_OF(op.from)) * sizeof *args);
    if (inst->opcode == IR_BRA || inst->opcode == IR_BRX) {
        op.branch.join = inst->join == IR_NO_JOIN ? IR_NO_JOIN : decoder->label_pcs[inst->join];
        op.branch.join_depth = inst->join_depth;
    }
    if (!select_any(&op, isa)) return false;
    array_push(&decoder->kernel->ops, op);
    return true;
}

// Labels and the entry's list of parameters take no place.
static bool is_issued(const struct ir_inst *inst) { return inst->opcode != IR_LABEL && inst->opcode != IR_ENTER; }

static bool decode_function(struct decoder *decoder, struct ir_function *function, enum ir_isa isa,
                            struct reason *why) {
    decoder->function = function;
    decoder->label_pcs = must_realloc(decoder->label_pcs, function->label_count * sizeof(uint32_t));
    uint32_t pc = function->entry = decoder->kernel->ops.count;
    array_each (inst, &function->code) {
        if (inst->opcode == IR_LABEL) decoder->label_pcs[inst->operands[0].index] = pc;
        pc += is_issued(inst);
    }
    array_each (inst, &function->code)
        if (is_issued(inst) && !decode_inst(decoder, inst, isa))
            return ir_reject(function, inst, "this form of the instruction is invalid or unsupported", why);
    return true;
}

static void measure_plain_runs(struct ir_kernel *kernel) {
    unsigned run = 0;
    for (size_t pc = kernel->ops.count; pc-- > 0;) {
        struct exec_op *op = &kernel->ops.items[pc];
        bool is_plain = ir_unit_only_computes(ir_ops[op->inst->opcode].unit) && !ir_orders(op->inst);
        op->plain_run = run = is_plain ? MIN(run + 1, LONGEST_PLAIN_RUN) : 0;
    }
}

// In turn, so that the accesses of one loop seldom share one.
static void deal_region_hints(struct ir_kernel *kernel) {
    unsigned dealt = 0;
    array_each (op, &kernel->ops)
        if (!op->plain_run && !op->is_control && op->inst->space != IR_SHARED) op->region_hint = dealt++ % REGION_HINTS;
}

bool exec_decode(struct ir_kernel *kernel, enum ir_isa isa, struct reason *why) {
    struct decoder decoder = {.kernel = kernel};
    bool decoded = true;
    array_each (function, &kernel->functions) decoded = decoded && decode_function(&decoder, *function, isa, why);
    measure_plain_runs(kernel);
    deal_region_hints(kernel);
    free(decoder.label_pcs);
    names_free(&decoder.constant_rows);
    return decoded;
}
