// The state shared by the parts that parse a function.
#pragma once

#include "ir/kernel.h"
#include "ir/ptx/symbols.h"

// A name declared within a function.
struct local {
    enum local_kind {
        LOCAL_REGISTER,       // `count` of them from `index` on: a vector has several
        LOCAL_REGISTER_RANGE, // %r<count>
        LOCAL_SLOT,           // a .param of a function or a call, held in `count` registers from `index` on
        LOCAL_BANK,           // a kernel's parameter, at offset `index`
        LOCAL_STACK,          // at offset `index` of the frame
        LOCAL_SHARED,         // the object at `index`, once it has been used
        LOCAL_LABEL,
        LOCAL_LIST, // a label of .branchtargets or .callprototype, at `position`
    } kind;
    struct token name;
    uint32_t index, count, bytes, alignment;
    uint16_t object;     // a variable's number among the kernel's objects, or 0
    bool is_input;       // a parameter of the function being read
    uint32_t stack_copy; // of a slot whose address is taken, or UNPLACED
    struct position position;
    uint32_t shadowed; // the outer local of the same name
};
#define UNPLACED UINT32_MAX

// An operand as written, before the signature gives it a type.
struct written {
    struct ir_operand operand;
    struct number number; // for a literal; otherwise its type is IR_UNTYPED
    uint32_t local;       // the slot or list that it names, or NAME_ABSENT
    enum ir_space space;  // of the variable that it names
    uint16_t item;        // which of the comma-separated items it belongs to
    bool in_list;
};

struct parser {
    struct ir_module *module;
    struct ir_kernel *kernel;
    struct lexer lexer;
    jmp_buf on_error;
    uint32_t *placements;    // for each symbol of the module: its function's index or its object's, or UNPLACED
    ARRAY(uint32_t) reached; // the symbol behind each of the kernel's functions
    uint32_t dynamic_shared_alignment;
    bool calls_through_pointers;
    uint64_t size; // as IR_MAX_KERNEL_SIZE counts it

    // The function being read:
    struct ir_function *function;
    uint32_t unit;
    bool keeps_loops_rolled;
    ARRAY(struct local) locals;
    struct names local_names, range_names;
    ARRAY(struct ir_operand) results;
    ARRAY(struct ir_inst) prologue;
    ARRAY(struct ir_source *) sources;
    struct ir_operand frame, carry; // registers, made when first needed

    // The instruction being read:
    struct ir_inst inst;
    char shape[16]; // a wgmma's, as written: there are too many to be modifiers
    ARRAY(struct written) written;
    ARRAY(struct ir_operand) operands;
};

// Appends an instruction with the guard and position of the one being read.
#define EMIT(parser, ...)                                                                                              \
    array_push(&(parser)->function->code, IR_MAKE((parser)->function, &(parser)->inst, __VA_ARGS__))

// scope.c
// Counts registers or operands against the kernel's limit.
void add_to_size(struct parser *parser, uint64_t count);
struct local *declare_local(struct parser *parser, struct token name, enum local_kind kind);
// Returns NULL if there is none. For a member of a range, `member` gets its number.
struct local *find_local(struct parser *parser, struct token name, uint32_t *member);
void close_scope(struct parser *parser, size_t first_local);
// Declares one name of a .reg or .param declaration.
struct local *declare_registers(struct parser *parser, const struct declaration *declaration);
struct local *declare_slot(struct parser *parser, const struct declaration *declaration);
// One slot, or a range of them such as %P<2>.
void declare_slots(struct parser *parser, const struct declaration *declaration);
uint32_t place_on_stack(struct parser *parser, uint64_t bytes, uint32_t alignment);
uint32_t place_in_shared(struct parser *parser, uint64_t bytes, uint32_t alignment);
struct ir_operand whole_register(const struct parser *parser, uint32_t index);

// operands.c
// Reads operands up to the semicolon into `written`.
void read_operands(struct parser *parser);
struct written read_operand(struct parser *parser);
// Gives a written operand its type. A special register or an address with an offset first goes into a register.
struct ir_operand typed_operand(struct parser *parser, const struct written *written, enum ir_type type);
// The local address of a place in the running function's frame.
struct ir_operand stack_address(struct parser *parser, uint64_t offset);

// objects.c
// Returns its number, or 0 if the kernel has too many.
uint16_t add_object(struct parser *parser, struct token name, struct ir_object object);
// Until this has run, an immediate that is an object's address has that object's number as its index.
void mark_objects(struct parser *parser, struct ir_function *function);

// instruction.c
void read_instruction(struct parser *parser);

// ptxas_options.c
// Does to the function just read, and to its kernel's bounds, what the options of its unit ask.
void apply_ptxas_options(struct parser *parser);

// pragmas.c
// Reads the rest of the statement, in a function's body or before it.
void read_pragma(struct parser *parser, bool is_in_body);

// matrices.c
void emit_matrix_product(struct parser *parser);
void emit_matrix_move(struct parser *parser);
void emit_fragment_transfer(struct parser *parser);
// Whether some product has these types of D, A and B.
bool multiplies_types(const enum ir_type *types);
void check_product_modifiers(struct parser *parser);
// Gives the operands of a list the type of their registers.
struct ir_operand *expect_registers(struct parser *parser, unsigned group, unsigned count, enum ir_type element);
// Appends an instruction that the whole warp takes part in. Its last source says so.
void emit_for_warp(struct parser *parser, struct ir_inst inst);

// warp_groups.c
void emit_group_product(struct parser *parser);
void emit_group_control(struct parser *parser);

// synchronisation.c
void emit_async_copy(struct parser *parser);
// Repeats a poll, which gets the sources of the instruction being read, until its result is false.
void emit_polling_loop(struct parser *parser, enum ir_opcode poll);
// Makes the function just read give back, when it returns, what it has taken with alloca.
void release_allocas(struct parser *parser);

// bulk.c
void emit_bulk_copy(struct parser *parser);
void emit_map_replacement(struct parser *parser);
void emit_map_copy(struct parser *parser);

// textures.c
void emit_texture_fetch(struct parser *parser);
void emit_surface_access(struct parser *parser);

// video.c
void read_video_operands(struct parser *parser);

// device_runtime.c
// If the name is that of one of its functions, adds the first two sources of an IR_DEVICE_CALL to `operands`.
bool read_device_call(struct parser *parser, struct token name, bool is_defined);
// Once `operands` holds the call's results and all its sources.
void emit_device_call(struct parser *parser, unsigned result_count);

// calls.c
void read_call(struct parser *parser);
// Makes a function part of the kernel, to be read later, and returns its index there.
uint32_t reach_function(struct parser *parser, const struct ptx_symbol *symbol);
// Turns the ld.param or st.param being read into moves from or to its slot's registers.
void access_slot(struct parser *parser, const struct local *slot);
// Gives a slot a copy on the stack, and returns its offset.
uint32_t spill_slot(struct parser *parser, struct local *slot);
void emit_return(struct parser *parser);

// clusters.c
void emit_arrival(struct parser *parser);
void emit_async_store(struct parser *parser);
bool find_cluster_register(struct parser *parser, struct token name, struct ir_operand *operand);
