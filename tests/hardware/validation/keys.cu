// Hashing and sorting: integer arithmetic, tables, votes and barriers.
#include "cases.h"
#include <cmath>

static unsigned *random_words(size_t n) {
    return device_array<unsigned>(n, [](int) { return unsigned(generator()); });
}

__device__ unsigned scramble(unsigned key) {
    key = (key ^ key >> 16) * 0x85ebca6b;
    key = (key ^ key >> 13) * 0xc2b2ae35;
    return key ^ key >> 16;
}

// Counts keys in an open-addressed table, in which zero marks a free slot.
__global__ void hash_insert(const unsigned *keys, uint2 *table, unsigned capacity, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    unsigned key = keys[i];
    for (unsigned slot = scramble(key) % capacity;; slot = (slot + 1) % capacity) {
        unsigned found = atomicCAS(&table[slot].x, 0, key);
        if (found == 0 || found == key) {
            atomicAdd(&table[slot].y, 1);
            return;
        }
    }
}

static void run_hash_insert() {
    int n = 1 << 18, capacity = 400009;
    unsigned *keys = device_array<unsigned>(n, [](int) { return 1 + pick(1 << 20); });
    uint64_t *table = device_zeros<uint64_t>(capacity);
    hash_insert<<<blocks_for(n, 256), 256>>>(keys, (uint2 *)table, capacity, n);
    std::vector<uint64_t> entries = to_host(table, capacity);
    std::sort(entries.begin(), entries.end()); // which key gets which slot depends on the order of threads
    print_exact("hash_insert", to_device(entries), capacity);
}

__constant__ unsigned sha_initial[8], sha_rounds[64];

__device__ unsigned rotate(unsigned x, int n) { return x >> n | x << (32 - n); }

// A thread compresses one 64-byte block.
__global__ void sha256(const unsigned *messages, unsigned *digests, int n) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n) return;
    unsigned w[64], s[8];
    for (int i = 0; i < 16; i++) w[i] = __byte_perm(messages[id * 16 + i], 0, 0x0123);
#pragma unroll
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 8; i++) s[i] = sha_initial[i];
#pragma unroll
    for (int i = 0; i < 64; i++) {
        unsigned a = s[0], e = s[4];
        unsigned t1 =
            s[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & s[5]) ^ (~e & s[6])) + sha_rounds[i] + w[i];
        unsigned t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & s[1]) ^ (a & s[2]) ^ (s[1] & s[2]));
        for (int j = 7; j > 0; j--) s[j] = s[j - 1];
        s[4] += t1;
        s[0] = t1 + t2;
    }
    for (int i = 0; i < 8; i++) digests[id * 8 + i] = s[i] + sha_initial[i];
}

static void run_sha256() {
    // The constants are the first 32 fraction bits of the primes' square and cube roots.
    std::vector<int> primes;
    std::vector<unsigned> initial, rounds;
    for (int p = 2; primes.size() < 64; p++) {
        if (std::any_of(primes.begin(), primes.end(), [=](int q) { return p % q == 0; })) continue;
        primes.push_back(p);
        initial.push_back(unsigned(uint64_t(ldexp(sqrt(p), 32))));
        rounds.push_back(unsigned(uint64_t(ldexp(cbrt(p), 32))));
    }
    CHECK(cudaMemcpyToSymbol(sha_initial, initial.data(), sizeof sha_initial));
    CHECK(cudaMemcpyToSymbol(sha_rounds, rounds.data(), sizeof sha_rounds));
    int n = 1 << 16;
    unsigned *digests = device_zeros<unsigned>(n * 8);
    sha256<<<blocks_for(n, 128), 128>>>(random_words(n * 16), digests, n);
    print_exact("sha256", digests, n * 8);
}

// A block sorts two keys for each of its threads.
__global__ void bitonic_sort(unsigned *keys) {
    extern __shared__ unsigned tile[];
    unsigned t = threadIdx.x, length = 2 * blockDim.x;
    keys += blockIdx.x * length;
    tile[t] = keys[t];
    tile[t + blockDim.x] = keys[t + blockDim.x];
    for (unsigned size = 2; size <= length; size *= 2) {
        bool ascending = (t & size / 2) == 0;
        for (unsigned stride = size / 2; stride > 0; stride /= 2) {
            __syncthreads();
            unsigned low = 2 * t - (t & (stride - 1)), a = tile[low], b = tile[low + stride];
            if ((a > b) == ascending) {
                tile[low] = b;
                tile[low + stride] = a;
            }
        }
    }
    __syncthreads();
    keys[t] = tile[t];
    keys[t + blockDim.x] = tile[t + blockDim.x];
}

