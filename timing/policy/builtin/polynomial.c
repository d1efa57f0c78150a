// The remainder by an irreducible polynomial over GF(2). Over 2^k places, it spreads every stride that is a power of
// two perfectly.
#include "timing/policy/builtin/common/spread.h"
#include "timing/policy/plugin.h"

// By degree.
static const uint32_t polynomials[] = {0x1,   0x3,   0x7,   0xb,    0x13,   0x25,   0x43,   0x83,   0x11d,
                                       0x211, 0x409, 0x805, 0x1053, 0x201b, 0x4443, 0x8003, 0x1100b};

static uint32_t spread(const struct tw_self *self, uint32_t number, uint32_t count) {
    (void)self;
    if (count == 1) return 0;
    unsigned degree = MIN(32 - __builtin_clz(count - 1), (int)COUNT_OF(polynomials) - 1);
    uint64_t rest = (uint64_t)(number / count) << degree; // the low bits are their own remainder
    while (rest >> degree) rest ^= (uint64_t)polynomials[degree] << (63 - __builtin_clzll(rest) - degree);
    return mix_place(number, rest, count);
}

const struct tw_policy polynomial_index = {TW_INDEX, "polynomial", .set_of = spread};
const struct tw_policy polynomial_address_map = {TW_ADDRESS_MAP, "polynomial", .channel_of = spread, .bank_of = spread};
