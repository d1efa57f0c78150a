// Fuses multiplications with the additions that read them. PTX allows this where neither names a rounding mode, and the
// hardware's results depend on where ptxas does it. These rules are ptxas's, as its output shows them:
// - Only additions may read the product, directly or through copies and negations.
// - They are in the product's stretch of straight-line machine code, unless a factor is a constant.
// - Products with one reader go first. Then an addition takes the product with fewer readers, or else its left one.
// - A product that one addition has passed over is fused no further.
#include "ir/passes/analysis/facts.h"
#include "ir/passes/passes.h"

enum { LONGEST_CHAIN = 16 }; // of copies

// What is known of an instruction and of the value that it writes.
struct node {
    struct ir_inst *inst;
    struct node *writers[2]; // of its first sources, where they are certain
    uint32_t stretch;
    uint32_t reads;
    bool may_have_unseen_reads;

    // Of a product, with its copies:
    uint32_t readers, sums, fused;
    bool is_ruled_out;
    struct ir_operand factors[2]; // as the sums read them
};

static bool may_fuse(const struct ir_inst *inst) { return !ir_has_kind(inst, IR_ROUNDS); }
static bool is_sum(const struct ir_inst *inst) {
    return (inst->opcode == IR_FADD || inst->opcode == IR_FSUB) && may_fuse(inst);
}
static bool is_product(const struct ir_inst *inst) {
    return inst->opcode == IR_FMUL && may_fuse(inst) && !ir_has(inst, MOD_SAT);
}

// Whether the machine code branches here. The long sequences call a routine for their rare cases.
static bool ends_stretch(const struct ir_inst *inst) {
    switch (inst->opcode) {
    case IR_CALL:
    case IR_MEMBAR:
    case IR_FENCE: return true;
    case IR_DIV:
    case IR_REM: return ir_bits(inst->type[0]) == 64;
    case IR_FDIV:
    case IR_RCP:
    case IR_SQRT: return !ir_has(inst, MOD_APPROX, MOD_FULL);
    case IR_RSQRT: return inst->type[0] == IR_F64 && !ir_has(inst, MOD_FTZ);
    default:
        return ir_ops[inst->opcode].unit == IR_UNIT_SERVICE ||
               (ir_is_guarded(inst) && (ir_orders(inst) || ir_ops[inst->opcode].unit == IR_UNIT_MEMORY));
    }
}

static void number_stretches(const struct cfg *cfg, struct node *nodes) {
    array_each (block, &cfg->blocks) {
        const struct cfg_block *before =
            block->predecessors.count == 1 ? &cfg->blocks.items[block->predecessors.items[0]] : block;
        bool continues = before < block && before->successors.count == 1;
        for (uint32_t i = block->first; i < block->end; i++) {
            const struct node *last = i > block->first ? &nodes[i - 1] : continues ? &nodes[before->end - 1] : NULL;
            nodes[i].stretch = last && !ends_stretch(last->inst) ? last->stretch : i;
        }
    }
}

// A register with several writes is followed within a block only.
static void link_reads(const struct facts *facts, struct node *nodes) {
    const struct ir_function *function = facts->function;
    const uint32_t *block_of = facts->cfg.block_of_inst;
    struct node **latest = NEW_ARRAY(struct node *, function->registers.count);
    bool *is_read_from_afar = NEW_ARRAY(bool, function->registers.count);
    for (struct node *node = nodes; node < nodes + function->code.count; node++) {
        struct ir_inst *inst = node->inst;
        for (int i = 0; i < inst->source_count; i++) {
            const struct ir_operand *read = &ir_sources(inst)[i];
            if (read->kind != IR_REGISTER) continue;
            struct node *writer = latest[read->index];
            if (facts->registers[read->index].is_stable)
                writer = &nodes[facts->registers[read->index].writer];
            else if (!writer || ir_is_guarded(writer->inst) || block_of[writer - nodes] != block_of[node - nodes])
                writer = NULL;
            if (writer)
                writer->reads++;
            else
                is_read_from_afar[read->index] = true;
            if (i < 2) node->writers[i] = writer;
        }
        for (const struct ir_operand *result = inst->operands; result < ir_sources(inst); result++) {
            if (result->kind != IR_REGISTER) continue;
            struct node *earlier = latest[result->index];
            if (earlier && !ir_is_guarded(inst) && block_of[earlier - nodes] == block_of[node - nodes])
                earlier->may_have_unseen_reads = false;
            latest[result->index] = node;
            node->may_have_unseen_reads = true;
        }
    }
    for (struct node *node = nodes; node < nodes + function->code.count; node++)
        node->may_have_unseen_reads = node->may_have_unseen_reads && node->inst->operands->kind == IR_REGISTER &&
                                      is_read_from_afar[node->inst->operands->index];
    free(is_read_from_afar);
    free(latest);
}

static bool is_copy(const struct node *node) {
    return (node->inst->opcode == IR_MOV || node->inst->opcode == IR_FNEG) && !ir_is_guarded(node->inst);
}

// The product that a node is, or is a copy of.
static struct node *product_behind(struct node *node, bool *negated) {
    const struct node *copies[LONGEST_CHAIN];
    unsigned count = 0;
    for (; node && is_copy(node) && count < LONGEST_CHAIN; node = node->writers[0]) copies[count++] = node;
    if (!node || !is_product(node->inst)) return NULL;
    while (count--) {
        const struct ir_inst *copy = copies[count]->inst, *product = node->inst;
        if (copy->opcode == IR_MOV
                ? ir_bits(copy->type[0]) != ir_bits(product->type[0])
                : copy->type[0] != product->type[0] || ir_has(copy, MOD_FTZ) > ir_has(product, MOD_FTZ))
            return NULL;
        *negated ^= copy->opcode == IR_FNEG;
    }
    return node;
}

