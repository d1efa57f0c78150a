// Bulk copies, and the mbarriers and fences that go with them.
#include "measure.h"

#include <cuda.h>

constexpr int TILE = 32 << 10, PITCH = 4096, ROWS = 256;

enum Copy { LOAD, LOAD_BOX, STORE, STORE_BOX, REDUCE };

struct Job {
    int bytes, batch;   // of each copy; and how many are issued before one wait
    unsigned footprint; // the bytes that a block goes round
    const CUtensorMap *maps = nullptr;
    int x = 0, map_count = 1;
    bool shares = false;       // all blocks use the same bytes
    bool awaits_reads = false; // rather than the writes
};

static __device__ unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

static __device__ void init(unsigned barrier, int count) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(barrier), "r"(count) : "memory");
}

static __device__ void arrive(unsigned barrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(barrier) : "memory");
}

static __device__ void expect(unsigned barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

static __device__ void await(unsigned barrier, int turn) {
    asm volatile(
        "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(barrier),
        "r"(turn & 1)
        : "memory");
}

// Lets the compiler know that one lane runs what follows, which spares it a loop over the lanes at each copy.
static __device__ bool is_elected() {
    int elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

template <Copy COPY>
__device__ void issue(unsigned tile, char *data, unsigned at, const CUtensorMap *map, unsigned barrier, Job job) {
    if (COPY == LOAD)
        asm volatile(
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(tile),
            "l"(data + at), "r"(job.bytes), "r"(barrier)
            : "memory");
    if (COPY == LOAD_BOX)
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::
                "r"(tile),
            "l"(map), "r"(job.x), "r"(0), "r"(barrier)
            : "memory");
    if (COPY == STORE)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(data + at), "r"(tile),
                     "r"(job.bytes)
                     : "memory");
    if (COPY == STORE_BOX)
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(map),
                     "r"(job.x), "r"(0), "r"(tile)
                     : "memory");
    if (COPY == REDUCE)
        asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], %2;" ::"l"(data + at),
                     "r"(tile), "r"(job.bytes)
                     : "memory");
}

template <Copy COPY> __global__ void copies(Span *spans, int turns, char *data, Job job) {
    __shared__ __align__(1024) char tile[TILE];
    __shared__ int others[512];
    __shared__ uint64_t mbarrier;
    unsigned barrier = shared_address(&mbarrier), at = 0, map = 0;
    for (int i = threadIdx.x; COPY > LOAD_BOX && i < TILE / 4; i += blockDim.x)
        ((unsigned *)tile)[i] = (i + 1) * 2654435761U >> 2;
    if (!job.shares) data += size_t(blockIdx.x) * job.footprint;
    if (!threadIdx.x) init(barrier, 1);
    TIMED(spans, {
        if (threadIdx.x >= 32) { // further warps keep the banks busy
            for (int i = 0; i < turns * job.batch * job.bytes / 1024; i++) ((volatile int *)others)[threadIdx.x] = i;
        } else if (is_elected())
            _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) {
                if (COPY <= LOAD_BOX) expect(barrier, job.bytes * job.batch);
                _Pragma("unroll 1") for (int i = 0; i < job.batch; i++) {
                    issue<COPY>(shared_address(tile), data, at, job.maps + map, barrier, job);
                    at = (at + job.bytes) & (job.footprint - 1);
                    map = (map + 1) & (job.map_count - 1);
                }
                if (COPY <= LOAD_BOX)
                    await(barrier, turn);
                else if (job.awaits_reads)
                    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
                else
                    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
            }
    });
}

// The cycles that the thread spends on issuing copies, without waiting for them.
template <Copy COPY> __global__ void issues(Span *spans, int turns, char *data, Job job) {
    constexpr int UNROLLED = 4;
    __shared__ __align__(1024) char tile[TILE];
    __shared__ uint64_t mbarrier;
    unsigned barrier = shared_address(&mbarrier);
    if (!threadIdx.x) init(barrier, 1);
    TIMED(spans, {
        if (is_elected())
            _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) for (int i = 0; i < UNROLLED; i++)
                issue<COPY>(shared_address(tile), data, 0, job.maps, barrier, job);
    });
    if (!threadIdx.x) expect(barrier, job.bytes * turns * UNROLLED);
    await(barrier, 0);
}

