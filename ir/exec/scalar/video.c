// The video instructions: arithmetic on selected bytes and halves, then saturation and a second step with source c.
// ptxas expands the scalar ones into sequences that stray from the PTX manual at the edges, and this follows ptxas.
#include "ir/formats/video.h"
#include "ir/exec/comparison.h"
#include "ir/exec/scalar/lane.h"

// op->variant holds a comparison's outcomes or a shift's or a scale's mode, and above that the second step.
enum second_step { MERGE, ACCUMULATE, LEAST, MOST };
enum { STEP_SHIFT = 4, WRAPS = 1, SCALE = 3, PLUS_ONE = 4 };

static bool is_comparison(const struct exec_op *op) {
    return op->inst->opcode == IR_VSET || op->inst->opcode == IR_VSET2 || op->inst->opcode == IR_VSET4;
}

static bool is_shift(const struct exec_op *op) { return op->inst->opcode == IR_VSHL || op->inst->opcode == IR_VSHR; }

// Comparisons name no type for their result, which takes a's.
static enum ir_type operand_type(const struct exec_op *op, unsigned operand) {
    return op->inst->type[operand - (is_comparison(op) && operand != VIDEO_D)];
}

static enum ir_type part_type(const struct exec_op *op, unsigned operand, unsigned bytes) {
    static const enum ir_type types[2][5] = {{[1] = IR_U8, IR_U16, [4] = IR_U32}, {[1] = IR_S8, IR_S16, [4] = IR_S32}};
    return types[ir_is_signed(operand_type(op, operand))][bytes];
}

static struct video_selector selector_of(const uint64_t *source, unsigned operand) {
    return video_selector((union video_selectors){.bits = source[3]}, operand);
}

static int64_t selected_part(const struct exec_op *op, const uint64_t *source, unsigned operand) {
    struct video_selector selector = selector_of(source, operand);
    return ir_extend(source[operand - VIDEO_A] >> 8 * selector.bytes * selector.parts,
                     part_type(op, operand, selector.bytes ? selector.bytes : 4));
}

static int64_t shift(const struct exec_op *op, int64_t a, int64_t b) {
    unsigned count = op->variant & WRAPS ? b % 32 : MIN(b, 32);
    return op->inst->opcode == IR_VSHR ? a >> count : (int64_t)((uint64_t)a << count);
}

#define ANY_WIDTH(opcode)                                                                                              \
    opcode:                                                                                                            \
    case opcode##2:                                                                                                    \
    case opcode##4

static int64_t first_step(const struct exec_op *op, int64_t a, int64_t b) {
    switch (op->inst->opcode) {
    case ANY_WIDTH(IR_VADD): return a + b;
    case ANY_WIDTH(IR_VSUB): return a - b;
    case ANY_WIDTH(IR_VABSDIFF): return llabs(a - b);
    case ANY_WIDTH(IR_VMIN): return MIN(a, b);
    case ANY_WIDTH(IR_VMAX): return MAX(a, b);
    case ANY_WIDTH(IR_VSET): return (op->variant & (a < b ? IS_LESS : a == b ? IS_EQUAL : IS_GREATER)) != 0;
    case IR_VAVRG2:
    case IR_VAVRG4: return (a + b + (a + b >= 0)) >> 1;
    default: return shift(op, a, b);
    }
}

// Only a signed result of a whole word saturates as the manual says.
static int64_t saturate_scalar(const struct exec_op *op, int64_t value, unsigned part_bytes) {
    enum ir_type type = operand_type(op, VIDEO_D);
    if (is_shift(op)) return (int32_t)saturate_to((int64_t)((uint64_t)value << 30) >> 30, type); // of 34 bits
    if (part_bytes) return MIN((uint64_t)value, low_bits(8 * part_bytes - ir_is_signed(type)));
    return ir_is_signed(type) ? (int64_t)saturate_to(value, type) : MAX(value, 0);
}

static uint64_t with_part(uint64_t whole, int64_t value, unsigned bytes, unsigned position) {
    uint64_t field = low_bits(8 * bytes) << 8 * bytes * position;
    return (whole & ~field) | ((uint64_t)value << 8 * bytes * position & field);
}

