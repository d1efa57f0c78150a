// The starting state of each lane. Lanes are stretches of one sequence, far apart. XORWOW's and MRG32k3a's steps are
// linear, so a power of a step's matrix jumps there.
#include "libraries/rand/rand.h"

#include <pthread.h>
#include <string.h>

enum { XORWOW_SPACING_LOG2 = 67, MRG_SPACING_LOG2 = 76, SEED_SPACING = 3133713 };
enum { WORD_BITS = 32, XORSHIFT_BITS = XORSHIFT_WORDS * WORD_BITS, MRG_WORDS = 2 * MRG_ORDER };

// A linear map, as the image of each unit state: one for each bit of XORWOW's register, or each word of MRG32k3a.
struct jump {
    enum algorithm algorithm;
    struct lane images[XORSHIFT_BITS];
};

static unsigned unit_count(enum algorithm algorithm) { return algorithm == XORWOW ? XORSHIFT_BITS : MRG_WORDS; }

// XORWOW's sum is not linear, and stays.
static struct lane jump_xorwow(const struct jump *jump, struct lane from) {
    struct lane to = {.words[XORSHIFT_WORDS] = from.words[XORSHIFT_WORDS]};
    for (unsigned word = 0; word < XORSHIFT_WORDS; word++)
        for (uint32_t bits = from.words[word]; bits; bits &= bits - 1) {
            const struct lane *image = &jump->images[word * WORD_BITS + __builtin_ctz(bits)];
            for (unsigned i = 0; i < XORSHIFT_WORDS; i++) to.words[i] ^= image->words[i];
        }
    return to;
}

static uint32_t reduce(uint64_t value, unsigned word) { return word < MRG_ORDER ? value % MRG_M1 : value % MRG_M2; }

static struct lane jump_mrg(const struct jump *jump, struct lane from) {
    struct lane to = {0};
    for (unsigned i = 0; i < MRG_WORDS; i++)
        for (unsigned first = i - i % MRG_ORDER, unit = first; unit < first + MRG_ORDER; unit++)
            to.words[i] = reduce(to.words[i] + (uint64_t)from.words[unit] * jump->images[unit].words[i], i);
    return to;
}

static struct lane jumped(const struct jump *jump, struct lane from) {
    return jump->algorithm == XORWOW ? jump_xorwow(jump, from) : jump_mrg(jump, from);
}

static void step(enum algorithm algorithm, struct lane *lane) {
    (algorithm == XORWOW ? next_xorwow : next_mrg)(lane->words);
}

static void square(struct jump *jump) {
    struct jump half = *jump;
    for (unsigned i = 0; i < unit_count(jump->algorithm); i++) jump->images[i] = jumped(&half, half.images[i]);
}

// Over steps * 2^scale steps.
static struct jump *make_jump(enum algorithm algorithm, uint64_t steps, unsigned scale) {
    struct jump *jump = NEW(struct jump);
    jump->algorithm = algorithm;
    for (unsigned i = 0; i < unit_count(algorithm); i++)
        if (algorithm == XORWOW)
            jump->images[i].words[i / WORD_BITS] = 1U << i % WORD_BITS;
        else
            jump->images[i].words[i] = 1;
    for (int bit = steps ? 63 - __builtin_clzl(steps) : -1; bit >= 0; bit--) {
        square(jump);
        for (unsigned i = 0; steps >> bit & 1 && i < unit_count(algorithm); i++) step(algorithm, &jump->images[i]);
    }
    while (scale--) square(jump);
    return jump;
}

static struct jump *to_next_xorwow_lane, *to_next_mrg_lane;

static void make_lane_jumps(void) {
    to_next_xorwow_lane = make_jump(XORWOW, 1, XORWOW_SPACING_LOG2);
    to_next_mrg_lane = make_jump(MRG32K3A, 1, MRG_SPACING_LOG2);
}

// The papers' own starting states, mixed with the seed as cuRAND does.
static struct lane seeded_xorwow(uint64_t seed) {
    uint32_t a = 1099087573U * ((uint32_t)seed ^ 0xaad26b49), b = 2591861531U * ((uint32_t)(seed >> 32) ^ 0xf7dcefdd);
    return (struct lane){
        .words = {123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a, 6615241 + a + b}};
}

static struct lane seeded_mrg(uint64_t seed) {
    uint64_t halves[] = {(uint32_t)seed ^ 0x55555555, seed >> 32 ^ 0xaaaaaaaa};
    struct lane lane = {0};
    for (unsigned i = 0; i < MRG_WORDS; i++) lane.words[i] = reduce(12345 * (seed ? halves[i % 2] : 1), i);
    return lane;
}

// Each lane has had `turns`, and those before the cursor one more.
static void seed_linear(const struct generator *generator, uint64_t turns, unsigned ahead, struct lane *lanes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_lane_jumps);
    enum algorithm algorithm = generator->type->algorithm;
    struct jump *to_offset = make_jump(algorithm, turns, 0);
    for (unsigned i = 0; i < generator->cursor.lanes; i++) {
        if (i && generator->ordering != ORDER_SEEDED) {
            lanes[i] = jumped(algorithm == XORWOW ? to_next_xorwow_lane : to_next_mrg_lane, lanes[i - 1]);
            continue;
        }
        uint64_t seed = generator->seed + (uint64_t)i * SEED_SPACING;
        lanes[i] = jumped(to_offset, algorithm == XORWOW ? seeded_xorwow(seed) : seeded_mrg(seed));
        if (algorithm == XORWOW) lanes[i].words[XORSHIFT_WORDS] += (uint32_t)turns * WEYL_STEP;
    }
    for (unsigned i = 0; i < ahead; i++) step(algorithm, &lanes[i]);
    free(to_offset);
}

static void seed_philox(const struct generator *generator, uint64_t turns, unsigned ahead, struct lane *lanes) {
    for (unsigned i = 0; i < generator->cursor.lanes; i++) {
        uint64_t counter_and_key[] = {turns + (i < ahead), i, generator->seed};
        memcpy(lanes[i].words, counter_and_key, sizeof counter_and_key);
    }
}

void seed_lanes(struct generator *generator) {
    const struct generator_type *type = generator->type;
    unsigned count = generator->ordering == ORDER_LEGACY    ? type->legacy_lanes
                     : generator->ordering == ORDER_DYNAMIC ? type->dynamic_lanes
                                                            : type->lanes;
    unsigned each = results_per_turn(type->algorithm, BITS);
    uint64_t turns = generator->offset / each;
    // With no offset, cuRAND stays within the first turn where it was.
    unsigned skipped = generator->offset ? generator->offset % each : generator->cursor.skipped;
    generator->cursor = (struct cursor){count, turns % count, skipped};
    struct lane *lanes = NEW_ARRAY(struct lane, count);
    (type->algorithm == PHILOX ? seed_philox : seed_linear)(generator, turns / count, turns % count, lanes);
    generator->state = (struct table){lanes, count * sizeof *lanes, NULL};
}
