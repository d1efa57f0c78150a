// The pseudorandom generators, in both C and OpenCL C. A generator has thousands of *lanes*, each a sequence of its
// own, which take turns to give the next results.
#ifndef RAND_PSEUDO_H
#define RAND_PSEUDO_H

#ifndef __OPENCL_VERSION__
#include "libraries/rand/distributions.h"
#endif

enum algorithm {
    XORWOW,   // Marsaglia, "Xorshift RNGs", 2003
    PHILOX,   // Salmon and others, "Parallel random numbers: as easy as 1, 2, 3", 2011
    MRG32K3A, // L'Ecuyer, "Good parameters and implementations for combined multiple recursive generators", 1999
};

enum { XORSHIFT_WORDS = 5, WEYL_STEP = 362437, PHILOX_WORDS = 4, PHILOX_ROUNDS = 10, MRG_ORDER = 3 };
enum { MRG_A12 = 1403580, MRG_A13 = 810728, MRG_A21 = 527612, MRG_A23 = 1370589 }; // the A13 and A23 are subtracted
#define MRG_M1 4294967087UL
#define MRG_M2 4294944443UL

struct lane {
    // XORWOW's shift register and then its sum; Philox's counter and then its key; or MRG32k3a's two recurrences
    uint words[6];
    uint has_spare;
    float spare; // the second of two normal numbers
};

// Where a call starts.
struct cursor {
    uint lanes, lane;
    uint skipped; // results of that lane's turn, which an earlier call has had
};

static inline uint next_xorwow(uint words[6]) {
    uint oldest = words[0] ^ words[0] >> 2;
    for (int i = 0; i + 1 < XORSHIFT_WORDS; i++) words[i] = words[i + 1];
    words[4] ^= words[4] << 4 ^ oldest ^ oldest << 1;
    words[5] += WEYL_STEP;
    return words[4] + words[5];
}

// From 1 to MRG_M1.
static inline uint next_mrg(uint words[6]) {
    uint first = (MRG_A12 * (ulong)words[1] + MRG_A13 * (MRG_M1 - words[0])) % MRG_M1;
    uint second = (MRG_A21 * (ulong)words[5] + MRG_A23 * (MRG_M2 - words[3])) % MRG_M2;
    words[0] = words[1], words[1] = words[2], words[2] = first;
    words[3] = words[4], words[4] = words[5], words[5] = second;
    return first > second ? first - second : first - second + (uint)MRG_M1;
}

static inline void next_philox(uint words[6], uint block[PHILOX_WORDS]) {
    for (int i = 0; i < PHILOX_WORDS; i++) block[i] = words[i];
    for (uint round = 0; round < PHILOX_ROUNDS; round++) {
        ulong low = 0xd2511f53UL * block[0], high = 0xcd9e8d57UL * block[2];
        block[0] = (uint)(high >> 32) ^ block[1] ^ (words[4] + round * 0x9e3779b9U), block[1] = (uint)high;
        block[2] = (uint)(low >> 32) ^ block[3] ^ (words[5] + round * 0xbb67ae85U), block[3] = (uint)low;
    }
    words[1] += !++words[0];
}

static inline uint words_per_fraction(enum algorithm algorithm, enum distribution which) {
    return is_double(which) && algorithm != MRG32K3A ? 2 : 1;
}

static inline uint results_per_turn(enum algorithm algorithm, enum distribution which) {
    return algorithm == PHILOX ? PHILOX_WORDS : starts_normal(which) && which != POISSON_AS_NORMAL ? 2 : 1;
}

// A whole number for BITS, and else a fraction.
static inline double value_of(enum algorithm algorithm, enum distribution which, const uint *words) {
    uint bits = algorithm == MRG32K3A ? (uint)(words[0] * 1.000000048662) : words[0]; // so as to reach 2^32 - 1
    if (which == BITS) return bits;
    if (which == POISSON_BY_TABLE) return word_fraction(bits);
    if (algorithm == MRG32K3A) return words[0] * (1.0 / MRG_M1);
    return is_double(which) ? fraction_of_53_bits(words[0] ^ (ulong)words[1] << 21) : float_fraction(bits);
}

// Gives `count` values as `put` takes them.
static inline void draw(enum algorithm algorithm, enum distribution which, struct lane *lane, uint count,
                        double values[PHILOX_WORDS]) {
    uint words[2 * PHILOX_WORDS] = {0}, width = words_per_fraction(algorithm, which);
    for (uint i = 0; i < count * width; i += algorithm == PHILOX ? PHILOX_WORDS : 1)
        if (algorithm == PHILOX)
            next_philox(lane->words, words + i);
        else
            words[i] = algorithm == XORWOW ? next_xorwow(lane->words) : next_mrg(lane->words);
    for (ulong i = 0; i < count; i++) values[i] = value_of(algorithm, which, words + i * width);
    for (uint i = 0; starts_normal(which) && i < count; i += 2)
        if (is_double(which))
            double_normals(values[i], values[i + 1], values + i);
        else
            float_normals((float)values[i], (float)values[i + 1], values + i);
}

static inline void take_turn(enum algorithm algorithm, enum distribution which, struct lane *lane,
                             double values[PHILOX_WORDS]) {
    uint count = results_per_turn(algorithm, which);
    if (count > 1 || !starts_normal(which)) {
        draw(algorithm, which, lane, count, values);
        return;
    }
    values[0] = lane->spare;
    lane->has_spare = !lane->has_spare;
    if (!lane->has_spare) return;
    draw(algorithm, which, lane, 2, values);
    lane->spare = (float)values[1];
}

// The lanes that a call gives a turn.
static inline uint busy_lanes(enum algorithm algorithm, enum distribution which, struct order order,
                              struct cursor cursor) {
    ulong each = results_per_turn(algorithm, which), turns = (cursor.skipped + order.count + each - 1) / each;
    return turns < cursor.lanes ? (uint)turns : cursor.lanes;
}

// Does all turns of the nth lane from the cursor. A turn that is cut short is taken again by the next call.
static inline void run_lane(enum algorithm algorithm, enum distribution which, struct order order, struct cursor cursor,
                            uint nth, GLOBAL struct lane *lanes, GLOBAL const struct column *table,
                            GLOBAL void *results) {
    GLOBAL struct lane *home = lanes + (cursor.lane + nth) % cursor.lanes;
    struct lane lane = *home;
    long each = results_per_turn(algorithm, which), count = (long)order.count;
    for (long first = nth * each - cursor.skipped; first < count; first += cursor.lanes * each) {
        struct lane next = lane;
        double values[PHILOX_WORDS] = {0};
        take_turn(algorithm, which, &next, values);
        for (long i = 0; i < each; i++)
            if (first + i >= 0 && first + i < count) put(which, order, table, results, first + i, values[i]);
        if (first + each <= count) lane = next;
    }
    *home = lane;
}

#endif
