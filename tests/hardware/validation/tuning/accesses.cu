// Patterns of access: random, strided, to parts of sectors, and through textures.
#include "../cases.h"

// An odd factor permutes the indices below a power of two.
static int *device_permutation(int count, int limit) {
    return device_array<int>(count, [=](int i) {
        unsigned mixed = i * 0x9e3779b1u % limit;
        return int((mixed ^ mixed >> 9) * 0x85ebca6bu % limit);
    });
}

__global__ void scatter_words(const int *places, int *out) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    out[places[id]] = id;
}

static void run_scatter_words() {
    int n = 1 << 19, words = 1 << 22, *out = device_zeros<int>(words);
    scatter_words<<<n / 256, 256>>>(device_permutation(n, words), out);
    print_exact("scatter_words", out, words);
}

__global__ void random_updates(unsigned long long *table, unsigned mask, int count) {
    unsigned long long state = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        atomicXor(&table[(state ^ state >> 37) & mask], state);
    }
}

static void run_random_updates() {
    int words = 1 << 21;
    auto *table = device_zeros<unsigned long long>(words);
    random_updates<<<256, 256>>>(table, words - 1, 8);
    print_exact("random_updates", table, words);
}

struct Particle {
    float position[3], velocity[3], mass;
};

__global__ void move_particles(Particle *particles, float time, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n) return;
    for (int axis = 0; axis < 3; axis++) particles[id].position[axis] += time * particles[id].velocity[axis];
}

static void run_move_particles() {
    int n = 300000;
    float *fields = device_reals<float>(7 * n);
    move_particles<<<blocks_for(n, 256), 256>>>((Particle *)fields, 0.1f, n);
    print_exact("move_particles", fields, 7 * n);
}

__global__ void binary_search(const int *sorted, const int *keys, int *places, int length) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, key = keys[id], low = 0, high = length;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    places[id] = low;
}

static void run_binary_search() {
    int n = 1 << 17, length = 1000000, *places = device_zeros<int>(n);
    int *sorted = device_array<int>(length, [](int i) { return 8 * i + pick(8); });
    binary_search<<<n / 256, 256>>>(sorted, device_below<int>(n, 8 * length), places, length);
    print_exact("binary_search", places, n);
}

__global__ void rotate_image(cudaTextureObject_t image, float *out, int side, float sine, float cosine) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float u = x - side / 2, v = y - side / 2;
    out[y * side + x] = tex2D<float>(image, fmaf(u, cosine, fmaf(-v, sine, side / 2)), fmaf(v, cosine, fmaf(u, sine, side / 2)));
}

static void run_rotate_image() {
    int side = 1024;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    CHECK(cudaMallocArray(&resource.res.array.array, &format, side, side));
    CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, device_reals<float>(side * side), 4 * side, 4 * side, side, cudaMemcpyDeviceToDevice));
    cudaTextureDesc sampling = {};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    sampling.filterMode = cudaFilterModeLinear;
    cudaTextureObject_t image;
    CHECK(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
    float *out = device_zeros<float>(side * side);
    rotate_image<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(image, out, side, 0.6f, 0.8f);
    print_close("rotate_image", out, side * side);
}

// The sums stay in memory, as a first attempt would leave them.
__global__ void plain_product(const float *a, const float *b, float *c, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < n && y < n)
        for (int k = 0; k < n; k++) c[y * n + x] += a[y * n + k] * b[k * n + x];
}

static void run_plain_product() {
    int n = 250;
    float *c = device_zeros<float>(n * n), *a = device_reals<float>(n * n), *b = device_reals<float>(n * n);
    plain_product<<<dim3(blocks_for(n, 32), blocks_for(n, 8)), dim3(32, 8)>>>(a, b, c, n);
    print_exact("plain_product", c, n * n);
}

// Each thread compares two rows, so a warp reads down a column.
__global__ void row_distances(const float *__restrict__ rows, float *distances, int n, int length) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < length; k++) sum += fabsf(rows[x * length + k] - rows[y * length + k]);
    distances[y * n + x] = sum;
}

static void run_row_distances() {
    int n = 384, length = 100;
    float *distances = device_zeros<float>(n * n);
    row_distances<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(device_reals<float>(n * length), distances, n, length);
    print_exact("row_distances", distances, n * n);
}

__global__ void sobel_bytes(const uint8_t *image, uint8_t *edges, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    auto at = [&](int dx, int dy) { return int(image[(y + dy) * width + x + dx]); };
    int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    edges[y * width + x] = min(abs(across) + abs(down), 255);
}

static void run_sobel_bytes() {
    int width = 1500, height = 1000;
    uint8_t *edges = device_zeros<uint8_t>(width * height);
    sobel_bytes<<<dim3(blocks_for(width, 16), blocks_for(height, 16)), dim3(16, 16)>>>(device_below<uint8_t>(width * height, 64), edges, width, height);
    print_exact("sobel_bytes", edges, width * height);
}

// A warp adds up some rows of a table, 512 bytes each.
__global__ void embedding_bags(const float4 *table, const int *rows, float4 *sums, int bag) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    float4 sum = {};
    for (int i = 0; i < bag; i++) {
        float4 row = table[rows[id / 32 * bag + i] * 32 + id % 32];
        sum = {sum.x + row.x, sum.y + row.y, sum.z + row.z, sum.w + row.w};
    }
    sums[id] = sum;
}

static void run_embedding_bags() {
    int bags = 4096, bag = 20, rows = 20000;
    float *sums = device_zeros<float>(bags * 128), *table = device_reals<float>(rows * 128);
    embedding_bags<<<bags / 4, 128>>>((float4 *)table, device_below<int>(bags * bag, rows), (float4 *)sums, bag);
    print_exact("embedding_bags", sums, bags * 128);
}

__global__ void random_walks(const int *edges, int *ends, int degree, int steps) {
    int id = blockIdx.x * blockDim.x + threadIdx.x, vertex = id;
    unsigned state = id;
    for (int step = 0; step < steps; step++) {
        state = state * 1664525 + 1013904223;
        vertex = edges[vertex * degree + (state >> 16) % degree];
    }
    ends[id] = vertex;
}

static void run_random_walks() {
    int n = 1 << 16, vertices = 100000, degree = 6, *ends = device_zeros<int>(n);
    random_walks<<<n / 256, 256>>>(device_below<int>(vertices * degree, vertices), ends, degree, 24);
    print_exact("random_walks", ends, n);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(scatter_words), CASE(random_updates), CASE(move_particles), CASE(binary_search), CASE(rotate_image),
                      CASE(plain_product), CASE(row_distances), CASE(sobel_bytes), CASE(embedding_bags), CASE(random_walks)});
}
