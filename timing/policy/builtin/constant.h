#pragma once

#include "timing/policy/plugin.h"

// Defines a policy whose one hook always gives the same answer.
#define CONSTANT_POLICY(variable, kind, name, type, hook, answer)                                                      \
    static type variable##_hook(struct tw_self *self, const struct tw_request *request) {                              \
        (void)self, (void)request;                                                                                     \
        return answer;                                                                                                 \
    }                                                                                                                  \
    const struct tw_policy variable = {kind, name, .hook = variable##_hook}
