// Allocation for the simulator's own bookkeeping, which cannot go on without it. Memory whose size a user's program
// chooses does not come from here, so that its failure can be an API error.
#pragma once

#include "base/util.h"

#include <stdlib.h>

void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_realloc(void *memory, size_t size) __attribute__((returns_nonnull));
// Zeroed, and aligned to a host cache line.
void *must_alloc_aligned(size_t size) __attribute__((returns_nonnull));
// Zeroed pages that the host backs only when they are touched.
void *must_map(size_t size);
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

#define NEW(type) ((type *)must_calloc(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)must_calloc(count, sizeof(type)))
