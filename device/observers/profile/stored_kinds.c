// A store's own type is often just a size, as in st.b32. What made the value tells more.
#include "device/code/kernel.h"
#include "device/observers/profile/profile.h"

enum { MOVES_FOLLOWED = 2 }; // passes over the code; each follows all moves that lead forward

static enum number_kind float_kind(enum ir_type type) {
    switch (ir_element(type)) {
    case IR_F16: return HALVES;
    case IR_BF16: return BFLOATS;
    case IR_F32: return FLOATS;
    case IR_F64: return DOUBLES;
    default: return ANY_NUMBERS;
    }
}

static bool only_moves(const struct ir_inst *inst) {
    enum ir_unit unit = ir_ops[inst->opcode].unit;
    return inst->opcode == IR_MOV || inst->opcode == IR_SELP || unit == IR_UNIT_SHUFFLE || ir_is(inst, IR_LOADS) ||
           ir_is(inst, IR_STORES) || ir_types[inst->type[0]].class == IR_CLASS_BITS;
}

// Of what the instruction gives or stores.
static enum number_kind kind_of(const struct ir_inst *inst, const enum number_kind *of_register) {
    if (float_kind(inst->type[0])) return float_kind(inst->type[0]);
    if (!only_moves(inst)) return INTEGERS;
    enum number_kind kinds = ANY_NUMBERS;
    for (const struct ir_operand *source = ir_sources(inst); source < ir_sources(inst) + inst->source_count; source++)
        if (source->kind == IR_REGISTER && !source->is_address && source->type != IR_PRED)
            kinds |= of_register[source->index];
    return kinds;
}

static void find_in_function(const struct ir_kernel *kernel, const struct ir_function *function,
                             enum number_kind *by_pc) {
    enum number_kind *of_register = NEW_ARRAY(enum number_kind, function->registers.count + 1);
    for (unsigned pass = 0; pass < MOVES_FOLLOWED; pass++)
        for (size_t pc = function->entry; pc < kernel->ops.count && kernel->ops.items[pc].function == function; pc++) {
            const struct ir_inst *inst = kernel->ops.items[pc].inst;
            by_pc[pc] = kind_of(inst, of_register);
            for (const struct ir_operand *result = inst->operands; result < ir_sources(inst); result++)
                if (result->kind == IR_REGISTER) of_register[result->index] |= by_pc[pc];
        }
    free(of_register);
}

enum number_kind *find_stored_kinds(const struct ir_kernel *kernel) {
    enum number_kind *by_pc = NEW_ARRAY(enum number_kind, kernel->ops.count + 1);
    array_each (function, &kernel->functions) find_in_function(kernel, *function, by_pc);
    return by_pc;
}

enum number_kind declared_kind(const struct tw_kernel *kernel, size_t parameter) {
    static const struct {
        const char *name;
        enum number_kind kind;
    } types[] = {{"half", HALVES}, {"float", FLOATS}, {"double", DOUBLES}};
    const char *const *declared = kernel->declared_types;
    for (size_t i = 0; declared && i < COUNT_OF(types); i++) {
        size_t length = strlen(types[i].name);
        // A vector's length may follow, or the attribute that gives it.
        if (!strncmp(declared[parameter], types[i].name, length) && strchr("* 12348", declared[parameter][length]))
            return types[i].kind;
    }
    return ANY_NUMBERS;
}
