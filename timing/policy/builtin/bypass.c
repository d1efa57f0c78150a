// Which loads and stores pass L1 by.
#include "timing/policy/builtin/common/builtin.h"

CONSTANT_POLICY(no_bypass, TW_BYPASS, "none", bool, bypasses, false);
CONSTANT_POLICY(all_bypass, TW_BYPASS, "all", bool, bypasses, true);

static bool is_global_access(struct tw_self *self, const struct tw_request *request) {
    (void)self;
    return !request->is_local && request->warp->instruction->category != TW_TEXTURE;
}

BUILTIN_POLICY global_bypass = {TW_BYPASS, "global", .bypasses = is_global_access};

static void read_bypass_lines(struct tw_self *self) {
    *(unsigned *)self->state = (unsigned)tw_number(self, "bypass_lines");
}

static bool is_scattered_access(struct tw_self *self, const struct tw_request *request) {
    return request->lines > *(unsigned *)self->state;
}

BUILTIN_POLICY scattered_bypass = {TW_BYPASS, "scattered", sizeof(unsigned), .start = read_bypass_lines,
                                   .bypasses = is_scattered_access};
