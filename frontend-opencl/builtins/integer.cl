// The integer functions that libclc gets wrong, or makes far longer than they need be.
#include "builtins.h"

FUNCTION2(long, mul_hi, a, b) { return (__int128)a * b >> 64; }
FUNCTION2(ulong, mul_hi, a, b) { return (unsigned __int128)a * b >> 64; }

FUNCTION3(long, mad_sat, a, b, c) {
    __int128 sum = (__int128)a * b + c;
    return sum == (long)sum ? (long)sum : sum < 0 ? LONG_MIN : LONG_MAX;
}

// NVIDIA's mad24 multiplies all 32 bits, though its mul24 does not.
FUNCTION3(uint, mad24, a, b, c) { return a * b + c; }
FUNCTION3(int, mad24, a, b, c) { return (uint)a * b + c; }

// libclc's first pack the signs into a number, a bit at a time.
#define SIGNS(n, low, high, type)                                                                                      \
    BUILTIN int any(type##n a) { return any(a.low) | any(a.high); }                                                    \
    BUILTIN int all(type##n a) { return all(a.low) & all(a.high); }
#define ANY_AND_ALL(type)                                                                                              \
    BUILTIN int any(type a) { return a < 0; }                                                                          \
    BUILTIN int all(type a) { return a < 0; }                                                                          \
    EACH_WIDTH(SIGNS, type)

ANY_AND_ALL(int)
ANY_AND_ALL(long)
