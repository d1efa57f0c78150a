// Checks the matrix instructions, and turns wmma's into what the hardware runs for them.
#include "ir/formats/matrix.h"
#include "ir/ptx/parser.h"

#include <string.h>

enum { WMMA_HALF_REGISTERS = 8 }; // of A and B, whatever the shape: the fragment is repeated to fill them

static const struct family {
    enum ir_type factors[2], sums[2];
    enum ir_modifier dense_shapes[5], sparse_shapes[3], wmma_shapes[4]; // lists
} families[] = {
    {{IR_F16},
     {IR_F16, IR_F32},
     {MOD_M8N8K4, MOD_M16N8K8, MOD_M16N8K16},
     {MOD_M16N8K16, MOD_M16N8K32},
     {MOD_M16N16K16, MOD_M32N8K16, MOD_M8N32K16}},
    {{IR_BF16},
     {IR_F32},
     {MOD_M16N8K8, MOD_M16N8K16},
     {MOD_M16N8K16, MOD_M16N8K32},
     {MOD_M16N16K16, MOD_M32N8K16, MOD_M8N32K16}},
    {{IR_TF32}, {IR_F32}, {MOD_M16N8K4, MOD_M16N8K8}, {MOD_M16N8K8, MOD_M16N8K16}, {MOD_M16N16K8}},
    {{IR_E4M3, IR_E5M2}, {IR_F16, IR_F32}, {MOD_M16N8K16, MOD_M16N8K32}, {MOD_M16N8K64}, {MOD_NONE}},
    {{IR_F64}, {IR_F64}, {MOD_M8N8K4, MOD_M16N8K4, MOD_M16N8K8, MOD_M16N8K16}, {MOD_NONE}, {MOD_M8N8K4}},
    {{IR_S8, IR_U8},
     {IR_S32},
     {MOD_M8N8K16, MOD_M16N8K16, MOD_M16N8K32},
     {MOD_M16N8K32, MOD_M16N8K64},
     {MOD_M16N16K16, MOD_M32N8K16, MOD_M8N32K16}},
    {{IR_S4, IR_U4}, {IR_S32}, {MOD_M8N8K32, MOD_M16N8K32, MOD_M16N8K64}, {MOD_M16N8K64, MOD_M16N8K128}, {MOD_M8N8K32}},
    {{IR_B1}, {IR_S32}, {MOD_M8N8K128, MOD_M16N8K128, MOD_M16N8K256}, {MOD_NONE}, {MOD_M8N8K128}},
};

static bool has_type(const struct family *family, enum ir_matrix matrix, enum ir_type type) {
    const enum ir_type *allowed = matrix == IR_MATRIX_A || matrix == IR_MATRIX_B ? family->factors : family->sums;
    return type && (type == allowed[0] || type == allowed[1]);
}

bool multiplies_types(const enum ir_type *types) {
    for (const struct family *family = families; family < families + COUNT_OF(families); family++)
        if (has_type(family, IR_MATRIX_A, types[IR_MATRIX_A]))
            return has_type(family, IR_MATRIX_B, types[IR_MATRIX_B]) &&
                   has_type(family, IR_MATRIX_D, types[IR_MATRIX_D]);
    return false;
}

// A load or a store gives the type of only one matrix.
static void check_form(struct parser *parser, const enum ir_type *types) {
    const struct ir_inst *inst = &parser->inst;
    if (ir_nth_modifier(inst, IR_NAMES_SHAPE, 1)) lex_fail(&parser->lexer, "the instruction has two shapes");
    bool is_product = inst->opcode == IR_MMA || inst->opcode == IR_WMMA;
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        bool fits = ir_choice_among(inst, inst->opcode != IR_MMA ? family->wmma_shapes
                                          : ir_is_sparse(inst)   ? family->sparse_shapes
                                                                 : family->dense_shapes) >= 0;
        for (unsigned matrix = 0; matrix < IR_MATRIX_COUNT; matrix++)
            fits &= types[matrix] ? has_type(family, matrix, types[matrix]) : !is_product;
        if (fits) return;
    }
    lex_fail(&parser->lexer, "there is no such combination of shape and types");
}

