// Where registers are written and read, which the rewriting passes share. The facts stay true while a pass rewrites
// instructions in place or drops them, though a count of reads may grow stale.
#pragma once

#include "ir/passes/analysis/cfg.h"

struct register_facts {
    uint32_t writes, reads;
    uint32_t writer; // the last instruction that writes it
    bool is_stable;  // as in SSA form: it has one unguarded write, which dominates every read
};

struct facts {
    struct ir_function *function;
    struct cfg cfg;
    struct register_facts *registers;
};

struct facts facts_gather(struct ir_function *function);
// Also removes the dropped instructions.
void facts_release(struct facts *facts);

// The instruction that gives a stable register its value, or NULL for any other operand.
struct ir_inst *writer_of(const struct facts *facts, const struct ir_operand *operand);
// Whether a source of `earlier` is sure to have the same value at `later`, which `earlier` dominates.
bool still_holds(const struct facts *facts, const struct ir_operand *source, const struct ir_inst *earlier,
                 const struct ir_inst *later);
bool writes_register(const struct ir_inst *inst, uint32_t index);
bool share_a_block(const struct facts *facts, const struct ir_inst *a, const struct ir_inst *b);
bool same_operand(const struct ir_operand *a, const struct ir_operand *b);
// A new register with the name and type of another, for a part of its life.
uint32_t copy_register(struct ir_function *function, uint32_t index);
// For each register, whether its value may derive from the result of such an instruction. The caller frees the array.
bool *find_dependents(struct ir_function *function, bool (*is_origin)(const struct ir_inst *inst));
// For each register, whether a warp's lanes may hold different values. The caller frees the array.
bool *find_varying(struct ir_function *function);

// Whether it expands to code that branches to a slow path. ptxas can neither guard that nor move anything across it.
bool has_slow_path(const struct ir_inst *inst);

static inline void drop(struct ir_inst *inst) { *inst = (struct ir_inst){.opcode = IR_OPCODE_COUNT}; }
static inline bool is_dropped(const struct ir_inst *inst) { return inst->opcode == IR_OPCODE_COUNT; }
void remove_dropped(struct ir_function *function);

// An instruction's reads are its guard, at -1, and its sources.
static inline struct ir_operand *read_at(struct ir_inst *inst, int position) {
    return position < 0 ? &inst->guard : &ir_sources(inst)[position];
}
