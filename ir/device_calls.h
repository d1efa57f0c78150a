// A kernel's calls of CUDA's device runtime. Each becomes an IR_DEVICE_CALL, which the device serves at the commit.
// Its sources are the call, its variant and its arguments; its results are its value, its outcome and its outputs.
#pragma once

enum ir_device_call {
#define CALL(id, ...) IR_CALL_##id,
#include "ir/device_calls.def"
#undef CALL
};

enum ir_call_flag {
    IR_QUEUES_WORK = 1,
    IR_MAY_REPEAT = 2, // it may have to wait for other work
};

enum ir_call_variant {
    IR_OF_FIRST_RUNTIME = 1,
    IR_WITH_THREADS_STREAM = 2, // stream 0 is the thread's own, and not its block's
};

enum ir_call_outcome { IR_RETURNS, IR_STORES_OUTPUTS, IR_REPEATS };

enum { IR_MOST_CALL_ARGUMENTS = 10, IR_MOST_CALL_OUTPUTS = 5 };

static inline unsigned ir_call_flags(enum ir_device_call call) {
    static const unsigned char flags[] = {
#define CALL(id, name, arguments, type, outputs, flags) flags,
#include "ir/device_calls.def"
#undef CALL
    };
    return flags[call];
}
