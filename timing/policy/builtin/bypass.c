// Which loads and stores pass L1 by.
#include "timing/policy/builtin/constant.h"
#include "timing/policy/plugin.h"

CONSTANT_POLICY(no_bypass, TW_BYPASS, "none", bool, bypasses, false);
CONSTANT_POLICY(all_bypass, TW_BYPASS, "all", bool, bypasses, true);

static bool is_global(struct tw_self *self, const struct tw_request *request) {
    (void)self;
    return !request->is_local && request->warp->instruction->category != TW_TEXTURE;
}

const struct tw_policy global_bypass = {TW_BYPASS, "global", .bypasses = is_global};

static void read_limit(struct tw_self *self) { *(unsigned *)self->state = (unsigned)tw_number(self, "bypass_lines"); }

static bool is_scattered(struct tw_self *self, const struct tw_request *request) {
    return request->lines > *(unsigned *)self->state;
}

const struct tw_policy scattered_bypass = {TW_BYPASS, "scattered", sizeof(unsigned), .start = read_limit,
                                           .bypasses = is_scattered};
