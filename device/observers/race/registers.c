// --check race, for the registers of a wgmma. Until a wait covers it, nothing may read its sums, nor write them or
// its A. Arithmetic is not watched: the instructions since a warp's last watched step are looked through instead.
#include "device/observers/check/findings.h"
#include "ir/formats/warp_group.h"

static const struct finding_kind in_flight = {
    CHECK_RACE, "register-in-flight", "a register of a wgmma is used before its wait",
    "First execute wgmma.commit_group, and a wgmma.wait_group that covers the product. In C++, follow the wait with an "
    "empty asm volatile that has the sums as operands, so that the compiler cannot move their use.",
    false};

// The latest product that has a register. Registers are PTX's, of which several may take turns in one row.
struct holder {
    const struct exec_op *product;
    uint32_t until; // the number of groups that must have ended
    bool is_sum;
};

struct warp_registers {
    struct holder *holders; // NULL until its first product
    uint32_t committed, ended, needed;
    uint32_t unseen_pc; // the first instruction after its last watched step
};

static bool wants(enum ir_opcode opcode) {
    return !ir_unit_only_computes(ir_ops[opcode].unit) || ir_ops[opcode].flags & IR_ORDERS;
}

static void *launch_starting(void *context, const struct observed_launch *launch) {
    (void)context;
    array_each (op, &launch->exec->kernel->ops)
        if (op->inst->opcode == IR_WGMMA) return (void *)block_states_create(launch);
    return NULL;
}

static void block_started(void *blocks, const struct exec_core *core, const struct exec_block *block) {
    *state_of_block(blocks, core, block) = NEW_ARRAY(struct warp_registers, block->launch->block_warps);
}

static void block_ending(void *blocks, const struct exec_core *core, const struct exec_block *block) {
    struct warp_registers *warps = *state_of_block(blocks, core, block);
    for (unsigned warp = 0; warp < block->launch->block_warps; warp++) free(warps[warp].holders);
    free(warps);
}

static const struct holder *holder_of(const struct warp_registers *warp, const struct ir_operand *operand) {
    if (operand->kind != IR_REGISTER) return NULL;
    return warp->holders[operand->index].until > warp->ended ? &warp->holders[operand->index] : NULL;
}

// The compiler makes these for itself, and ptxas takes them out again.
static bool is_renaming(const struct ir_inst *inst) {
    bool moves = inst->opcode == IR_MOV || inst->opcode == IR_PACK || inst->opcode == IR_UNPACK;
    return inst->is_spill || (moves && ir_sources(inst)->kind == IR_REGISTER);
}

static void rename_registers(struct warp_registers *warp, const struct ir_inst *inst) {
    const struct holder *from = holder_of(warp, ir_sources(inst));
    struct holder taken = from && from->is_sum ? *from : (struct holder){0};
    for (const struct ir_operand *result = inst->operands; result < ir_sources(inst); result++)
        if (result->kind == IR_REGISTER) warp->holders[result->index] = taken;
}

// Products may follow each other on the same sums.
static void check_operands(struct warp_registers *warp, const struct observed_step *step, const struct exec_op *op,
                           uint32_t lanes) {
    const struct ir_inst *inst = op->inst;
    if (!lanes) return;
    if (is_renaming(inst)) return rename_registers(warp, inst);
    bool is_product = inst->opcode == IR_WGMMA;
    unsigned end = is_product ? inst->result_count + ir_group_product_of(inst).c : ir_operand_count(inst);
    for (unsigned i = is_product ? inst->result_count : 0; i < end; i++) {
        const struct holder *holder = holder_of(warp, &inst->operands[i]);
        bool writes = i < inst->result_count;
        if (!holder || !(holder->is_sum || writes)) continue;
        struct witness at = witness_of(step, __builtin_ctz(lanes), writes ? "write" : "read"), other = at;
        at.op = op;
        other.op = holder->product;
        other.doing = holder->is_sum ? "write of wgmma" : "read of wgmma";
        return report_finding(&(struct finding){&in_flight, step->launch, at, other, .count = count_lanes(lanes)});
    }
}

// Returns none if its guard has changed since.
static uint32_t lanes_that_executed(const struct observed_step *step, const struct exec_op *op) {
    if (!op->guard) return step->split.lanes;
    for (const struct exec_op *later = op; later < step->op; later++)
        for (unsigned i = 0; i < later->inst->result_count; i++)
            if (later->args[i] == (op->guard & ~ARG_NEGATE)) return 0;
    return step->split.lanes & exec_predicate(step->core, op->guard);
}

static void look_back(struct warp_registers *warp, const struct observed_step *step) {
    const struct exec_op *first = &step->warp->ops[warp->unseen_pc], *op = first;
    while (op < step->op && !wants(op->inst->opcode)) op++;
    if (op != step->op) return; // other lanes have taken over
    for (op = first; op < step->op; op++) check_operands(warp, step, op, lanes_that_executed(step, op));
}

static struct warp_registers *warp_of(void *blocks, const struct observed_step *step) {
    return (struct warp_registers *)*state_of_block(blocks, step->core, step->warp->block) + step->warp->number;
}

// Only the kernel's own function is followed: ptxas waits for a product before a call or a return.
static bool has_products(const struct warp_registers *warp, const struct observed_step *step) {
    return warp->needed > warp->ended && !step->split.frame;
}

static void before_step(void *blocks, const struct observed_step *step) {
    struct warp_registers *warp = warp_of(blocks, step);
    if (has_products(warp, step)) look_back(warp, step);
}

static void hold_registers(struct warp_registers *warp, const struct exec_op *op) {
    const struct ir_inst *inst = op->inst;
    struct ir_group_product product = ir_group_product_of(inst);
    if (!warp->holders) warp->holders = NEW_ARRAY(struct holder, op->function->registers.count);
    warp->needed = warp->committed + 1;
    for (unsigned i = 0; i < inst->result_count + (product.has_a_in_registers ? product.b : 0); i++)
        if (inst->operands[i].kind == IR_REGISTER)
            warp->holders[inst->operands[i].index] = (struct holder){op, warp->needed, i < inst->result_count};
}

static void after_step(void *blocks, const struct observed_step *step) {
    struct warp_registers *warp = warp_of(blocks, step);
    const struct ir_inst *inst = step->op->inst;
    bool is_on_stack = step->span_count && step->spans->space == IR_LOCAL; // where a build with -G keeps all values
    warp->unseen_pc = step->warp->now.pc;
    if (has_products(warp, step) && !is_on_stack) check_operands(warp, step, step->op, step->executed);
    if (!step->executed) return;
    if (inst->opcode == IR_WGMMA && !step->split.frame) hold_registers(warp, step->op);
    if (inst->opcode == IR_WGMMA_COMMIT) warp->committed++;
    if (inst->opcode == IR_WGMMA_WAIT)
        warp->ended = MAX(warp->ended, warp->committed - MIN(ir_sources(inst)->value, warp->committed));
}

const struct observer register_checker = {
    .sees_only_wanted = true,
    .launch_starting = launch_starting,
    .block_started = block_started,
    .wants = wants,
    .before_step = before_step,
    .after_step = after_step,
    .block_ending = block_ending,
    .launch_ended = block_states_free,
};
