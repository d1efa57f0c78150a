// Control flow: early returns, uneven loops, switches, votes, barriers and contended atomics.
#include "../cases.h"

__global__ void find_pattern(const char *text, const char *pattern, int length, int *matches, int n) {
    int start = blockIdx.x * blockDim.x + threadIdx.x;
    if (start + length > n) return;
    for (int i = 0; i < length; i++)
        if (text[start + i] != pattern[i]) return;
    atomicAdd(matches, 1);
}

static void run_find_pattern() {
    int n = 1 << 20, *matches = device_zeros<int>(1);
    char *text = device_below<char>(n, 3);
    find_pattern<<<n / 256, 256>>>(text, text + 1000, 7, matches, n);
    print_exact("find_pattern", matches, 1);
}

__global__ void collatz(int *lengths) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, length = 0;
    for (uint64_t value = id + 1; value != 1; length++) value = value % 2 ? 3 * value + 1 : value / 2;
    lengths[id] = length;
}

static void run_collatz() {
    int n = 1 << 15, *lengths = device_zeros<int>(n);
    collatz<<<n / 128, 128>>>(lengths);
    print_exact("collatz", lengths, n);
}

// Fermat's test, with a 64-bit remainder at each step.
__global__ void probable_primes(uint8_t *is_prime, unsigned first) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t candidate = first + 2 * id, power = 1, base = 2;
    for (unsigned divisor = 3; divisor < 12; divisor += 2)
        if (unsigned(candidate) % divisor == 0) return;
    for (uint64_t exponent = candidate - 1; exponent; exponent /= 2) {
        if (exponent % 2) power = power * base % candidate;
        base = base * base % candidate;
    }
    is_prime[id] = power == 1;
}

static void run_probable_primes() {
    int n = 1 << 15;
    uint8_t *is_prime = device_zeros<uint8_t>(n);
    probable_primes<<<n / 128, 128>>>(is_prime, 1000000001);
    print_exact("probable_primes", is_prime, n);
}

// Each warp claims room for the values that it keeps.
__global__ void compact(const int *values, int *kept, int *count, int limit) {
    int value = values[blockIdx.x * blockDim.x + threadIdx.x], lane = threadIdx.x % 32, first = 0;
    unsigned keepers = __ballot_sync(~0u, value < limit);
    if (lane == 0 && keepers) first = atomicAdd(count, __popc(keepers));
    first = __shfl_sync(~0u, first, 0);
    if (value < limit) kept[first + __popc(keepers & ((1u << lane) - 1))] = value;
}

static void run_compact() {
    int n = 1 << 19, *count = device_zeros<int>(1);
    compact<<<n / 256, 256>>>(device_below<int>(n, 1000), device_zeros<int>(n), count, 300);
    print_exact("compact", count, 1);
}

// The cheapest way down a strip of a grid, a row at each barrier.
__global__ void cheapest_paths(const int *costs, int *totals, int width, int rows) {
    __shared__ int above[256];
    int t = threadIdx.x, x = blockIdx.x * blockDim.x + t, total = 0;
    for (int row = 0; row < rows; row++) {
        above[t] = total;
        __syncthreads();
        if (t > 0) total = min(total, above[t - 1]);
        if (t < 255) total = min(total, above[t + 1]);
        total += costs[row * width + x];
        __syncthreads();
    }
    totals[x] = total;
}

static void run_cheapest_paths() {
    int width = 1 << 16, rows = 40, *totals = device_zeros<int>(width);
    cheapest_paths<<<width / 256, 256>>>(device_below<int>(width * rows, 10), totals, width, rows);
    print_exact("cheapest_paths", totals, width);
}

// One block eliminates a matrix that stays in global memory.
__global__ void eliminate(float *a, int n) {
    for (int k = 0; k < n - 1; k++) {
        for (int i = k + 1 + threadIdx.y; i < n; i += blockDim.y) {
            float factor = a[i * n + k] / a[k * n + k];
            for (int j = k + 1 + threadIdx.x; j < n; j += blockDim.x) a[i * n + j] -= factor * a[k * n + j];
        }
        __syncthreads();
    }
}