// A launch's first copy through a map, which is a parameter or in global memory.
template <bool PREFETCHES>
__global__ void first_use(Span *spans, const __grid_constant__ CUtensorMap parameter, Job job) {
    __shared__ __align__(1024) char tile[1024];
    __shared__ uint64_t mbarrier;
    unsigned barrier = shared_address(&mbarrier);
    const CUtensorMap *map = job.maps ? job.maps : &parameter;
    if (PREFETCHES) asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
    if (!threadIdx.x) init(barrier, 1);
    for (long long start = clock64(); clock64() - start < 2000;) {
    }
    TIMED(spans, {
        if (is_elected())
            expect(barrier, job.bytes), issue<LOAD_BOX>(shared_address(tile), nullptr, 0, map, barrier, job);
        await(barrier, 0);
    });
}

// Two blocks send each other a copy in each turn: from global memory to both, or from shared memory.
template <bool MULTICASTS>
__global__ void __cluster_dims__(2) exchanges(Span *spans, int turns, char *data, int bytes) {
    __shared__ __align__(1024) char tile[TILE];
    __shared__ uint64_t mbarriers[2];
    unsigned own = shared_address(tile), first = shared_address(mbarriers), rank = blockIdx.x & 1;
    if (!threadIdx.x) init(first, 1), init(first + 8, 1);
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    TIMED(spans, {
        if (is_elected()) _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) {
                unsigned barrier = first + 8 * (turn & 1);
                expect(barrier, MULTICASTS ? 2 * bytes : bytes);
                if (MULTICASTS)
                    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                                 "[%0], [%1], %2, [%3], %4;" ::"r"(own + rank * bytes),
                                 "l"(data + blockIdx.x * bytes), "r"(bytes), "r"(barrier), "h"((unsigned short)3)
                                 : "memory");
                else
                    asm volatile(
                        "{ .reg .b32 to, at; mapa.shared::cluster.u32 to, %0, %4; mapa.shared::cluster.u32 at, %3, %4;"
                        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [to], [%1], %2, [at]; "
                        "}" ::"r"(own + TILE / 2),
                        "r"(own), "r"(bytes), "r"(barrier), "r"(rank ^ 1)
                        : "memory");
                await(barrier, turn / 2);
            }
    });
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

enum Step {
    ARRIVE,
    ARRIVE_AND_WAIT,
    WAIT_PASSED,
    PING_PONG,
    TIME_OUT,
    TIME_OUT_HINTED,
    EMPTY_GROUP,
    PROXY_FENCE,
    STORE_AND_FENCE,
    CLUSTER_FENCE,
    GLOBAL_FENCE,
    FULL_FENCE,
    MAP_RELEASE,
    MAP_ACQUIRE
};

template <Step STEP> __global__ void steps(Span *spans, int turns, const CUtensorMap *map, unsigned nanoseconds) {
    __shared__ uint64_t mbarriers[3];
    unsigned barrier = shared_address(mbarriers), warp = threadIdx.x / 32, passed = 0;
    if (!threadIdx.x) init(barrier, STEP == PING_PONG ? 32 : 1), init(barrier + 8, 32);
    TIMED(spans, {
        _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) {
            if (STEP == ARRIVE || STEP == ARRIVE_AND_WAIT) arrive(barrier);
            if (STEP == ARRIVE_AND_WAIT) await(barrier, turn);
            if (STEP == WAIT_PASSED) await(barrier, 1);
            if (STEP == PING_PONG && warp) await(barrier, turn), arrive(barrier + 8);
            if (STEP == PING_PONG && !warp) arrive(barrier), await(barrier + 8, turn);
            if (STEP == TIME_OUT)
                asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %0; selp.u32 %0, 1, 0, p; }"
                             : "+r"(passed)
                             : "r"(barrier));
            if (STEP == TIME_OUT_HINTED)
                asm volatile(
                    "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %0, %2; selp.u32 %0, 1, 0, p; }"
                    : "+r"(passed)
                    : "r"(barrier), "r"(nanoseconds));
            if (STEP == EMPTY_GROUP)
                asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
            if (STEP == STORE_AND_FENCE) *(volatile uint64_t *)&mbarriers[2] = turn;
            if (STEP == PROXY_FENCE || STEP == STORE_AND_FENCE)
                asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            if (STEP == CLUSTER_FENCE) asm volatile("fence.proxy.async.shared::cluster;" ::: "memory");
            if (STEP == GLOBAL_FENCE) asm volatile("fence.proxy.async.global;" ::: "memory");
            if (STEP == FULL_FENCE) asm volatile("fence.proxy.async;" ::: "memory");
            if (STEP == MAP_RELEASE) asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
            if (STEP == MAP_ACQUIRE)
                asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
        }
        keep(spans, passed);
    });
}

