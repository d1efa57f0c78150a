// A function's basic blocks, and dominance among them.
#pragma once

#include "ir/ir.h"

#define NO_BLOCK UINT32_MAX

typedef ARRAY(uint32_t) block_list;

// A guarded exit or ret does not end a block: the lanes that take it need never meet the others again.
struct cfg_block {
    uint32_t first, end; // instructions
    block_list successors, predecessors;
};

struct cfg {
    ARRAY(struct cfg_block) blocks; // in the code's order
    uint32_t *block_of_inst, *block_of_label;
};

struct cfg cfg_build(const struct ir_function *function);
void cfg_add_edge(struct cfg *cfg, uint32_t from, uint32_t to);
void cfg_free(struct cfg *cfg);

// Each block's immediate dominator from `root`, or with `backward` its post-dominator. The root is its own, and a block
// out of its reach has NO_BLOCK. The caller frees the array.
uint32_t *cfg_dominators(const struct cfg *cfg, uint32_t root, bool backward);

// Numbers the dominator tree so that what a block dominates has the `size` numbers from its own on. The caller frees
// it.
struct dominance {
    uint32_t number, size;
};
struct dominance *cfg_dominance(const struct cfg *cfg);
static inline bool dominates(const struct dominance *tree, uint32_t a, uint32_t b) {
    return tree[b].size && tree[b].number - tree[a].number < tree[a].size;
}

static inline bool is_branch(const struct ir_inst *inst) { return inst->opcode == IR_BRA || inst->opcode == IR_BRX; }
