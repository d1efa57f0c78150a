// What a module's top level declares, for the parts of the parser.
#pragma once

#include "base/names.h"
#include "ir/ptx/lexer.h"

struct ptx_symbol {
    enum { PTX_KERNEL, PTX_FUNCTION, PTX_VARIABLE, PTX_SHARED } kind;
    enum { PTX_PRIVATE, PTX_WEAK, PTX_VISIBLE } linkage;
    bool is_defined, is_common, is_address_taken;
    uint32_t unit;
    struct position position; // of a function's header, or of a variable's initialiser
    enum ir_type element;
    struct ir_variable variable; // its name serves every kind; dynamic shared memory has no bytes
};

struct ptx_file {
    uint32_t number;
    const char *name;
};

// Cache modifiers, such as MOD_CG, or MOD_NONE.
struct cache_options {
    enum ir_modifier by_default, forced;
};

// What ptxas was told to do with a unit. Zero is what it does untold.
struct ptxas_options {
    bool keeps_products; // none is fused with an addition
    bool is_level_zero, compiles_fastest;
    struct cache_options loads, stores;
    uint32_t max_registers, max_block_threads, min_blocks;
    bool overrides_directives;
    bool has_entries;
    struct names entries; // the only kernels that it compiles
};

#define NO_UNROLL "\"nounroll\"" // a pragma

struct ptx_unit {
    struct ir_text text;
    uint32_t target;
    bool is_for_one_architecture; // as sm_90a is
    bool is_debug, keeps_loops_rolled, maps_doubles;
    struct ptxas_options options;
    struct names private_names;
    ARRAY(struct ptx_file) files; // by number
};

struct ir_module {
    struct arena arena;
    ARRAY(struct ptx_unit) units;
    ARRAY(struct ptx_symbol) symbols;
    struct names public_names;
    ARRAY(uint32_t) kernels, variables; // indices of symbols
    struct names kernel_names;          // to positions in `kernels`
    bool knows_taken_addresses;
};

// The symbol that a name means within a unit, or NULL.
struct ptx_symbol *ptx_lookup(const struct ir_module *module, uint32_t unit, const char *name, size_t length);
// The name of the source file with that number, or NULL.
const char *ptx_file_name(const struct ptx_unit *unit, uint32_t number);
// A lexer for a unit, with no token read yet.
struct lexer ptx_lexer(const struct ir_module *module, uint32_t unit, struct reason *why, jmp_buf *on_error);
// With the string of a top-level .pragma next, reads any options for ptxas in it. It takes no token.
void ptx_read_ptxas_options(struct ir_module *module, struct ptx_unit *unit, struct lexer *lexer);
// The address that a variable's or a function's name stands for. Notes that a function's was taken.
uint64_t ptx_address_of(struct ir_module *module, struct lexer *lexer, struct ptx_symbol *symbol);
// Reads an initialiser, and returns its number of elements. Without `bytes` it only counts them.
uint64_t ptx_read_initialiser(struct ir_module *module, struct lexer *lexer, const struct ptx_symbol *symbol,
                              uint8_t *bytes);
