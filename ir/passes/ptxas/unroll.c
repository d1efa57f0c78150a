// Unrolls as ptxas does, beyond what the front end did: a short counted loop of one block that loads from global memory
// and has no special function runs four turns at a time, then two, then as it was written. Each stage is entered only
// if all its turns would have run, so no lane does more than before. The scheduler can then have several turns' loads
// in flight.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

enum { LONGEST_BODY = 56, MOST_TURNS = 4, LONGEST_STEP = 1 << 24 };

// label: body; @condition bra label
struct counted_loop {
    struct ir_function *function;
    const struct ir_inst *label, *branch, *test;
    struct ir_operand counter, bound;
    int64_t step;
    bool includes_bound;
};

static bool can_repeat(const struct ir_inst *inst) {
    bool is_special = ir_ops[inst->opcode].unit == IR_UNIT_SFU && !ir_is_integer(inst->type[0]);
    return !ir_is_guarded(inst) && !has_slow_path(inst) && !is_special &&
           (!ir_orders(inst) || inst->opcode == IR_BAR_SYNC);
}

static unsigned writes_within(const struct counted_loop *loop, const struct ir_operand *operand,
                              const struct ir_inst **last) {
    unsigned count = 0;
    for (const struct ir_inst *inst = loop->label + 1; operand->kind == IR_REGISTER && inst < loop->branch; inst++) {
        if (!writes_register(inst, operand->index)) continue;
        *last = inst;
        count++;
    }
    return count;
}

// Whether the test compares a register, after its one constant step, with a fixed bound that the step approaches.
static bool find_counter(struct counted_loop *loop) {
    const struct ir_inst *test = loop->test, *advance = NULL;
    if (test->opcode != IR_SETP || test->result_count != 1 || test->source_count != 2 || ir_bits(test->type[0]) < 32)
        return false;
    bool is_swapped = !writes_within(loop, ir_sources(test), &advance);
    loop->counter = ir_sources(test)[is_swapped];
    loop->bound = ir_sources(test)[!is_swapped];
    if (writes_within(loop, &loop->bound, &advance) || writes_within(loop, &loop->counter, &advance) != 1 ||
        advance > test || advance->opcode != IR_ADD || advance->modifiers || !ir_is_integer(advance->type[0]) ||
        ir_bits(advance->type[0]) != ir_bits(test->type[0]))
        return false;
    const struct ir_operand *terms = ir_sources(advance);
    if (terms[0].kind != IR_REGISTER || terms[0].index != loop->counter.index || terms[1].kind != IR_IMMEDIATE)
        return false;
    loop->step = (int64_t)ir_extend(terms[1].value, ir_type_of(IR_CLASS_SIGNED, ir_bits(test->type[0])));
    unsigned outcomes = ir_meaning(test, IR_COMPARES)->value;
    unsigned approaching = (loop->step > 0) != is_swapped ? IS_LESS : IS_GREATER;
    loop->includes_bound = outcomes & IS_EQUAL;
    return loop->step && loop->step > -LONGEST_STEP && loop->step < LONGEST_STEP && outcomes & approaching;
}

static bool find_loop(const struct facts *facts, const struct ir_inst *label, struct counted_loop *loop) {
    if (label->opcode != IR_LABEL || label->stays_rolled) return false;
    const struct ir_inst *end = label + 1;
    bool loads = false;
    for (; end - label <= LONGEST_BODY && can_repeat(end); end++)
        loads |= end->opcode == IR_LD && (end->space == IR_GLOBAL || end->space == IR_GENERIC);
    if (!loads || end->opcode != IR_BRA || end->operands[0].index != label->operands[0].index || end->guard.negate)
        return false;
    *loop = (struct counted_loop){
        .function = facts->function, .label = label, .branch = end, .test = writer_of(facts, &end->guard)};
    return loop->test && loop->test > label && loop->test < end && find_counter(loop);
}

#define APPEND(loop, ...) array_push(&(loop)->function->code, IR_MAKE((loop)->function, (loop)->test, __VA_ARGS__))

static struct ir_operand new_label(const struct counted_loop *loop) { return ir_target(loop->function->label_count++); }

static void append_branch(const struct counted_loop *loop, struct ir_operand guard, bool unless,
                          struct ir_operand target) {
    APPEND(loop, IR_BRA, IR_UNTYPED, 0, target);
    guard.negate = unless;
    array_last(&loop->function->code).guard = guard;
}

// Whether the loop's test would pass after each but the last of so many turns. The counter cannot wrap on the way,
// since the distance is taken only where the test holds now.
static struct ir_operand has_turns_left(const struct counted_loop *loop, unsigned turns, struct ir_operand holds) {
    struct ir_function *function = loop->function;
    enum ir_type type = ir_type_of(IR_CLASS_UNSIGNED, ir_bits(loop->test->type[0]));
    if (holds.kind == IR_NONE) {
        holds = ir_new_register(function, IR_PRED);
        APPEND(loop, IR_SETP, loop->test->type[0], 1, holds, ir_sources(loop->test)[0], ir_sources(loop->test)[1]);
        array_last(&function->code).modifiers = loop->test->modifiers;
    }
    struct ir_operand distance = ir_new_register(function, type), answer = ir_new_register(function, IR_PRED);
    APPEND(loop, IR_SUB, type, 1, distance, loop->step > 0 ? loop->bound : loop->counter,
           loop->step > 0 ? loop->counter : loop->bound);
    APPEND(loop, IR_SETP, type, 1, answer, distance,
           ir_immediate(type, (turns - 1) * (uint64_t)llabs(loop->step) - loop->includes_bound), holds);
    array_last(&function->code).modifiers = IR_MODIFIERS(function->arena, MOD_GT, MOD_AND);
    return answer;
}

