// No hash: neighbours go to neighbouring sets, channels or banks.
#include "timing/policy/plugin.h"

static uint32_t spread(const struct tw_self *self, uint32_t number, uint32_t count) {
    (void)self;
    return number % count;
}

const struct tw_policy linear_index = {TW_INDEX, "linear", .set_of = spread};
const struct tw_policy linear_address_map = {TW_ADDRESS_MAP, "linear", .channel_of = spread, .bank_of = spread};
