// For the files of the default policies, which the model also includes as its own (timing/policy/inlined.h).
#pragma once

#include "timing/policy/plugin.h"

#ifndef BUILTIN_POLICY
#define BUILTIN_POLICY const struct tw_policy
#endif

// Defines a policy whose one hook always gives the same answer.
#define CONSTANT_POLICY(variable, kind, name, type, hook, answer)                                                      \
    static inline type variable##_hook(struct tw_self *self, const struct tw_request *request) {                       \
        (void)self, (void)request;                                                                                     \
        return answer;                                                                                                 \
    }                                                                                                                  \
    BUILTIN_POLICY variable = {kind, name, .hook = variable##_hook}