// So many copies of one map, in device memory.
static const CUtensorMap *maps_for(char *data, unsigned row_bytes, unsigned rows, int count = 1, int swizzle = 0) {
    decltype(&cuTensorMapEncodeTiled) encode;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault));
    cuuint64_t sizes[] = {PITCH / 4, ROWS}, stride = PITCH;
    cuuint32_t box[] = {row_bytes / 4, rows}, steps[] = {1, 1};
    CUtensorMap map, *maps = device_zeros<CUtensorMap>(count);
    check(cudaError_t(encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, data, sizes, &stride, box, steps,
                             CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle),
                             CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)));
    check(cudaMemcpy(maps, std::vector<CUtensorMap>(count, map).data(), count * sizeof map, cudaMemcpyHostToDevice));
    return maps;
}

template <Copy COPY> static double per_copy(char *data, Job job, int blocks = 1, int turns = 16, int threads = 32) {
    return per_turn(copies<COPY>, blocks, threads, turns, data, job) / job.batch;
}

static void measure_plain_copies(char *data) {
    constexpr unsigned NEAR = 64 << 10;
    for (int bytes : {16, 128, 1024, 4096, 16384}) {
        REPORT(per_copy<LOAD>(data, {bytes, 1, NEAR}), "bulk.load.latency.%d", bytes);
        REPORT(per_copy<LOAD>(data, {bytes, 32, NEAR}, 1, 4), "bulk.load.interval.%d", bytes);
        REPORT(per_copy<STORE>(data, {bytes, 1, NEAR}), "bulk.store.latency.%d", bytes);
        REPORT(per_copy<STORE>(data, {bytes, 1, NEAR, nullptr, 0, 1, false, true}), "bulk.store.read.%d", bytes);
        REPORT(per_copy<STORE>(data, {bytes, 32, NEAR}, 1, 4), "bulk.store.interval.%d", bytes);
    }
    REPORT(per_copy<REDUCE>(data, {128, 1, NEAR}), "bulk.reduce.latency.128");
    REPORT(per_copy<REDUCE>(data, {4096, 32, NEAR}, 1, 4), "bulk.reduce.interval.4096");
    for (int bytes : {128, 16384}) {
        REPORT(per_turn(issues<LOAD>, 1, 32, 1, data, Job{bytes}) / 4, "bulk.issue.few.%d", bytes);
        REPORT(per_turn(exchanges<true>, 2, 32, 8, data, bytes), "bulk.multicast.latency.%d", bytes);
        REPORT(per_turn(exchanges<false>, 2, 32, 8, data, bytes), "bulk.peer.latency.%d", bytes);
    }
    for (int turns : {2, 4, 7})
        REPORT(per_turn(issues<LOAD>, 1, 32, turns, data, Job{16384}) / 4, "bulk.issue.after.%d", 4 * turns);
    REPORT(per_copy<LOAD>(data, {16384, 32, NEAR}, 1, 2, 32 + 256), "bulk.load.beside-stores");
    int sms = sm_count();
    REPORT(per_copy<LOAD>(data, {16384, 8, NEAR}, sms, 2), "bulk.load.all-sms.l2");
    REPORT(per_turn(exchanges<true>, sms, 32, 8, data, 16384), "bulk.multicast.all-sms");
    REPORT(per_copy<LOAD>(data, {16384, 8, NEAR, nullptr, 0, 1, true}, sms, 2), "bulk.load.all-sms.same");
    REPORT(per_copy<STORE>(data, {16384, 8, NEAR}, sms, 2), "bulk.store.all-sms.l2");
    REPORT(per_copy<REDUCE>(data, {16384, 4, NEAR}, sms, 2), "bulk.reduce.all-sms.l2");
    for (int blocks : {1, sms})
        for (int bytes : {128, 16384}) {
            int batch = bytes == 128 ? 1 : 32, turns = bytes == 128 ? 32 : 1;
            empty_l2();
            REPORT(cycles(copies<LOAD>, blocks, 32, turns, data, Job{bytes, batch, 512 << 10}) / (turns * batch),
                   "bulk.load.dram.%s.%d", blocks == 1 ? "one-sm" : "all-sms", bytes);
        }
}