static struct node *product_of(struct node *node) { return product_behind(node, &(bool){false}); }

// IR_IMMEDIATE for a literal, IR_BANK for a parameter or a known word of constant memory, and otherwise IR_REGISTER.
static enum ir_operand_kind factor_kind(const struct node *node, unsigned source) {
    for (unsigned count = 0; count < LONGEST_CHAIN; count++, source = 0) {
        if (ir_sources(node->inst)[source].kind != IR_REGISTER) return ir_sources(node->inst)[source].kind;
        node = node->writers[source];
        if (node && node->inst->opcode == IR_LD && node->inst->space == IR_CONST &&
            ir_sources(node->inst)->kind == IR_IMMEDIATE)
            return IR_BANK;
        if (!node || !is_copy(node)) break;
    }
    return IR_REGISTER;
}

static bool can_take(const struct node *sum, const struct node *product) {
    enum ir_operand_kind left = factor_kind(product, 0), right = factor_kind(product, 1);
    return sum->inst->type[0] == product->inst->type[0] &&
           ir_has(sum->inst, MOD_FTZ) == ir_has(product->inst, MOD_FTZ) &&
           (left != IR_IMMEDIATE || right != IR_IMMEDIATE) && // ptxas works that out itself
           (sum->stretch == product->stretch || left != IR_REGISTER || right != IR_REGISTER);
}

static void count_readers(struct node *node) {
    struct node *product = product_of(node);
    if (product) {
        product->readers += node->reads - (node != product); // a copy's readers replace it
        product->is_ruled_out |= node->may_have_unseen_reads;
    }
    if (!is_sum(node->inst)) return;
    struct node *terms[] = {product_of(node->writers[0]), product_of(node->writers[1])};
    for (unsigned side = 0; side < 2; side++)
        if (terms[side] && terms[0] != terms[1] && can_take(node, terms[side])) terms[side]->sums++;
}

// A factor whose register may change before the sums read it gets a copy.
static void choose_factors(const struct facts *facts, struct node *product) {
    for (unsigned i = 0; i < 2; i++) {
        struct ir_operand factor = ir_sources(product->inst)[i];
        bool may_change = factor.kind == IR_REGISTER && !facts->registers[factor.index].is_stable;
        product->factors[i] = may_change ? ir_new_register(facts->function, factor.type) : factor;
    }
}

static bool fuse(const struct facts *facts, struct node *sum, uint32_t most_readers) {
    bool negated[2] = {false, sum->inst->opcode == IR_FSUB}, is_free[2];
    struct node *terms[2];
    for (unsigned side = 0; side < 2; side++) {
        const struct node *term = terms[side] = product_behind(sum->writers[side], &negated[side]);
        is_free[side] = term && !term->is_ruled_out && term->sums == term->readers && term->readers <= most_readers;
    }
    unsigned side = !is_free[0] || (is_free[1] && terms[1]->readers < terms[0]->readers);
    if (!is_free[side]) return false;
    if (terms[!side]) terms[!side]->is_ruled_out = true;
    if (!terms[side]->fused++) choose_factors(facts, terms[side]);

    struct ir_inst *inst = sum->inst;
    struct ir_operand factor = terms[side]->factors[0], addend = ir_sources(inst)[!side];
    factor.negate = negated[side];
    addend.negate = inst->opcode == IR_FSUB && !side;
    const struct ir_modifiers *modifiers = inst->modifiers;
    *inst = IR_MAKE(facts->function, inst, IR_FMA, inst->type[0], 1, inst->operands[0], factor, terms[side]->factors[1],
                    addend);
    inst->modifiers = modifiers;
    return true;
}

// Adds the copies of factors, and leaves out the products that nothing reads any more.
static void rewrite(struct ir_function *function, struct node *nodes) {
    __typeof__(function->code) code = {0};
    for (struct node *node = nodes; node < nodes + function->code.count; node++) {
        for (unsigned i = 0; node->fused && i < 2; i++) {
            struct ir_operand factor = ir_sources(node->inst)[i];
            if (node->factors[i].index != factor.index)
                array_push(&code, IR_MAKE(function, node->inst, IR_MOV, factor.type, 1, node->factors[i], factor));
        }
        const struct node *product = product_of(node);
        if (!product || !product->fused || product->fused < product->readers) array_push(&code, *node->inst);
    }
    array_free(&function->code);
    function->code = code;
}

bool fuse_multiply_add(struct ir_function *function) {
    if (function->is_debug) return false;
    struct facts facts = facts_gather(function);
    size_t count = function->code.count;
    struct node *nodes = NEW_ARRAY(struct node, count);
    for (size_t i = 0; i < count; i++) nodes[i].inst = &function->code.items[i];
    number_stretches(&facts.cfg, nodes);
    link_reads(&facts, nodes);
    for (size_t i = 0; i < count; i++) count_readers(&nodes[i]);
    bool changed = false;
    for (unsigned round = 0; round < 2; round++)
        for (size_t i = 0; i < count; i++)
            if (is_sum(nodes[i].inst)) changed |= fuse(&facts, &nodes[i], round ? UINT32_MAX : 1);
    if (changed) rewrite(function, nodes);
    free(nodes);
    facts_release(&facts);
    return changed;
}
