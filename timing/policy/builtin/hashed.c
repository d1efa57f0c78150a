// Multiplicative hashes, so that no stride keeps to a few sets, channels or banks.
#include "timing/policy/builtin/spread.h"
#include "timing/policy/plugin.h"

static uint32_t set_of(const struct tw_self *self, uint32_t line, uint32_t count) {
    (void)self;
    return (uint64_t)(line * 0x9e3779b9) * count >> 32;
}

static uint32_t deal(const struct tw_self *self, uint32_t number, uint32_t count) {
    (void)self;
    return deal_hashed(number, count);
}

const struct tw_policy hashed_index = {TW_INDEX, "hashed", .set_of = set_of};
const struct tw_policy hashed_address_map = {TW_ADDRESS_MAP, "hashed", .channel_of = deal, .bank_of = deal};
