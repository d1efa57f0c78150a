// Measures how fast chosen SMs read from L2, and where blocks are placed. README.md says how to read the output.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>

constexpr int SMS = 132, THREADS = 1024, COPY_BYTES = 16384, COPIES_IN_FLIGHT = 4, SHARED_BYTES = 131072, IDLE = -1;
enum Mode { BULK_COPY, LOAD_PAST_L1, ASYNC_COPY, LOAD_THROUGH_L1 };

struct Job {
    short group[SMS]; // SMs of one group read the same bytes
    int bytes, turns;
    int delay; // cycles for which all but SM 0 hold back
    int mode;
};

__device__ unsigned arrivals;
__device__ long long cycles_taken[SMS], ns_taken[SMS];
__device__ int sm_of_block[1024];
extern __shared__ __align__(128) char tiles[];

__device__ unsigned sm_id() {
    unsigned id;
    asm volatile("mov.u32 %0,%%smid;" : "=r"(id));
    return id;
}

__device__ long long now_ns() {
    long long ns;
    asm volatile("mov.u64 %0,%%globaltimer;" : "=l"(ns));
    return ns;
}

__device__ unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}

__global__ void place() {
    if (!threadIdx.x) sm_of_block[blockIdx.x] = sm_id();
    spin(20000);
}

// All SMs leave at one tick of the global timer.
__device__ void start_together() {
    unsigned all = (atomicAdd(&arrivals, 1) / SMS + 1) * SMS;
    while (*(volatile unsigned *)&arrivals < all) __nanosleep(100);
    for (long long start = (now_ns() + 3000) & ~1023ll; now_ns() < start;) {}
}

__device__ void copy_in_bulk(const Job &job, const char *data, unsigned long long *barriers) {
    int per_turn = job.bytes / COPY_BYTES, count = per_turn * job.turns;
    for (int i = 0, at = 0; i < count + COPIES_IN_FLIGHT; i++) {
        unsigned barrier = shared_address(barriers + i % COPIES_IN_FLIGHT);
        if (i >= COPIES_IN_FLIGHT)
            asm volatile("{.reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p,[%0],%1; @!p bra L;}" ::"r"(barrier),
                         "r"((i / COPIES_IN_FLIGHT - 1) & 1));
        if (i >= count) continue;
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _,[%0],16384;" ::"r"(barrier));
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0],[%1],16384,[%2];" ::"r"(
                         shared_address(tiles) + i % COPIES_IN_FLIGHT * COPY_BYTES),
                     "l"(data + at * COPY_BYTES), "r"(barrier)
                     : "memory");
        if (++at == per_turn) at = 0;
    }
}

__device__ int load_past_l1(const Job &job, const char *data) {
    int mixed = 0;
    for (int turn = 0; turn < job.turns; turn++)
        for (int at = 0; at < job.bytes; at += 4 * 16 * THREADS) {
            int4 v[4];
            for (int k = 0; k < 4; k++)
                asm volatile("ld.global.cg.v4.s32 {%0,%1,%2,%3},[%4];"
                             : "=r"(v[k].x), "=r"(v[k].y), "=r"(v[k].z), "=r"(v[k].w)
                             : "l"(data + at + k * 16 * THREADS + threadIdx.x * 16));
            for (int k = 0; k < 4; k++) mixed ^= v[k].x ^ v[k].y ^ v[k].z ^ v[k].w;
        }
    return mixed;
}

__device__ int load_through_l1(const Job &job, const char *data) {
    int mixed = 0;
    for (int turn = 0; turn < job.turns; turn++)
        for (int at = 0; at < job.bytes; at += 4 * 4 * THREADS) {
            int v[4];
            for (int k = 0; k < 4; k++)
                asm volatile("ld.global.ca.s32 %0,[%1];" : "=r"(v[k]) : "l"(data + at + k * 4 * THREADS + threadIdx.x * 4));
            for (int k = 0; k < 4; k++) mixed ^= v[k];
        }
    return mixed;
}

__device__ void copy_asynchronously(const Job &job, const char *data) {
    for (int turn = 0; turn < job.turns; turn++)
        for (int at = 0; at < job.bytes; at += 16 * THREADS)
            asm volatile("cp.async.cg.shared.global [%0],[%1],16; cp.async.commit_group; cp.async.wait_group 3;" ::"r"(
                             shared_address(tiles) + (at & 65535) + threadIdx.x * 16),
                         "l"(data + at + threadIdx.x * 16));
    asm volatile("cp.async.wait_all;");
}

__global__ void share(const __grid_constant__ Job job, const char *buffer, int *sink) {
    __shared__ unsigned long long barriers[8];
    int sm = sm_id(), group = job.group[sm];
    if (!threadIdx.x) {
        for (auto &barrier : barriers) asm volatile("mbarrier.init.shared.b64 [%0],1;" ::"r"(shared_address(&barrier)));
        asm volatile("fence.proxy.async;");
        start_together();
    }
    __syncthreads();
    if (group == IDLE) {
        cycles_taken[sm] = 0;
        return;
    }
    if (sm && job.delay > 0) spin(job.delay);
    const char *data = buffer + (size_t)group * job.bytes;
    long long start = clock64(), start_ns = now_ns();
    if (job.mode == BULK_COPY) {
        if (!threadIdx.x) copy_in_bulk(job, data, barriers);
    } else if (job.mode == ASYNC_COPY) {
        copy_asynchronously(job, data);
    } else if (int mixed = job.mode == LOAD_PAST_L1 ? load_past_l1(job, data) : load_through_l1(job, data); mixed == 123) {
        *sink = mixed; // keeps the loads
    }
    __syncthreads();
    if (!threadIdx.x) cycles_taken[sm] = clock64() - start, ns_taken[sm] = now_ns() - start_ns;
}

