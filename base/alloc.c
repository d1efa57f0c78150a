#include "base/alloc.h"

#include "base/diag.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void *checked(void *memory) {
    if (memory) return memory;
    say_error("the host is out of memory");
    abort();
}

void *must_calloc(size_t count, size_t size) { return checked(calloc(MAX(count, 1), MAX(size, 1))); }

void *must_realloc(void *memory, size_t size) { return checked(realloc(memory, MAX(size, 1))); }

void *must_alloc_aligned(size_t size) {
    size = round_up(MAX(size, 1), HOST_LINE_BYTES);
    return memset(checked(aligned_alloc(HOST_LINE_BYTES, size)), 0, size);
}

void *must_map(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return checked(memory == MAP_FAILED ? NULL : memory);
}

char *must_strdup(const char *text) { return checked(strdup(text)); }

char *must_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
