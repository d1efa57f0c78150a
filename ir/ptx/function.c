// Reads a kernel and the functions that it reaches: headers, declarations, scopes and source positions.
#include "ir/ptx/parse.h"
#include "ir/ptx/parser.h"
#include "ir/source.h"

#include <string.h>

enum { MAX_BLOCK_EXTENT = 1 << 16, SHARED_ALIGNMENT = 16 };

static void read_kernel_parameter(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ir_kernel *kernel = parser->kernel;
    lex_expect(lexer, ".param");
    struct declaration declaration = lex_declaration(lexer);
    struct token name = lex_name(lexer);
    uint64_t bytes = lex_dimensions(lexer, &declaration),
             offset = round_up(kernel->parameter_bytes, declaration.alignment);
    if (offset + bytes > IR_MAX_PARAMETER_BYTES)
        lex_fail(lexer, "the parameters are over %d bytes", IR_MAX_PARAMETER_BYTES);
    array_push(&kernel->parameters, {offset, bytes, declaration.type, declaration.pointee_alignment});
    if (declaration.points_to_shared)
        add_object(parser, name, (struct ir_object){.kind = IR_OBJECT_ARGUMENT, .offset = offset});
    kernel->parameter_bytes = offset + bytes;
    declare_local(parser, name, LOCAL_BANK)->index = IR_PARAMETERS_OFFSET + offset;
}

static void read_function_parameter(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    bool is_register = lex_accept(lexer, ".reg");
    if (!is_register) lex_expect(lexer, ".param");
    struct declaration declaration = lex_declaration(lexer);
    if (declaration.type == IR_PRED) lex_fail(lexer, "a predicate as a parameter is not supported");
    const struct local *local =
        is_register ? declare_registers(parser, &declaration) : declare_slot(parser, &declaration);
    if (parser->operands.count + local->count > IR_MAX_OPERANDS)
        lex_fail(lexer, "more than %d words of parameters", IR_MAX_OPERANDS);
    for (uint32_t i = 0; i < local->count; i++) array_push(&parser->operands, whole_register(parser, local->index + i));
}

// Leaves the registers of a function's parameters in `operands`.
static void read_parameters(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    parser->operands.count = 0;
    if (!lex_accept(lexer, "(")) return;
    while (!lex_sees(lexer, ")")) {
        lexer->statement = lexer->token;
        if (parser->function->is_kernel)
            read_kernel_parameter(parser);
        else
            read_function_parameter(parser);
        if (!lex_accept(lexer, ",")) break;
    }
    lex_expect(lexer, ")");
}

static uint32_t read_extent(struct lexer *lexer, uint32_t extent[3]) {
    extent[0] = extent[1] = extent[2] = 1;
    unsigned axis = 0;
    do extent[axis++] = lex_count(lexer, MAX_BLOCK_EXTENT);
    while (axis < 3 && lex_accept(lexer, ","));
    uint64_t threads = (uint64_t)extent[0] * extent[1] * extent[2];
    return MIN(threads, UINT32_MAX);
}

static void read_tuning_directives(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ir_kernel *kernel = parser->kernel;
    uint32_t extent[3];
    while (lexer->statement = lexer->token, !lex_sees(lexer, "{")) {
        if (lex_accept(lexer, ".maxntid"))
            kernel->max_block_threads = read_extent(lexer, extent);
        else if (lex_accept(lexer, ".reqntid"))
            kernel->max_block_threads = read_extent(lexer, kernel->required_block);
        else if (lex_accept(lexer, ".maxnreg"))
            kernel->max_registers = lex_count(lexer, UINT32_MAX);
        else if (lex_accept(lexer, ".minnctapersm") || lex_accept(lexer, ".maxnctapersm")) // its former name
            kernel->min_blocks = lex_count(lexer, UINT32_MAX);
        else if (lex_accept(lexer, ".maxclusterrank"))
            kernel->max_cluster_blocks = lex_count(lexer, UINT32_MAX);
        else if (lex_accept(lexer, ".reqnctapercluster"))
            read_extent(lexer, kernel->required_cluster);
        else if (lex_accept(lexer, ".explicitcluster"))
            kernel->needs_cluster = true;
        else if (lex_accept(lexer, ".blocksareclusters"))
            kernel->grid_counts_clusters = true;
        else if (lex_accept(lexer, ".pragma"))
            read_pragma(parser, false);
        else if (!lex_accept(lexer, ".noreturn"))
            lex_fail(lexer, "unknown or unsupported directive");
    }
}

