// Reads the top level of each unit, and links the units by name.
#include "ir/formats/texture.h"
#include "ir/ptx/symbols.h"

#include <string.h>

struct scanner {
    struct ir_module *module;
    uint32_t unit;
    struct lexer lexer;
};

struct lexer ptx_lexer(const struct ir_module *module, uint32_t unit, struct reason *why, jmp_buf *on_error) {
    struct ir_text text = module->units.items[unit].text;
    return (struct lexer){.at = text.text, .end = text.text + text.length, .why = why, .on_error = on_error};
}

struct ptx_symbol *ptx_lookup(const struct ir_module *module, uint32_t unit, const char *name, size_t length) {
    uint32_t index = names_find(&module->units.items[unit].private_names, name, length);
    if (index == NAME_ABSENT) index = names_find(&module->public_names, name, length);
    return index == NAME_ABSENT ? NULL : &module->symbols.items[index];
}

static int by_number(const void *a, const void *b) {
    const struct ptx_file *x = a, *y = b;
    return (x->number > y->number) - (x->number < y->number);
}

const char *ptx_file_name(const struct ptx_unit *unit, uint32_t number) {
    if (!unit->files.count) return NULL;
    const struct ptx_file *file =
        bsearch(&(struct ptx_file){.number = number}, unit->files.items, unit->files.count, sizeof *file, by_number);
    return file ? file->name : NULL;
}

// Merges a declaration or definition with what is known of its name: a visible definition beats a weak one,
// and the largest of those that are common beats the rest.
static void declare(struct scanner *scanner, struct token name, struct ptx_symbol symbol) {
    struct ir_module *module = scanner->module;
    struct names *private_names = &module->units.items[scanner->unit].private_names;
    bool is_private = symbol.linkage == PTX_PRIVATE;
    if (is_private && !symbol.is_defined) return; // its definition, later in the unit, tells its linkage
    struct names *names = is_private ? private_names : &module->public_names;
    uint32_t index = names_find(names, name.text, name.length);
    symbol.unit = scanner->unit;
    if (index == NAME_ABSENT) {
        symbol.variable.name = arena_string(&module->arena, name.text, name.length);
        names_set(names, symbol.variable.name, name.length, module->symbols.count);
        array_push(&module->symbols, symbol);
        return;
    }
    struct ptx_symbol *known = &module->symbols.items[index];
    bool outgrows = symbol.is_common && known->is_common && symbol.variable.bytes > known->variable.bytes;
    if (!symbol.is_defined || (known->is_defined && symbol.linkage == PTX_WEAK && !outgrows)) return;
    if (known->is_defined && known->linkage != PTX_WEAK)
        lex_fail(&scanner->lexer, "'%.*s' is defined twice", TOKEN_ARGS(name));
    symbol.variable.name = known->variable.name;
    *known = symbol;
}

static void skip_parentheses(struct lexer *lexer) {
    if (!lex_accept(lexer, "(")) return;
    for (size_t depth = 1; depth; lex_take(lexer)) {
        if (lexer->token.kind == TOKEN_END) lex_fail(lexer, "a '(' is not closed");
        depth += lex_sees(lexer, "(") - lex_sees(lexer, ")");
    }
}

static void scan_function(struct scanner *scanner, struct ptx_symbol symbol) {
    struct lexer *lexer = &scanner->lexer;
    symbol.position = lex_position(lexer);
    skip_parentheses(lexer);
    struct token name = lex_name(lexer);
    while (!lex_sees(lexer, "{") && !lex_accept(lexer, ";")) {
        if (lexer->token.kind == TOKEN_END) lex_expect(lexer, "{");
        if (token_is(lex_take(lexer), ".pragma")) lex_skip_statement(lexer);
    }
    symbol.is_defined = lex_sees(lexer, "{");
    if (symbol.is_defined) lex_skip_braces(lexer);
    declare(scanner, name, symbol);
}

