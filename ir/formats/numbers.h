// Floating-point formats, and the hardware's ways with NaNs and denormals.
#pragma once

#include "base/bits.h"
#include "ir/exec/op.h"

#define F32_SIGN UINT32_C(0x80000000)
#define F32_NAN UINT32_C(0x7fffffff)
#define F64_SIGN (UINT64_C(1) << 63)
#define F64_QUIET (UINT64_C(1) << 51)
#define F64_INFINITY UINT64_C(0x7ff0000000000000)
#define F64_NAN UINT64_C(0xfff8000000000000)

// Single precision has one NaN.
ALWAYS_INLINE uint32_t canonical_f32(float value) { return value != value ? F32_NAN : float_bits(value); }
ALWAYS_INLINE uint32_t flush_f32(uint32_t bits) { return bits & 0x7f800000 ? bits : bits & F32_SIGN; }

ALWAYS_INLINE bool is_nan_f64(uint64_t bits) { return (bits & ~F64_SIGN) > F64_INFINITY; }
// Double precision keeps a source's payload. The order is spelled out because the host's depends on its compiler.
static inline uint64_t propagate_nan_f64(double result, uint64_t a, uint64_t b, uint64_t c) {
    if (result == result) return double_bits(result);
    return (is_nan_f64(b) ? b : is_nan_f64(c) ? c : is_nan_f64(a) ? a : F64_NAN) | F64_QUIET;
}

// Makes a denormal of any floating-point type a zero.
uint64_t format_flush(enum ir_type type, uint64_t bits);
double format_largest(enum ir_type type);
// Exact, for every floating-point type.
double format_decode(enum ir_type type, uint64_t bits);
// Rounds once. A NaN becomes the type's canonical one. E4M3 has no infinity, so the value must fit it.
uint64_t format_encode(enum ir_type type, double value, enum rounding rounding);
// For .ftz: zero if the value is below the normal range after rounding to the full precision.
uint64_t format_encode_flushed(enum ir_type type, double value, enum rounding rounding);
// A NaN keeps its sign and the top of its payload, and becomes quiet.
uint64_t format_convert_nan(enum ir_type to, enum ir_type from, uint64_t bits);
uint64_t format_encode_integer(enum ir_type type, bool is_negative, uint64_t magnitude, enum rounding rounding);
