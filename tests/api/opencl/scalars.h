// OpenCL's scalar types on the host, where a long double holds any of their values exactly.
#pragma once

#include "base/util.h"

#include <math.h>

typedef long double wide;

struct scalar {
    const char *name;
    int bytes;
    bool is_signed;
    int digits, least_exponent, most_exponent; // as in <float.h>; 0 for an integer
};

// Each signed integer comes before its unsigned twin.
enum { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT, DOUBLE, HALF };
static const struct scalar scalars[] = {
    {"char", 1, .is_signed = true},       {"uchar", 1, .is_signed = false}, {"short", 2, .is_signed = true},
    {"ushort", 2, .is_signed = false},    {"int", 4, .is_signed = true},    {"uint", 4, .is_signed = false},
    {"long", 8, .is_signed = true},       {"ulong", 8, .is_signed = false}, {"float", 4, true, 24, -125, 128},
    {"double", 8, true, 53, -1021, 1024}, {"half", 2, true, 11, -13, 16},
};

// The exponent of the last place of a real number.
static inline int last_place(const struct scalar *type, wide value) {
    return (value == 0 ? type->least_exponent : MAX(ilogbl(value) + 1, type->least_exponent)) - type->digits;
}

static inline double ulps_between(const struct scalar *type, wide got, wide exact) {
    if (!type->digits) return got == exact ? 0 : INFINITY;
    if (isnan(got) || isnan(exact)) return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact) && exact == 0) return INFINITY;
    wide overflow = ldexpl(1, type->most_exponent);
    exact = fmaxl(-overflow, fminl(exact, overflow));
    return (double)ldexpl(fabsl((isinf(got) ? copysignl(overflow, got) : got) - exact), -last_place(type, exact));
}
