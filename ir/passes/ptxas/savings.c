// Marks work that the hardware's instructions save but the IR's cannot: those that take in a neighbour, 64-bit
// arithmetic of which only the low half matters, and divisions whose divisor's reciprocal is known. The marks change
// costs and no result.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/analysis/loops.h"
#include "ir/passes/passes.h"

enum { MOST_INPUTS = 3, DEEPEST_TREE = 4 };

static bool is_plain(const struct ir_inst *inst) { return ir_is_integer(inst->type[0]) && !inst->modifiers; }

static bool is_logic(const struct ir_inst *inst) {
    return is_plain(inst) && (inst->opcode == IR_AND || inst->opcode == IR_OR || inst->opcode == IR_XOR ||
                              inst->opcode == IR_NOT || inst->opcode == IR_LOP3);
}

static bool is_sum(const struct ir_inst *inst) {
    return is_plain(inst) &&
           (inst->opcode == IR_ADD || inst->opcode == IR_SUB || inst->opcode == IR_NEG || inst->opcode == IR_ADD3);
}

static bool has_constant(const struct ir_inst *inst, enum ir_opcode opcode) {
    return inst && inst->opcode == opcode && ir_sources(inst)[1].kind == IR_IMMEDIATE;
}

// The instruction of the same block whose one result nothing else reads.
static struct ir_inst *feeder_of(const struct facts *facts, const struct ir_inst *reader, unsigned position) {
    const struct ir_operand *read = &ir_sources(reader)[position];
    struct ir_inst *writer = writer_of(facts, read);
    return writer && writer->result_count == 1 && facts->registers[read->index].reads == 1 &&
                   share_a_block(facts, writer, reader)
               ? writer
               : NULL;
}

struct inputs {
    const struct ir_operand *operands[MOST_INPUTS];
    unsigned count; // may pass MOST_INPUTS
};

// The sources of an instruction and of those that it has taken in. Logic needs a repeated one only once.
static void gather_inputs(const struct facts *facts, const struct ir_inst *inst, unsigned depth,
                          struct inputs *inputs) {
    for (unsigned i = 0; i < MIN(inst->source_count, MOST_INPUTS) && inputs->count <= MOST_INPUTS; i++) {
        const struct ir_operand *source = &ir_sources(inst)[i];
        const struct ir_inst *writer = writer_of(facts, source);
        if (writer && writer->saving == IR_SAVES_ALL && (is_logic(writer) || is_sum(writer)) && depth < DEEPEST_TREE) {
            gather_inputs(facts, writer, depth + 1, inputs);
            continue;
        }
        bool is_new = true;
        for (unsigned j = 0; is_logic(inst) && j < inputs->count; j++)
            is_new &= !same_operand(inputs->operands[j], source);
        if (is_new && inputs->count < MOST_INPUTS) inputs->operands[inputs->count] = source;
        inputs->count += is_new;
    }
}

// One instruction computes any logic, or any signed sum, of three inputs. Tries the largest sets of feeders first.
static void take_in_tree(const struct facts *facts, const struct ir_inst *inst) {
    struct ir_inst *feeders[MOST_INPUTS];
    unsigned count = 0;
    for (unsigned i = 0; i < MIN(inst->source_count, MOST_INPUTS); i++) {
        struct ir_inst *feeder = feeder_of(facts, inst, i);
        if (feeder && !feeder->saving && (is_logic(inst) ? is_logic(feeder) : is_sum(feeder)))
            feeders[count++] = feeder;
    }
    for (unsigned chosen = 1 << count; chosen-- > 0;) {
        for (unsigned i = 0; i < count; i++) feeders[i]->saving = chosen >> i & 1 ? IR_SAVES_ALL : IR_SAVES_NOTHING;
        struct inputs inputs = {0};
        gather_inputs(facts, inst, 0, &inputs);
        if (inputs.count <= MOST_INPUTS) return;
    }
}

