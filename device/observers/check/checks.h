// The checkers behind --check, and what they share.
#pragma once

#include "device/observers/observer.h"

enum check { CHECK_MEMORY, CHECK_RACE, CHECK_INIT, CHECK_SYNC, CHECK_COUNT };
extern const char *const check_names[CHECK_COUNT];

// Reads a list such as "memory,race" or "all" into a bit for each check. NULL names none.
bool checks_read(const char *list, unsigned *checks, struct reason *why);
bool checks_attach(unsigned checks, struct reason *why);
bool check_is_on(enum check check);

extern const struct observer memory_checker, race_checker, overlap_checker, register_checker, init_checker,
    sync_checker, byte_count_checker;

static inline bool accesses_memory(enum ir_opcode opcode) {
    return ir_ops[opcode].flags & (IR_LOADS | IR_STORES) && ir_ops[opcode].unit != IR_UNIT_TEXTURE;
}
// Whether it has bulk copies or wgmma.
bool uses_async_proxy(const struct ir_kernel *kernel);
static inline bool is_in_global(const struct exec_span *span) {
    return span->space == IR_GLOBAL || span->space == IR_CONST;
}
// With a count of threads, a barrier is for whichever come.
static inline bool is_for_whole_block(const struct ir_inst *inst) {
    return inst->opcode != IR_BAR_ARRIVE && inst->source_count == 1 + (inst->opcode == IR_BAR_RED);
}
// Not for local memory.
static inline uint64_t address_of_lane(const struct exec_span *span, unsigned lane) {
    return span->address + span->offset[lane];
}

// A span of IR_PEER as that block would have made it, though without a `host`.
static inline struct exec_span span_in_peer(const struct exec_span *span) {
    struct exec_span there = *span;
    there.space = IR_SHARED;
    there.address = shared_offset(span->address);
    return there;
}
// Where each 16 bytes of shared memory that a run of a bulk copy touches would lie without the swizzle.
#define each_chunk(at, run)                                                                                            \
    for (uint32_t at = (run)->shared & -IR_CHUNK_BYTES; (at) < (run)->shared + (run)->bytes; (at) += IR_CHUNK_BYTES)

// An observer's state for each resident block of a launch.
typedef void *(*block_states)[CORE_BLOCKS];
block_states block_states_create(const struct observed_launch *launch);
void block_states_free(void *states, const struct observed_launch *launch); // fits `launch_ended`
static inline void **state_of_block(block_states states, const struct exec_core *core, const struct exec_block *block) {
    return &states[core->number][block - core->blocks];
}
