// Trigonometric functions of `real`, and their inverses. math.cl includes this once for each type.

// What R(M_PI_2) lacks, and what that lacks.
#define HALF_PI_LOW BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LOWER BY_TYPE(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)

// Returns what is left of x after the nearest number of quarter turns, and gives that number modulo 4.
HELPER real reduce_angle(real x, int *quarters) {
    real minus_n = -R(*quarters = nearest_int(x * R(M_2_PI)));
    real rest = fma(minus_n, HALF_PI_LOWER, fma(minus_n, HALF_PI_LOW, fma(minus_n, R(M_PI_2), x)));
    if (RARELY(fabs(x) >= BY_TYPE(0x1p16f, 0x1p31))) {
        double2 reduced = reduce_huge_angle(x);
        rest = reduced.x;
        *quarters = reduced.y;
    }
    return rest;
}

HELPER real keep_zero(real x, real value) { return x == 0 ? x : value; }

FUNCTION1(real, sin, x) {
    if (RARELY(BY_TYPE(false, x == 0 || isinf(x)))) return x * 0;
    int quarters;
    real r = reduce_angle(x, &quarters);
    return BY_TYPE(keep_zero(x, sine(r, quarters)), sine(r, quarters));
}

FUNCTION1(real, cos, x) {
    if (RARELY(BY_TYPE(false, isinf(x)))) return NAN;
    int quarters;
    real r = reduce_angle(x, &quarters);
    return sine(r, quarters + 1);
}

BUILTIN real sincos(real x, private real *cosine) {
    int quarters;
    real r = reduce_angle(x, &quarters), z = r * r;
    real odd = fma(POLYNOMIAL(sin, z) * z, r, r), even = fma(POLYNOMIAL(cos, z), z, R(1));
    real first = quarters & 1 ? even : odd, second = quarters & 1 ? -odd : even;
    *cosine = quarters & 2 ? -second : second;
    return keep_zero(x, quarters & 2 ? -first : first);
}
WITH_SECOND_RESULT(real, sincos, real)

// A double's reciprocal takes in what the tangent lost to rounding.
FUNCTION1(real, tan, x) {
    int quarters;
    real r = reduce_angle(x, &quarters), z = r * r, excess = POLYNOMIAL(tan, z) * z, value = fma(excess, r, r);
    if (!(quarters & 1)) return keep_zero(x, value);
    real inverse = -reciprocal(value);
    return BY_TYPE(inverse, fma(fma(inverse, fma(excess, r, r - value), fma(inverse, value, R(1))), inverse, inverse));
}

// sin(pi x + extra pi / 2), for an x that is small enough to be odd.
HELPER real sine_of_turns(real x, int extra) {
    real halves = rint(2 * x), r = fma(halves, R(-0.5), x);
    return sine(fma(r, R(M_PI), r * (2 * HALF_PI_LOW)), BY_TYPE(__nvvm_f2i_rn(halves), __nvvm_d2ll_rn(halves)) + extra);
}

FUNCTION1(real, sinpi, x) { return either(x == trunc(x), x * 0, sine_of_turns(x, 0)); }
FUNCTION1(real, cospi, x) { return sine_of_turns(fabs(x) > BY_TYPE(0x1p24f, 0x1p53) ? x * 0 : x, 1) + 0; }
FUNCTION1(real, tanpi, x) { return rough_quotient(sinpi(x), cospi(x)); }

// Inverses

HELPER real atan_to_one(real t) { return fma(POLYNOMIAL(atan, t * t) * (t * t), t, t); }

FUNCTION1(real, atan, x) {
    real a = fabs(x),
         angle = atan_to_one(a > 1 ? BY_TYPE(rough_quotient(R(1), a), reciprocal(fmin(a, R(0x1p100)))) : a);
    return copysign(a > 1 ? R(M_PI_2) - angle : angle, x);
}

FUNCTION2(real, atan2, y, x) {
    real across = fabs(x), up = fabs(y), most = fmax(across, up), least = fmin(across, up);
    if (RARELY(across + up == 0)) return copysign(signbit(x) ? R(M_PI) : 0, y);
    if (RARELY(across == INFINITY && up == INFINITY)) return copysign(signbit(x) ? R(3 * M_PI_4) : R(M_PI_4), y);
    real angle = atan_to_one(rough_quotient(least, most));
    if (up > across) angle = R(M_PI_2) - (angle - HALF_PI_LOW);
    if (signbit(x)) angle = R(M_PI) - (angle - 2 * HALF_PI_LOW);
    return isunordered(x, y) ? x + y : copysign(angle, y);
}

HELPER real asin_series(real s, real square) { return fma(POLYNOMIAL(asin, square) * square, s, s); }

// Near 1 this gives acos(a) / 2, which is asin(sqrt((1 - a) / 2)), and elsewhere asin(a). A double's root is worth a
// branch.
HELPER real folded_asin(real a, bool *is_folded) {
    *is_folded = a > R(0.57);
    real z = fma(a, R(-0.5), R(0.5));
    if (BY_TYPE(false, true)) return *is_folded ? asin_series(rough_sqrt(z), z) : asin_series(a, a * a);
    real root = rough_sqrt(z), s = *is_folded ? root : a;
    return asin_series(s, s * s);
}

FUNCTION1(real, asin, x) {
    bool is_folded;
    real angle = folded_asin(fabs(x), &is_folded);
    return copysign(is_folded ? fma(angle, R(-2), R(M_PI_2)) + HALF_PI_LOW : angle, x);
}

FUNCTION1(real, acos, x) {
    bool is_folded;
    real angle = folded_asin(fabs(x), &is_folded);
    return either(is_folded, either(x > 0, 2 * angle, fma(angle, R(-2), R(M_PI))), R(M_PI_2) - copysign(angle, x));
}

FUNCTION1(real, asinpi, x) { return asin(x) / R(M_PI); }
FUNCTION1(real, acospi, x) { return acos(x) / R(M_PI); }
FUNCTION1(real, atanpi, x) { return atan(x) / R(M_PI); }
FUNCTION2(real, atan2pi, y, x) { return atan2(y, x) / R(M_PI); }
