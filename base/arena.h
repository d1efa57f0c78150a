// Memory that is released all at once. A zeroed arena is empty.
#pragma once

#include "base/util.h"

struct arena {
    struct arena_chunk *newest;
    size_t used; // bytes of the newest chunk
};

// Zeroed, and aligned for any scalar.
void *arena_alloc(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *source, size_t bytes) __attribute__((returns_nonnull));
// Copies `length` characters and ends them with a NUL.
char *arena_string(struct arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
