// OpenCL C 1's atomics order nothing, so each is one instruction, without the fences that libclc's bring.
#include "builtins.h"

// A pointer to private memory is a generic address, and has the generic pointer's name to the linker.
#define GENERIC private

#define FETCH(prefix, space, type, name, operation)                                                                    \
    BUILTIN type prefix##name(volatile space type *p, type value) {                                                    \
        return __atomic_##operation(p, value, __ATOMIC_RELAXED);                                                       \
    }

#define ATOMICS_IN(prefix, space, type)                                                                                \
    FETCH(prefix, space, type, add, fetch_add)                                                                         \
    FETCH(prefix, space, type, sub, fetch_sub)                                                                         \
    FETCH(prefix, space, type, min, fetch_min)                                                                         \
    FETCH(prefix, space, type, max, fetch_max)                                                                         \
    FETCH(prefix, space, type, and, fetch_and)                                                                         \
    FETCH(prefix, space, type, or, fetch_or)                                                                           \
    FETCH(prefix, space, type, xor, fetch_xor)                                                                         \
    FETCH(prefix, space, type, xchg, exchange_n)                                                                       \
    BUILTIN type prefix##inc(volatile space type *p) { return prefix##add(p, (type)1); }                               \
    BUILTIN type prefix##dec(volatile space type *p) { return prefix##add(p, (type)-1); }                              \
    BUILTIN type prefix##cmpxchg(volatile space type *p, type expected, type value) {                                  \
        __atomic_compare_exchange_n(p, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);                   \
        return expected;                                                                                               \
    }
#define ATOMICS(prefix, type)                                                                                          \
    ATOMICS_IN(prefix, global, type) ATOMICS_IN(prefix, local, type) ATOMICS_IN(prefix, GENERIC, type)

ATOMICS(atomic_, int)
ATOMICS(atomic_, uint)
ATOMICS(atom_, int)
ATOMICS(atom_, uint)
ATOMICS(atom_, long)
ATOMICS(atom_, ulong)

BUILTIN float atomic_xchg(volatile global float *p, float value) {
    return as_float(atomic_xchg((volatile global int *)p, as_int(value)));
}

BUILTIN float atomic_xchg(volatile local float *p, float value) {
    return as_float(atomic_xchg((volatile local int *)p, as_int(value)));
}

// OpenCL C 3.0's atomics are those above, on the value's bits, with fences around them if they are to order anything.

#define ORDERED(type, order, ...)                                                                                      \
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);                                                        \
    type result = __VA_ARGS__;                                                                                         \
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);                                                        \
    return result

#define EXPLICIT(space, type, bits, name, operation)                                                                   \
    BUILTIN type atomic_##name##_explicit(volatile space atomic_##type *p, type value, memory_order order,             \
                                          memory_scope scope) {                                                        \
        ORDERED(type, order, as_##type(atom_##operation((volatile space bits *)p, as_##bits(value))));                 \
    }

#define COMPARE_EXCHANGE(strength, space, type, bits, expected_space)                                                  \
    BUILTIN bool atomic_compare_exchange_##strength##_explicit(                                                        \
        volatile space atomic_##type *p, expected_space type *expected, type value, memory_order order,                \
        memory_order on_failure, memory_scope scope) {                                                                 \
        bits wanted = as_##bits(*expected), found;                                                                     \
        ORDERED(bool, order,                                                                                           \
                (found = atom_cmpxchg((volatile space bits *)p, wanted, as_##bits(value))) == wanted ||                \
                    (*expected = as_##type(found), false));                                                            \
    }
#define COMPARE_EXCHANGES(...) COMPARE_EXCHANGE(strong, __VA_ARGS__) COMPARE_EXCHANGE(weak, __VA_ARGS__)

// Not volatile accesses, which would race with each other.
#define RELAXED(space, in_ptx, bits, width, constraint)                                                                \
    HELPER bits relaxed_load(volatile space bits *p) {                                                                 \
        bits value;                                                                                                    \
        __asm__ volatile("ld.relaxed.gpu" in_ptx width " %0, [%1];"                                                    \
                         : "=" constraint(value)                                                                       \
                         : "l"((ulong)p)                                                                               \
                         : "memory");                                                                                  \
        return value;                                                                                                  \
    }                                                                                                                  \
    HELPER void relaxed_store(volatile space bits *p, bits value) {                                                    \
        __asm__ volatile("st.relaxed.gpu" in_ptx width " [%0], %1;" ::"l"((ulong)p), constraint(value) : "memory");    \
    }
#define RELAXED_IN(space, in_ptx)                                                                                      \
    RELAXED(space, in_ptx, int, ".b32", "r")                                                                           \
    RELAXED(space, in_ptx, uint, ".b32", "r")                                                                          \
    RELAXED(space, in_ptx, long, ".b64", "l") RELAXED(space, in_ptx, ulong, ".b64", "l")
RELAXED_IN(global, ".global")
RELAXED_IN(local, ".shared")
RELAXED_IN(GENERIC, "")

#define ANY_TYPE_IN(space, type, bits)                                                                                 \
    BUILTIN void atomic_init(volatile space atomic_##type *p, type value) { *(volatile space type *)p = value; }       \
    BUILTIN type atomic_load_explicit(volatile space atomic_##type *p, memory_order order, memory_scope scope) {       \
        ORDERED(type, order, as_##type(relaxed_load((volatile space bits *)p)));                                       \
    }                                                                                                                  \
    BUILTIN void atomic_store_explicit(volatile space atomic_##type *p, type value, memory_order order,                \
                                       memory_scope scope) {                                                           \
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope);                                                    \
        relaxed_store((volatile space bits *)p, as_##bits(value));                                                     \
    }                                                                                                                  \
    EXPLICIT(space, type, bits, exchange, xchg)                                                                        \
    COMPARE_EXCHANGES(space, type, bits, global)                                                                       \
    COMPARE_EXCHANGES(space, type, bits, local)                                                                        \
    COMPARE_EXCHANGES(space, type, bits, private)

#define INTEGER_IN(space, type)                                                                                        \
    ANY_TYPE_IN(space, type, type)                                                                                     \
    EXPLICIT(space, type, type, fetch_add, add)                                                                        \
    EXPLICIT(space, type, type, fetch_sub, sub)                                                                        \
    EXPLICIT(space, type, type, fetch_min, min)                                                                        \
    EXPLICIT(space, type, type, fetch_max, max)                                                                        \
    EXPLICIT(space, type, type, fetch_and, and)                                                                        \
    EXPLICIT(space, type, type, fetch_or, or)                                                                          \
    EXPLICIT(space, type, type, fetch_xor, xor)

// An atomic_uintptr_t moves by a ptrdiff_t.
#define BY_DIFFERENCE(space, name)                                                                                     \
    BUILTIN ulong name(volatile space atomic_ulong *p, long value, memory_order order, memory_scope scope) {           \
        return name(p, (ulong)value, order, scope);                                                                    \
    }

#define ALL_TYPES_IN(space)                                                                                            \
    INTEGER_IN(space, int)                                                                                             \
    INTEGER_IN(space, uint)                                                                                            \
    INTEGER_IN(space, long)                                                                                            \
    INTEGER_IN(space, ulong)                                                                                           \
    BY_DIFFERENCE(space, atomic_fetch_add_explicit)                                                                    \
    BY_DIFFERENCE(space, atomic_fetch_sub_explicit)                                                                    \
    ANY_TYPE_IN(space, float, int)                                                                                     \
    ANY_TYPE_IN(space, double, long)

ALL_TYPES_IN(global)
ALL_TYPES_IN(local)
ALL_TYPES_IN(GENERIC)