struct ir_operand *expect_registers(struct parser *parser, unsigned group, unsigned count, enum ir_type element) {
    struct ir_inst *inst = &parser->inst;
    if (ir_group_size(inst, group) != count)
        lex_fail(&parser->lexer, "operand %u needs %u register%s", group + 1, count, count > 1 ? "s" : "");
    unsigned first = 0;
    while (inst->operands[first].group != group) first++;
    for (unsigned i = first; i < first + count; i++) {
        inst->operands[i] =
            typed_operand(parser, &parser->written.items[i], element == IR_F32 || element == IR_F64 ? element : IR_B32);
        inst->operands[i].group = group;
    }
    return inst->operands + first;
}

static unsigned registers_of(struct ir_fragment fragment) {
    return ir_tile_count(fragment) * ir_tile_registers(fragment);
}

void emit_for_warp(struct parser *parser, struct ir_inst inst) {
    struct ir_operand *operands = ARENA_NEW(parser->function->arena, struct ir_operand, ir_operand_count(&inst) + 1);
    memcpy(operands, inst.operands, ir_operand_count(&inst) * sizeof *operands);
    operands[ir_operand_count(&inst)] = ir_immediate(IR_U32, ALL_LANES);
    inst.operands = operands;
    inst.source_count++;
    array_push(&parser->function->code, inst);
}

static void check_sparsity(struct parser *parser, struct ir_shape shape) {
    const struct ir_inst *inst = &parser->inst;
    const struct ir_operand *selector = &inst->operands[ir_operand_count(inst) - 1];
    if (selector->group != (ir_is_sparse(inst) ? IR_MATRIX_C + 2 : IR_MATRIX_C))
        lex_fail(&parser->lexer, "metadata and a selector belong to mma.sp, and only there");
    unsigned selectors = 4 * 16 * 16 / shape.k / MAX(ir_bits(inst->type[IR_MATRIX_A]), 1);
    if (ir_bits(inst->type[IR_MATRIX_A]) < 16) selectors /= 2;
    if (ir_is_sparse(inst) && (selector->kind != IR_IMMEDIATE || selector->value >= selectors))
        lex_fail(&parser->lexer, "the selector must be a number below %u", selectors);
}

void check_product_modifiers(struct parser *parser) {
    const struct ir_inst *inst = &parser->inst;
    if ((inst->type[IR_MATRIX_A] == IR_B1) != ir_has(inst, MOD_AND, MOD_XOR) ||
        (ir_has(inst, MOD_SATFINITE) && inst->type[IR_MATRIX_D] != IR_S32))
        lex_fail(&parser->lexer, "the modifiers do not fit the types");
}