static void scan_variables(struct scanner *scanner, struct ptx_symbol symbol) {
    struct lexer *lexer = &scanner->lexer;
    // A texture reference is a variable that holds a descriptor, so its address is the handle.
    if (lex_accept(lexer, ".texref")) {
        symbol.element = IR_B64;
        symbol.variable =
            (struct ir_variable){.bytes = sizeof(struct ir_texture), .alignment = _Alignof(struct ir_texture)};
        declare(scanner, lex_name(lexer), symbol);
        lex_skip_statement(lexer);
        return;
    }
    if (lex_sees(lexer, ".samplerref") || lex_sees(lexer, ".surfref")) {
        lex_skip_statement(lexer); // only the kernels that use it fail
        return;
    }
    struct declaration declaration = lex_declaration(lexer);
    symbol.element = declaration.type;
    symbol.variable.alignment = declaration.alignment;
    symbol.variable.is_managed = declaration.is_managed;
    do {
        struct token name = lex_name(lexer);
        symbol.variable.bytes = lex_dimensions(lexer, &declaration);
        symbol.variable.has_initialiser = lex_accept(lexer, "=");
        symbol.position = lex_position(lexer);
        if (symbol.variable.has_initialiser && !symbol.variable.bytes)
            symbol.variable.bytes =
                ptx_read_initialiser(scanner->module, lexer, &symbol, NULL) * ir_bits(symbol.element) / 8;
        else if (symbol.variable.has_initialiser && lex_sees(lexer, "{"))
            lex_skip_braces(lexer);
        else if (symbol.variable.has_initialiser)
            ptx_read_initialiser(scanner->module, lexer, &symbol, NULL);

        struct ptx_symbol declared = symbol;
        if (symbol.kind == PTX_SHARED && !symbol.is_defined && !symbol.variable.bytes) { // dynamic, and no import
            declared.is_defined = true;
            declared.linkage = PTX_PRIVATE;
        }
        declare(scanner, name, declared);
    } while (lex_accept(lexer, ","));
    lex_expect(lexer, ";");
}

static void scan_definition(struct scanner *scanner) {
    struct lexer *lexer = &scanner->lexer;
    struct ptx_symbol symbol = {.is_defined = !lex_accept(lexer, ".extern")};
    if (!symbol.is_defined || lex_accept(lexer, ".visible")) symbol.linkage = PTX_VISIBLE;
    symbol.is_common = lex_accept(lexer, ".common");
    if (symbol.is_common || lex_accept(lexer, ".weak")) symbol.linkage = PTX_WEAK;

    struct token word = lex_take(lexer);
    if (token_is(word, ".entry") || token_is(word, ".func")) {
        symbol.kind = token_is(word, ".entry") ? PTX_KERNEL : PTX_FUNCTION;
        scan_function(scanner, symbol);
    } else if (token_is(word, ".global") || token_is(word, ".const") || token_is(word, ".shared")) {
        symbol.kind = token_is(word, ".shared") ? PTX_SHARED : PTX_VARIABLE;
        symbol.variable.is_const = token_is(word, ".const");
        scan_variables(scanner, symbol);
    } else {
        lex_fail(lexer, "expected a function, a variable or a directive");
    }
}

static void scan_alias(struct scanner *scanner) {
    struct lexer *lexer = &scanner->lexer;
    struct token alias = lex_name(lexer);
    lex_expect(lexer, ",");
    struct token name = lex_name(lexer);
    const struct ptx_symbol *function = ptx_lookup(scanner->module, scanner->unit, name.text, name.length);
    if (!function || function->kind != PTX_FUNCTION) lex_fail(lexer, "an alias must name a function");
    declare(scanner, alias, *function);
    lex_expect(lexer, ";");
}

static void scan_target(struct lexer *lexer, struct ptx_unit *unit) {
    do {
        struct token name = lex_name(lexer);
        unit->is_debug |= token_is(name, "debug");
        unit->maps_doubles |= token_is(name, "map_f64_to_f32");
        if (name.length < 4 || memcmp(name.text, "sm_", 3) != 0) continue;
        unit->is_for_one_architecture = name.text[name.length - 1] == 'a';
        unit->target = 0;
        for (uint32_t i = 3; i < MIN(name.length, 7) && name.text[i] >= '0' && name.text[i] <= '9'; i++)
            unit->target = 10 * unit->target + name.text[i] - '0';
    } while (lex_accept(lexer, ","));
}

static void scan_file(struct scanner *scanner, struct ptx_unit *unit) {
    struct lexer *lexer = &scanner->lexer;
    struct ptx_file file = {.number = lex_count(lexer, UINT32_MAX), .name = ""};
    while (lexer->token.kind == TOKEN_STRING) { // a folder may come first
        struct token path = lex_take(lexer);
        file.name = arena_string(&scanner->module->arena, path.text + 1, path.length - 2);
    }
    array_push(&unit->files, file);
    lex_skip_line(lexer, lexer->statement.line);
}

