// The files of this folder replace and add to libclc's functions.
#pragma once

#pragma OPENCL FP_CONTRACT OFF

#define BUILTIN __attribute__((overloadable, always_inline))
#define HELPER static inline __attribute__((overloadable, always_inline))

#define RARELY(condition) __builtin_expect(condition, 0)

// To two ulps for a float, as a program's own division is.
HELPER float rough_quotient(float a, float b) {
    float quotient;
    __asm__("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(a), "f"(b));
    return quotient;
}
HELPER double rough_quotient(double a, double b) { return a / b; }

#define STRING(text) #text
#define EXPANDED_STRING(macro) STRING(macro)

// Defines the vector forms of a function by its narrower ones. `define` gets the width and the two parts' selectors.
#define EACH_WIDTH(define, ...)                                                                                        \
    define(2, x, y, __VA_ARGS__) define(3, xy, z, __VA_ARGS__) define(4, lo, hi, __VA_ARGS__)                          \
        define(8, lo, hi, __VA_ARGS__) define(16, lo, hi, __VA_ARGS__)
#define UNARY(n, low, high, result, name, type)                                                                        \
    BUILTIN result##n name(type##n a) { return (result##n)(name(a.low), name(a.high)); }
#define BINARY(n, low, high, type, name)                                                                               \
    BUILTIN type##n name(type##n a, type##n b) { return (type##n)(name(a.low, b.low), name(a.high, b.high)); }
#define TERNARY(n, low, high, type, name)                                                                              \
    BUILTIN type##n name(type##n a, type##n b, type##n c) {                                                            \
        return (type##n)(name(a.low, b.low, c.low), name(a.high, b.high, c.high));                                     \
    }

// These head the scalar form of a function, and define its vector forms.
#define FUNCTION1(type, name, a)                                                                                       \
    BUILTIN type name(type);                                                                                           \
    EACH_WIDTH(UNARY, type, name, type)                                                                                \
    BUILTIN type name(type a)
#define FUNCTION2(type, name, a, b)                                                                                    \
    BUILTIN type name(type, type);                                                                                     \
    EACH_WIDTH(BINARY, type, name)                                                                                     \
    BUILTIN type name(type a, type b)
#define FUNCTION3(type, name, a, b, c)                                                                                 \
    BUILTIN type name(type, type, type);                                                                               \
    EACH_WIDTH(TERNARY, type, name)                                                                                    \
    BUILTIN type name(type a, type b, type c)

// From the scalar form of a function that stores a `second` result in private memory, defines its other forms.
#define STORING_IN(space, type, name, second)                                                                          \
    BUILTIN type name(type a, space second *place) {                                                                   \
        second own;                                                                                                    \
        type result = name(a, &own);                                                                                   \
        *place = own;                                                                                                  \
        return result;                                                                                                 \
    }
#define STORING(n, low, high, type, name, second)                                                                      \
    BUILTIN type##n name(type##n a, private second##n *place) {                                                        \
        __typeof__(place->low) lower;                                                                                  \
        __typeof__(place->high) upper;                                                                                 \
        type##n result = (type##n)(name(a.low, &lower), name(a.high, &upper));                                         \
        *place = (second##n)(lower, upper);                                                                            \
        return result;                                                                                                 \
    }                                                                                                                  \
    STORING_IN(global, type##n, name, second##n) STORING_IN(local, type##n, name, second##n)
#define WITH_SECOND_RESULT(...)                                                                                        \
    EACH_WIDTH(STORING, __VA_ARGS__) STORING_IN(global, __VA_ARGS__) STORING_IN(local, __VA_ARGS__)
