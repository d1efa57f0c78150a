// Small arithmetic helpers and attributes that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
// For the loops in which a run spends its time: GCC also compiles these, with all that they call in their file, for
// hosts that have AVX2 and the bit instructions, and the loader picks.
#if defined __x86_64__ && defined __OPTIMIZE__ && !defined __clang__ && __GNUC__ >= 12 &&                              \
    !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
#define HOT __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define HOT
#endif
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
// These evaluate an argument twice.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Visits the index of each set bit of a mask of up to 64 bits, lowest first.
#define each_bit(index, mask)                                                                                          \
    for (uint64_t index##_rest = (mask), index = 0; index##_rest && ((index) = __builtin_ctzll(index##_rest), true);   \
         index##_rest &= index##_rest - 1)

enum { HOST_LINE_BYTES = 64 };

// The empty statement keeps GCC from dropping calls of functions that do nothing else.
ALWAYS_INLINE void host_prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

// Brings memory into the host's cache, and waits for it. A host drops prefetches beyond two dozen at once, but not
// loads, and streams consecutive lines five times as fast as scattered ones.
ALWAYS_INLINE void host_touch(const void *start, size_t bytes) {
    for (size_t at = 0; at < bytes; at += HOST_LINE_BYTES) (void)((const volatile char *)start)[at];
}

// Makes the compiler keep a pointer in a register, where it would work it out again at each use.
ALWAYS_INLINE void *opaque(void *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
}

static inline uint64_t divide_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
static inline uint64_t round_up(uint64_t value, uint64_t unit) { return divide_up(value, unit) * unit; }
static inline bool is_power_of_two(uint64_t value) { return value && !(value & (value - 1)); }
static inline uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1; }