// A left and a right shift whose bits adjoin are one funnel shift. The left one may be within a multiply-add by now.
static bool take_in_shifts(const struct facts *facts, const struct ir_inst *inst) {
    bool is_scaled = has_constant(inst, IR_MAD_LO);
    if (!is_scaled && inst->opcode != IR_ADD && inst->opcode != IR_OR) return false;
    unsigned at = is_scaled ? 2 : has_constant(feeder_of(facts, inst, 1), IR_SHR);
    struct ir_inst *left = is_scaled ? NULL : feeder_of(facts, inst, !at), *right = feeder_of(facts, inst, at);
    if (!has_constant(right, IR_SHR) || (!is_scaled && !has_constant(left, IR_SHL))) return false;
    uint64_t by = is_scaled ? (uint64_t)__builtin_ctzll(ir_sources(inst)[1].value | UINT64_C(1) << 63)
                            : ir_sources(left)[1].value;
    if (by + ir_sources(right)[1].value != ir_bits(inst->type[0])) return false;
    right->saving = IR_SAVES_ALL;
    if (left) left->saving = IR_SAVES_ALL;
    return true;
}

static bool widens_a_word(const struct ir_inst *inst) {
    return inst->opcode == IR_CVT && is_plain(inst) && ir_is_integer(inst->type[1]) && ir_bits(inst->type[0]) == 64 &&
           ir_bits(inst->type[1]) == 32;
}

static bool can_take_in(const struct ir_inst *inst, unsigned position, const struct ir_inst *feeder) {
    bool is_word = ir_bits(inst->type[0]) == 32;
    enum ir_unit unit = ir_ops[feeder->opcode].unit;
    switch (inst->opcode) {
    case IR_ADD: return is_word ? has_constant(feeder, IR_SHR) : widens_a_word(feeder);
    case IR_SUB: return is_word && (has_constant(feeder, IR_SHL) || has_constant(feeder, IR_MUL_LO));
    case IR_SETP: // logic can also say whether its result is zero
        return is_word && is_logic(feeder) && has_constant(inst, IR_SETP) && !ir_sources(inst)[1].value &&
               ir_has(inst, MOD_EQ, MOD_NE);
    case IR_SELP: // as a guarded instruction
        return is_word && position < 2 && ir_sources(inst)[!position].kind == IR_REGISTER &&
               (is_logic(feeder) || is_sum(feeder) || unit == IR_UNIT_FLOAT);
    default: return false;
    }
}

// A copy that the allocator would make needless, or a change of width that moves no bits.
static bool is_free(const struct facts *facts, const struct ir_inst *inst) {
    if (inst->opcode == IR_MOV) return feeder_of(facts, inst, 0);
    if (!is_plain(inst) || !inst->source_count) return false;
    const struct ir_inst *load = writer_of(facts, ir_sources(inst));
    unsigned loaded = load && load->opcode == IR_LD ? ir_bits(load->type[0]) : 64;
    if (has_constant(inst, IR_AND)) return loaded < 32 && ir_sources(inst)[1].value == low_bits(loaded);
    return inst->opcode == IR_CVT && ir_is_integer(inst->type[1]) && ir_bits(inst->type[0]) <= 32 &&
           (ir_bits(inst->type[0]) <= ir_bits(inst->type[1]) || loaded <= ir_bits(inst->type[1]));
}

static bool share_factors(const struct ir_inst *a, const struct ir_inst *b) {
    bool is_swapped = !same_operand(ir_sources(a), ir_sources(b));
    return same_operand(&ir_sources(a)[0], &ir_sources(b)[is_swapped]) &&
           same_operand(&ir_sources(a)[1], &ir_sources(b)[!is_swapped]);
}

// Whether a product just before or after it gives the high word, so that one instruction makes both.
static bool has_high_twin(const struct facts *facts, const struct ir_inst *low) {
    enum { FARTHEST = 8 };
    const struct ir_inst *code = facts->function->code.items, *end = code + facts->function->code.count;
    if (low->opcode != IR_MUL_LO || ir_bits(low->type[0]) != 32) return false;
    for (const struct ir_inst *high = low - MIN(low - code, FARTHEST); high < low + MIN(end - low, FARTHEST); high++)
        if (high->opcode == IR_MUL_HI && share_a_block(facts, high, low) && share_factors(high, low)) return true;
    return false;
}

