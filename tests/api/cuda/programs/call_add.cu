#include <stdio.h>
#include <stdlib.h>

extern "C" int print_sum();

// Programs rely on what they allocate first being zero, as it is beside NVIDIA's runtime. A sanitizer fills it.
static bool heap_is_fresh() {
    enum { BLOCKS = 64, BYTES = 2048, BOOKKEEPING = 32 };
    for (int block = 0; block < BLOCKS && !getenv("ASAN_OPTIONS"); block++) {
        const volatile char *memory = (char *)malloc(BYTES);
        for (int i = BOOKKEEPING; i < BYTES; i++)
            if (memory[i]) return false;
    }
    return true;
}

int main() { return heap_is_fresh() ? print_sum() : puts("the heap has been used"); }
