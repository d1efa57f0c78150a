// Reads the options that ptxas was given for a unit, and does to its functions what they make ptxas do.
#include "ir/ptx/parser.h"

#include "base/words.h"
#include "ir/ptxas.h"

#include <ctype.h>
#include <stdatomic.h>
#include <string.h>

static const enum ir_modifier load_caches[] = {MOD_CA, MOD_CG, MOD_CS, MOD_LU, MOD_CV, MOD_NONE};
static const enum ir_modifier store_caches[] = {MOD_WB, MOD_CG, MOD_CS, MOD_WT, MOD_NONE};

enum { FEWEST_REGISTERS = 24, ARCHITECTURE_MIN_REGISTERS = 32, MOST_REGISTERS = 255, VOLTA = 70 };

struct given_option {
    struct lexer *lexer;
    struct arena *arena;
    struct ptx_unit *unit;
    struct word name;
    const char *value; // empty if there is none
};

static _Noreturn void refuse_value(const struct given_option *given) {
    lex_fail(given->lexer, "the option %.*s of ptxas cannot be '%.100s'", (int)given->name.length, given->name.text,
             given->value);
}

static int choice_of(const struct given_option *given, const char *words) {
    int choice = word_index(words, (struct word){given->value, strlen(given->value)});
    if (choice < 0) refuse_value(given);
    return choice;
}

// Several numbers, with commas between, give their product.
static uint32_t number_of(const struct given_option *given) {
    uint64_t product = 1;
    for (char *at = (char *)given->value; isdigit((unsigned char)*at); at++) {
        uint64_t factor = strtoull(at, &at, 10);
        product = MIN(product * MIN(factor, UINT32_MAX), UINT32_MAX);
        if (!*at) return product;
        if (*at != ',') break;
    }
    refuse_value(given);
}

static enum ir_modifier cache_of(const struct given_option *given, const enum ir_modifier *caches) {
    enum ir_modifier cache = ir_modifier_spelt(caches, given->value, strlen(given->value));
    if (!cache) refuse_value(given);
    return cache;
}

static void set_contraction(const struct given_option *given, struct ptxas_options *options) {
    options->keeps_products = choice_of(given, "true false 1 0") % 2;
}
static void set_level(const struct given_option *given, struct ptxas_options *options) {
    options->is_level_zero = !number_of(given);
}
static void set_fast_compile(const struct given_option *given, struct ptxas_options *options) {
    options->compiles_fastest = !choice_of(given, "max mid min 0");
}
static void set_debug(const struct given_option *given, struct ptxas_options *options) {
    (void)options;
    given->unit->is_debug = true;
}
static void set_default_load_cache(const struct given_option *given, struct ptxas_options *options) {
    options->loads.by_default = cache_of(given, load_caches);
}
static void set_forced_load_cache(const struct given_option *given, struct ptxas_options *options) {
    options->loads.forced = cache_of(given, load_caches);
}
static void set_default_store_cache(const struct given_option *given, struct ptxas_options *options) {
    options->stores.by_default = cache_of(given, store_caches);
}
static void set_forced_store_cache(const struct given_option *given, struct ptxas_options *options) {
    options->stores.forced = cache_of(given, store_caches);
}
static void set_max_registers(const struct given_option *given, struct ptxas_options *options) {
    uint32_t count = !strcmp(given->value, "archmax")   ? MOST_REGISTERS
                     : !strcmp(given->value, "archmin") ? ARCHITECTURE_MIN_REGISTERS
                                                        : number_of(given);
    options->max_registers = count ? MIN(MAX(count, FEWEST_REGISTERS), MOST_REGISTERS) : 0;
}
static void set_max_threads(const struct given_option *given, struct ptxas_options *options) {
    options->max_block_threads = number_of(given);
}
static void set_min_blocks(const struct given_option *given, struct ptxas_options *options) {
    options->min_blocks = number_of(given);
}
static void set_override(const struct given_option *given, struct ptxas_options *options) {
    (void)given;
    options->overrides_directives = true;
}
static void add_entries(const struct given_option *given, struct ptxas_options *options) {
    char *list = must_strdup(given->value), *rest = list;
    for (const char *name; (name = strsep(&rest, ","));)
        names_set(&options->entries, arena_string(given->arena, name, strlen(name)), strlen(name), 0);
    free(list);
    options->has_entries = true;
}
static void check_legacy_barriers(const struct given_option *given, struct ptxas_options *options) {
    (void)options;
    if (given->unit->target >= VOLTA) return; // ptxas ignores it there
    lex_fail(given->lexer, "twinwarp does not implement the option %.*s of ptxas; build without it",
             (int)given->name.length, given->name.text);
}

static const struct known_option {
    const char *names;
    void (*take)(const struct given_option *given, struct ptxas_options *options);
    const char *remedy; // if it is refused
} known_options[] = {
#define EFFECT(names, take) {names, take, NULL},
#define REFUSED(names, remedy) {names, NULL, remedy},
#define NO_MATTER(names) {names, NULL, NULL},
#include "ir/ptx/ptxas_options.def"
};