static char *buffer;
static bool is_profiled; // then each case is one launch

static void measure(const std::string &name, std::function<int(int)> group_of, int bytes, int turns, int mode, int delay = 0) {
    Job job = {{}, bytes, turns, delay, mode};
    int active = 0;
    for (int sm = 0; sm < SMS; sm++) active += (job.group[sm] = group_of(sm)) != IDLE;
    for (int run = 0; run < (is_profiled ? 1 : 2); run++) share<<<SMS, THREADS, SHARED_BYTES>>>(job, buffer, (int *)buffer);
    long long cycles[SMS], ns[SMS];
    cudaMemcpyFromSymbol(cycles, cycles_taken, sizeof cycles);
    cudaMemcpyFromSymbol(ns, ns_taken, sizeof ns);
    int slowest = std::max_element(cycles, cycles + SMS) - cycles;
    double sum = 0, total = 1. * active * bytes * turns;
    for (long long taken : cycles) sum += taken;
    printf("%s m%d kb%d act %d sectors %.0f B/clk %.0f mean-rate %.0f GHz %.2f", name.c_str(), mode, bytes >> 10, active, total / 32,
           total / cycles[slowest], total / (sum / active), 1. * cycles[slowest] / ns[slowest]);
    if (name == "g1" && bytes == 65536)
        for (long long taken : cycles) printf(" %lld", taken);
    puts("");
}

static void print_placements() {
    for (int shared : {131072, 98304, 32768})
        for (int blocks : {32, 64, 128, 132, 256, 768}) {
            if ((blocks > 132 && shared > 100000) || (blocks > 256 && shared > 40000)) continue;
            place<<<blocks, 128, shared>>>();
            int sms[1024];
            cudaMemcpyFromSymbol(sms, sm_of_block, sizeof sms);
            printf("place %d %d:", shared, blocks);
            for (int block = 0; block < blocks; block++) printf(" %d", sms[block]);
            puts("");
        }
}

int main(int argc, char **) {
    using std::to_string;
    is_profiled = argc > 1;
    cudaMalloc(&buffer, 256 << 20);
    cudaMemset(buffer, 1, 256 << 20);
    cudaFuncSetAttribute(share, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
    cudaFuncSetAttribute(place, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
    if (!is_profiled) print_placements();
    for (int mode : {BULK_COPY, LOAD_PAST_L1, ASYNC_COPY, LOAD_THROUGH_L1}) {
        for (int kb : {64, 128, 256}) measure("g1", [](int sm) { return sm; }, kb << 10, 1024 / kb, mode);
        for (int n : {2, 4, 8, 16, 132}) measure("g" + to_string(n), [=](int sm) { return sm / n; }, 256 << 10, 4, mode);
        for (int n : {66, 33, 16}) measure("mod" + to_string(n), [=](int sm) { return sm % n; }, 256 << 10, 4, mode);
        for (int n : {1, 2, 4, 8, 16, 32, 64, 96}) measure("first" + to_string(n), [=](int sm) { return sm < n ? sm : IDLE; }, 65536, 16, mode);
        measure("even", [](int sm) { return sm % 2 ? IDLE : sm; }, 65536, 16, mode);
        for (int n : {2, 3, 4, 6, 8, 12, 16, 32, 64}) measure("same" + to_string(n), [=](int sm) { return sm < n ? 0 : IDLE; }, 1 << 20, 1, mode);
        for (int n : {1, 2, 3, 4})
            measure("tpcs" + to_string(n), [=](int sm) { return sm < 64 && sm % 16 < 2 && sm / 16 < n ? sm : IDLE; }, 65536, 16, mode);
    }
    auto pair_with = [](int other) { return [=](int sm) { return sm == 0 || sm == other ? 0 : IDLE; }; };
    for (int n = 1; n < SMS; n++) measure("pair" + to_string(n), pair_with(n), 1 << 20, 1, BULK_COPY);
    for (int mode : {LOAD_PAST_L1, LOAD_THROUGH_L1})
        for (int n : {1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 32, 48, 64, 66, 78, 92, 106, 124, 130})
            measure("pair" + to_string(n), pair_with(n), 1 << 20, 1, mode);
    for (int n : {1, 2, 4, 16})
        for (int delay : {50, 100, 200, 300, 400, 600, 1000})
            measure("delay" + to_string(n) + "." + to_string(delay), pair_with(n), 65536, 1, BULK_COPY, delay);
    for (int n = 2; n < SMS; n += 2)
        measure("apart" + to_string(n), [=](int sm) { return sm < 2 || sm / 2 == n / 2 ? sm : IDLE; }, 65536, 16, BULK_COPY);
    puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
