// Copies by a whole work-group. Each work-item moves its share at once, between pragmas that tell the checkers which
// event the accesses belong to.
#include "builtins.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define TELL(what, event) __asm__ volatile(".pragma \"twinwarp " what " %0\";" ::"l"(event) : "memory")

// A new event is named after the destination, which no other copy in flight may have. An address may be 0.
HELPER ulong begin_copy(event_t given, ulong destination) {
    ulong event = __builtin_astype(given, ulong) ?: destination + 1;
    TELL("async_event", event);
    return event;
}

#define STRIDED(type, to_space, from_space, to_step, from_step)                                                        \
    BUILTIN event_t async_work_group_strided_copy(to_space type *to, const from_space type *from, size_t count,        \
                                                  size_t stride, event_t given) {                                      \
        ulong event = begin_copy(given, (ulong)to);                                                                    \
        size_t items = get_local_size(0) * get_local_size(1) * get_local_size(2);                                      \
        for (size_t i = get_local_linear_id(); i < count; i += items) to[i * to_step] = from[i * from_step];           \
        TELL("async_event", 0UL);                                                                                      \
        return __builtin_astype(event, event_t);                                                                       \
    }                                                                                                                  \
    BUILTIN event_t async_work_group_copy(to_space type *to, const from_space type *from, size_t count,                \
                                          event_t given) {                                                             \
        return async_work_group_strided_copy(to, from, count, 1, given);                                               \
    }
#define BOTH_WAYS(type) STRIDED(type, local, global, 1, stride) STRIDED(type, global, local, stride, 1)
// As on NVIDIA's platform, a vector of three has no fourth component copied.
#define COPIES(type)                                                                                                   \
    BOTH_WAYS(type) BOTH_WAYS(type##2) BOTH_WAYS(type##3) BOTH_WAYS(type##4) BOTH_WAYS(type##8) BOTH_WAYS(type##16)

COPIES(char)
COPIES(uchar)
COPIES(short)
COPIES(ushort)
COPIES(int)
COPIES(uint)
COPIES(long)
COPIES(ulong)
COPIES(half)
COPIES(float)
COPIES(double)

BUILTIN void wait_group_events(int count, event_t *events) {
    for (int i = 0; i < count; i++) TELL("async_wait", __builtin_astype(events[i], ulong));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