static void take_in_neighbours(const struct facts *facts, struct ir_inst *inst) {
    if (is_free(facts, inst) || has_high_twin(facts, inst)) {
        inst->saving = IR_SAVES_ALL;
        return;
    }
    if (take_in_shifts(facts, inst)) return;
    for (unsigned i = 0; i < inst->source_count; i++) {
        struct ir_inst *feeder = feeder_of(facts, inst, i);
        if (!feeder || feeder->saving || !can_take_in(inst, i, feeder)) continue;
        if (inst->opcode == IR_SELP)
            inst->saving = IR_SAVES_ALL;
        else
            feeder->saving = IR_SAVES_ALL;
        return;
    }
    if (is_logic(inst) || is_sum(inst)) take_in_tree(facts, inst);
}

// Whether the low half of its 64-bit result needs only the low halves of its sources.
static bool keeps_halves_apart(const struct ir_inst *inst) {
    bool fits = is_sum(inst) || is_logic(inst) || widens_a_word(inst) || inst->opcode == IR_MOV ||
                inst->opcode == IR_SELP || inst->opcode == IR_SHL || inst->opcode == IR_MUL_LO ||
                inst->opcode == IR_MAD_LO || inst->opcode == IR_MAD_WIDE;
    return fits && inst->result_count == 1 && inst->operands[0].kind == IR_REGISTER &&
           ir_bits(inst->operands[0].type) == 64;
}

// Addresses outside global memory have 32 bits on hardware, however wide the PTX makes them.
static void mark_low_halves(struct ir_function *function) {
    enum { MOST_ROUNDS = 8 };
    bool *needs_high = NEW_ARRAY(bool, function->registers.count), grew = true;
    for (unsigned round = 0; grew && round < MOST_ROUNDS; round++) {
        grew = false;
        for (struct ir_inst *inst = &array_last(&function->code) + 1; inst-- != function->code.items;) {
            if (keeps_halves_apart(inst) && !needs_high[inst->operands[0].index]) continue;
            for (const struct ir_operand *read = ir_sources(inst); read < ir_sources(inst) + inst->source_count;
                 read++) {
                if (read->kind != IR_REGISTER || needs_high[read->index] || ir_bits(read->type) < 64) continue;
                needs_high[read->index] = !read->is_address || ir_may_be_global(inst->space);
                grew |= needs_high[read->index];
            }
        }
    }
    array_each (inst, &function->code)
        if (!inst->saving && keeps_halves_apart(inst) && !needs_high[inst->operands[0].index])
            inst->saving = widens_a_word(inst) ? IR_SAVES_ALL : IR_SAVES_HIGH_HALF;
    free(needs_high);
}

// A divisor is known if it is a constant, the last division's, or the same in each turn of the loop around it.
static void mark_known_divisors(const struct facts *facts) {
    struct loops loops = {0};
    const struct ir_inst *code = facts->function->code.items, *last = NULL;
    array_each (inst, &facts->function->code) {
        if ((inst->opcode != IR_DIV && inst->opcode != IR_REM && inst->opcode != IR_FDIV) || has_slow_path(inst))
            continue;
        if (!loops.of_block) loops = loops_find(&facts->cfg);
        const struct ir_operand *divisor = &ir_sources(inst)[1];
        const struct ir_inst *writer = writer_of(facts, divisor);
        uint32_t loop = loops.of_block[facts->cfg.block_of_inst[inst - code]];
        uint32_t set_in = writer ? loops.of_block[facts->cfg.block_of_inst[writer - code]] : NO_LOOP;
        bool is_fixed = writer || divisor->kind != IR_REGISTER;
        if (divisor->kind == IR_IMMEDIATE || (is_fixed && loop_depth(&loops, set_in) < loop_depth(&loops, loop)) ||
            (is_fixed && last && same_operand(divisor, &ir_sources(last)[1])))
            inst->saving = IR_SAVES_RECIPROCAL;
        last = inst;
    }
    loops_free(&loops);
}

bool mark_savings(struct ir_function *function) {
    struct facts facts = facts_gather(function);
    array_each (inst, &function->code) take_in_neighbours(&facts, inst);
    mark_low_halves(function);
    mark_known_divisors(&facts);
    facts_release(&facts);
    return false;
}
