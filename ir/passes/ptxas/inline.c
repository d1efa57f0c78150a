// Inlines functions that call no others, from the leaves up: those that are short or are called from one place.
#include "ir/passes/passes.h"

enum { SHORT_FUNCTION = 200, FEW_REGISTERS = 4096, LARGEST_CALLER = 1 << 15, DEEPEST_NESTING = 32 };

struct callee_facts {
    uint32_t callers;
    bool makes_calls;
};

// One call being replaced. The callee's registers and labels get numbers past the caller's own.
struct splice {
    struct ir_function *caller;
    const struct ir_inst *call;
    uint32_t first_register, first_label, return_label, stack_offset;
};

#define APPEND(caller, like, ...) array_push(&(caller)->code, IR_MAKE(caller, like, __VA_ARGS__))

static bool same_shapes(const struct ir_operand *a, const struct ir_operand *b, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (ir_rows(a[i].type) != ir_rows(b[i].type)) return false;
    return true;
}

static bool signatures_agree(const struct ir_inst *call, const struct ir_function *callee) {
    const struct ir_inst *enter = callee->code.items;
    if (enter->result_count != call->source_count - 1 ||
        !same_shapes(enter->operands, ir_sources(call) + 1, enter->result_count))
        return false;
    array_each (inst, &callee->code)
        if (inst->opcode == IR_RET && (inst->source_count < call->result_count ||
                                       !same_shapes(inst->operands, call->operands, call->result_count)))
            return false;
    return true;
}

static void renumber(const struct splice *splice, struct ir_operand *operand) {
    if (operand->kind == IR_REGISTER) operand->index += splice->first_register;
    if (operand->kind == IR_TARGET) operand->index += splice->first_label;
}

static void append_moves(struct ir_function *caller, const struct ir_inst *like, const struct ir_operand *to,
                         const struct ir_operand *from, unsigned count) {
    for (unsigned i = 0; i < count; i++) APPEND(caller, like, IR_MOV, to[i].type, 1, to[i], from[i]);
}

static void append_frame(const struct splice *splice, const struct ir_inst *inst) {
    struct ir_function *caller = splice->caller;
    struct ir_operand base = ir_immediate(IR_U64, 0);
    if (!caller->is_kernel) {
        base = ir_new_register(caller, IR_U64);
        APPEND(caller, inst, IR_FRAME, IR_U64, 1, base);
    }
    APPEND(caller, inst, IR_ADD, IR_U64, 1, inst->operands[0], base, ir_immediate(IR_U64, splice->stack_offset));
}

// The position, as seen from the call.
static const struct ir_source *within_call(const struct splice *splice, const struct ir_source *source) {
    if (!source || !splice->call->source) return source ?: splice->call->source;
    struct ir_source *copy = arena_copy(splice->caller->arena, source, sizeof *source);
    copy->inlined_at = within_call(splice, source->inlined_at);
    return copy;
}

static void append_inlined(const struct splice *splice, struct ir_inst inst) {
    struct ir_function *caller = splice->caller;
    inst.source = within_call(splice, inst.source);
    inst.operands = arena_copy(caller->arena, inst.operands, ir_operand_count(&inst) * sizeof *inst.operands);
    renumber(splice, &inst.guard);
    for (unsigned i = 0; i < ir_operand_count(&inst); i++) renumber(splice, &inst.operands[i]);
    if (inst.opcode == IR_ENTER) {
        append_moves(caller, &inst, inst.operands, ir_sources(splice->call) + 1, inst.result_count);
    } else if (inst.opcode == IR_RET) {
        append_moves(caller, &inst, splice->call->operands, inst.operands, splice->call->result_count);
        APPEND(caller, &inst, IR_BRA, IR_UNTYPED, 0, ir_target(splice->return_label));
    } else if (inst.opcode == IR_FRAME) {
        append_frame(splice, &inst);
    } else {
        array_push(&caller->code, inst);
    }
}

static void splice_in(struct ir_function *caller, const struct ir_inst *call, const struct ir_function *callee,
                      uint32_t stack_offset) {
    struct splice splice = {
        caller,      call, caller->registers.count, caller->label_count, caller->label_count + callee->label_count,
        stack_offset};
    caller->label_count = splice.return_label + 1;
    caller->stack_bytes = MAX(caller->stack_bytes, stack_offset + callee->stack_bytes);
    caller->stack_alignment = MAX(caller->stack_alignment, callee->stack_alignment);
    array_each (reg, &callee->registers) array_push(&caller->registers, *reg);
    struct ir_inst around = *call;
    around.guard.negate ^= true;
    if (ir_is_guarded(call)) APPEND(caller, &around, IR_BRA, IR_UNTYPED, 0, ir_target(splice.return_label));
    array_each (inst, &callee->code) append_inlined(&splice, *inst);
    around.guard = (struct ir_operand){0};
    APPEND(caller, &around, IR_LABEL, IR_UNTYPED, 0, ir_target(splice.return_label));
}

static bool is_direct_call(const struct ir_inst *inst) {
    return inst->opcode == IR_CALL && ir_sources(inst)->kind == IR_FUNCTION;
}

static bool is_short(const struct ir_function *function) {
    return function->code.count <= SHORT_FUNCTION && function->registers.count <= FEW_REGISTERS;
}

static bool inline_leaves(const struct ir_kernel *kernel, const struct callee_facts *facts,
                          struct ir_function *caller) {
    __typeof__(caller->code) old = caller->code;
    uint32_t own_stack_bytes = caller->stack_bytes;
    bool changed = false;
    caller->code = (__typeof__(old)){0};
    array_each (inst, &old) {
        uint32_t index = is_direct_call(inst) ? ir_sources(inst)->index : 0;
        const struct ir_function *callee = kernel->functions.items[index];
        uint32_t stack_offset = ir_frame_start(callee, own_stack_bytes);
        if (index && !facts[index].makes_calls && (facts[index].callers == 1 || is_short(callee)) &&
            caller->code.count + callee->code.count + old.count <= LARGEST_CALLER &&
            caller->registers.count + callee->registers.count <= IR_MAX_REGISTERS &&
            stack_offset + callee->stack_bytes <= IR_MAX_STACK_BYTES && signatures_agree(inst, callee)) {
            splice_in(caller, inst, callee, stack_offset);
            changed = true;
        } else {
            array_push(&caller->code, *inst);
        }
    }
    array_free(&old);
    return changed;
}

// Also empties the functions that nothing calls any more.
static struct callee_facts *survey(const struct ir_kernel *kernel) {
    struct callee_facts *facts = NEW_ARRAY(struct callee_facts, kernel->functions.count);
    for (size_t i = 0; i < kernel->functions.count; i++)
        array_each (inst, &kernel->functions.items[i]->code) {
            facts[i].makes_calls |= inst->opcode == IR_CALL;
            if (is_direct_call(inst)) facts[ir_sources(inst)->index].callers++;
        }
    for (size_t i = 1; i < kernel->functions.count; i++) {
        struct ir_function *function = kernel->functions.items[i];
        if (!facts[i].callers && !function->address && !facts[i].makes_calls) function->code.count = 0;
    }
    return facts;
}

bool inline_calls(struct ir_kernel *kernel) {
    unsigned rounds = 0;
    for (bool changed = true; changed; rounds++) {
        struct callee_facts *facts = survey(kernel);
        changed = false;
        for (size_t i = 0; rounds < DEEPEST_NESTING && i < kernel->functions.count; i++)
            if (facts[i].makes_calls) changed |= inline_leaves(kernel, facts, kernel->functions.items[i]);
        free(facts);
    }
    return rounds > 1;
}