void emit_matrix_product(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    enum ir_type *types = inst->type;
    if (inst->opcode == IR_WMMA && !types[2]) { // half-precision factors go without saying
        types[IR_MATRIX_C] = types[1];
        types[IR_MATRIX_A] = types[IR_MATRIX_B] = IR_F16;
    }
    check_form(parser, types);
    struct ir_shape shape = ir_shape_of(inst);
    check_sparsity(parser, shape);
    check_product_modifiers(parser);
    if (inst->opcode == IR_MMA && !ir_is_quad_pair_product(inst) &&
        (ir_nth_modifier(inst, IR_NAMES_LAYOUT, 0) != MOD_ROW || ir_nth_modifier(inst, IR_NAMES_LAYOUT, 1) != MOD_COL))
        lex_fail(&parser->lexer, "this shape needs .row.col");

    unsigned kept = 0, extras = ir_is_sparse(inst) ? 2 : 0, total = ir_operand_count(inst);
    const struct ir_operand *lists[4];
    unsigned counts[4];
    for (unsigned matrix = 0; matrix < IR_MATRIX_COUNT; matrix++) {
        bool is_factor = matrix == IR_MATRIX_A || matrix == IR_MATRIX_B;
        counts[matrix] = ir_is_quad_pair_product(inst) ? (is_factor ? 2 : ir_bits(types[matrix]) / 4)
                                                       : registers_of(ir_fragment_of(shape, matrix, types[matrix]));
        if (matrix == IR_MATRIX_A && extras) counts[matrix] /= 2;
        bool is_repeated = inst->opcode == IR_WMMA && is_factor && types[matrix] == IR_F16;
        lists[matrix] =
            expect_registers(parser, matrix, is_repeated ? WMMA_HALF_REGISTERS : counts[matrix], types[matrix]);
    }
    for (unsigned matrix = 0; matrix < IR_MATRIX_COUNT; matrix++)
        for (unsigned i = 0; i < counts[matrix]; i++) inst->operands[kept++] = lists[matrix][i];
    for (unsigned i = total - extras; i < total; i++) inst->operands[kept++] = inst->operands[i];
    inst->source_count = kept - inst->result_count;
    emit_for_warp(parser, *inst);
}

void emit_matrix_move(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    int log_count = inst->opcode == IR_MOVMATRIX ? 0 : ir_choice(inst, MOD_X1, MOD_X2, MOD_X4);
    if (log_count < 0) lex_fail(&parser->lexer, ".x1, .x2 or .x4 is needed");
    if (ir_group_size(inst, 2)) lex_fail(&parser->lexer, "too many operands");
    if (inst->opcode != IR_STMATRIX) expect_registers(parser, 0, 1 << log_count, IR_B32);
    if (inst->opcode != IR_LDMATRIX) expect_registers(parser, 1, 1 << log_count, IR_B32);
    emit_for_warp(parser, *inst);
}

// A wmma.load or wmma.store. In memory the matrix has rows, `stride` elements apart, whichever its layout.
struct transfer {
    struct parser *parser;
    struct ir_fragment fragment;
    struct ir_operand *registers, base, stride;
    bool loads, is_transposed; // the fragment's lines run across the rows in memory
};

// A lane's place in memory is the sum of a step for each bit of its number, and a last that all lanes take.
struct lane_steps {
    uint8_t rows[6], bytes[6];
};

static struct ir_operand emit_address(const struct transfer *transfer, struct lane_steps steps) {
    struct parser *parser = transfer->parser;
    enum ir_type type = parser->inst.space == IR_SHARED ? IR_U32 : IR_U64;
    struct ir_operand address = ir_new_register(parser->function, type);
    uint64_t rows = 0, bytes = 0;
    memcpy(&rows, steps.rows, sizeof steps.rows);
    memcpy(&bytes, steps.bytes, sizeof steps.bytes);
    EMIT(parser, IR_LANE_ADDRESS, type, 1, address, transfer->base, transfer->stride,
         ir_immediate(IR_U32, ir_bits(transfer->fragment.type)), ir_immediate(IR_U64, rows),
         ir_immediate(IR_U64, bytes));
    address.is_address = true;
    return address;
}

static struct ir_inst make_access(const struct transfer *transfer, enum ir_opcode opcode, enum ir_type type,
                                  struct ir_operand address, const struct ir_operand *values, unsigned count) {
    struct ir_operand operands[5];
    operands[transfer->loads ? count : 0] = address;
    for (unsigned i = 0; i < count; i++) operands[!transfer->loads + i] = values[i];
    const struct ir_inst *like = &transfer->parser->inst;
    struct ir_inst access =
        ir_make(transfer->parser->function, like, opcode, type, transfer->loads ? count : 0, operands, count + 1);
    access.space = like->space;
    return access;
}

