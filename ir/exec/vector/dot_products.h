// The tensor core's arithmetic, for mma and wgmma alike: it adds the products of factors.h to a tile of 16 by 8 sums.
#pragma once

#include "ir/exec/vector/factors.h"

// Rows as in mma's registers: the even and the odd columns of A's first band, then those of its second. Halves are
// packed, so they take two rows. Both sides may be the same rows.
enum { TILE_ROWS = 4 };
struct tile_sums {
    const u32 *from[TILE_ROWS];
    u32 *to[TILE_ROWS];
};

// Products are exact. They and the addend are aligned to the largest exponent among them and truncated, and then added
// exactly. A sum of singles is truncated too, and one of halves is rounded to nearest.
struct adder {
    uint64_t terms;         // a bit for each that it takes
    enum ir_type type;      // of the sums
    unsigned aligned_bits;  // what a term keeps below the point
    unsigned fraction_bits; // what a single keeps
};

#define FULL_ADDER(terms, type)                                                                                        \
    { terms, type, 25, 23 }

void FOR_THIS_ISA(add_floats)(const struct a_factors *a, const struct b_factors *b, const struct adder *adder,
                              const struct tile_sums *sums);

enum integer_sum { WRAPS, SATURATES, COUNTS_COMMON_BITS, COUNTS_DIFFERENCES };
enum integer_sum FOR_THIS_ISA(integer_sum_of)(const struct ir_inst *inst);
void FOR_THIS_ISA(add_integers)(const struct a_factors *a, const struct b_factors *b, unsigned terms,
                                enum integer_sum kind, const struct tile_sums *sums);
