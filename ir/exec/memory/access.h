// The parts of a memory access that do not depend on the host's instruction set.
#pragma once

#include "ir/exec/core.h"

// The stretch of a space that holds an address.
struct exec_range {
    uint64_t address; // within the space
    uint64_t start, end;
    char *host; // of `start`
    uint64_t physical;
    enum ir_space space;
};

// Finds the range for one lane's access, or raises its fault and returns false.
bool exec_locate(struct exec_core *core, const struct exec_op *op, unsigned lane, enum ir_space space, uint64_t address,
                 unsigned bytes, enum exec_access access, struct exec_range *range);

// Writes loaded words to the results of a load or atomic, extending narrow elements.
void exec_deliver(const struct exec_core *core, const struct exec_op *op, const struct lane_words *words,
                  uint32_t lanes);
// Leaves the span's access to the commit, and stops the warp until then if it has to.
void exec_defer(struct exec_core *core, const struct exec_op *op, struct exec_span *span, const uint32_t *const *rows,
                unsigned row_count);
void exec_await_commit(struct exec_core *core);
// Makes a deferred access, during the commit. Returns whether memory changed.
bool exec_replay(struct exec_core *core, const struct deferred *access, bool is_global);

// Applies an atomic to each lane in turn. `rows` hold its operands' words, and `old` gets what memory held.
// Returns whether memory changed.
bool exec_apply_atomic(const struct exec_op *op, char *host, const int32_t *offset, uint32_t lanes,
                       const uint32_t *const *rows, struct lane_words *old, bool is_global);
// Sets op->variant, or returns false if the operation does not exist for the type.
bool exec_decode_atomic(struct exec_op *op);
// Sets the operation and the type of a bulk copy's reduction, or returns false if the two do not go together.
bool exec_decode_reduction(const struct ir_inst *inst, enum ir_type type, struct exec_reduction *reduction);
// Returns whether memory changed.
bool exec_reduce(struct exec_reduction reduction, char *host, const void *operands, size_t bytes);
