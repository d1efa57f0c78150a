// Exponentials, logarithms, powers and hyperbolic functions of `real`. math.cl includes this once for each type.

FUNCTION1(real, exp, x) { return exp_of_sum(x, NOTHING, 0); }

// For an x whose e^x is neither negligible nor past twice the largest number.
HELPER real expm1_in_range(real x) {
    real sum = fma(x, R(M_LOG2E), ROUNDER), n = sum - ROUNDER;
    real r = fma(n, -TYPED(LN2_LOW), fma(n, R(-M_LN2), x));
    real small = fma(POLYNOMIAL(expm1, r) * r, r, r), half_scale = power_of_two(x, rounded(sum) - 1);
    return rounded(sum) == 0 ? small : 2 * fma(small, half_scale, half_scale - R(0.5));
}

FUNCTION1(real, expm1, x) {
    if (RARELY(!(x >= -40 && x <= BY_TYPE(89, 710)))) return x < 0 ? -1 : x + INFINITY;
    return x == 0 ? x : expm1_in_range(x);
}

// Logarithms

FUNCTION1(real, log, x) { return logarithm(x, (double_pair){1, 0}); }
FUNCTION1(real, log2, x) { return logarithm(x, (double_pair){M_LOG2E, 0x1.777d0ffda0d24p-56}); }
FUNCTION1(real, log10, x) { return logarithm(x, (double_pair){M_LOG10E, 0x1.95355baaafad3p-57}); }

// ln(x) of a positive, finite x with 10 more bits, as 2 atanh(s) = 2s + 2s^3 (1/3 + ...) for s = (m - 1) / (m + 1).
HELPER pair precise_log(real x) {
    real exponent, f = split(x, &exponent) - 1, inverse = 1 / (f + 2);
    real s = f * inverse, s_low = fma(-s, f, fma(s, R(-2), f)) * inverse;
    pair square = exact_product(s, s), cube = exact_product(square.high, s);
    cube.low = fma(square.low, s, cube.low);
    pair series = exact_sum(R(1.0 / 3), POLYNOMIAL(atanh, square.high) * square.high);
    series.low += BY_TYPE(-0x1.555556p-27f, 0x1.5555555555555p-56);
    pair tail = exact_product(cube.high, series.high), half_log = exact_sum(s, tail.high);
    half_log.low += fma(cube.high, series.low, fma(cube.low, series.high, tail.low)) + fma(s_low, square.high, s_low);

    pair whole = exact_product(exponent, R(M_LN2)), sum = exact_sum(whole.high, 2 * half_log.high);
    sum.low += fma(half_log.low, R(2), fma(exponent, TYPED(LN2_LOW), whole.low));
    return exact_sum(sum.high, sum.low);
}

// Powers

// a^(y + y_low) for a positive, finite a. The low part of a product that is far out of range may be anything.
HELPER real usual_power(real a, real y, real y_low) {
    pair ln = precise_log(a), product = exact_product(ln.high, y);
    real low = fma(ln.low, y, product.low);
    if (y_low != 0) low = fma(ln.high, y_low, low);
    return exp_of_sum(product.high, fabs(product.high) < 1024 ? low : 0, 0);
}

// Likewise for an a that is not negative, a y that is not 0, and not 1^infinity.
HELPER real power(real a, real y, real y_low) {
    if (a > 0 && a < INFINITY) return usual_power(a, y, y_low);
    return isnan(a) || isnan(y) ? a + y : (a == 0) == (y < 0) ? INFINITY : 0;
}

FUNCTION2(real, pow, x, y) {
    real magnitude = power(fabs(x), y, R(0));
    bool is_odd = fabs(y - 2 * trunc(y * R(0.5))) == 1;
    if (y == 0 || x == 1 || (x == -1 && isinf(y))) return 1;
    if (x < 0 && x > -INFINITY && y != trunc(y)) return NAN;
    return either(is_odd, copysign(magnitude, x), magnitude);
}

FUNCTION2(real, powr, x, y) {
    real magnitude = power(fabs(x), y, R(0));
    return x < 0 || (y == 0 && !(x > 0 && x < INFINITY)) ? NAN : magnitude;
}

#define BY_INTEGER(n, low, high, type, name)                                                                           \
    BUILTIN type##n name(type##n x, int##n by) { return (type##n)(name(x.low, by.low), name(x.high, by.high)); }

BUILTIN real pown(real x, int n) {
    if (BY_TYPE(n == 2 || n == 3, false)) return x * x * (n == 3 ? x : 1);
    real y = n, magnitude = power(fabs(x), y, R(BY_TYPE(n - nearest_int(y), 0)));
    return n == 0 ? 1 : n % 2 ? copysign(magnitude, x) : magnitude;
}
EACH_WIDTH(BY_INTEGER, real, pown)

BUILTIN real rootn(real x, int n) {
    real a = fabs(x), y = n, magnitude = (a == 0) == (n < 0) ? INFINITY : 0;
    if (a > 0 && a < INFINITY) {
        pair ln = precise_log(a);
        real high = ln.high / y;
        magnitude = exp_of_sum(high, (fma(-high, y, ln.high) + ln.low) / y, 0);
    }
    return n == 0 || isnan(x) || (x < 0 && n % 2 == 0) ? NAN : n % 2 ? copysign(magnitude, x) : magnitude;
}
EACH_WIDTH(BY_INTEGER, real, rootn)

FUNCTION1(real, cbrt, x) { return either(fabs(x + x) > fabs(x), copysign(positive_cbrt(fabs(x)), x), x); }

// Hyperbolic functions

FUNCTION1(real, cosh, x) {
    real rising = exp_of_sum(fabs(x), NOTHING, 1);
    return BY_TYPE(rough_quotient(0.25f, rising) + rising, fma(reciprocal(fmin(rising, R(0x1p100))), R(0.25), rising));
}

FUNCTION1(real, sinh, x) {
    real a = fabs(x), z = a * a;
    if (a < 1) return copysign(fma(POLYNOMIAL(sinh, z) * z, a, a), x);
    real rising = exp_of_sum(a, NOTHING, 1);
    return copysign(rising - BY_TYPE(__nvvm_div_approx_f(0.25f, rising), 0.25 / rising), x);
}

FUNCTION1(real, tanh, x) {
    real a = fabs(x), z = a * a;
    if (!(a >= R(0.625))) return fma(fma(POLYNOMIAL(tanh, z), z, R(0)), x, x);
    real growth = BY_TYPE(__nvvm_ex2_approx_ftz_f(a * (2 * M_LOG2E_F)), exp(2 * a));
    return copysign(either(a >= 20, R(1), fma(reciprocal(growth + 1), R(-2), R(1))), x);
}

// Each inverse is ln(1 + small), or ln(2a) where `small` would overflow.

FUNCTION1(real, asinh, x) {
    real a = fabs(x);
    if (RARELY(a > BY_TYPE(0x1p30f, 0x1p60))) return copysign(log(a) + R(M_LN2), x);
    return copysign(log1p(fma(a * a, reciprocal(1 + rough_sqrt(fma(a, a, R(1)))), a)), x);
}

FUNCTION1(real, acosh, x) {
    if (RARELY(!(x >= 1))) return NAN;
    if (RARELY(x > BY_TYPE(0x1p30f, 0x1p60))) return log(x) + R(M_LN2);
    real above = x - 1;
    return log1p(above + rough_sqrt(fma(above, above, 2 * above)));
}

FUNCTION1(real, atanh, x) {
    real a = fabs(x);
    return RARELY(a > 1) ? NAN : copysign(log1p(2 * a / (1 - a)) / 2, x);
}