static void run_bitonic_sort() {
    int blocks = 200, n = blocks * 1024;
    unsigned *keys = random_words(n);
    bitonic_sort<<<blocks, 512, 1024 * sizeof(unsigned)>>>(keys);
    print_exact("bitonic_sort", keys, n);
}

// One stable pass of a radix sort on four bits. `offsets` says where each block's keys of each digit go.
__global__ void radix_scatter(const unsigned *keys, const int *offsets, unsigned *sorted, int shift) {
    __shared__ int counts[8][16];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned key = keys[blockIdx.x * 256 + threadIdx.x], digit = key >> shift & 15, peers = 0xffffffff;
    if (lane < 16) counts[warp][lane] = 0;
    __syncwarp();
    for (int bit = 0; bit < 4; bit++) {
        bool set = digit >> bit & 1;
        unsigned votes = __ballot_sync(0xffffffff, set);
        peers &= set ? votes : ~votes;
    }
    int rank = __popc(peers & ((1u << lane) - 1));
    if (rank == 0) counts[warp][digit] = __popc(peers);
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++) rank += counts[earlier][digit];
    sorted[offsets[digit * gridDim.x + blockIdx.x] + rank] = key;
}

static void run_radix_scatter() {
    int blocks = 3000, n = blocks * 256, shift = 8;
    unsigned *keys = random_words(n), *sorted = device_zeros<unsigned>(n);
    std::vector<unsigned> host = to_host(keys, n);
    std::vector<int> offsets(16 * blocks + 1);
    for (int i = 0; i < n; i++) offsets[(host[i] >> shift & 15) * blocks + i / 256 + 1]++;
    for (int i = 0; i < 16 * blocks; i++) offsets[i + 1] += offsets[i];
    radix_scatter<<<blocks, 256>>>(keys, to_device(offsets), sorted, shift);
    print_exact("radix_scatter", sorted, n);
}

// A thread for each packet, a byte at a time.
__global__ void crc32(const unsigned char *bytes, const int *starts, unsigned *sums, int packets) {
    __shared__ unsigned table[256];
    for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) {
        unsigned entry = i;
        for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? entry >> 1 ^ 0xedb88320 : entry >> 1;
        table[i] = entry;
    }
    __syncthreads();
    int packet = blockIdx.x * blockDim.x + threadIdx.x;
    if (packet >= packets) return;
    unsigned crc = ~0u;
    for (int i = starts[packet]; i < starts[packet + 1]; i++) crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
    sums[packet] = ~crc;
}

static void run_crc32() {
    int packets = 20000, total = 0;
    int *starts = device_array<int>(packets + 1, [&](int i) { return total += i ? 40 + pick(80) : 0; });
    unsigned *sums = device_zeros<unsigned>(packets);
    crc32<<<blocks_for(packets, 128), 128>>>(device_below<unsigned char>(total, 256), starts, sums, packets);
    print_exact("crc32", sums, packets);
}

// A thread finds its place in both lists by bisection, then merges a few keys.
__global__ void merge_path(const int *a, const int *b, int *merged, int n, int per_thread) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * per_thread;
    if (first >= 2 * n) return;
    int low = max(0, first - n), high = min(first, n);
    while (low < high) {
        int middle = (low + high) / 2;
        if (a[middle] <= b[first - 1 - middle])
            low = middle + 1;
        else
            high = middle;
    }
    int i = low, j = first - low;
    for (int k = first; k < min(first + per_thread, 2 * n); k++)
        merged[k] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

static void run_merge_path() {
    int n = 200000, per_thread = 8, last_a = 0, last_b = 0;
    int *a = device_array<int>(n, [&](int) { return last_a += pick(100); });
    int *b = device_array<int>(n, [&](int) { return last_b += pick(100); });
    int *merged = device_zeros<int>(2 * n);
    merge_path<<<blocks_for(2 * n, 128 * per_thread), 128>>>(a, b, merged, n, per_thread);
    print_exact("merge_path", merged, 2 * n);
}

int main(int argc, char **argv) {
    return run_cases(
        argc, argv,
        {CASE(hash_insert), CASE(sha256), CASE(bitonic_sort), CASE(radix_scatter), CASE(crc32), CASE(merge_path)});
}
