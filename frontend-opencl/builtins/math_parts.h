// Functions of `real` that work on its exponent and its fraction. math.cl includes this once for each type.

#define MOST_EXPONENT BY_TYPE(FLT_MAX_EXP - 1, DBL_MAX_EXP - 1)
#define DIGITS BY_TYPE(FLT_MANT_DIG, DBL_MANT_DIG)

// The sum is cut towards zero, so that a number just under a half does not reach 1.
FUNCTION1(real, round, x) { return trunc(BY_TYPE(__nvvm_add_rz_f, __nvvm_add_rz_d)(x, copysign(R(0.5), x))); }

FUNCTION2(real, fdim, x, y) { return x <= y ? 0 : x - y; }

BUILTIN real modf(real x, private real *whole) {
    *whole = trunc(x);
    return x == *whole ? copysign(R(0), x) : x - *whole;
}
WITH_SECOND_RESULT(real, modf, real)

BUILTIN real frexp(real x, private int *exponent) {
    bool is_tiny = fabs(x) < BY_TYPE(FLT_MIN, DBL_MIN), is_special = x + x == x || isnan(x);
    real normal = is_tiny ? x * R(0x1p54) : x;
    int n = stored_exponent(normal) - (MOST_EXPONENT - 1);
    *exponent = is_special ? 0 : is_tiny ? n - 54 : n;
    return is_special ? x : shifted(normal, -n);
}
WITH_SECOND_RESULT(real, frexp, int)

// A NaN gives what 0 does, as with NVIDIA's.
BUILTIN int ilogb(real x) {
    int exponent;
    frexp(x, &exponent);
    return isinf(x) ? INT_MAX : fabs(x) > 0 ? exponent - 1 : INT_MIN;
}
EACH_WIDTH(UNARY, int, ilogb, real)

// NVIDIA's gives -0 no sign.
FUNCTION1(real, sign, x) { return fabs(x) > 0 ? copysign(R(1), x) : 0; }

HELPER int normal_exponent(real unused, int n) { return min(max(n, 1 - MOST_EXPONENT), MOST_EXPONENT); }

// The last factor takes all that it can, so that only its product rounds.
BUILTIN real ldexp(real x, int n) {
    if (RARELY(x == 0 || !isfinite(x) || n == 0)) return x;
    if (abs(n) < MOST_EXPONENT) return x * BY_TYPE(__nvvm_ex2_approx_ftz_f(n), power_of_two(x, n));
    int last = normal_exponent(x, n), middle = normal_exponent(x, n - last);
    return x * power_of_two(x, normal_exponent(x, n - last - middle)) * power_of_two(x, middle) * power_of_two(x, last);
}

#define LDEXP(n, low, high, type)                                                                                      \
    BY_INTEGER(n, low, high, type, ldexp)                                                                              \
    BUILTIN type##n ldexp(type##n x, int by) { return ldexp(x, (int##n)by); }
EACH_WIDTH(LDEXP, real)

FUNCTION2(real, hypot, x, y) {
    real most = fmax(fabs(x), fabs(y));
    if (BY_TYPE(false, true)) {
        if (RARELY(!(most > 0 && most < INFINITY) || isunordered(x, y))) return most == INFINITY ? most : fabs(x + y);
        real ratio = fmin(fabs(x), fabs(y)) / most;
        return most * sqrt(fma(ratio, ratio, R(1)));
    }
    int n = min(max(stored_exponent(most), 1), 2 * MOST_EXPONENT - 1) - MOST_EXPONENT;
    x *= power_of_two(x, -n), y *= power_of_two(x, -n);
    real usual = rough_sqrt(fma(x, x, y * y)) * power_of_two(x, n);
    return most == INFINITY ? most : usual;
}

HELPER bool has_modulo(real a, real b) { return a < INFINITY && b > 0; }

FUNCTION2(real, fmod, x, y) {
    real a = fabs(x), b = fabs(y);
    return copysign(RARELY(!has_modulo(a, b)) ? NAN : a < b ? a : modulo(a, b), x);
}

// The quotient's low 7 bits are wanted.
BUILTIN real remquo(real x, real y, private int *quotient) {
    uint count = 0;
    real a = fabs(x), b = fabs(y), rest = RARELY(!has_modulo(a, b)) ? NAN : a < b ? a : modulo(a, b, &count);
    if (rest > b - rest || (rest == b - rest && count % 2)) rest -= b, count++;
    *quotient = signbit(x) == signbit(y) ? count % 128 : -(count % 128);
    return signbit(x) ? -rest : rest;
}

#define REMQUO_IN(space, type, whole)                                                                                  \
    BUILTIN type remquo(type x, type y, space whole *quotient) {                                                       \
        whole own;                                                                                                     \
        type rest = remquo(x, y, &own);                                                                                \
        *quotient = own;                                                                                               \
        return rest;                                                                                                   \
    }
#define REMQUO(n, low, high, type)                                                                                     \
    BUILTIN type##n remquo(type##n x, type##n y, private int##n *quotient) {                                           \
        __typeof__(quotient->low) first;                                                                               \
        __typeof__(quotient->high) second;                                                                             \
        type##n rest = (type##n)(remquo(x.low, y.low, &first), remquo(x.high, y.high, &second));                       \
        *quotient = (int##n)(first, second);                                                                           \
        return rest;                                                                                                   \
    }                                                                                                                  \
    REMQUO_IN(global, type##n, int##n)                                                                                 \
    REMQUO_IN(local, type##n, int##n)
EACH_WIDTH(REMQUO, real)
REMQUO_IN(global, real, int)
REMQUO_IN(local, real, int)

FUNCTION2(real, remainder, x, y) {
    int quotient;
    return remquo(x, y, &quotient);
}
