#include "timing/policy/adapters/describe.h"

const struct tw_warp no_warp = {.kernel = "",
                                .instruction = &(const struct tw_instruction){.opcode = "", .modifiers = ""}};

struct tw_warp describe_launch(const struct exec_launch *launch) {
    return (struct tw_warp){.launch = ((const struct ir_launch_words *)launch->bank)->gridid,
                            .kernel = launch->kernel->functions.items[0]->name};
}

void describe_warp(const struct sm *sm, unsigned slot, struct tw_warp *warp) {
    const struct timed_warp *timed = &sm->warps[slot];
    *warp = describe_launch(&timed->block->launch->exec);
    warp->sm = sm->number;
    warp->slot = slot;
    warp->number = timed->number;
    warp->block_slot = timed->block - sm->blocks;
    warp->is_at_barrier = timed->state == TIMED_AT_BARRIER;
    memcpy(warp->block, timed->block->id, sizeof warp->block);
}

static enum tw_instruction_class category_of(enum ir_unit unit) {
    switch (unit) {
    case IR_UNIT_MEMORY:
    case IR_UNIT_BULK:
    case IR_UNIT_COPY: return TW_MEMORY;
    case IR_UNIT_TENSOR: return TW_TENSOR;
    case IR_UNIT_BRANCH: return TW_BRANCH;
    case IR_UNIT_FENCE:
    case IR_UNIT_BARRIER: return TW_BARRIER;
    default: return TW_ARITHMETIC;
    }
}

struct tw_instruction describe_op(const struct exec_op *op, uint32_t pc) {
    const struct ir_inst *inst = op->inst;
    return (struct tw_instruction){
        .pc = pc,
        .category = accesses_texels(inst) ? TW_TEXTURE : category_of(ir_ops[inst->opcode].unit),
        .opcode = ir_ops[inst->opcode].words,
        .modifiers = ir_text_of(inst->modifiers),
        .ptx_line = inst->ptx_line,
        .source_line = inst->source ? inst->source->line : 0,
    };
}

const struct tw_instruction *describe_instruction(const struct sm *sm, unsigned slot,
                                                  struct tw_instruction *instruction) {
    const struct timed_warp *warp = &sm->warps[slot];
    const struct ir_kernel *kernel = warp->block->launch->exec.kernel;
    uint32_t pc = next_pc_of(warp);
    if (pc >= kernel->ops.count || warp->state == TIMED_ENDING) return NULL;
    *instruction = describe_op(&kernel->ops.items[pc], pc);
    return instruction;
}

void describe_kernel(const struct chip_launch *launch) {
    struct kernel_costs *costs = launch->costs;
    const struct ir_kernel *kernel = launch->exec.kernel;
    if (costs->described) return;
    costs->described = ARENA_NEW(&costs->arena, struct tw_instruction, kernel->ops.count);
    for (uint32_t pc = 0; pc < kernel->ops.count; pc++) costs->described[pc] = describe_op(&kernel->ops.items[pc], pc);
}
