// The built-ins that work on each element alone and are not in math_test.c, in each type, against their definitions.
// Where NVIDIA's platform departs from those by a plain rule, the value is an H100's.
// `builtins_test N` tries N times as many inputs, and every width of vector.
#include "tests/api/opencl/fixture.h"
#include "tests/api/opencl/scalars.h"

#include <float.h>

typedef __int128 whole;
typedef const struct scalar *type;

enum { USUAL_INPUTS = 4096, OPERANDS = 3 };
static size_t input_count = USUAL_INPUTS;
// The specification allows any result.
#define UNDEFINED LDBL_MAX

static int bits_of(type t) { return 8 * t->bytes; }
static type integer_like(type t, bool is_signed) { return &scalars[2 * __builtin_ctz(t->bytes) + !is_signed]; }
static wide least_of(type t) { return t->is_signed ? -ldexpl(1, bits_of(t) - 1) : 0; }
static wide most_of(type t) { return ldexpl(1, bits_of(t) - t->is_signed) - 1; }
static wide saturated(type t, wide value) { return fminl(fmaxl(value, least_of(t)), most_of(t)); }

static wide wrapped(type t, whole value) {
    int spare = 64 - bits_of(t);
    uint64_t high = (uint64_t)value << spare;
    return t->is_signed ? (wide)((int64_t)high >> spare) : (wide)(high >> spare);
}

static const struct rounding {
    const char *suffix;
    wide (*to_whole)(wide);
} roundings[] = {{"", rintl}, {"_rte", rintl}, {"_rtz", truncl}, {"_rtp", ceill}, {"_rtn", floorl}};

static wide rounded(type t, wide value, wide (*to_whole)(wide)) {
    if (!isfinite(value)) return value;
    wide result = ldexpl(to_whole(ldexpl(value, -last_place(t, value))), last_place(t, value));
    wide most = ldexpl(1 - ldexpl(1, -t->digits), t->most_exponent);
    return fabsl(result) <= most ? result : copysignl(to_whole(copysignl(0.75, value)) != 0 ? INFINITY : most, value);
}

static wide decoded(type t, uint64_t bits) {
    if (!t->digits) return wrapped(t, bits);
    uint64_t unit = 1UL << (t->digits - 1), fraction = bits % unit;
    int stored = (int)(bits / unit % (2UL * t->most_exponent));
    wide magnitude = stored == 2 * t->most_exponent - 1
                         ? fraction ? NAN : INFINITY
                         : ldexpl(fraction + (stored ? unit : 0), MAX(stored, 1) - 1 + t->least_exponent - t->digits);
    return bits >> (bits_of(t) - 1) & 1 ? -magnitude : magnitude;
}

static uint64_t encoded(type t, wide value) {
    uint64_t bits = 0;
    if (t == &scalars[FLOAT]) memcpy(&bits, &(float){(float)value}, sizeof(float));
    if (t == &scalars[DOUBLE]) memcpy(&bits, &(double){(double)value}, sizeof(double));
    return t->digits ? bits : (uint64_t)(whole)value << (64 - bits_of(t)) >> (64 - bits_of(t));
}

// Inputs

static wide special(type t, size_t index) {
    wide normal = ldexpl(1, t->least_exponent - 1), tiny = ldexpl(normal, 1 - t->digits);
    wide most = rounded(t, 0x1p2000L, truncl), half_way = ldexpl(1, bits_of(t) / 2);
    const wide reals[] = {0,      INFINITY, NAN,     1,      0.5,  1.5,           2.5,  65520,
                          0x1p31, 0x1p63,   0x1p-30, normal, tiny, normal - tiny, most, most / 2};
    const wide wholes[] = {0,
                           1,
                           2,
                           3,
                           7,
                           8,
                           31,
                           32,
                           65,
                           255,
                           0x800000,
                           half_way,
                           half_way - 1,
                           most_of(t),
                           most_of(t) - 1,
                           truncl(most_of(t) / 2) + 1};
    wide value = (t->digits ? reals : wholes)[index / 2 % COUNT_OF(reals)];
    return t->digits ? index % 2 ? -value : value : wrapped(t, index % 2 ? ~(whole)value : (whole)value);
}
enum { SPECIALS = 32 };

static uint64_t random_bits(void) { return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48(); }

