// Prints the seconds that a small kernel takes to build, once the platform is loaded. For ./dev bench.
#include "tests/api/opencl/twins/twin.h"

#include <stdio.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(void) {
    open_first_device();
    double start = now();
    build("kernel void decay(global float *x, float rate) { x[get_global_id(0)] *= exp(-rate); }", "");
    printf("%f\n", now() - start);
}
