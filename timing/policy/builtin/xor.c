// The low bits of a number, mixed with the next higher ones.
#include "timing/policy/builtin/common/spread.h"
#include "timing/policy/plugin.h"

static uint32_t spread(const struct tw_self *self, uint32_t number, uint32_t count) {
    (void)self;
    return mix_place(number, number / count, count);
}

const struct tw_policy xor_index = {TW_INDEX, "xor", .set_of = spread};
const struct tw_policy xor_address_map = {TW_ADDRESS_MAP, "xor", .channel_of = spread, .bank_of = spread};
