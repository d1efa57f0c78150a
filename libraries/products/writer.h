// Writes a kernel's PTX. Each function here and in the files that use it adds instructions, and gives back the names of
// the registers that will hold its results.
#pragma once

#include "base/arena.h"
#include "libraries/products/plan.h"

#include <stddef.h>
#include <stdio.h>

typedef const char *reg;

enum register_class { PRED, B16, B32, B64, REGISTER_CLASSES };
enum { MOST_SUMS = 128 }; // of a thread

struct writer {
    const struct variant *variant;
    FILE *body;
    struct arena names;
    unsigned counts[REGISTER_CLASSES], labels;
    reg thread, lane, warp;
    reg batch, part, origins[2]; // of the block's tile
    reg first_step, end_step;
    reg barriers, tiles; // in shared memory
    // Four for each block of 16 rows by 8 columns, row by row. Lane 4 g + t has rows g and g + 8, columns 2 t and 2 t
    // + 1.
    reg sums[MOST_SUMS];
};

// writer.c

// One instruction, without its semicolon.
void emit(struct writer *w, const char *format, ...) PRINTF_LIKE(2);
// Likewise, where `$` stands for a new register of the class, which is returned.
reg compute(struct writer *w, enum register_class class, const char *format, ...) PRINTF_LIKE(3);
reg new_register(struct writer *w, enum register_class class);
const char *new_label(struct writer *w);
void place_label(struct writer *w, const char *label);
// As "{a, b}", or the one register alone.
const char *listed(struct writer *w, const reg *registers, unsigned count);
// The whole module, for the caller to free.
char *module_text(const struct writer *w, const char *kernel, unsigned threads, const char *body);

const char *type_name(enum number_type type);
static inline enum register_class class_of(enum number_type type) { return type == NUMBER_F64 ? B64 : B32; }
reg zero(struct writer *w, enum register_class class);
reg plus(struct writer *w, reg value, unsigned constant);
// The divisor is a power of two.
reg quotient_of(struct writer *w, reg value, unsigned divisor);
reg remainder_of(struct writer *w, reg value, unsigned divisor);
// `to` is a type of sums. Narrower values lie in the low bits of a B32.
reg widen(struct writer *w, reg value, enum number_type from, enum number_type to);
reg narrow(struct writer *w, reg value, enum number_type from, enum number_type to);
// `access` is as "ld.global", and `guard` a predicate or NULL. A load that is not made gives zeros.
void load(struct writer *w, reg guard, const char *access, enum number_type type, reg *values, unsigned count,
          reg address);
void store(struct writer *w, reg guard, const char *access, enum number_type type, const reg *values, unsigned count,
           reg address);

// places.c

reg argument_at(struct writer *w, enum register_class class, size_t offset);
#define AT(field) offsetof(struct arguments, field)
#define ARGUMENT_32(w, field) argument_at(w, B32, AT(field))
#define ARGUMENT_64(w, field) argument_at(w, B64, AT(field))

// Returns the remainder, and leaves the quotient in `index`. `divisor` is the offset of an argument.
reg take_digit(struct writer *w, reg *index, size_t divisor);

struct index_digits {
    enum axis axis;
    reg digits[MOST_DIGITS];
};

struct index_digits position_of(struct writer *w, enum axis axis, reg index);
// In each of these, `tensor` or `window` is the offset of an argument.
reg batch_address(struct writer *w, size_t tensor, bool is_listed);
reg first_stride(struct writer *w, size_t tensor, enum axis axis);
// Adds the position's share to an address or a coordinate, which may be "0".
reg advance_address(struct writer *w, reg address, size_t tensor, const struct index_digits *position);
reg advance_coordinate(struct writer *w, reg coordinate, size_t window, const struct index_digits *position);
// The place of a chunk within a tile in shared memory.
reg swizzled(struct writer *w, reg line, reg chunk);
static inline unsigned factor_offset(const struct variant *variant, enum axis side) {
    return side == ROWS ? 0 : variant->tile.sides[ROWS] * TILE_LINE_BYTES;
}

// multiply.c

static inline unsigned warp_side(const struct variant *variant, enum axis side) {
    return variant->tile.sides[side] / variant->tile.warps[side];
}
static inline unsigned sum_count(const struct variant *variant) {
    return warp_side(variant, ROWS) * warp_side(variant, COLUMNS) / 32;
}
// The warp's first row or column within the tile.
reg warp_origin(struct writer *w, enum axis side);
// Adds the product of a stage in shared memory to the sums.
void multiply_stage(struct writer *w, reg stage);
// Returns once only so many stages, the latest, are still being multiplied.
void await_stages(struct writer *w, unsigned left);

// The two loops over the steps: fetch_by_threads.c and fetch_by_tma.c

void sum_fetching_by_threads(struct writer *w);
// A further warp, the block's last, fetches and then exits.
void sum_fetching_by_tma(struct writer *w);

// finish.c

// From the sums, or from their parts in memory, to the output.
void finish_tile(struct writer *w);

// kernel.c

char *kernel_name(const struct variant *variant);
char *kernel_ptx(const struct variant *variant, const char *name);
unsigned block_threads(const struct variant *variant);
