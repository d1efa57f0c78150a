// The error and gamma functions of `real`. math.cl includes this once for each type.

HELPER real at_most(real x, real most) { return x > most ? most : x; }

// The rounding of a^2 and of the first quotient would each cost several ulps, so both are made good.
FUNCTION1(real, erfc, x) {
    if (x < R(0.8125)) return 1 - erf(x);
    real a = at_most(x, R(BY_TYPE(10.1, 27.3))), inverse = reciprocal(a + 4), t = (a - 4) * inverse;
    t = fma(fma(-t, a, fma(t + 1, R(-4), a)), inverse, t);
    real scaled = POLYNOMIAL(erfc, t), ratio = scaled * inverse;
    ratio = fma(fma(-ratio, a, fma(ratio, R(-4), scaled)), inverse, ratio);
    pair square = exact_product(a, a);
    return exp_of_sum(-square.high, -square.low, 0) * ratio;
}

// 1 / gamma(1 + f) - 1, for the signed fraction f of x.
HELPER real inverse_gamma_excess(real x) {
    real f = x - rint(x);
    return f * POLYNOMIAL(gamma, f);
}

// gamma(x) / gamma(1 + f) for an x that is not small, by gamma(x + 1) = x gamma(x).
HELPER real rising_steps(real x) {
    real product = 1;
#pragma nounroll
    for (real k = rint(x) - 1; k > 0; k--) product *= x - k;
    return product;
}

// For |x| < 3 / 2.
HELPER real gamma_of_small(real x) {
    return 1 / ((1 + inverse_gamma_excess(x)) * (x > R(0.5) ? 1 : x >= R(-0.5) ? x : x * (x + 1)));
}

// Stirling's formula, with a^(a - 1/2) e^-a as a square so that it overflows no earlier than the result.
HELPER real gamma_of_large(real x) {
    real a = at_most(fabs(x), R(BY_TYPE(45, 190)));
    pair ln = precise_log(a), product = exact_product(ln.high, a - R(0.5));
    pair power = exact_sum(product.high, -a);
    power.low += fma(ln.low, a - R(0.5), product.low);
    real root = exp_of_sum(power.high / 2, power.low / 2, 0), rest = root * POLYNOMIAL(stirling, reciprocal(a));
    return x > 0 ? rest * root : x == trunc(x) ? NAN : R(M_PI) / (a * sinpi(x) * rest) / root;
}

FUNCTION1(real, tgamma, x) { return fabs(x) < R(1.5) ? either(x == -1, R(NAN), gamma_of_small(x)) : gamma_of_large(x); }

// The differences from 1 are kept apart, so that the zeros at 1 and 2 keep their relative accuracy.
HELPER real log_gamma_of_positive(real a) {
    if (a >= 10) return a == INFINITY ? a : fma(a - R(0.5), log(a) - 1, POLYNOMIAL(log_stirling, 1 / a));
    if (RARELY(a < R(0x1p-60))) return -log(a);
    real excess = inverse_gamma_excess(a), steps = rising_steps(a), small = a <= R(0.5) ? a : 1;
    return log1p(fma(-small, excess, steps - small) * reciprocal(fma(small, excess, small)));
}

FUNCTION1(real, lgamma, x) {
    real a = fabs(x), positive = log_gamma_of_positive(a);
    if (!(x < R(-0x1p-60))) return positive;
    return x == trunc(x) ? INFINITY : log(R(M_PI) / fabs(a * sinpi(a))) - positive;
}

BUILTIN real lgamma_r(real x, private int *sign) {
    real whole = floor(x);
    *sign = x > 0 ? 1 : x == whole ? 0 : whole == 2 * floor(whole / 2) ? 1 : -1;
    return lgamma(x);
}
WITH_SECOND_RESULT(real, lgamma_r, int)
