// The conversions that one cvt instruction does, where libclc compares and corrects.
#include "builtins.h"

#define CONVERSION(to, from, name, instruction, to_register, from_register, wide)                                      \
    BUILTIN to convert_##to##name(from x) {                                                                            \
        wide result;                                                                                                   \
        __asm__(instruction " %0, %1;" : "=" to_register(result) : from_register(x));                                  \
        return result;                                                                                                 \
    }                                                                                                                  \
    WIDER(2, x, y, , , to, from, name)                                                                                 \
    WIDER(3, xy, z, 2, , to, from, name)                                                                               \
    WIDER(4, lo, hi, 2, 2, to, from, name)                                                                             \
    WIDER(8, lo, hi, 4, 4, to, from, name)                                                                             \
    WIDER(16, lo, hi, 8, 8, to, from, name)
#define WIDER(n, low, high, low_n, high_n, to, from, name)                                                             \
    BUILTIN to##n convert_##to##n##name(from##n a) {                                                                   \
        return (to##n)(convert_##to##low_n##name(a.low), convert_##to##high_n##name(a.high));                          \
    }

// cvt saturates. It turns a NaN into 0 or, if either type has 64 bits, into a lone top bit, as NVIDIA's functions do.
#define TO_WHOLE(to, from, sat, types, ...)                                                                            \
    CONVERSION(to, from, sat, "cvt.rzi." types, __VA_ARGS__)                                                           \
    CONVERSION(to, from, sat##_rtz, "cvt.rzi." types, __VA_ARGS__)                                                     \
    CONVERSION(to, from, sat##_rte, "cvt.rni." types, __VA_ARGS__)                                                     \
    CONVERSION(to, from, sat##_rtn, "cvt.rmi." types, __VA_ARGS__)                                                     \
    CONVERSION(to, from, sat##_rtp, "cvt.rpi." types, __VA_ARGS__)
#define FROM_REALS(to, sat, type, constraint, wide)                                                                    \
    TO_WHOLE(to, float, sat, type ".f32", constraint, "f", wide)                                                       \
    TO_WHOLE(to, double, sat, type ".f64", constraint, "d", wide)

FROM_REALS(char, _sat, "s8", "h", short)
FROM_REALS(uchar, _sat, "u8", "h", ushort)
FROM_REALS(short, _sat, "s16", "h", short)
FROM_REALS(ushort, _sat, "u16", "h", ushort)
FROM_REALS(int, _sat, "s32", "r", int)
FROM_REALS(uint, _sat, "u32", "r", uint)
FROM_REALS(long, _sat, "s64", "l", long)
FROM_REALS(ulong, _sat, "u64", "l", ulong)
// NVIDIA's saturate unasked. libclc's do so too, except to a byte.
FROM_REALS(char, , "s8", "h", short)
FROM_REALS(uchar, , "u8", "h", ushort)

#define DIRECTED(to, from, types, to_register, from_register)                                                          \
    CONVERSION(to, from, _rtz, "cvt.rz." types, to_register, from_register, to)                                        \
    CONVERSION(to, from, _rtn, "cvt.rm." types, to_register, from_register, to)                                        \
    CONVERSION(to, from, _rtp, "cvt.rp." types, to_register, from_register, to)

DIRECTED(float, int, "f32.s32", "f", "r")
DIRECTED(float, uint, "f32.u32", "f", "r")
DIRECTED(float, long, "f32.s64", "f", "l")
DIRECTED(float, ulong, "f32.u64", "f", "l")
DIRECTED(float, double, "f32.f64", "f", "d")
DIRECTED(double, long, "f64.s64", "d", "l")
DIRECTED(double, ulong, "f64.u64", "d", "l")
