#include "base/arena.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK_BYTES = 32 << 10, ALIGNMENT = 16 };

struct arena_chunk {
    struct arena_chunk *older;
    size_t capacity;
    _Alignas(ALIGNMENT) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t bytes) {
    bytes = round_up(bytes, ALIGNMENT);
    if (!arena->newest || bytes > arena->newest->capacity - arena->used) {
        size_t capacity = MAX(bytes, CHUNK_BYTES);
        struct arena_chunk *chunk = must_calloc(1, sizeof *chunk + capacity);
        chunk->older = arena->newest;
        chunk->capacity = capacity;
        *arena = (struct arena){.newest = chunk};
    }
    arena->used += bytes;
    return arena->newest->bytes + arena->used - bytes;
}

void *arena_copy(struct arena *arena, const void *source, size_t bytes) {
    void *copy = arena_alloc(arena, bytes);
    return bytes ? memcpy(copy, source, bytes) : copy;
}

char *arena_string(struct arena *arena, const char *text, size_t length) {
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_format(struct arena *arena, const char *format, ...) {
    va_list measured, written;
    va_start(measured, format);
    va_copy(written, measured);
    size_t bytes = vsnprintf(NULL, 0, format, measured) + 1;
    char *text = arena_alloc(arena, bytes);
    vsnprintf(text, bytes, format, written);
    va_end(measured);
    va_end(written);
    return text;
}

void arena_free(struct arena *arena) {
    while (arena->newest) {
        struct arena_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}