static struct ir_source read_source(struct parser *parser) {
    uint32_t file = lex_count(&parser->lexer, UINT32_MAX);
    struct ir_source source = {.file = ptx_file_name(&parser->module->units.items[parser->unit], file) ?: "?"};
    source.line = lex_count(&parser->lexer, UINT32_MAX);
    source.column = lex_count(&parser->lexer, UINT32_MAX);
    return source;
}

// inlined_at names the most recent .loc at that position, which tells in turn where that was inlined.
static const struct ir_source *find_call_site(struct parser *parser, struct ir_source site) {
    enum { LOOK_BACK = 4096 };
    for (size_t i = parser->sources.count; i-- > 0 && parser->sources.count - i < LOOK_BACK;) {
        const struct ir_source *seen = parser->sources.items[i];
        if (seen->file == site.file && seen->line == site.line && seen->column == site.column) return seen;
    }
    return arena_copy(&parser->kernel->arena, &site, sizeof site);
}

static void read_location(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct ir_source source = read_source(parser);
    while (lex_accept(lexer, ",")) {
        if (lex_accept(lexer, "inlined_at")) {
            source.inlined_at = find_call_site(parser, read_source(parser));
            continue;
        }
        lex_expect(lexer, "function_name");
        lex_take(lexer);
        if (lex_sees(lexer, "+")) lex_number(lexer);
    }
    array_push(&parser->sources, arena_copy(&parser->kernel->arena, &source, sizeof source));
    parser->inst.source = source.line ? array_last(&parser->sources) : NULL;
}

static void read_variable(struct parser *parser, const struct declaration *declaration, bool is_shared) {
    struct token name = lex_name(&parser->lexer);
    uint64_t bytes = lex_dimensions(&parser->lexer, declaration);
    uint32_t offset = is_shared ? UNPLACED : place_on_stack(parser, bytes, declaration->alignment);
    struct local *local = declare_local(parser, name, is_shared ? LOCAL_SHARED : LOCAL_STACK);
    local->index = offset;
    local->bytes = MIN(bytes, UINT32_MAX);
    local->alignment = declaration->alignment;
    if (!is_shared && parser->function->is_kernel)
        local->object = add_object(parser, name, (struct ir_object){NULL, IR_OBJECT_LOCAL, offset, bytes});
}

static void read_directive(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct token word = lex_take(lexer);
    if (token_is(word, ".loc")) {
        read_location(parser);
    } else if (token_is(word, ".pragma")) {
        read_pragma(parser, true);
    } else if (token_is(word, ".reg") || token_is(word, ".param") || token_is(word, ".local") ||
               token_is(word, ".shared")) {
        struct declaration declaration = lex_declaration(lexer);
        do {
            if (token_is(word, ".reg"))
                declare_registers(parser, &declaration);
            else if (token_is(word, ".param"))
                declare_slots(parser, &declaration);
            else
                read_variable(parser, &declaration, token_is(word, ".shared"));
        } while (lex_accept(lexer, ","));
        lex_expect(lexer, ";");
    } else {
        lex_fail(lexer, "unknown or unsupported directive");
    }
}

static bool sees_list(const struct lexer *lexer) {
    return lex_sees(lexer, ".branchtargets") || lex_sees(lexer, ".callprototype") || lex_sees(lexer, ".calltargets");
}

// A branch may name a label that comes later, so a scope's labels are declared before its statements are read.
static void declare_labels(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    struct position start = lex_position(lexer);
    while (lexer->token.kind != TOKEN_END && !lex_sees(lexer, "}")) {
        if (lex_sees(lexer, "{")) {
            lex_skip_braces(lexer);
            continue;
        }
        struct token name = lex_take(lexer);
        if (name.kind != TOKEN_NAME || !lex_accept(lexer, ":")) continue;
        struct local *label = declare_local(parser, name, sees_list(lexer) ? LOCAL_LIST : LOCAL_LABEL);
        label->position = lex_position(lexer);
        label->index = parser->function->label_count++;
    }
    lex_seek(lexer, start);
}

