#include "base/dense.h"

#include "base/alloc.h"
#include "base/sanitizers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { GRAIN = 64, HUGE_PAGE = 2 << 20, CHUNK = 8 * HUGE_PAGE, LARGEST = HUGE_PAGE / 4, CLASSES = 64 };

static struct {
    pthread_mutex_t lock;
    char *next, *end;              // of what has never been given out
    void *_Atomic unused[CLASSES]; // lists, linked through their first words
} heap = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

// Each thread has a huge page to itself. Threads that touched a new one together would each have the host clear it.
static _Thread_local struct { char *next, *end; } own_page;

// ASan must see each piece to check it.
static bool is_for_malloc(size_t size) { return HAS_ASAN || size > LARGEST; }

// Rounds the size up to one of four in each power of two.
static unsigned class_of(size_t *size) {
    size_t grains = divide_up(MAX(*size, 1), GRAIN) - 1;
    unsigned shift = 61 - __builtin_clzll(grains | 4);
    *size = (((grains >> shift) + 1) << shift) * GRAIN;
    return 4 * shift + (grains >> shift);
}

static void take_page(void) {
    pthread_mutex_lock(&heap.lock);
    if (heap.next == heap.end) {
        heap.next = (char *)round_up((uintptr_t)must_map(CHUNK + HUGE_PAGE), HUGE_PAGE);
        heap.end = heap.next + CHUNK;
        madvise(heap.next, CHUNK, MADV_HUGEPAGE);
    }
    own_page.next = heap.next;
    own_page.end = heap.next += HUGE_PAGE;
    pthread_mutex_unlock(&heap.lock);
}

static void *take_fresh(size_t size) {
    if (size > (size_t)(own_page.end - own_page.next)) take_page();
    own_page.next += size;
    return own_page.next - size;
}

static void *take_unused(void *_Atomic *list) {
    if (!*list) return NULL; // taking the lock makes the host wait for all its stores
    pthread_mutex_lock(&heap.lock);
    void *memory = *list;
    if (memory) atomic_store_explicit(list, *(void **)memory, memory_order_relaxed);
    pthread_mutex_unlock(&heap.lock);
    return memory;
}

void *dense_alloc(size_t size) {
    if (is_for_malloc(size)) return must_alloc_aligned(size);
    void *reused = take_unused(&heap.unused[class_of(&size)]);
    return reused ? memset(reused, 0, size) : take_fresh(size);
}

void dense_free(void *memory, size_t size) {
    if (!memory || is_for_malloc(size)) {
        free(memory);
        return;
    }
    void *_Atomic *list = &heap.unused[class_of(&size)];
    pthread_mutex_lock(&heap.lock);
    *(void **)memory = *list;
    atomic_store_explicit(list, memory, memory_order_relaxed);
    pthread_mutex_unlock(&heap.lock);
}

void *dense_grow(void *memory, size_t size, size_t new_size) {
    void *grown = dense_alloc(new_size);
    if (memory) memcpy(grown, memory, size);
    dense_free(memory, size);
    return grown;
}
