// Clusters: the barrier, and the way to another block's shared memory.
#include "measure.h"

constexpr int UNROLL = 8, CELLS = 8192; // words, of which an SM holds one block's
#define EACH_TURN _Pragma("unroll 1") for (int turn = 0; turn < turns; turn++) _Pragma("unroll") for (int i = 0; i < UNROLL; i++)
#define IN_CLUSTERS(blocks) __global__ void __cluster_dims__(blocks, 1, 1)
#define PTX(text, ...) asm volatile(text : __VA_ARGS__ : "memory")

static __device__ unsigned in_block(const void *own, unsigned rank) {
    unsigned address = __cvta_generic_to_shared(own);
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

static __device__ void meet() { asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;" ::: "memory"); }

enum Order { RELAXED, RELEASE, RELEASE_OF_STORE, FENCE, FENCE_OF_INIT };
static const char *const order_names[] = {"barrier.relaxed", "barrier.release", "barrier.after_store", "fence", "fence_of_init"};

template <int BLOCKS, Order ORDER> IN_CLUSTERS(BLOCKS) orders(Span *spans, int turns, int *data) {
    meet();
    TIMED(spans, EACH_TURN {
        if (ORDER == RELAXED) asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
        if (ORDER == RELEASE_OF_STORE) data[blockIdx.x * blockDim.x + threadIdx.x] = turn;
        if (ORDER == RELEASE || ORDER == RELEASE_OF_STORE) meet();
        if (ORDER == FENCE) asm volatile("fence.acq_rel.cluster;" ::: "memory");
        if (ORDER == FENCE_OF_INIT) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    });
}

// Each word holds the address of its like in the block at `rank`. Only the first block follows the chain.
template <int BLOCKS, bool IS_ATOMIC> IN_CLUSTERS(BLOCKS) chain(Span *spans, int turns, int rank, int stride) {
    __shared__ unsigned cells[1024];
    for (int i = threadIdx.x; i < 1024; i += 32) cells[i] = in_block(&cells[i], rank);
    meet();
    unsigned address = in_block(&cells[threadIdx.x * stride], rank);
    if (blockIdx.x) turns = 0;
    TIMED(spans, {
        EACH_TURN {
            if (IS_ATOMIC) PTX("atom.shared::cluster.or.b32 %0, [%0], 0;", "+r"(address) :);
            else PTX("ld.volatile.shared::cluster.u32 %0, [%0];", "+r"(address) :);
        }
        keep(spans, address);
    });
    meet();
}

enum Kind { LOAD, WIDE_LOAD, STORE, WIDE_STORE, REDUCTION };
static const char *const kind_names[] = {"load", "wide_load", "store", "wide_store", "reduction"};
// Who accesses whom.
enum Pattern { ONE_TO_ONE, RING, ALL_TO_ONE };
static const char *const pattern_names[] = {"one_to_one", "ring", "all_to_one"};

template <int BLOCKS, Kind KIND> IN_CLUSTERS(BLOCKS) stream(Span *spans, int turns, Pattern pattern, int stride) {
    __shared__ int4 cells[CELLS / 4];
    constexpr int BYTES = KIND == WIDE_LOAD || KIND == WIDE_STORE ? 16 : 4;
    unsigned rank = blockIdx.x % BLOCKS, a = 0, b = 0, c = 0, d = 0, sum = 0;
    unsigned address = in_block(cells, pattern == RING ? (rank + 1) % BLOCKS : 0) + threadIdx.x * stride * BYTES % sizeof cells;
    if (pattern == ONE_TO_ONE ? rank != 1 : pattern == ALL_TO_ONE && !rank) turns = 0;
    meet();
    TIMED(spans, {
        EACH_TURN {
            if (KIND == LOAD) PTX("ld.volatile.shared::cluster.u32 %0, [%1];", "=r"(a) : "r"(address));
            if (KIND == WIDE_LOAD) PTX("ld.volatile.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];", "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(address));
            if (KIND == STORE) PTX("st.volatile.shared::cluster.u32 [%0], %1;", : "r"(address), "r"(turn));
            if (KIND == WIDE_STORE) PTX("st.volatile.shared::cluster.v4.u32 [%0], {%1, %1, %1, %1};", : "r"(address), "r"(turn));
            if (KIND == REDUCTION) PTX("red.shared::cluster.add.u32 [%0], %1;", : "r"(address), "r"(turn));
            sum ^= a ^ b ^ c ^ d;
        }
        keep(spans, sum);
        meet();
    });
}

static __device__ void await(unsigned barrier, unsigned parity) {
    PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }", : "r"(barrier), "r"(parity));
}

// Two blocks take turns to signal each other, by an arrival or by a word that counts towards a transaction.
template <bool BY_STORE> IN_CLUSTERS(2) rally(Span *spans, int turns) {
    __shared__ uint64_t cells[2];
    unsigned own = __cvta_generic_to_shared(cells), other = in_block(cells, !blockIdx.x);
    PTX("mbarrier.init.shared.b64 [%0], 1;", : "r"(own));
    meet();
    TIMED(spans, EACH_TURN {
        if (BY_STORE) PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 4;", : "r"(own));
        if (blockIdx.x) await(own, i & 1);
        if (BY_STORE) PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0 + 8], %1, [%0];", : "r"(other), "r"(turn));
        else PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", : "r"(other));
        if (!blockIdx.x) await(own, i & 1);
    });
    meet();
}

// In each step, each thread of the second block sends the first 16 bytes.
IN_CLUSTERS(2) async_stream(Span *spans, int turns) {
    __shared__ int4 cells[1024];
    __shared__ uint64_t barrier;
    unsigned own = __cvta_generic_to_shared(&barrier), to = in_block(cells + threadIdx.x, 0), signal = in_block(&barrier, 0);
    if (!threadIdx.x) PTX("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", : "r"(own), "r"(turns * UNROLL * blockDim.x * 16));
    meet();
    TIMED(spans, {
        if (blockIdx.x) EACH_TURN PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.u32 [%0], {%1, %1, %1, %1}, [%2];", : "r"(to), "r"(turn), "r"(signal));
        else await(own, 0);
    });
    meet();
}

template <int BLOCKS, Order ORDER> static void measure_order(int *data) {
    for (int threads : {32, 1024})
        REPORT(per_turn(orders<BLOCKS, ORDER>, BLOCKS, threads, 4, data) / UNROLL, "cluster.%s.%d_blocks.%d_threads", order_names[ORDER], BLOCKS, threads);
}

// In cycles for each instruction of a warp of one block.
template <int BLOCKS, Kind KIND> static void measure_stream(int blocks, Pattern pattern, int stride = 1) {
    REPORT(per_turn(stream<BLOCKS, KIND>, blocks, 1024, 2, pattern, stride) / UNROLL / 32, "cluster.interval.%s.%s.%d_of_%d.stride_%d",
           kind_names[KIND], pattern_names[pattern], BLOCKS, blocks, stride);
}

template <Kind KIND> static void measure_streams() {
    for (int stride : {0, 1, 2, 8, 32}) measure_stream<2, KIND>(2, ONE_TO_ONE, stride);
    measure_stream<2, KIND>(2, RING);
    measure_stream<8, KIND>(8, RING);
    measure_stream<8, KIND>(8, ALL_TO_ONE);
    measure_stream<2, KIND>(132, RING);
    measure_stream<4, KIND>(112, RING);
    measure_stream<8, KIND>(112, RING);
}

void measure_clusters() {
    int *data = device_zeros<int>(8 * 1024);
    measure_order<1, RELAXED>(data);
    measure_order<2, RELAXED>(data);
    measure_order<8, RELAXED>(data);
    measure_order<1, RELEASE>(data);
    measure_order<2, RELEASE>(data);
    measure_order<8, RELEASE>(data);
    measure_order<2, RELEASE_OF_STORE>(data);
    measure_order<2, FENCE>(data);
    measure_order<2, FENCE_OF_INIT>(data);
    for (int rank : {0, 1, 2, 7}) REPORT(per_turn(chain<8, false>, 8, 32, 4, rank, 1) / UNROLL, "cluster.latency.load.rank_%d", rank);
    for (int stride : {0, 1, 2, 32}) REPORT(per_turn(chain<2, false>, 2, 32, 4, 1, stride) / UNROLL, "cluster.latency.load.stride_%d", stride);
    REPORT(per_turn(chain<2, true>, 2, 32, 4, 1, 1) / UNROLL, "cluster.latency.atomic");
    REPORT(per_turn(rally<false>, 2, 1, 4) / UNROLL / 2, "cluster.latency.arrival");
    REPORT(per_turn(rally<true>, 2, 1, 4) / UNROLL / 2, "cluster.latency.async_store");
    measure_streams<LOAD>();
    measure_streams<WIDE_LOAD>();
    measure_streams<STORE>();
    measure_streams<WIDE_STORE>();
    measure_streams<REDUCTION>();
    REPORT(per_turn(async_stream, 2, 1024, 2) / UNROLL / 32, "cluster.interval.async_store");
}

template <int BLOCKS> IN_CLUSTERS(BLOCKS) nothing() {}

// These print nothing: Nsight Compute or --stats counts them.
void run_cluster_launches() {
    nothing<2><<<2, 32>>>();
    nothing<2><<<132, 32>>>();
    nothing<2><<<8192, 32>>>();
    nothing<2><<<8192, 1024>>>();
    nothing<8><<<8192, 32>>>();
    nothing<8><<<8192, 1024>>>();
    cycles(stream<2, LOAD>, 2, 1024, 8, RING, 1);
    cycles(stream<2, WIDE_LOAD>, 2, 1024, 8, RING, 1);
    cycles(stream<2, STORE>, 2, 1024, 8, RING, 1);
    cycles(stream<2, REDUCTION>, 2, 1024, 8, RING, 1);
    cycles(stream<2, LOAD>, 2, 1024, 8, RING, 32);
    cycles(chain<2, false>, 2, 32, 16, 1, 1);
    cycles(orders<2, RELAXED>, 2, 256, 16, (int *)nullptr);
    cycles(orders<2, RELEASE>, 2, 256, 16, (int *)nullptr);
    cycles(async_stream, 2, 1024, 4);
}
