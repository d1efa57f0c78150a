// The table of ops.def.
#include "ir/ir.h"

// Its short names for the types, the modifiers and the flags.
enum {
#define TYPE(name, ...) name = IR_TYPE_BIT(IR_##name),
#include "ir/formats/types.def"
#undef TYPE
};
enum {
#define MODIFIER(name, ...) name = MOD_##name,
#include "ir/modifiers.def"
#undef MODIFIER
};
#pragma GCC diagnostic ignored "-Wenum-conversion" // of those names, back to enum ir_modifier
#define NONE (MOD_NONE)
enum {
    LOADS = IR_LOADS,
    STORES = IR_STORES,
    ORDERS = IR_ORDERS,
    CONTROL = IR_CONTROL,
    COLLECTIVE = IR_COLLECTIVE,
    LEAVES = IR_LEAVES,
    SIGN_MODIFIERS = IR_SIGN_MODIFIERS,
    INTERNAL = IR_INTERNAL,
    MOVABLE = IR_MOVABLE,
    HAS_SELECTORS = IR_HAS_SELECTORS,
    ON_HALVES = IR_ON_HALVES,
    ON_BYTES = IR_ON_BYTES,
    ON_MBARRIER = IR_ON_MBARRIER,
    ON_CLUSTER_BARRIER = IR_ON_CLUSTER_BARRIER,
    APPROXIMATES = IR_APPROXIMATES,
};

const struct ir_op_info ir_ops[IR_OPCODE_COUNT] = {
#define LIST(...)                                                                                                      \
    (const enum ir_modifier[]) { __VA_ARGS__, MOD_NONE }
#define OP(name, words, signature, types, modifiers, unit, flags)                                                      \
    [IR_##name] = {words, signature, types, LIST modifiers, IR_UNIT_##unit, flags},
#include "ir/ops.def"
#undef OP
};