// Most have few digits, or are next to such a number, so that they meet ties and limits.
static wide random_value(type t) {
    static const int lengths[] = {1, 1, 2, 5, 11, 12, 24, 25, 53, 54, 64, 64};
    int spare = 64 - lengths[lrand48() % COUNT_OF(lengths)], range = t->most_exponent + t->digits;
    uint64_t digits = (random_bits() | 1UL << 63) >> spare << spare;
    int exponent = !t->digits      ? 1 + (int)(lrand48() % bits_of(t))
                   : lrand48() % 4 ? (int)(lrand48() % 96) - 28
                                   : (int)(lrand48() % (2L * range)) - range;
    wide value = ldexpl(lrand48() % 2 ? digits : -(wide)digits, exponent - 64);
    return decoded(t, encoded(t, value) + lrand48() % 3 - 1);
}

struct inputs {
    type type;
    size_t count;
    wide (*values)[OPERANDS];
};

static struct inputs inputs_of(type t) {
    struct inputs inputs = {t, input_count, calloc(input_count, sizeof *inputs.values)};
    srand48(1);
    for (size_t i = 0; i < input_count; i++) {
        wide *values = inputs.values[i];
        for (int j = 0; j < OPERANDS; j++) values[j] = random_value(t);
        if (i < 2UL * SPECIALS * SPECIALS)
            values[0] = special(t, i + i / SPECIALS), values[1] = special(t, i / SPECIALS);
        if (i < 1UL * SPECIALS * SPECIALS) values[2] = special(t, lrand48());
        if (t->digits && i % 8 == 7) values[2] = rounded(t, -values[0] * values[1], rintl); // a sum that cancels
    }
    return inputs;
}

// Checks

struct check {
    // Of a, b and c, whose type T is made of S. I and U are integers like T. In a vector, $ is its width.
    char code[160];
    type result;
    wide (*exact)(const struct check *check, type t, wide a, wide b, wide c);
    double ulps;
    bool is_relation; // true is then -1 in a vector
    const struct rounding *rounding;
};
typedef struct {
    struct check items[128];
    size_t count;
} check_list;

static void add(check_list *checks, struct check check) { checks->items[checks->count++] = check; }

static cl_kernel kernel_for(type t, int width, const check_list *checks) {
    char *text = NULL, width_text[12] = "";
    if (width > 1) sprintf(width_text, "%d", width);
    size_t size = 0;
    FILE *source = open_memstream(&text, &size);
    fprintf(source, "typedef %s S; typedef %s%s T; typedef %s%s I; typedef %s%s U;\n", t->name, t->name, width_text,
            integer_like(t, true)->name, width_text, integer_like(t, false)->name, width_text);
    fprintf(source, "#define as_I as_%s%s\n#define as_U as_%s%s\n#define FIRST(x) x%s\n", integer_like(t, true)->name,
            width_text, integer_like(t, false)->name, width_text, width > 1 ? ".s0" : "");
    // Any bit decides a scalar's selection.
    fputs(width > 1 ? "#define DECIDING -1\n" : "#define DECIDING (1UL << (8 * sizeof(S) - 1))\n", source);
    fputs("kernel void test(global ulong *out, global T *in, ulong count) {\n"
          "size_t i = get_global_id(0), items = get_global_size(0);\n"
          "T a = in[i], b = in[items + i], c = in[2 * items + i], other;\n",
          source);
    for (const struct check *check = checks->items; check < checks->items + checks->count; check++) {
        bool is_bits = check->result == &scalars[HALF] || (check->is_relation && width == 1);
        fprintf(source, "((global %s%s *)out)[i] = (",
                is_bits ? integer_like(check->result, true)->name : check->result->name, width_text);
        for (const char *at = check->code; *at; at++) *at == '$' ? fputs(width_text, source) : fputc(*at, source);
        fputs("), out += count;\n", source);
    }
    fputs("}", source);
    fclose(source);
    cl_kernel kernel = kernel_of(text, "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt");
    free(text);
    return kernel;
}