LANE_FUNCTION(on_one_part) {
    struct video_selector to = selector_of(source, VIDEO_D);
    int64_t value = first_step(op, selected_part(op, source, VIDEO_A), selected_part(op, source, VIDEO_B));
    enum ir_type type = operand_type(op, VIDEO_D);
    int64_t c = ir_extend(source[2], type);
    if (op->saturates) value = saturate_scalar(op, value, to.bytes);
    if (op->inst->opcode == IR_VADD || op->inst->opcode == IR_VSUB) value = (int32_t)value;
    bool is_less = widen(value, type) < widen(c, type), is_upper_half = to.bytes == 2 && to.parts == 2;
    switch (op->variant >> STEP_SHIFT) {
    case ACCUMULATE: *result = (uint64_t)value + c; break;
    case LEAST: *result = is_less ? value : c; break;
    case MOST: *result = is_less ? c : value; break;
    default:
        *result = to.bytes ? with_part(c, is_upper_half ? value >> 16 : value, to.bytes, __builtin_ctz(to.parts))
                           : (uint64_t)value;
    }
}

// Both sources pick from the parts of b:a.
static int64_t simd_part(const struct exec_op *op, const uint64_t *source, unsigned operand, unsigned bytes,
                         unsigned index) {
    struct video_selector selector = selector_of(source, operand);
    unsigned part = selector.bytes ? selector.parts >> 4 * index & 7U : index + (operand - VIDEO_A) * 4 / bytes;
    return ir_extend((source[0] | source[1] << 32) >> 8 * bytes * part, part_type(op, operand, bytes));
}

static uint64_t on_parts(const struct exec_op *op, const uint64_t *source, unsigned bytes) {
    struct video_selector to = selector_of(source, VIDEO_D);
    uint64_t whole = source[2];
    each_bit (index, to.bytes ? to.parts : low_bits(4 / bytes)) {
        int64_t a = simd_part(op, source, VIDEO_A, bytes, index), b = simd_part(op, source, VIDEO_B, bytes, index);
        int64_t value = first_step(op, a, b);
        if (op->saturates) value = (int64_t)saturate_to(value, part_type(op, VIDEO_D, bytes));
        whole = op->variant >> STEP_SHIFT == ACCUMULATE ? whole + value : with_part(whole, value, bytes, index);
    }
    return whole;
}
LANE_FUNCTION(on_halves) { *result = on_parts(op, source, 2); }
LANE_FUNCTION(on_bytes) { *result = on_parts(op, source, 1); }

LANE_FUNCTION(multiply_add) {
    static const unsigned shifts[] = {0, 7, 15};
    unsigned negated = (union video_selectors){.bits = source[3]}.negated;
    bool negates_product = (negated ^ negated >> 1) & 1, negates_c = negated >> 2;
    bool is_signed =
        ir_is_signed(op->inst->type[VIDEO_A]) || ir_is_signed(op->inst->type[VIDEO_B]) || negates_product || negates_c;
    // All three are read as signed words, whatever their types.
    int64_t product =
        (int64_t)(int32_t)selected_part(op, source, VIDEO_A) * (int32_t)selected_part(op, source, VIDEO_B);
    int64_t c = (int32_t)source[2];
    int64_t sum = (negates_product ? -product : product) + (negates_c ? -c : c) + ((op->variant & PLUS_ONE) != 0);
    sum = is_signed ? sum >> shifts[op->variant & SCALE] : (int64_t)((uint64_t)sum >> shifts[op->variant & SCALE]);
    *result = op->saturates ? saturate_to(sum, is_signed ? IR_S32 : IR_U32) : (uint64_t)sum;
}

bool select_scalar_video(struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    if (!ir_is(inst, IR_HAS_SELECTORS) || !operand_type(op, VIDEO_B)) return false;
    op->variant = ir_meaning(inst, IR_COMPARES)->value;
    if (is_comparison(op) && !op->variant) return false;
    enum second_step step = ir_has(inst, MOD_ADD)   ? ACCUMULATE
                            : ir_has(inst, MOD_MIN) ? LEAST
                            : ir_has(inst, MOD_MAX) ? MOST
                                                    : MERGE;
    op->variant |= WRAPS * ir_has(inst, MOD_WRAP) | (1 + ir_choice(inst, MOD_SHR7, MOD_SHR15)) |
                   PLUS_ONE * ir_has(inst, MOD_PO) | step << STEP_SHIFT;
    if (inst->opcode == IR_VMAD) return select_lane_function(op, multiply_add);
    if (is_shift(op) && (inst->type[VIDEO_B] != IR_U32 || !ir_has(inst, MOD_CLAMP, MOD_WRAP))) return false;
    unsigned count = video_element_count(inst);
    return select_lane_function(op, count == 1 ? on_one_part : count == 2 ? on_halves : on_bytes);
}
