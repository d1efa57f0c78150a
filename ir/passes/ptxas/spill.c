// Keeps values in local memory where a kernel needs more registers than it may have, as ptxas does, but never more than
// ptxas is known to have spilled. Those go first that are used least for the time that they live. Each is stored when
// written, and loaded again unless just used.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/analysis/lifetimes.h"
#include "ir/passes/analysis/loops.h"
#include "ir/passes/analysis/pressure.h"
#include "ir/passes/passes.h"

enum {
    RESERVED_ROWS = 3, // the stack pointer, and two that the hardware keeps
    RELOADED_ROWS = 4, // room for the values on their way to and from memory
    LONGEST_STAY = 12, // instructions for which such a value remains in its register
    LOOP_WEIGHT_BITS = 3,
};

struct candidate {
    const struct lifetime *lifetime;
    double uses;  // weighted by loops, for each instruction that it lives
    bool is_kept; // in its register, come what may
};

struct slot {
    bool is_spilled;
    uint32_t offset;
    uint32_t holder; // the register that has the value until the instruction `held_until`
    size_t held_until;
};

static unsigned rows_of(const struct ir_function *function, uint32_t index) {
    return ir_rows(function->registers.items[index].type);
}

// The rows in use at each instruction. What all lanes share takes none, as it fits the uniform registers.
static struct pressure find_pressure(const struct ir_function *function, const struct lifetime *lifetimes,
                                     const bool *is_varying) {
    int *changes = NEW_ARRAY(int, function->code.count + 1);
    for (uint32_t i = 0; i < function->registers.count; i++) {
        if (!is_varying[i] || lifetimes[i].first > lifetimes[i].last) continue;
        changes[lifetimes[i].first] += (int)rows_of(function, i);
        changes[lifetimes[i].last] -= (int)rows_of(function, i);
    }
    struct pressure pressure = pressure_create(changes, function->code.count);
    free(changes);
    return pressure;
}

static int least_used_first(const void *a, const void *b) {
    const struct candidate *x = a, *y = b;
    return x->uses != y->uses ? (x->uses < y->uses ? -1 : 1) : (x->lifetime < y->lifetime ? -1 : 1);
}

static struct candidate *rank(const struct ir_function *function, const struct cfg *cfg,
                              const struct lifetime *lifetimes) {
    struct candidate *candidates = NEW_ARRAY(struct candidate, function->registers.count);
    struct loops loops = loops_find(cfg);
    array_each (inst, &function->code) {
        uint32_t depth = loop_depth(&loops, loops.of_block[cfg->block_of_inst[inst - function->code.items]]);
        for (unsigned i = 0; i < ir_operand_count(inst); i++) {
            if (inst->operands[i].kind != IR_REGISTER) continue;
            struct candidate *candidate = &candidates[inst->operands[i].index];
            candidate->uses += 1 << LOOP_WEIGHT_BITS * MIN(depth, 8);
            candidate->is_kept |= i < inst->result_count && ir_is_guarded(inst);
        }
    }
    for (uint32_t i = 0; i < function->registers.count; i++) {
        const struct lifetime *lifetime = candidates[i].lifetime = &lifetimes[i];
        unsigned bits = ir_bits(function->registers.items[i].type);
        candidates[i].is_kept |= lifetime->first > lifetime->last || lifetime->last - lifetime->first <= LONGEST_STAY ||
                                 (bits != 32 && bits != 64);
        if (!candidates[i].is_kept) candidates[i].uses /= lifetime->last - lifetime->first;
    }
    qsort(candidates, function->registers.count, sizeof *candidates, least_used_first);
    loops_free(&loops);
    return candidates;
}

static struct slot *choose_spilled(const struct ir_function *function, struct candidate *candidates,
                                   const bool *is_varying, struct pressure *pressure, int rows) {
    struct slot *slots = NEW_ARRAY(struct slot, function->registers.count);
    for (size_t i = 0; i < function->registers.count; i++) {
        const struct lifetime *lifetime = candidates[i].lifetime;
        if (candidates[i].is_kept || !is_varying[lifetime->index] ||
            !pressure_exceeds(pressure, lifetime->first, lifetime->last, rows))
            continue;
        pressure_add(pressure, lifetime->first, lifetime->last, -(int)rows_of(function, lifetime->index));
        slots[lifetime->index].is_spilled = true;
    }
    free(candidates);
    return slots;
}

