// Finds the shared or local variable that each access belongs to, so that a checker can tell an index that runs into
// the next variable. It must be done on the code as written: the passes fold variables' addresses into other constants.
#include "ir/ptx/parser.h"

#include <string.h>

// What a register holds, in all its definitions: a pointer into the object of that number, or one of these.
enum { NO_POINTER = 0, ANYTHING = UINT16_MAX - 1, UNDEFINED = UINT16_MAX };

uint16_t add_object(struct parser *parser, struct token name, struct ir_object object) {
    struct ir_kernel *kernel = parser->kernel;
    if (kernel->objects.count + 1 == ANYTHING) return 0;
    object.name = arena_string(&kernel->arena, name.text, name.length);
    array_push(&kernel->objects, object);
    return kernel->objects.count;
}

static uint16_t held_in(const struct ir_kernel *kernel, const uint16_t *held, const struct ir_operand *operand) {
    if (operand->kind == IR_REGISTER) return held[operand->index];
    if (operand->kind == IR_IMMEDIATE) return operand->index;
    for (size_t i = 0; operand->kind == IR_BANK && i < kernel->objects.count; i++) {
        const struct ir_object *object = &kernel->objects.items[i];
        if (object->kind != IR_OBJECT_ARGUMENT) break; // those come first
        if (object->offset + IR_PARAMETERS_OFFSET == operand->index) return i + 1;
    }
    return NO_POINTER;
}

static uint16_t either(uint16_t a, uint16_t b) { return a == UNDEFINED || a == b ? b : b == UNDEFINED ? a : ANYTHING; }

static uint16_t sum(uint16_t a, uint16_t b) {
    return a == UNDEFINED || b == UNDEFINED ? UNDEFINED : a && b ? ANYTHING : a | b;
}

static uint16_t result_of(const struct ir_kernel *kernel, const uint16_t *held, const struct ir_inst *inst) {
    if (ir_is(inst, IR_LOADS) || inst->opcode == IR_CALL) return NO_POINTER;
    uint16_t of[3] = {0}, any = NO_POINTER;
    for (unsigned i = 0; i < inst->source_count; i++) {
        uint16_t source = held_in(kernel, held, &ir_sources(inst)[i]);
        if (i < COUNT_OF(of)) of[i] = source;
        if (ir_sources(inst)[i].type != IR_PRED) any = sum(any, source);
    }
    switch (inst->opcode) {
    case IR_MOV:
    case IR_CVT:
    case IR_ADD:
    case IR_OR:
    case IR_LANE_ADDRESS: return any;
    case IR_SELP: return either(of[0], of[1]);
    case IR_SUB: return of[1] ? sum(any, ANYTHING) : any;
    case IR_MAD_LO:
    case IR_MAD_WIDE: return of[0] || of[1] ? sum(any, ANYTHING) : any;
    default: return any ? sum(any, ANYTHING) : NO_POINTER;
    }
}

// LLVM puts all of a function's local variables in one, and takes the address of each by adding its offset to %SP.
static bool takes_address_in_depot(const struct ir_function *function, const struct ir_inst *inst) {
    if (inst->opcode != IR_ADD) return false;
    const struct ir_operand *base = ir_sources(inst), *offset = base + 1;
    const char *name = base->kind == IR_REGISTER ? function->registers.items[base->index].name : NULL;
    return name && (!strcmp(name, "%SP") || !strcmp(name, "%SPL")) && offset->kind == IR_IMMEDIATE &&
           offset->value < function->stack_bytes;
}

// Marks each instruction that takes the address of a part. A part ends where the next one starts.
static void divide_depot(struct parser *parser, struct ir_function *function) {
    struct ir_object depot = {0};
    array_each (object, &parser->kernel->objects)
        if (object->kind == IR_OBJECT_LOCAL && strstr(object->name, "__local_depot")) depot = *object;
    uint16_t *part_at = NEW_ARRAY(uint16_t, depot.bytes);
    array_each (inst, &function->code) {
        if (!takes_address_in_depot(function, inst) || ir_sources(inst)[1].value >= depot.bytes) continue;
        uint32_t at = ir_sources(inst)[1].value;
        struct ir_object part = {.kind = IR_OBJECT_LOCAL, .offset = depot.offset + at};
        inst->object = part_at[at] = part_at[at] ?: add_object(parser, (struct token){.text = ""}, part);
    }
    for (uint32_t at = depot.bytes, end = at; at-- > 0;) {
        if (!part_at[at]) continue;
        parser->kernel->objects.items[part_at[at] - 1].bytes = end - at;
        end = at;
    }
    free(part_at);
}

static void follow_pointers(const struct ir_kernel *kernel, const struct ir_function *function, uint16_t *held) {
    enum { MOST_ROUNDS = 32 }; // code in a reasonable order needs three or four
    bool changed = true;
    for (unsigned round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = false;
        array_each (inst, &function->code) {
            uint16_t result = inst->object ?: result_of(kernel, held, inst);
            for (const struct ir_operand *to = inst->operands; to < ir_sources(inst); to++) {
                if (to->kind != IR_REGISTER) continue;
                changed |= held[to->index] != either(held[to->index], result);
                held[to->index] = either(held[to->index], result);
            }
        }
    }
    if (changed) memset(held, NO_POINTER, function->registers.count * sizeof *held);
}

void mark_objects(struct parser *parser, struct ir_function *function) {
    const struct ir_kernel *kernel = parser->kernel;
    if (!kernel->objects.count) return;
    size_t count = function->registers.count;
    uint16_t *held = memset(NEW_ARRAY(uint16_t, count), 0xff, count * sizeof *held);
    if (function->is_kernel) divide_depot(parser, function);
    follow_pointers(kernel, function, held);
    array_each (inst, &function->code) {
        bool accesses = inst->source_count && ir_sources(inst)->is_address;
        uint16_t object = accesses ? held_in(kernel, held, ir_sources(inst)) : NO_POINTER;
        inst->object = object < ANYTHING ? object : 0;
        for (unsigned i = 0; i < ir_operand_count(inst); i++)
            if (inst->operands[i].kind == IR_IMMEDIATE) inst->operands[i].index = 0;
    }
    free(held);
}
