#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void options(global const T *spot, global const T *strike, global const T *years, global T *price, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    const T rate = 0.02, volatility = 0.3, root_half = 0.7071067811865476;
    T spread = volatility * sqrt(years[i]);
    T d1 = (log(spot[i] / strike[i]) + rate * years[i]) / spread + spread / 2, d2 = d1 - spread;
    price[i] = (spot[i] * erfc(-d1 * root_half) - strike[i] * exp(-rate * years[i]) * erfc(-d2 * root_half)) / 2;
}
);
// clang-format on

static void run(const char *name, const char *options, size_t size, int n) {
    build(source, options);
    cl_mem spot = random_reals(size, n, 20, 40), strike = random_reals(size, n, 20, 40);
    cl_mem years = random_reals(size, n, 0.5, 5), price = zeros(size, n);
    LAUNCH("options", LINE(blocks_for(n, 128)), LINE(128), ARG(spot), ARG(strike), ARG(years), ARG(price), ARG(n));
    print_close(name, price, size);
}

int main(int argc, char **argv) {
    int n = size_argument(argc, argv, 1 << 20);
    run("float", "-DT=float", sizeof(float), n);
    run("double", "-DT=double", sizeof(double), n / 2);
}