static void scan_unit(struct scanner *scanner) {
    struct lexer *lexer = &scanner->lexer;
    struct ptx_unit *unit = &scanner->module->units.items[scanner->unit];
    lex_seek(lexer, (struct position){unit->text.text, 1});
    if (!lex_accept(lexer, ".version")) lex_fail(lexer, "this is not PTX, which starts with .version");
    lex_number(lexer);
    while (lexer->statement = lexer->token, lexer->token.kind != TOKEN_END) {
        if (lex_accept(lexer, ".target")) {
            scan_target(lexer, unit);
        } else if (lex_accept(lexer, ".address_size")) {
            if (lex_count(lexer, UINT32_MAX) != 64) lex_fail(lexer, "only 64-bit addresses are supported");
        } else if (lex_accept(lexer, ".file")) {
            scan_file(scanner, unit);
        } else if (lex_accept(lexer, ".section")) {
            while (lexer->token.kind != TOKEN_END && !lex_sees(lexer, "{")) lex_take(lexer);
            lex_skip_braces(lexer);
        } else if (lex_accept(lexer, ".alias")) {
            scan_alias(scanner);
        } else if (lex_accept(lexer, ".pragma")) {
            unit->keeps_loops_rolled |= lex_sees(lexer, NO_UNROLL);
            ptx_read_ptxas_options(scanner->module, unit, lexer);
            lex_skip_statement(lexer);
        } else {
            scan_definition(scanner);
        }
    }
    if (unit->files.count) qsort(unit->files.items, unit->files.count, sizeof(struct ptx_file), by_number);
}

static bool scan(struct ir_module *module, uint32_t unit, struct reason *why) {
    jmp_buf on_error;
    struct scanner scanner = {module, unit, ptx_lexer(module, unit, why, &on_error)};
    if (setjmp(on_error)) return false;
    scan_unit(&scanner);
    return true;
}

static void list_definitions(struct ir_module *module) {
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        const struct ptx_symbol *symbol = &module->symbols.items[i];
        if (symbol->is_defined && symbol->kind == PTX_VARIABLE) array_push(&module->variables, i);
        if (!symbol->is_defined || symbol->kind != PTX_KERNEL) continue;
        names_set(&module->kernel_names, symbol->variable.name, strlen(symbol->variable.name), module->kernels.count);
        array_push(&module->kernels, i);
    }
}

struct ir_module *ir_module_open(const struct ir_text *units, size_t count, struct reason *why) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct ir_module *module = NEW(struct ir_module);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        struct ir_text text = {units[i].text, strnlen(units[i].text, units[i].length)};
        if (text.length >= 3 && !memcmp(text.text, byte_order_mark, 3))
            text = (struct ir_text){text.text + 3, text.length - 3};
        array_push(&module->units, {.text = text});
        total += text.length;
        bool fits = total <= IR_MAX_MODULE_BYTES || because(why, "the module has more than 1 GiB of PTX; split it");
        if (!fits || !scan(module, i, why)) {
            ir_module_close(module);
            return NULL;
        }
    }
    list_definitions(module);
    return module;
}

void ir_module_close(struct ir_module *module) {
    if (!module) return;
    array_each (unit, &module->units) {
        names_free(&unit->private_names);
        names_free(&unit->options.entries);
        array_free(&unit->files);
    }
    array_free(&module->units);
    array_free(&module->symbols);
    array_free(&module->kernels);
    array_free(&module->variables);
    names_free(&module->public_names);
    names_free(&module->kernel_names);
    arena_free(&module->arena);
    free(module);
}

size_t ir_module_variable_count(const struct ir_module *module) { return module->variables.count; }

struct ir_variable *ir_module_variable(struct ir_module *module, size_t index) {
    return &module->symbols.items[module->variables.items[index]].variable;
}

struct ir_variable *ir_module_find_variable(struct ir_module *module, const char *name) {
    for (uint32_t unit = 0; unit < module->units.count; unit++) {
        struct ptx_symbol *symbol = ptx_lookup(module, unit, name, strlen(name));
        if (symbol && symbol->is_defined && symbol->kind == PTX_VARIABLE) return &symbol->variable;
    }
    return NULL;
}

size_t ir_module_kernel_count(const struct ir_module *module) { return module->kernels.count; }

const char *ir_module_kernel_name(const struct ir_module *module, size_t index) {
    return module->symbols.items[module->kernels.items[index]].variable.name;
}

const char *ir_module_kernel_at(const struct ir_module *module, uint64_t pointer) {
    uint64_t index = (pointer - ir_function_address(0)) / (ir_function_address(1) - ir_function_address(0));
    if (index >= module->symbols.count || module->symbols.items[index].kind != PTX_KERNEL) return NULL;
    return module->symbols.items[index].variable.name;
}

int64_t ir_module_find_kernel(const struct ir_module *module, const char *name) {
    uint32_t index = names_find(&module->kernel_names, name, strlen(name));
    return index == NAME_ABSENT ? -1 : (int64_t)index;
}
