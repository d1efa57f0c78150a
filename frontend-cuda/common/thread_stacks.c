// NVIDIA's static runtime keeps so much in each thread's storage that a thread with the least stack has 2 KiB left, too
// little for the loader to bind a symbol. So a small stack is made larger, which costs only addresses.
#include "base/util.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

enum { LEAST_STACK_BYTES = 128 << 10 };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
EXPORT int pthread_attr_setstacksize(pthread_attr_t *attributes, size_t bytes) {
    __typeof__(pthread_attr_setstacksize) *set = dlsym(RTLD_NEXT, __func__);
    return set(attributes, bytes < (size_t)PTHREAD_STACK_MIN ? bytes : MAX(bytes, LEAST_STACK_BYTES));
}
