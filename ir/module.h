// A module is one or more units of PTX, linked. Opening it reads the top level only; a function's body is parsed when
// a kernel that reaches it is built.
#pragma once

#include "ir/ir.h"

// Past these, PTX is refused.
#define IR_MAX_MODULE_BYTES (UINT64_C(1) << 30)
enum {
    IR_MAX_NESTING = 256,          // of scopes, parentheses and initialisers
    IR_MAX_REGISTERS = 1 << 22,    // declared by one function
    IR_MAX_INSTRUCTIONS = 1 << 21, // in one function
    IR_MAX_OPERANDS = 1 << 13,     // of one instruction, where a call's arguments count by the word
    IR_MAX_KERNEL_SIZE = 1 << 24,  // registers and operands, in a kernel and all the functions that it reaches
    IR_MAX_STACK_BYTES = 512 << 10,
    IR_MAX_PARAMETER_BYTES = 32764,
    IR_MAX_SHARED_BYTES = 1 << 24,
};

struct ir_module;

struct ir_text {
    const char *text; // must outlive the module
    size_t length;
};

// A .global or .const variable.
struct ir_variable {
    const char *name;
    uint64_t bytes;
    uint32_t alignment;
    bool is_const, is_managed, has_initialiser;
    uint64_t address; // the device layer sets this before anything is initialised or built
};

struct ir_module *ir_module_open(const struct ir_text *units, size_t count, struct reason *why);
void ir_module_close(struct ir_module *module);

size_t ir_module_variable_count(const struct ir_module *module);
struct ir_variable *ir_module_variable(struct ir_module *module, size_t index);
struct ir_variable *ir_module_find_variable(struct ir_module *module, const char *name);
// Writes a variable's initial value over zeroed bytes.
bool ir_module_initialise(struct ir_module *module, size_t index, void *bytes, struct reason *why);

// Those of ptxas's options for the first unit that bear on a kernel's registers. Zero is none.
struct ir_register_options {
    uint32_t max_registers, max_block_threads, min_blocks;
    bool overrides_directives, is_unoptimised;
    bool is_for_one_architecture; // as sm_90a is
};
struct ir_register_options ir_module_register_options(const struct ir_module *module);

size_t ir_module_kernel_count(const struct ir_module *module);
const char *ir_module_kernel_name(const struct ir_module *module, size_t index);
// Its index, or -1.
int64_t ir_module_find_kernel(const struct ir_module *module, const char *name);
// The name of the kernel that a pointer in device code leads to, or NULL.
const char *ir_module_kernel_at(const struct ir_module *module, uint64_t pointer);
