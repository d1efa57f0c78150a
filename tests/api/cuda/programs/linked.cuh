// Two files that -rdc links. Both have private names that clash, and the same template.
#include <cstdio>

template <int N> __global__ void scale(int *value) { *value *= N; }
static __device__ int own = OWN;
static __global__ void add_own(int *value) { *value += own; }

extern __device__ int common;
__device__ int twice(int n);
void run_second(int *value);