static void measure_boxes(char *data) {
    const int boxes[][3] = {{128, 1, 0},  {128, 64, 0}, {128, 64, 3}, {16, 256, 0},
                            {32, 256, 1}, {64, 128, 2}, {512, 32, 0}};
    for (auto [row_bytes, rows, swizzle] : boxes) {
        Job one = {row_bytes * rows, 1, 1, maps_for(data, row_bytes, rows, 1, swizzle)}, many = one;
        many.batch = 16;
        REPORT(per_copy<LOAD_BOX>(data, one), "box.load.latency.%dx%d.%d", row_bytes, rows, swizzle);
        REPORT(per_copy<LOAD_BOX>(data, many, 1, 4), "box.load.interval.%dx%d.%d", row_bytes, rows, swizzle);
        REPORT(per_copy<STORE_BOX>(data, one), "box.store.latency.%dx%d.%d", row_bytes, rows, swizzle);
        REPORT(per_copy<STORE_BOX>(data, many, 1, 4), "box.store.interval.%dx%d.%d", row_bytes, rows, swizzle);
    }
    const CUtensorMap *map = maps_for(data, 128, 64);
    REPORT(per_copy<LOAD_BOX>(data, {8192, 16, 1, map, 4}, 1, 4), "box.load.interval.straddling");
    REPORT(per_copy<LOAD_BOX>(data, {8192, 16, 1, map, PITCH}, 1, 4), "box.load.interval.outside");
    REPORT(per_copy<LOAD_BOX>(data, {128, 1, 1, maps_for(data, 128, 1), PITCH}), "box.load.latency.outside");
    Job small = {128, 1, 1, maps_for(data, 128, 1)};
    REPORT(per_turn(issues<LOAD_BOX>, 1, 32, 1, data, small) / 4, "box.issue");
    CUtensorMap parameter;
    check(cudaMemcpy(&parameter, small.maps, sizeof parameter, cudaMemcpyDeviceToHost));
    for (const char *place : {"global", "parameter"}) {
        for (auto kernel : {first_use<false>, first_use<true>}) {
            cycles(kernel, 1, 32, parameter, small);
            REPORT(cycles(kernel, 1, 32, parameter, small), "box.first-use.%s%s", place,
                   kernel == first_use<true> ? ".prefetched" : "");
        }
        small.maps = nullptr;
    }
    for (int count : {8, 16, 512})
        REPORT(per_copy<LOAD_BOX>(data, {128, 1, 1, maps_for(data, 128, 1, count), 0, count}, 1, std::max(count, 16)),
               "box.load.maps.%d", count);
}

// The GPU may move zeros faster than other data.
__global__ void scramble(unsigned *words, size_t count) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        words[i] = (i + 1) * 2654435761U >> 2;
}

void measure_bulk() {
    char *data = device_zeros<char>(size_t(sm_count()) << 19);
    scramble<<<sm_count(), 1024>>>((unsigned *)data, size_t(sm_count()) << 17);
    measure_plain_copies(data);
    measure_boxes(data);
    const CUtensorMap *map = maps_for(data, 128, 1);
#define STEP(step, threads, name) REPORT(per_turn(steps<step>, 1, threads, 8, map, 0), name)
    STEP(ARRIVE, 1, "mbarrier.arrive");
    STEP(ARRIVE_AND_WAIT, 1, "mbarrier.arrive-and-wait");
    STEP(WAIT_PASSED, 1, "mbarrier.wait-passed");
    STEP(PING_PONG, 64, "mbarrier.ping-pong");
    STEP(EMPTY_GROUP, 1, "bulk.empty-group");
    STEP(PROXY_FENCE, 1, "fence.proxy.shared");
    STEP(STORE_AND_FENCE, 1, "fence.proxy.after-store");
    STEP(CLUSTER_FENCE, 1, "fence.proxy.cluster");
    STEP(GLOBAL_FENCE, 1, "fence.proxy.global");
    STEP(FULL_FENCE, 1, "fence.proxy.all");
    STEP(MAP_RELEASE, 1, "fence.map.release");
    STEP(MAP_ACQUIRE, 1, "fence.map.acquire");
    for (unsigned nanoseconds : {100000})
        REPORT(per_turn(steps<TIME_OUT_HINTED>, 1, 1, 8, map, nanoseconds), "mbarrier.time-out.%u", nanoseconds);
    STEP(TIME_OUT, 1, "mbarrier.time-out");
}
