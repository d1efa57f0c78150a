// How libFuzzer changes an input.
#include "base/alloc.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

struct piece {
    size_t start, length;
};

static struct piece random_piece(const uint8_t *data, size_t size, const char *separators, unsigned *seed) {
    size_t start = rand_r(seed) % size, end = start;
    while (start && !strchr(separators, data[start - 1])) start--;
    while (end < size && !strchr(separators, data[end])) end++;
    return (struct piece){start, end - start};
}

// Changing bytes seldom leaves valid text. So most changes put one word, operand or line in another's place.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const char *const separators[] = {". \t\n,;[]{}()", " \t\n,;[]{}()", ",;", ";", "\n"};
    size_t kind = rand_r(&seed) % (COUNT_OF(separators) + 2);
    if (!size || memchr(data, 0, size) || kind >= COUNT_OF(separators)) return LLVMFuzzerMutate(data, size, capacity);
    struct piece to = random_piece(data, size, separators[kind], &seed),
                 from = random_piece(data, size, separators[kind], &seed);
    if (size - to.length + from.length > capacity) return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *copy = memcpy(must_calloc(size, 1), data, size);
    memcpy(mempcpy(data + to.start, copy + from.start, from.length), copy + to.start + to.length,
           size - to.start - to.length);
    free(copy);
    return size - to.length + from.length;
}
