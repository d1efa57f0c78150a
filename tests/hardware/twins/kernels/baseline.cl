// A kernel that lasts as long through both APIs. What its times differ by is the difference in the cost of a launch.
#include "dialect.h"

HELPER uint cycles(void) {
    uint now;
    __asm__ volatile("mov.u32 %0, %%clock;" : "=r"(now));
    return now;
}

// baseline: 4 of 256; new_ints 40000
KERNEL void idle(GLOBAL int *out, uint length) {
    uint start = cycles();
    while (cycles() - start < length) continue;
    out[ID] = 1;
}
