// Instructions that ptxas adds and that compute nothing the IR lacks: convergence barriers, setting up the stack and
// address spaces, and bringing operands into registers. Each of the latter is charged to the IR instruction that first
// needs it, unless that is in a loop, out of which ptxas hoists all but a double's constants.
#include "timing/cost/cost.h"

// For each program counter, whether some backward branch spans it. The caller frees the array.
static bool *find_loops(const struct ir_kernel *kernel) {
    bool *is_in_loop = NEW_ARRAY(bool, kernel->ops.count);
    size_t loop_start = SIZE_MAX;
    for (size_t pc = kernel->ops.count; pc-- > 0;) {
        const struct exec_op *op = &kernel->ops.items[pc];
        if (op->inst->opcode == IR_BRA) loop_start = MIN(loop_start, op->branch.target);
        is_in_loop[pc] = loop_start <= pc;
    }
    return is_in_loop;
}

static bool is_constant(const struct ir_operand *operand) { return operand->kind == IR_IMMEDIATE && operand->value; }

static void add_instructions(struct op_cost *cost, unsigned count) {
    cost->instructions += count;
    cost->stall += count;
    cost->latency += count;
}

static bool may_need_moves(const struct ir_inst *inst) {
    enum ir_unit unit = ir_ops[inst->opcode].unit;
    return unit == IR_UNIT_FLOAT || unit == IR_UNIT_IMAD || unit == IR_UNIT_SFU || unit == IR_UNIT_COMPARE ||
           unit == IR_UNIT_MEMORY || inst->opcode == IR_SELP;
}

// A double that its high word does not give. It goes into uniform registers.
static bool is_long_constant(const struct ir_operand *operand) {
    return operand->kind == IR_IMMEDIATE && operand->type == IR_F64 && (uint32_t)operand->value;
}

static bool was_just_read(const struct ir_kernel *kernel, size_t pc, const struct ir_operand *constant) {
    enum { LONGEST_STAY = 32 }; // instructions
    for (size_t at = pc; at-- > pc - MIN(pc, LONGEST_STAY);) {
        const struct ir_inst *inst = kernel->ops.items[at].inst;
        if (ir_is(inst, IR_CONTROL)) break;
        for (unsigned i = 0; i < inst->source_count; i++)
            if (is_long_constant(&ir_sources(inst)[i]) && ir_sources(inst)[i].value == constant->value) return true;
    }
    return false;
}

// ptxas leaves these in a loop, but interleaved chains share them.
static unsigned new_long_constants(const struct ir_kernel *kernel, size_t pc) {
    const struct ir_inst *inst = kernel->ops.items[pc].inst;
    unsigned count = 0;
    for (unsigned i = 0; may_need_moves(inst) && i < inst->source_count; i++)
        count += is_long_constant(&ir_sources(inst)[i]) && !was_just_read(kernel, pc, &ir_sources(inst)[i]);
    return count;
}

// An instruction has room for one 32-bit constant. For a double that is its high word; a store takes none.
static void add_constant_moves(const struct ir_inst *inst, struct op_cost *cost, struct op_mix *mix) {
    if (!may_need_moves(inst)) return;
    bool has_room = ir_ops[inst->opcode].unit != IR_UNIT_MEMORY;
    for (const struct ir_operand *source = ir_sources(inst); source < ir_sources(inst) + inst->source_count; source++) {
        if (!is_constant(source) || source->is_address || is_long_constant(source)) continue;
        if (has_room) {
            has_room = false;
        } else {
            add_instructions(cost, 1);
            mix->units[UNIT_EITHER]++;
        }
    }
}

// Of a sequence that sets something up, the first instruction reads a constant and the others are uniform.
static void add_set_up(struct op_cost *cost, struct op_mix *mix, unsigned count) {
    add_instructions(cost, count);
    mix->units[UNIT_ADU] += count != 0;
}

// Returns how many of its parameters no earlier instruction has read.
static unsigned new_parameters(const struct ir_inst *inst, bool *was_read) {
    unsigned count = 0;
    for (const struct ir_operand *source = ir_sources(inst); source < ir_sources(inst) + inst->source_count; source++) {
        if (source->kind != IR_BANK || was_read[source->index]) continue;
        was_read[source->index] = true;
        count += inst->opcode != IR_MOV;
    }
    return count;
}

void add_hidden_instructions(const struct ir_kernel *kernel, const struct gpu_config *config,
                             struct kernel_costs *costs) {
    bool *is_in_loop = find_loops(kernel),
         *was_read = NEW_ARRAY(bool, IR_PARAMETERS_OFFSET + IR_MAX_PARAMETER_BYTES + 16), has_shared_base = false;
    for (size_t pc = 0; pc < kernel->ops.count; pc++) {
        const struct ir_inst *inst = kernel->ops.items[pc].inst;
        struct op_cost *cost = &costs->ops[pc];
        struct op_mix *mix = &costs->mix[pc];
        unsigned parameters = new_parameters(inst, was_read);
        if (!is_in_loop[pc]) {
            if (!pc) add_set_up(cost, mix, config->expand_prologue);
            if (inst->space == IR_SHARED && !has_shared_base) add_set_up(cost, mix, config->expand_shared_base);
            while (parameters--) add_set_up(cost, mix, config->expand_parameter);
            add_constant_moves(inst, cost, mix);
        }
        add_instructions(cost, config->expand_fp64_constant * new_long_constants(kernel, pc));
        has_shared_base |= inst->space == IR_SHARED;
        if (!inst->may_diverge || inst->join == IR_NO_JOIN || inst->leaves_loop) continue;
        add_instructions(cost, config->expand_join);
        mix->units[UNIT_CBU] += config->expand_join;
    }
    free(was_read);
    free(is_in_loop);
}