static bool read_label(struct parser *parser) {
    struct lexer *lexer = &parser->lexer;
    uint32_t index = names_find(&parser->local_names, lexer->token.text, lexer->token.length);
    const struct local *label = index == NAME_ABSENT ? NULL : &parser->locals.items[index];
    if (!label || (label->kind != LOCAL_LABEL && label->kind != LOCAL_LIST)) return false;
    struct position start = lex_position(lexer);
    lex_take(lexer);
    if (!lex_accept(lexer, ":")) { // an instruction with a label's name
        lex_seek(lexer, start);
        return false;
    }
    if (label->name.text != start.at) lex_fail(lexer, "the label is defined twice");
    parser->inst.guard.kind = IR_NONE;
    if (label->kind == LOCAL_LABEL) {
        EMIT(parser, IR_LABEL, IR_UNTYPED, 0, ir_target(label->index));
        array_last(&parser->function->code).stays_rolled = parser->keeps_loops_rolled;
    } else {
        lex_skip_statement(lexer);
    }
    return true;
}

// Where units are linked, a line of PTX says nothing without its unit.
static void place_in_unit(struct parser *parser) {
    const struct ir_module *module = parser->module;
    if (module->units.count == 1 || module->units.items[parser->unit].files.count) return;
    struct arena *arena = &parser->kernel->arena;
    const struct ir_source *last = parser->inst.source;
    struct ir_source source = {.file = last ? last->file : ir_unit_name(arena, parser->unit, module->units.count),
                               .line = parser->lexer.token.line};
    parser->inst.source = arena_copy(arena, &source, sizeof source);
}

static void read_counted_instruction(struct parser *parser) {
    place_in_unit(parser);
    size_t first = parser->function->code.count;
    read_instruction(parser);
    for (size_t i = first; i < parser->function->code.count; i++)
        add_to_size(parser, ir_operand_count(&parser->function->code.items[i]));
}

static void read_scope(struct parser *parser, unsigned depth) {
    struct lexer *lexer = &parser->lexer;
    if (depth > IR_MAX_NESTING) lex_fail(lexer, "scopes are nested more than %d deep", IR_MAX_NESTING);
    size_t first_local = parser->locals.count;
    lex_expect(lexer, "{");
    declare_labels(parser);
    while (lexer->statement = lexer->token, !lex_accept(lexer, "}")) {
        if (parser->function->code.count > IR_MAX_INSTRUCTIONS)
            lex_fail(lexer, "the function has more than %d instructions", IR_MAX_INSTRUCTIONS);
        if (lex_sees(lexer, "{"))
            read_scope(parser, depth + 1);
        else if (lexer->token.kind == TOKEN_DIRECTIVE)
            read_directive(parser);
        else if (!lex_accept(lexer, ";") && !read_label(parser))
            read_counted_instruction(parser);
    }
    close_scope(parser, first_local);
}

static void insert_prologue(struct parser *parser) {
    struct ir_function *function = parser->function;
    size_t count = parser->prologue.count;
    if (!count) return;
    array_reserve(&function->code, function->code.count + count);
    memmove(function->code.items + count, function->code.items, function->code.count * sizeof(struct ir_inst));
    memcpy(function->code.items, parser->prologue.items, count * sizeof(struct ir_inst));
    function->code.count += count;
}

static void read_function(struct parser *parser, size_t index) {
    const struct ptx_symbol *symbol = &parser->module->symbols.items[parser->reached.items[index]];
    struct ir_function *function = parser->function = parser->kernel->functions.items[index];
    parser->unit = symbol->unit;
    function->is_debug = parser->module->units.items[symbol->unit].is_debug;
    parser->keeps_loops_rolled = parser->module->units.items[symbol->unit].keeps_loops_rolled;
    parser->lexer = ptx_lexer(parser->module, symbol->unit, parser->lexer.why, &parser->on_error);
    parser->results.count = parser->prologue.count = parser->sources.count = 0;
    parser->frame = parser->carry = (struct ir_operand){0};
    parser->inst = (struct ir_inst){.ptx_line = symbol->position.line};
    lex_seek(&parser->lexer, symbol->position);

    if (!function->is_kernel) read_parameters(parser);
    for (size_t i = 0; !function->is_kernel && i < parser->operands.count; i++)
        array_push(&parser->results, parser->operands.items[i]);
    lex_name(&parser->lexer);
    size_t first_input = parser->locals.count;
    read_parameters(parser);
    for (size_t i = first_input; i < parser->locals.count; i++) parser->locals.items[i].is_input = true;
    if (!function->is_kernel)
        array_push(&parser->prologue, ir_make(function, &parser->inst, IR_ENTER, IR_UNTYPED, parser->operands.count,
                                              parser->operands.items, parser->operands.count));
    read_tuning_directives(parser);
    read_scope(parser, 0);
    parser->inst.guard.kind = IR_NONE;
    emit_return(parser);
    release_allocas(parser);
    insert_prologue(parser);
    apply_ptxas_options(parser);
    close_scope(parser, 0);
    function->stack_bytes = round_up(function->stack_bytes, 16);
}