static void take_option(const struct given_option *given) {
    for (const struct known_option *known = known_options; known < known_options + COUNT_OF(known_options); known++) {
        if (word_index(known->names, given->name) < 0) continue;
        if (known->remedy)
            lex_fail(given->lexer, "twinwarp does not implement the option %.*s of ptxas; %s", (int)given->name.length,
                     given->name.text, known->remedy);
        if (known->take) known->take(given, &given->unit->options);
        return;
    }
    // NVIDIA's libraries are built with tuning options that no manual lists.
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_warned))
        say_warning("ptxas was given %.*s, which its manual does not list; the PTX is simulated without it",
                    (int)MIN(given->name.length, 100), given->name.text);
}

void ptx_read_ptxas_options(struct ir_module *module, struct ptx_unit *unit, struct lexer *lexer) {
    struct token pragma = lexer->token;
    const size_t start = strlen("\"" PTXAS_PRAGMA_START);
    if (pragma.kind != TOKEN_STRING || pragma.length <= start ||
        memcmp(pragma.text, "\"" PTXAS_PRAGMA_START, start) != 0)
        return;
    char *rest,
        *word = strtok_r(arena_string(&module->arena, pragma.text + start, pragma.length - start - 1), " ", &rest);
    while (word) {
        // A value follows as in -O3, -dlcm=cg or -dlcm cg.
        size_t length = word[1] && isdigit((unsigned char)word[2]) ? 2 : strcspn(word, "=");
        struct given_option given = {
            lexer, &module->arena, unit, {word, length}, word + length + (word[length] == '=')};
        word = strtok_r(NULL, " ", &rest);
        if (word && *word != '-' && !*given.value) {
            given.value = word;
            word = strtok_r(NULL, " ", &rest);
        }
        if (*given.name.text == '-') take_option(&given);
    }
}

struct ir_register_options ir_module_register_options(const struct ir_module *module) {
    const struct ptx_unit *unit = module->units.items;
    const struct ptxas_options *options = &unit->options;
    return (struct ir_register_options){options->max_registers,
                                        options->max_block_threads,
                                        options->min_blocks,
                                        options->overrides_directives,
                                        .is_unoptimised = options->is_level_zero || unit->is_debug,
                                        .is_for_one_architecture = unit->is_for_one_architecture};
}

// Puts a modifier in the place of any that is one of `others`.
static void set_modifier(struct parser *parser, struct ir_inst *inst, enum ir_modifier modifier,
                         const enum ir_modifier *others) {
    inst->modifiers =
        ir_join_modifiers(&parser->kernel->arena, IR_MODIFIER_LIST(modifier), ir_list_of(inst->modifiers), others);
}

// ptxas leaves alone the accesses that have an order, a priority in L1, or the read-only path.
static void choose_cache(struct parser *parser, struct ir_inst *inst, struct cache_options options,
                         const enum ir_modifier *caches) {
    enum ir_modifier chosen = options.forced ?: ir_choice_among(inst, caches) >= 0 ? MOD_NONE : options.by_default;
    if (chosen && ir_may_be_global(inst->space) &&
        !ir_has(inst, MOD_VOLATILE, MOD_RELAXED, MOD_ACQUIRE, MOD_RELEASE, MOD_MMIO, MOD_NC) &&
        !ir_has_kind(inst, IR_RANKS_IN_L1))
        set_modifier(parser, inst, chosen, caches);
}

// A kernel's own bounds beat the options, and a count of registers beats the other options.
static void bound_kernel(struct ir_kernel *kernel, const struct ptxas_options *options) {
    bool overrides = options->overrides_directives;
    if (options->max_registers) {
        if (overrides || (!kernel->max_registers && !kernel->max_block_threads))
            kernel->max_registers = options->max_registers;
        return;
    }
    if (options->max_block_threads && !kernel->required_block[0] && (overrides || !kernel->max_block_threads))
        kernel->max_block_threads = options->max_block_threads;
    if (options->min_blocks && kernel->max_block_threads && (overrides || !kernel->min_blocks))
        kernel->min_blocks = options->min_blocks;
}

void apply_ptxas_options(struct parser *parser) {
    const struct ptxas_options *options = &parser->module->units.items[parser->unit].options;
    struct ir_function *function = parser->function;
    function->is_debug |= options->is_level_zero || options->compiles_fastest;
    if (function->is_kernel) bound_kernel(parser->kernel, options);
    if (function->is_kernel && options->has_entries &&
        names_find(&options->entries, function->name, strlen(function->name)) == NAME_ABSENT)
        lex_fail(&parser->lexer, "ptxas was told to leave this kernel out; add it to --entry");
    array_each (inst, &function->code) {
        if (inst->opcode == IR_LD) choose_cache(parser, inst, options->loads, load_caches);
        if (inst->opcode == IR_ST) choose_cache(parser, inst, options->stores, store_caches);
        // A product that names its rounding is never fused.
        if (inst->opcode == IR_FMUL && options->keeps_products && !ir_has_kind(inst, IR_ROUNDS))
            set_modifier(parser, inst, MOD_RN, NULL);
    }
}