// Values of one size share slots. What the stack has no room for stays in its register.
static void place_slots(struct ir_function *function, struct lifetime *lifetimes, struct slot *slots) {
    sort_by_start(lifetimes, function->registers.count);
    for (uint32_t rows = 2; rows; rows--) {
        register_file file = {0};
        uint32_t bytes = 4 * rows, start = round_up(function->stack_bytes, bytes);
        for (size_t i = 0; i < function->registers.count; i++) {
            struct slot *slot = &slots[lifetimes[i].index];
            if (!slot->is_spilled || rows_of(function, lifetimes[i].index) != rows) continue;
            slot->offset = start + bytes * take_places(&file, &lifetimes[i], 1);
            slot->is_spilled = slot->offset + bytes <= IR_MAX_STACK_BYTES;
            if (!slot->is_spilled) continue;
            function->stack_bytes = MAX(function->stack_bytes, slot->offset + bytes);
            function->stack_alignment = MAX(function->stack_alignment, bytes);
        }
        array_free(&file);
    }
}

static void append_access(struct ir_function *function, const struct ir_inst *cause, enum ir_opcode opcode,
                          const struct slot *slot) {
    enum ir_type type = rows_of(function, slot->holder) == 1 ? IR_B32 : IR_B64;
    struct ir_operand value = ir_register_operand(type, slot->holder), address = ir_immediate(IR_U64, slot->offset);
    struct ir_inst position = {.ptx_line = cause->ptx_line, .source = cause->source};
    address.is_address = true;
    address.group = opcode == IR_LD;
    value.group = opcode == IR_ST;
    struct ir_inst access = opcode == IR_LD ? IR_MAKE(function, &position, IR_LD, type, 1, value, address)
                                            : IR_MAKE(function, &position, IR_ST, type, 0, address, value);
    access.space = IR_LOCAL;
    access.modifiers = IR_MODIFIERS(function->arena, MOD_LOCAL);
    access.is_spill = true;
    array_push(&function->code, access);
}

static void insert_accesses(struct ir_function *function, const struct cfg *cfg, struct slot *slots) {
    __typeof__(function->code) old = function->code;
    function->code = (__typeof__(old)){0};
    for (size_t at = 0; at < old.count; at++) {
        struct ir_inst *inst = &old.items[at];
        size_t stay_ends = MIN(at + LONGEST_STAY, cfg->blocks.items[cfg->block_of_inst[at]].end);
        ARRAY(const struct slot *) written = {0};
        for (unsigned i = ir_operand_count(inst); i-- > 0;) {
            struct ir_operand *operand = &inst->operands[i];
            if (operand->kind != IR_REGISTER || !slots[operand->index].is_spilled) continue;
            struct slot *slot = &slots[operand->index];
            bool is_result = i < inst->result_count, is_absent = slot->held_until <= at;
            if (is_result || is_absent) slot->holder = copy_register(function, operand->index);
            if (is_result)
                array_push(&written, slot);
            else if (is_absent)
                append_access(function, inst, IR_LD, slot);
            slot->held_until = stay_ends;
            operand->index = slot->holder;
        }
        array_push(&function->code, *inst);
        array_each (slot, &written) append_access(function, inst, IR_ST, *slot);
        array_free(&written);
    }
    array_free(&old);
}

bool spill_registers(struct ir_function *function) {
    if (!function->register_limit || !function->spilled_rows) return false;
    struct cfg cfg = cfg_build(function);
    struct lifetime *lifetimes = find_lifetimes(function, &cfg);
    bool *is_varying = find_varying(function);
    struct pressure pressure = find_pressure(function, lifetimes, is_varying);
    uint32_t own_bytes = function->stack_bytes;
    int needed = pressure.nodes[1].most, allowed = (int)function->register_limit - RESERVED_ROWS;
    if (needed > allowed) {
        int kept = allowed - RELOADED_ROWS;
        if (function->spilled_rows > 0) kept = MAX(kept, needed - function->spilled_rows);
        struct slot *slots = choose_spilled(function, rank(function, &cfg, lifetimes), is_varying, &pressure, kept);
        place_slots(function, lifetimes, slots);
        insert_accesses(function, &cfg, slots);
        free(slots);
    }
    free(pressure.nodes);
    free(is_varying);
    free(lifetimes);
    cfg_free(&cfg);
    return function->stack_bytes > own_bytes;
}