static int failures_in_width(const struct inputs *inputs, int width, const check_list *checks) {
    type t = inputs->type;
    size_t count = inputs->count, bytes = checks->count * count * sizeof(uint64_t);
    char *operands = calloc(OPERANDS * count, t->bytes), *results = malloc(bytes);
    for (size_t i = 0; i < OPERANDS * count; i++)
        memcpy(operands + i * t->bytes, &(uint64_t){encoded(t, inputs->values[i % count][i / count])}, t->bytes);
    cl_kernel kernel = kernel_for(t, width, checks);
    cl_mem in = buffer_of(operands, OPERANDS * count * t->bytes);
    SET(kernel, 1, cl_mem, in);
    SET(kernel, 2, cl_ulong, count);
    cl_mem out = run(kernel, count / (width + (width == 3)), bytes);
    read_buffer(out, results, bytes);
    OK(clReleaseMemObject(in) | clReleaseMemObject(out) | clReleaseKernel(kernel));

    int failures = 0;
    for (const struct check *check = checks->items; check < checks->items + checks->count; check++)
        for (size_t i = 0; i < count; i += width == 3 && i % 4 == 2 ? 2 : 1) {
            const wide *values = inputs->values[i], *first = inputs->values[i - i % (width + (width == 3))];
            wide b = strstr(check->code, "FIRST(b)") ? first[1] : values[1];
            wide c = strstr(check->code, "FIRST(c)") ? first[2] : values[2];
            uint64_t bits = 0;
            memcpy(&bits, results + (check - checks->items) * count * sizeof bits + i * check->result->bytes,
                   check->result->bytes);
            wide got = decoded(check->result, bits), exact = check->exact(check, t, values[0], b, c);
            if (check->is_relation && width > 1) exact = -exact;
            if (got == exact ? !signbit(got) == !signbit(exact) || !check->result->digits
                             : exact == UNDEFINED || ulps_between(check->result, got, exact) <= check->ulps)
                continue;
            printf("%s in %s x %d: %La, not %La, for %La, %La, %La\n", check->code, t->name, width, got, exact,
                   values[0], b, c);
            failures++;
            break;
        }
    free(operands);
    free(results);
    return failures;
}

// It frees the inputs.
static int failures_of(struct inputs inputs, const check_list *checks) {
    static const int widths[] = {1, 3, 2, 4, 8, 16};
    int failures = 0;
    for (size_t i = 0; i < (input_count > USUAL_INPUTS ? COUNT_OF(widths) : 2); i++)
        failures += failures_in_width(&inputs, widths[i], checks);
    free(inputs.values);
    return failures;
}

#define EXACT(name)                                                                                                    \
    static wide name(const struct check *check __attribute__((unused)), type t __attribute__((unused)), wide a,        \
                     wide b __attribute__((unused)), wide c __attribute__((unused)))
