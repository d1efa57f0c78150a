// The hash of Fermi's L1, for 32 or 64 sets: address bits 7 to 11, mixed with bits 13, 14, 15, 17 and 19.
#include "timing/policy/plugin.h"

static uint32_t set_of(const struct tw_self *self, uint32_t line, uint32_t count) {
    (void)self;
    return (line ^ ((line >> 6 & 7) | (line >> 10 & 1) << 3 | (line >> 12 & 1) << 4)) % count;
}

const struct tw_policy fermi_index = {TW_INDEX, "fermi", .set_of = set_of};