static void emit_access(const struct transfer *transfer, struct ir_operand address, const struct ir_operand *values,
                        unsigned count) {
    struct ir_inst access =
        make_access(transfer, transfer->loads ? IR_LD : IR_ST, values->type, address, values, count);
    enum ir_modifier space = access.space == IR_SHARED ? MOD_SHARED : access.space == IR_GLOBAL ? MOD_GLOBAL : MOD_NONE;
    access.modifiers = ir_join_modifiers(transfer->parser->function->arena, IR_MODIFIER_LIST(space),
                                         IR_MODIFIER_LIST(count == 2 ? MOD_V2 : MOD_NONE), NULL);
    array_push(&transfer->parser->function->code, access);
}

static void emit_transposition(struct parser *parser, struct ir_operand to, struct ir_operand from) {
    emit_for_warp(parser, IR_MAKE(parser->function, &parser->inst, IR_MOVMATRIX, IR_B16, 1, to, from));
}

// For tiles whose lines, or columns of 16 bits, are 16 bytes in memory: the row and the byte at which one starts.
static struct ir_tile square_at(const struct transfer *transfer, unsigned number) {
    struct ir_tile tile = ir_tile_at(transfer->fragment, number);
    return transfer->is_transposed ? (struct ir_tile){8 * tile.along, 16 * tile.down}
                                   : (struct ir_tile){8 * tile.down, 16 * tile.along};
}

static void load_by_ldmatrix(const struct transfer *transfer) {
    static const enum ir_modifier counts[] = {[1] = MOD_X1, [2] = MOD_X2, [4] = MOD_X4};
    unsigned tiles = ir_tile_count(transfer->fragment), count = MIN(tiles, 4);
    struct ir_tile second = square_at(transfer, 1), third = square_at(transfer, 2);
    for (unsigned first = 0; first < tiles; first += count) {
        struct ir_tile start = square_at(transfer, first);
        struct ir_operand address =
            emit_address(transfer, (struct lane_steps){{1, 2, 4, second.down, third.down, start.down},
                                                       {0, 0, 0, second.along, third.along, start.along}});
        struct ir_inst load = make_access(transfer, IR_LDMATRIX, IR_B16, address, transfer->registers + first, count);
        load.modifiers = IR_MODIFIERS(transfer->parser->function->arena, MOD_SHARED, counts[count],
                                      transfer->is_transposed ? MOD_TRANS : MOD_NONE);
        emit_for_warp(transfer->parser, load);
    }
}

// Each lane accesses a run at once. Tiles of 16-bit elements can then be transposed in registers.
static void transfer_runs(const struct transfer *transfer) {
    struct ir_fragment fragment = transfer->fragment;
    struct parser *parser = transfer->parser;
    unsigned run_bytes = fragment.run * ir_bits(fragment.type) / 8, count = ir_tile_registers(fragment);
    struct ir_operand addresses[4] = {0};
    for (unsigned tile = 0; tile < ir_tile_count(fragment); tile++) {
        struct ir_tile square = square_at(transfer, tile);
        struct ir_operand *address = &addresses[square.down / 8], *values = transfer->registers + tile * count;
        if (address->kind == IR_NONE)
            *address =
                emit_address(transfer, (struct lane_steps){{0, 0, 1, 2, 4, square.down}, {run_bytes, 2 * run_bytes}});
        address->value = square.along * run_bytes / 4;
        if (transfer->is_transposed && !transfer->loads) {
            struct ir_operand turned = ir_new_register(parser->function, IR_B32);
            emit_transposition(parser, turned, *values);
            *values = turned;
        }
        emit_access(transfer, *address, values, count);
    }
    for (unsigned tile = 0; transfer->is_transposed && transfer->loads && tile < ir_tile_count(fragment); tile++) {
        struct ir_operand loaded = transfer->registers[tile];
        transfer->registers[tile] = ir_new_register(parser->function, IR_B32);
        emit_transposition(parser, transfer->registers[tile], loaded);
    }
}

