#include "base/hash.h"
#include "device/code/kernel.h"

static uint64_t hash_instruction(uint64_t hash, const struct ir_inst *inst) {
    hash = hash_word(hash_word(hash, inst->opcode), inst->type[0]);
    for (const struct ir_operand *operand = inst->operands; operand < inst->operands + ir_operand_count(inst);
         operand++)
        hash = hash_word(hash_word(hash, operand->index), operand->value);
    return hash;
}

uint64_t kernel_digest(struct tw_kernel *kernel) {
    if (kernel->digest) return kernel->digest;
    for (size_t pc = 0; pc < kernel->ir->ops.count; pc++)
        kernel->digest = hash_word(hash_instruction(kernel->digest, kernel->ir->ops.items[pc].inst),
                                   kernel->costs.ops[pc].instructions);
    return kernel->digest;
}