// A pointer may have been made by any kernel of the module, so this looks for function names outside calls in them all.
static void find_taken_addresses(struct parser *parser) {
    struct ir_module *module = parser->module;
    array_each (owner, &module->symbols) {
        if (!owner->is_defined || (owner->kind != PTX_KERNEL && owner->kind != PTX_FUNCTION)) continue;
        struct lexer lexer = ptx_lexer(module, owner->unit, parser->lexer.why, &parser->on_error);
        lex_seek(&lexer, owner->position);
        while (lexer.token.kind != TOKEN_END && !lex_accept(&lexer, "{")) lex_take(&lexer);
        bool in_call = false;
        for (size_t depth = 1; depth && lexer.token.kind != TOKEN_END;) {
            struct token token = lex_take(&lexer);
            depth += token_is(token, "{") - token_is(token, "}");
            in_call = token_is(token, "call") || token_is(token, "call.uni") || (in_call && !token_is(token, ";"));
            if (token.kind != TOKEN_NAME || in_call || token.text[0] == '%') continue;
            struct ptx_symbol *named = ptx_lookup(module, owner->unit, token.text, token.length);
            if (named) named->is_address_taken = true;
        }
    }
    module->knows_taken_addresses = true;
}

static void reach_pointed_functions(struct parser *parser) {
    struct ir_module *module = parser->module;
    if (!module->knows_taken_addresses) find_taken_addresses(parser);
    array_each (symbol, &module->symbols) {
        if (symbol->kind != PTX_FUNCTION || !symbol->is_defined || !symbol->is_address_taken) continue;
        uint32_t index = reach_function(parser, symbol);
        parser->kernel->functions.items[index]->address = ir_function_address(symbol - module->symbols.items);
    }
}

static void place_dynamic_shared(struct parser *parser) {
    struct ir_kernel *kernel = parser->kernel;
    kernel->dynamic_shared_offset =
        round_up(kernel->shared_bytes, MAX(parser->dynamic_shared_alignment, SHARED_ALIGNMENT));
    array_each (function, &kernel->functions)
        array_each (inst, &(*function)->code)
            for (struct ir_operand *operand = inst->operands; operand < inst->operands + ir_operand_count(inst);
                 operand++) {
                if (operand->kind != IR_DYNAMIC_SHARED) continue;
                operand->kind = IR_IMMEDIATE;
                operand->value += kernel->dynamic_shared_offset;
            }
}

static bool read_kernel(struct parser *parser, const struct ptx_symbol *symbol) {
    if (setjmp(parser->on_error)) return false;
    reach_function(parser, symbol);
    size_t next = 0;
    while (next < parser->reached.count) read_function(parser, next++);
    if (parser->calls_through_pointers) reach_pointed_functions(parser);
    while (next < parser->reached.count) read_function(parser, next++);
    place_dynamic_shared(parser);
    array_each (function, &parser->kernel->functions) mark_objects(parser, *function);
    array_each (function, &parser->kernel->functions)
        if (!ir_validate(*function, parser->lexer.why)) return false;
    return true;
}

bool ptx_parse_kernel(struct ir_module *module, size_t index, struct ir_kernel *kernel, struct reason *why) {
    const struct ptx_symbol *symbol = &module->symbols.items[module->kernels.items[index]];
    struct parser parser = {.module = module, .kernel = kernel, .lexer.why = why};
    parser.placements =
        memset(NEW_ARRAY(uint32_t, module->symbols.count), 0xff, module->symbols.count * sizeof(uint32_t));
    kernel->target = module->units.items[symbol->unit].target;
    bool parsed = read_kernel(&parser, symbol);

    free(parser.placements);
    array_free(&parser.reached);
    array_free(&parser.locals);
    array_free(&parser.results);
    array_free(&parser.prologue);
    array_free(&parser.sources);
    array_free(&parser.written);
    array_free(&parser.operands);
    names_free(&parser.local_names);
    names_free(&parser.range_names);
    return parsed;
}