#define DEFINE(name, code, result, ulps, ...)                                                                          \
    EXACT(exact_##name) { return __VA_ARGS__; }
#define ADD(name, code, result, ulps, ...)                                                                             \
    add(&checks, ((struct check){code, (result) ?: integer_like(t, true), exact_##name, ulps, !(result), NULL}));
#define RELATION ((type)NULL)

// Integers

#define A ((whole)a)
#define B ((whole)b)
#define C ((whole)c)

static wide high_product(type t, wide a, wide b) {
    return t->is_signed ? (wide)(A * B >> bits_of(t)) : (wide)((unsigned __int128)A * B >> bits_of(t));
}

static wide rotated(type t, uint64_t bits, uint64_t by) {
    unsigned __int128 shifted = (unsigned __int128)bits << by % bits_of(t);
    return wrapped(t, (whole)(shifted | shifted >> bits_of(t)));
}

static whole low24(type t, wide a) { return (whole)wrapped(t, A * 256) / 256; }

static wide bits_chosen(type t, wide a, wide b, wide c) {
    return decoded(t, (encoded(t, a) & ~encoded(t, c)) | (encoded(t, b) & encoded(t, c)));
}

// clang-format off
#define OF_INTEGERS(X)                                                                                                 \
    X(abs, "abs(a)", integer_like(t, false), 0, fabsl(a))                                                              \
    X(abs_diff, "abs_diff(a, b)", integer_like(t, false), 0, fabsl(a - b))                                             \
    X(add_sat, "add_sat(a, b)", t, 0, saturated(t, a + b))                                                             \
    X(sub_sat, "sub_sat(a, b)", t, 0, saturated(t, a - b))                                                             \
    X(hadd, "hadd(a, b)", t, 0, (wide)((A + B) >> 1))                                                                  \
    X(rhadd, "rhadd(a, b)", t, 0, (wide)((A + B + 1) >> 1))                                                            \
    X(clz, "clz(a)", t, 0, bits_of(t) - (a != 0 ? 64 - __builtin_clzl(encoded(t, a)) : 0))                             \
    X(ctz, "ctz(a)", t, 0, a != 0 ? __builtin_ctzl(encoded(t, a)) : bits_of(t))                                        \
    X(popcount, "popcount(a)", t, 0, __builtin_popcountl(encoded(t, a)))                                               \
    X(mul_hi, "mul_hi(a, b)", t, 0, high_product(t, a, b))                                                             \
    X(mad_hi, "mad_hi(a, b, c)", t, 0, wrapped(t, (whole)high_product(t, a, b) + C))                                   \
    X(mad_sat, "mad_sat(a, b, c)", t, 0, saturated(t, fmal(a, b, c)))                                                  \
    X(rotate, "rotate(a, b)", t, 0, rotated(t, encoded(t, a), encoded(t, b)))                                          \
    X(bitselect, "bitselect(a, b, c)", t, 0, bits_chosen(t, a, b, c))
#define OF_WORDS(X)                                                                                                    \
    X(mul24, "mul24(a, b)", t, 0, wrapped(t, low24(t, a) * low24(t, b)))                                                               \
    X(mad24, "mad24(a, b, c)", t, 0, wrapped(t, A * B + C))
#define OF_NARROW(X)                                                                                                   \
    X(upsample, "upsample(a, as_U(b))", t + 2, 0, ldexpl(a, bits_of(t)) + encoded(t, b))

// Which of two zeros is the greater is open.
#define UNLESS_ZEROS(...) (t->digits && a == 0 && b == 0 ? UNDEFINED : (__VA_ARGS__))
#define ORDERED(...) (isnan(a + b + c) || (t->digits && a * b * c == 0) || isinf(a + b + c) ? UNDEFINED : (__VA_ARGS__))
#define OF_ALL(X)                                                                                                      \
    X(min, "min(a, b)", t, 0, ORDERED(fminl(a, b)))                                                                    \
    X(max, "max(a, b)", t, 0, ORDERED(fmaxl(a, b)))                                                                    \
    X(min_scalar, "min(a, FIRST(b))", t, 0, ORDERED(fminl(a, b)))                                                      \
    X(max_scalar, "max(a, FIRST(b))", t, 0, ORDERED(fmaxl(a, b)))                                                      \
    X(clamp, "clamp(a, b, c)", t, 0, b <= c && (!t->digits || a * b * c != 0) ? fminl(fmaxl(a, b), c) : UNDEFINED)     \
    X(clamp_scalar, "clamp(a, FIRST(b), FIRST(c))", t, 0, exact_clamp(check, t, a, b, c))                              \
    X(select, "select(a, b, (I)(as_I(c) & (I)DECIDING))", t, 0, encoded(t, c) >> (bits_of(t) - 1) ? b : a) \
    X(select_unsigned, "select(a, b, (U)(as_U(c) & (U)DECIDING))", t, 0, exact_select(check, t, a, b, c))
// clang-format on

// Real numbers

static wide next_after(type t, wide a, wide b) {
    return t->bytes == 4 ? nextafterf((float)a, (float)b) : nextafter((double)a, (double)b);
}

static wide fused(type t, wide a, wide b, wide c) {
    return t->bytes == 4 ? fmaf((float)a, (float)b, (float)c) : fma((double)a, (double)b, (double)c);
}

static wide root(type t, wide a) { return t->bytes == 4 ? sqrtf((float)a) : sqrt((double)a); }

static wide fraction(type t, wide a) {
    if (!isfinite(a)) return isinf(a) ? 0 : a;
    return fminl(t->bytes == 4 ? (float)a - floorf((float)a) : (double)a - floor((double)a), next_after(t, 1, 0));
}

static wide gamma_sign(wide a) {
    if (!isfinite(a)) return UNDEFINED;
    return a > 0 ? 1 : a == floorl(a) ? 0 : fmodl(floorl(a), 2) != 0 ? -1 : 1;
}

// The specification bounds only the absolute error of these two, so they are tried where that is a relative one.
static wide mixed(wide a, wide b, wide c) {
    return a > 0 && b > a && b < FLT_MAX && c >= 0 && c <= 1 ? a + (b - a) * c : UNDEFINED;
}

static wide smooth_step(wide x, wide low, wide high) {
    if (!(low < high && high - low < FLT_MAX) || isnan(x) || x == low) return UNDEFINED;
    wide t = fminl(fmaxl((x - low) / (high - low), 0), 1);
    return 1 + t * t * (3 - 2 * t);
}

// clang-format off
#define OF_REALS(X)                                                                                                    \
    X(ceil, "ceil(a)", t, 0, ceill(a)) X(floor, "floor(a)", t, 0, floorl(a)) X(trunc, "trunc(a)", t, 0, truncl(a))     \
    X(rint, "rint(a)", t, 0, rintl(a)) X(fabs, "fabs(a)", t, 0, fabsl(a)) X(logb, "logb(a)", t, 0, logbl(a))           \
    X(copysign, "copysign(a, b)", t, 0, copysignl(a, b))                                                               \
    X(sqrt, "sqrt(a)", t, 0, root(t, a))                                                                               \
    X(fma, "fma(a, b, c)", t, 0, fused(t, a, b, c))                                                                    \
    X(mad, "mad(a, b, c)", t, 0, fused(t, a, b, c))                                                                    \
    X(fmax, "fmax(a, b)", t, 0, UNLESS_ZEROS(fmaxl(a, b))) X(fmin, "fmin(a, b)", t, 0, UNLESS_ZEROS(fminl(a, b)))      \
    X(fmax_scalar, "fmax(a, FIRST(b))", t, 0, UNLESS_ZEROS(fmaxl(a, b)))                                               \
    X(fmin_scalar, "fmin(a, FIRST(b))", t, 0, UNLESS_ZEROS(fminl(a, b)))                                               \
    X(maxmag, "maxmag(a, b)", t, 0, UNLESS_ZEROS(fabsl(a) > fabsl(b) ? a : fabsl(b) > fabsl(a) ? b : fmaxl(a, b)))     \
    X(minmag, "minmag(a, b)", t, 0, UNLESS_ZEROS(fabsl(a) < fabsl(b) ? a : fabsl(b) < fabsl(a) ? b : fminl(a, b)))     \
    X(nextafter, "nextafter(a, b)", t, 0, next_after(t, a, b))                                                         \
    X(fract, "fract(a, &other)", t, 0, fraction(t, a))                                                                 \
    X(fract_whole, "fract(a, &other), other", t, 0, floorl(a))                                                         \
    X(ilogb, "ilogb(a)", &scalars[INT], 0, a == 0 || isnan(a) ? INT32_MIN : isinf(a) ? INT32_MAX : ilogbl(a))          \
    X(ilogb_special, "convert_int$(ilogb(a) == FP_ILOGB0 || ilogb(a) == FP_ILOGBNAN) & 1", &scalars[INT], 0, a == 0 || isnan(a)) \
    X(nan, "nan(as_U(a))", t, 0, NAN + 0 * a)                                                                          \
    X(lgamma_r, "({ int$ sign; lgamma_r(a, &sign); })", t, 16, a < 0 && a > -20 && a != floorl(a) ? UNDEFINED : lgammal(a)) \
    X(lgamma_sign, "({ int$ sign; lgamma_r(a, &sign); sign; })", &scalars[INT], 0, gamma_sign(a))                      \
    X(degrees, "degrees(a)", t, 2, a * 180 / M_PIl) X(radians, "radians(a)", t, 2, a * M_PIl / 180)                    \
    X(sign, "sign(a)", t, 0, isnan(a) || a == 0 ? 0 : copysignl(1, a))                                              \
    X(step, "step(b, a)", t, 0, !(a < b)) X(step_scalar, "step(FIRST(b), a)", t, 0, !(a < b))                          \
    X(mix, "mix(a, b, c)", t, 2, mixed(a, b, c)) X(mix_scalar, "mix(a, b, FIRST(c))", t, 2, mixed(a, b, c))            \
    X(smoothstep, "1 + smoothstep(b, c, a)", t, 4, smooth_step(a, b, c))                                               \
    X(smoothstep_scalar, "1 + smoothstep(FIRST(b), FIRST(c), a)", t, 4, smooth_step(a, b, c))                          \
    X(length, "vec_step(T) > 1 ? fabs(a) : (T)length(FIRST(a))", t, 0, fabsl(a))                                       \
    X(distance, "vec_step(T) > 1 ? fabs(a - b) : (T)distance(FIRST(a), (FIRST((b))))", t, 0.501, fabsl(a - b))         \
    X(normalize, "vec_step(T) > 1 ? sign(a) : (T)normalize(FIRST(a))", t, 0, isnan(a) ? UNDEFINED : a == 0 ? 0 : copysignl(1, a)) \
    X(real_bitselect, "bitselect(a, b, c)", t, 0, isnan(a + b + c) ? UNDEFINED : bits_chosen(t, a, b, c))              \
    X(isequal, "isequal(a, b)", RELATION, 0, a == b) X(isnotequal, "isnotequal(a, b)", RELATION, 0, a != b)            \
    X(isgreater, "isgreater(a, b)", RELATION, 0, a > b) X(isgreaterequal, "isgreaterequal(a, b)", RELATION, 0, a >= b) \
    X(isless, "isless(a, b)", RELATION, 0, a < b) X(islessequal, "islessequal(a, b)", RELATION, 0, a <= b)             \
    X(islessgreater, "islessgreater(a, b)", RELATION, 0, a < b || a > b)                                               \
    X(isordered, "isordered(a, b)", RELATION, 0, !isunordered(a, b))                                                   \
    X(isunordered, "isunordered(a, b)", RELATION, 0, isunordered(a, b))                                                \
    X(isfinite, "isfinite(a)", RELATION, 0, !!isfinite(a)) X(isinf, "isinf(a)", RELATION, 0, !!isinf(a))               \
    X(isnan, "isnan(a)", RELATION, 0, !!isnan(a)) X(signbit, "signbit(a)", RELATION, 0, !!signbit(a))                  \
    X(isnormal, "isnormal(a)", RELATION, 0, isfinite(a) && fabsl(a) >= ldexpl(1, t->least_exponent - 1))
// These may flush denormal numbers.
#define ROUGHLY(...) (fminl(fminl(fabsl(a), fabsl(b)), fabsl(__VA_ARGS__)) < FLT_MIN ? UNDEFINED : (__VA_ARGS__))
#define SMALL_ANGLE(...) (fabsl(a) > 65536 ? UNDEFINED : ROUGHLY(__VA_ARGS__))
#define OF_FLOATS(X)                                                                                                   \
    X(half_divide, "half_divide(a, b)", t, 8192, ROUGHLY(a / b)) X(half_recip, "half_recip(a)", t, 8192, ROUGHLY(1 / a)) \
    X(half_exp, "half_exp(a)", t, 8192, ROUGHLY(expl(a))) X(half_exp2, "half_exp2(a)", t, 8192, ROUGHLY(exp2l(a)))     \
    X(half_exp10, "half_exp10(a)", t, 8192, ROUGHLY(exp10l(a))) X(half_log, "half_log(a)", t, 8192, ROUGHLY(logl(a)))  \
    X(half_sqrt, "half_sqrt(a)", t, 8192, ROUGHLY(sqrtl(a))) X(half_rsqrt, "half_rsqrt(a)", t, 8192, ROUGHLY(1 / sqrtl(a))) \
    X(half_sin, "half_sin(a)", t, 8192, SMALL_ANGLE(sinl(a))) X(half_tan, "half_tan(a)", t, 8192, SMALL_ANGLE(tanl(a)))

OF_INTEGERS(DEFINE) OF_WORDS(DEFINE) OF_NARROW(DEFINE) OF_ALL(DEFINE) OF_REALS(DEFINE) OF_FLOATS(DEFINE)
    // clang-format on

    TEST(functions_of_integers) {
    int failures = 0;
    for (type t = scalars; !t->digits; t++) {
        check_list checks = {0};
        OF_INTEGERS(ADD) OF_ALL(ADD);
        if (t->bytes == 4) {
            OF_WORDS(ADD)
        }
        if (t->bytes < 8) OF_NARROW(ADD);
        failures += failures_of(inputs_of(t), &checks);
    }
    assert_int_equal(failures, 0);
}

TEST(functions_of_real_numbers) {
    int failures = 0;
    for (type t = &scalars[FLOAT]; t <= &scalars[DOUBLE]; t++) {
        check_list checks = {0};
        OF_REALS(ADD) OF_ALL(ADD);
        if (t->bytes == 4) {
            OF_FLOATS(ADD)
        }
        failures += failures_of(inputs_of(t), &checks);
    }
    assert_int_equal(failures, 0);
}

// Conversions

EXACT(converted) {
    type to = check->result;
    if (to->digits) return rounded(to, a, check->rounding->to_whole);
    wide value = *check->rounding->suffix ? check->rounding->to_whole(a) : truncl(a);
    if (isnan(a)) return t->bytes == 8 || to->bytes == 8 ? wrapped(to, (whole)1 << (bits_of(to) - 1)) : 0;
    return t->digits || strstr(check->code, "_sat") ? saturated(to, value) : wrapped(to, A);
}

static void add_roundings(check_list *checks, type to, const char *before, const char *after) {
    for (size_t i = 0; i < COUNT_OF(roundings); i++) {
        struct check check = {.result = to, .exact = converted, .rounding = &roundings[i]};
        snprintf(check.code, sizeof check.code, "%s%s%s", before, roundings[i].suffix, after);
        add(checks, check);
    }
}

static void add_half_stores(check_list *checks, const char *start) {
    add_roundings(checks, &scalars[HALF], start, "(a, 0, (half *)&h); h; })");
}

TEST(each_conversion_rounds_and_saturates) {
    int failures = 0;
    for (type from = scalars; from <= &scalars[DOUBLE]; from++) {
        check_list checks = {0};
        for (type to = scalars; to <= &scalars[DOUBLE]; to++)
            for (int saturates = 0; saturates <= !to->digits; saturates++) {
                sprintf(text_buffer, "convert_%s$%s", to->name, saturates ? "_sat" : "");
                add_roundings(&checks, to, text_buffer, "(a)");
            }
        if (from->digits) add_half_stores(&checks, "({ short$ h; vstore_half$");
        if (from->digits) add_half_stores(&checks, "({ short$ h; vstorea_half$");
        failures += failures_of(inputs_of(from), &checks);
    }
    assert_int_equal(failures, 0);
}

enum { HALVES = 1 << 16 };

// Each half, each point half-way to the next, and the neighbours of both. Vectors' lanes see all of those in turn.
TEST(halves_are_stored_right_at_every_boundary) {
    int failures = 0;
    for (type t = &scalars[FLOAT]; t <= &scalars[DOUBLE]; t++) {
        size_t count = 3UL * HALVES;
        struct inputs inputs = {t, count, calloc(count, sizeof *inputs.values)};
        for (size_t i = 0; i < count; i++) {
            wide value = decoded(&scalars[HALF], i / 6);
            if (i % 6 >= 3 && isfinite(value)) value += ldexpl(0.5, last_place(&scalars[HALF], value));
            inputs.values[i][0] = decoded(t, encoded(t, lrand48() % 2 ? value : -value) + i % 3 - 1);
        }
        check_list checks = {0};
        add_half_stores(&checks, "({ short$ h; vstore_half$");
        failures += failures_of(inputs, &checks);
    }
    assert_int_equal(failures, 0);
}

EXACT(loaded) { return decoded(&scalars[HALF], (uint64_t)a); }

TEST(every_half_loads_exactly) {
    struct inputs inputs = {&scalars[USHORT], HALVES, calloc(HALVES, sizeof *inputs.values)};
    for (size_t i = 0; i < HALVES; i++) inputs.values[i][0] = i;
    check_list checks = {0};
    add(&checks, ((struct check){"vload_half$(0, (half *)&a)", &scalars[FLOAT], .exact = loaded}));
    add(&checks, ((struct check){"vloada_half$(i, (global half *)in)", &scalars[FLOAT], .exact = loaded}));
    assert_int_equal(failures_of(inputs, &checks), 0);
}

int main(int argc, char **argv) {
    if (argc > 1) input_count *= strtoul(argv[1], NULL, 10);
    setenv("TWINWARP_MODE", "functional", true);
    return RUN_TESTS(CASE(functions_of_integers), CASE(functions_of_real_numbers),
                     CASE(each_conversion_rounds_and_saturates), CASE(halves_are_stored_right_at_every_boundary),
                     CASE(every_half_loads_exactly));
}