// The elements of a run lie in different rows.
static void transfer_elements(const struct transfer *transfer) {
    struct ir_fragment fragment = transfer->fragment;
    struct parser *parser = transfer->parser;
    unsigned bytes = ir_bits(fragment.type) / 8, run = fragment.run;
    struct ir_operand addresses[16] = {0};
    for (unsigned number = 0; number < ir_tile_count(fragment); number++) {
        struct ir_tile tile = ir_tile_at(fragment, number);
        struct ir_operand packing[5] = {transfer->registers[number]};
        for (unsigned i = 0; i < run; i++) {
            unsigned row = 4 * run * tile.along + i;
            if (addresses[row].kind == IR_NONE)
                addresses[row] = emit_address(
                    transfer, (struct lane_steps){{run, 2 * run, 0, 0, 0, row}, {0, 0, bytes, 2 * bytes, 4 * bytes}});
            addresses[row].value = 8 * bytes * tile.down;
            packing[1 + i] =
                bytes == 1 ? ir_new_register(parser->function, IR_B8) : transfer->registers[number * run + i];
            emit_access(transfer, addresses[row], &packing[1 + i], 1);
        }
        if (bytes == 1)
            array_push(&parser->function->code,
                       ir_make(parser->function, &parser->inst, IR_PACK, IR_B32, 1, packing, 5));
    }
}

void emit_fragment_transfer(struct parser *parser) {
    struct ir_inst *inst = &parser->inst;
    static const enum ir_matrix loadable[] = {IR_MATRIX_A, IR_MATRIX_B, IR_MATRIX_C};
    int choice = ir_choice(inst, MOD_A, MOD_B, MOD_C), layout = ir_choice(inst, MOD_ROW, MOD_COL);
    if ((inst->opcode == IR_WMMA_LOAD && choice < 0) || layout < 0)
        lex_fail(&parser->lexer, "a matrix and a layout are needed");
    enum ir_matrix matrix = choice < 0 ? IR_MATRIX_D : loadable[choice];
    enum ir_type types[4] = {0}, type = types[matrix] = inst->type[0];
    check_form(parser, types);
    struct ir_shape shape = ir_shape_of(inst);
    bool is_factor = matrix == IR_MATRIX_A || matrix == IR_MATRIX_B, loads = inst->opcode == IR_WMMA_LOAD;
    bool lines_are_columns = is_factor ? matrix == IR_MATRIX_B : shape.n > shape.m;
    struct transfer transfer = {parser, ir_fragment_of(shape, matrix, type), .base = ir_sources(inst)[0],
                                .loads = loads, .is_transposed = lines_are_columns != layout};
    if (transfer.is_transposed && ir_bits(type) < 8) lex_fail(&parser->lexer, "this type has only one layout");
    unsigned count = registers_of(transfer.fragment),
             written = is_factor && type == IR_F16 ? WMMA_HALF_REGISTERS : count;
    transfer.registers = expect_registers(parser, !loads, written, type);
    transfer.stride = ir_group_size(inst, 2) ? inst->operands[ir_operand_count(inst) - 1]
                                             : ir_immediate(IR_U32, transfer.is_transposed ? transfer.fragment.lines
                                                                                           : transfer.fragment.length);

    // A load goes through new registers, since its results may hold the stride or the address.
    struct ir_operand *results = transfer.registers, loaded[8];
    for (unsigned i = 0; loads && i < count; i++) loaded[i] = ir_new_register(parser->function, results[i].type);
    if (loads) transfer.registers = loaded;
    if (transfer.is_transposed && ir_bits(type) != 16)
        transfer_elements(&transfer);
    else if (is_factor && inst->space == IR_SHARED && ir_bits(type) <= 16)
        load_by_ldmatrix(&transfer);
    else
        transfer_runs(&transfer);
    for (unsigned i = 0; loads && i < written; i++)
        EMIT(parser, IR_MOV, results[i].type, 1, results[i], transfer.registers[i % count]);
    if (!loads) EMIT(parser, IR_WARP_SYNC, IR_UNTYPED, 0, ir_immediate(IR_U32, ALL_LANES));
}