// Results get registers of their own, but for those that outlive the last turn. `names` maps the loop's registers to
// the newest of those, plus one, and is all zeros between calls.
static void append_turns(const struct counted_loop *loop, unsigned turns, const bool *outlives, uint32_t *names) {
    struct ir_function *function = loop->function;
    for (unsigned turn = 1; turn <= turns; turn++)
        for (const struct ir_inst *inst = loop->label + 1; inst < loop->branch; inst++) {
            struct ir_inst copy = *inst;
            copy.operands =
                arena_copy(function->arena, inst->operands, ir_operand_count(inst) * sizeof *inst->operands);
            for (unsigned i = ir_operand_count(inst); i-- > 0;) {
                if (copy.operands[i].kind != IR_REGISTER) continue;
                uint32_t *name = &names[copy.operands[i].index];
                if (i < inst->result_count)
                    *name = turn == turns && outlives[copy.operands[i].index]
                                ? 0
                                : 1 + copy_register(function, copy.operands[i].index);
                if (*name) copy.operands[i].index = *name - 1;
            }
            array_push(&function->code, copy);
        }
    for (const struct ir_inst *inst = loop->label + 1; inst < loop->branch; inst++)
        for (unsigned i = 0; i < inst->result_count; i++)
            if (inst->operands[i].kind == IR_REGISTER) names[inst->operands[i].index] = 0;
}

static void mark_outliving(const struct facts *facts, const struct counted_loop *loop, bool *outlives) {
    for (const struct ir_inst *inst = loop->label + 1; inst < loop->branch; inst++)
        for (const struct ir_operand *result = inst->operands; result < ir_sources(inst); result++) {
            if (result->kind != IR_REGISTER) continue;
            unsigned reads = 0;
            for (const struct ir_inst *later = inst + 1; later < loop->branch; later++)
                for (unsigned i = 0; i < later->source_count; i++)
                    reads += ir_sources(later)[i].kind == IR_REGISTER && ir_sources(later)[i].index == result->index;
            outlives[result->index] = !writer_of(facts, result) || reads != facts->registers[result->index].reads;
        }
}

// Every lane passes each stage's end, so that those with fewer turns wait there for the rest.
static void append_stages(const struct counted_loop *loop, const bool *outlives, uint32_t *names) {
    struct ir_function *function = loop->function;
    struct ir_operand goes_on = loop->branch->guard, done = new_label(loop), rest = new_label(loop);
    array_push(&function->code, *loop->label);
    APPEND(loop, IR_MOV, IR_PRED, 1, goes_on, ir_immediate(IR_PRED, 1));
    for (unsigned turns = MOST_TURNS; turns > 1; turns /= 2) {
        struct ir_operand start = new_label(loop), end = new_label(loop);
        append_branch(loop, has_turns_left(loop, turns, (struct ir_operand){0}), true, end);
        APPEND(loop, IR_LABEL, IR_UNTYPED, 0, start);
        append_turns(loop, turns, outlives, names);
        if (turns == MOST_TURNS) append_branch(loop, has_turns_left(loop, turns, goes_on), false, start);
        APPEND(loop, IR_LABEL, IR_UNTYPED, 0, end);
    }
    append_branch(loop, goes_on, true, done);
    APPEND(loop, IR_LABEL, IR_UNTYPED, 0, rest);
    append_turns(loop, 1, outlives, names);
    append_branch(loop, goes_on, false, rest);
    APPEND(loop, IR_LABEL, IR_UNTYPED, 0, done);
}

bool unroll_loops(struct ir_function *function) {
    struct facts facts = facts_gather(function);
    ARRAY(struct counted_loop) loops = {0};
    bool *outlives = NEW_ARRAY(bool, function->registers.count);
    array_each (inst, &function->code) {
        struct counted_loop loop;
        if (!find_loop(&facts, inst, &loop)) continue;
        mark_outliving(&facts, &loop, outlives);
        array_push(&loops, loop);
    }
    uint32_t *names = NEW_ARRAY(uint32_t, function->registers.count);
    __typeof__(function->code) old = function->code;
    function->code = (__typeof__(old)){0};
    size_t count = 0;
    for (const struct ir_inst *inst = old.items; inst < old.items + old.count; inst++) {
        if (count < loops.count && inst == loops.items[count].label) {
            append_stages(&loops.items[count], outlives, names);
            inst = loops.items[count++].branch;
        } else {
            array_push(&function->code, *inst);
        }
    }
    array_free(&old);
    array_free(&loops);
    free(names);
    free(outlives);
    facts_release(&facts);
    return count;
}