static void run_eliminate() {
    int n = 48;
    float *a = device_array<float>(n * n, [=](int i) { return between(0, 1) + (i % (n + 1) ? 0 : n); });
    eliminate<<<1, dim3(32, 8)>>>(a, n);
    print_close("eliminate", a, n * n);
}

// Every four lanes share a program.
__global__ void interpret(const uint8_t *programs, unsigned *results, int length) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned a = id, b = 1;
    for (int pc = 0; pc < length; pc++) {
        switch (programs[id / 4 * length + pc]) {
        case 0: a += b; break;
        case 1: b ^= a >> 3; break;
        case 2: a = a * 31 + pc; break;
        case 3: b += a % (b | 1); break;
        case 4: a = __brev(a) + __clz(b); break;
        case 5: pc += a & 1; break;
        default: b = max(a, b) - min(a, b);
        }
    }
    results[id] = a ^ b;
}

static void run_interpret() {
    int n = 1 << 15, length = 40;
    unsigned *results = device_zeros<unsigned>(n);
    interpret<<<n / 128, 128>>>(device_below<uint8_t>(n / 4 * length, 7), results, length);
    print_exact("interpret", results, n);
}

// Whole numbers, so that the order of the additions does not matter.
__global__ void coo_product(const int *rows, const int *columns, const float *values, const float *x, float *y, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&y[rows[i]], values[i] * x[columns[i]]);
}

static void run_coo_product() {
    int n = 600000, side = 50000, *rows = device_array<int>(n, [](int i) { return i / 12; }), *columns = device_below<int>(n, side);
    float *y = device_zeros<float>(side), *values = device_below<float>(n, 8), *x = device_below<float>(side, 8);
    coo_product<<<528, 256>>>(rows, columns, values, x, y, n);
    print_exact("coo_product", y, side);
}

// A vertex takes the colour if it outranks all its uncoloured neighbours.
__global__ void colour_graph(const int *starts, const int *neighbours, const int *ranks, const int *colours, int *next, int n) {
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= n || colours[v]) return;
    bool is_highest = true;
    for (int e = starts[v]; e < starts[v + 1]; e++) {
        int other = neighbours[e];
        if (!colours[other] && ranks[other] > ranks[v]) is_highest = false;
    }
    if (is_highest) next[v] = 2;
}

static void run_colour_graph() {
    int n = 100000, edges = 0, *next = device_zeros<int>(n);
    int *starts = device_array<int>(n + 1, [&](int) { return edges += pick(20); });
    int *neighbours = device_below<int>(edges, n), *ranks = device_below<int>(n, n), *colours = device_below<int>(n, 2);
    colour_graph<<<blocks_for(n, 256), 256>>>(starts, neighbours, ranks, colours, next, n);
    print_exact("colour_graph", next, n);
}

// Sorts a block's keys by counting the smaller ones.
__global__ void rank_sort(const int *keys, int *sorted) {
    __shared__ int tile[256];
    int first = blockIdx.x * 256, key = tile[threadIdx.x] = keys[first + threadIdx.x], rank = 0;
    __syncthreads();
    for (int i = 0; i < 256; i++) rank += tile[i] < key || (tile[i] == key && i < threadIdx.x);
    sorted[first + rank] = key;
}

static void run_rank_sort() {
    int n = 1 << 16, *sorted = device_zeros<int>(n);
    rank_sort<<<n / 256, 256>>>(device_below<int>(n, 1000), sorted);
    print_exact("rank_sort", sorted, n);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(find_pattern), CASE(collatz), CASE(probable_primes), CASE(compact), CASE(cheapest_paths), CASE(eliminate),
                      CASE(interpret), CASE(coo_product), CASE(colour_graph), CASE(rank_sort)});
}
