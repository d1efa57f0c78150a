// Like common.h, for bulk copies, wgmma and clusters. These are macros so that a finding has the line of their use.

#define THREAD (int)threadIdx.x
#define ID (blockIdx.x * THREADS + THREAD)
#define OWN (blockIdx.x * WORDS)
#define RANK (blockIdx.x % 2)
#define BARRIER __syncthreads()
#define CLUSTER_BARRIER cooperative_groups::this_cluster().sync()
#define PEER(pointer) cooperative_groups::this_cluster().map_shared_rank(pointer, RANK ^ 1)
#define AT(pointer) "r"((unsigned)__cvta_generic_to_shared(pointer))
#define DO(...) asm volatile(__VA_ARGS__ : "memory")

#define PROXY_FENCE DO("fence.proxy.async;" ::)
#define EXPECT(bytes) DO("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: AT(&full), "r"(int(bytes)))
#define RELEASE(barrier) DO("mbarrier.arrive.shared::cluster.b64 _, [%0];" :: AT(barrier))
#define AWAIT(barrier, parity) DO("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again;}" :: AT(barrier), "r"(parity))
#define LOAD(to, from, bytes) DO("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" :: AT(to), "l"(from), "r"(int(bytes)), AT(&full))
#define LOAD_BOX(to) DO("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];" :: AT(to), "l"(&ragged), AT(&full))
#define MULTICAST(to, from) DO("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], 3;" :: AT(to), "l"(from), "r"(int(BYTES)), AT(&full))
#define SEND(to, from) DO("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" :: AT(PEER(to)), AT(from), "r"(int(BYTES)), AT(PEER(&full)))
#define STORE(to, from) DO("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" :: "l"(to), AT(from), "r"(int(BYTES)))
#define AWAIT_STORES DO("cp.async.bulk.wait_group.read 0;" ::)
#define STORE_ASYNC(to, value) DO("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" :: AT(PEER(to)), "r"(value), AT(PEER(&full)))

// A has all of the tile, and B its start.
#define DESCRIPTOR "l"((__cvta_generic_to_shared(tile) & 0x3ffff) / 16 | 8ULL << 16 | 16ULL << 32)
#define SUMS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
#define PRODUCT(a, flags) "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, " a ", %4, 1, 1, 1, " flags "; wgmma.commit_group.sync.aligned;"
#define MULTIPLY DO(PRODUCT("%4", "0, 0") : SUMS : DESCRIPTOR)
#define MULTIPLY_BY(a) DO(PRODUCT("{%5, %5, %5, %5}", "0") : SUMS : DESCRIPTOR, "r"(a))
#define AWAIT_PRODUCTS(left) DO("wgmma.wait_group.sync.aligned " #left ";" : SUMS :)
#define FINISH AWAIT_PRODUCTS(0); out[ID] = sums[0] + sums[3]

#define START(releases) [[maybe_unused]] __shared__ alignas(128) int tile[WORDS]; __shared__ uint64_t full, empty; [[maybe_unused]] float sums[4] = {}; start(&full, &empty, releases)
#define FILL(value) ((int4 *)tile)[THREAD] = {value, 1, 2, 3}
#define FETCH if (!THREAD) { EXPECT(BYTES); LOAD(tile, in + OWN, BYTES); }
// So that no read is of unwritten bytes, whichever side comes first.
#define CLEAR FILL(0); PROXY_FENCE; CLUSTER_BARRIER

__device__ void start(uint64_t *full, uint64_t *empty, int releases) {
    if (!THREAD) DO("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], %2;" :: AT(full), AT(empty), "r"(releases));
    PROXY_FENCE;
    CLUSTER_BARRIER;
}

CASE(read_before_barrier) {
    START(1);
    FETCH; // other
    BARRIER;
    if (!faulty) AWAIT(&full, 0);
    out[ID] = tile[THREAD]; // race/tile-not-ready
    AWAIT(&full, 0);
}

CASE(box_read_before_barrier) {
    START(1);
    __shared__ alignas(1024) int box[WORDS];
    if (!THREAD) { EXPECT(BYTES); LOAD_BOX(box); } // other
    BARRIER;
    if (!faulty) AWAIT(&full, 0);
    out[ID] = box[WORDS - 1 - THREAD]; // race/tile-not-ready
    AWAIT(&full, 0);
}

CASE(only_one_warp_waits) {
    START(1);
    FETCH; // other
    BARRIER;
    if (THREAD < 32) AWAIT(&full, 0);
    if (!faulty) BARRIER;
    out[ID] = tile[THREAD]; // race/tile-not-ready
}

CASE(multiplied_before_barrier) {
    START(1);
    FETCH; // other
    BARRIER;
    if (!faulty) AWAIT(&full, 0);
    MULTIPLY; // race/tile-not-ready
    FINISH;
}

CASE(released_before_product_ends) {
    START(1);
    for (int turn = 0; turn < 3; turn++) {
        if (!THREAD) AWAIT(&empty, ~turn & 1);
        FETCH; // race/tile-in-use
        AWAIT(&full, turn & 1);
        MULTIPLY; // other
        if (faulty) AWAIT_PRODUCTS(1); else AWAIT_PRODUCTS(0);
        if (THREAD == 127) RELEASE(&empty);
    }
    FINISH;
}

CASE(written_while_multiplied) {
    START(1);
    CLEAR;
    MULTIPLY; // other
    if (!faulty) AWAIT_PRODUCTS(0);
    BARRIER;
    FILL(THREAD); // race/tile-in-use
    FINISH;
}

CASE(written_while_stored) {
    START(1);
    CLEAR;
    if (!THREAD) STORE(out + OWN, tile); // other
    if (faulty) BARRIER;
    AWAIT_STORES;
    if (!faulty) BARRIER;
    FILL(THREAD); // race/tile-in-use
}

CASE(loaded_while_read) {
    START(1);
    CLEAR;
    out[ID] = tile[WORDS - 1 - THREAD]; // other
    if (!faulty) BARRIER;
    if (THREAD == 127) { __nanosleep(2000); EXPECT(BYTES); LOAD(tile, in + OWN, BYTES); } // race/data-race
    AWAIT(&full, 0);
}

CASE(multiplied_without_barrier) {
    START(1);
    FILL(THREAD); // other
    PROXY_FENCE;
    if (!faulty) BARRIER;
    MULTIPLY; // race/data-race
    FINISH;
}

CASE(sums_used_before_wait) {
    START(1);
    CLEAR;
    MULTIPLY; // other
    if (!faulty) AWAIT_PRODUCTS(0);
    float twice;
    DO("add.f32 %0, %1, %1;" : "=f"(twice) : "f"(sums[1])); // race/register-in-flight
    AWAIT_PRODUCTS(0);
    out[ID] = twice;
}

CASE(sums_of_too_young_group) {
    START(1);
    CLEAR;
    MULTIPLY; // other
    if (faulty) AWAIT_PRODUCTS(1); else AWAIT_PRODUCTS(0);
    ((float *)out)[ID] = sums[2]; // race/register-in-flight
    AWAIT_PRODUCTS(0);
}

CASE(factor_loaded_before_wait) {
    START(1);
    CLEAR;
#pragma unroll 1
    for (int turn = 0; turn < 3; turn++) {
        int a = in[OWN + turn * THREADS + THREAD]; // race/register-in-flight
        MULTIPLY_BY(a); // other
        if (!faulty) AWAIT_PRODUCTS(0);
    }
    FINISH;
}

CASE(multiplied_without_fence) {
    START(1);
    FILL(THREAD); // other
    if (!faulty) PROXY_FENCE;
    BARRIER;
    MULTIPLY; // race/missing-proxy-fence
    FINISH;
}

// One thread's fence does for all, once the barrier has ordered their writes before it.
CASE(fence_before_barrier) {
    START(1);
    FILL(THREAD); // other
    if (!THREAD && faulty) PROXY_FENCE;
    BARRIER;
    if (!THREAD && !faulty) PROXY_FENCE;
    if (!THREAD) STORE(out + OWN, tile); // race/missing-proxy-fence
    AWAIT_STORES;
}

CASE(global_without_fence) {
    START(1);
    in[OWN + THREAD] = THREAD; // other
    if (faulty) DO("fence.proxy.async.shared::cta;" ::); else DO("fence.proxy.async.global;" ::);
    BARRIER;
    FETCH; // race/missing-proxy-fence
    AWAIT(&full, 0);
}

CASE(stored_by_two_blocks) {
    START(1);
    CLEAR;
    if (!THREAD) STORE(out + (faulty ? 0 : OWN), tile); // race/data-race
    AWAIT_STORES;
}

CASE(copy_left_out_of_count) {
    START(1);
    if (!THREAD) EXPECT(faulty ? BYTES / 2 : BYTES); // sync/wrong-byte-count
    for (int half = 0; half < 2 && !THREAD; half++) LOAD(tile + half * WORDS / 2, in + OWN, BYTES / 2); // other
    AWAIT(&full, 0);
}

CASE(too_many_bytes_expected) {
    START(1);
    if (!THREAD) EXPECT(BYTES + 16 * faulty); // sync/wrong-byte-count
    if (!THREAD) LOAD(tile, in + OWN, BYTES); // other
    AWAIT(&full, 0);
}

CASE(too_few_bytes_expected) {
    START(1);
    if (!THREAD) EXPECT(faulty ? WORDS : BYTES); // sync/wrong-byte-count
    if (!THREAD) LOAD(tile, in + OWN, BYTES); // other
    AWAIT(&full, 0);
}

CASE(peer_read_before_barrier) {
    START(1);
    CLEAR;
    tile[THREAD] = THREAD + 9; // other
    if (faulty) BARRIER; else CLUSTER_BARRIER;
    out[ID] = PEER(tile)[THREAD]; // race/data-race
    CLUSTER_BARRIER;
}

CASE(peer_written_before_barrier) {
    START(1);
    CLEAR;
    if (!RANK) PEER(tile)[THREAD] = THREAD + 9; // other
    if (faulty) BARRIER; else CLUSTER_BARRIER;
    out[ID] = tile[THREAD]; // race/data-race
    CLUSTER_BARRIER;
}

CASE(peer_update_not_atomic) {
    START(1);
    CLEAR;
    int *counter = RANK ? PEER(tile) : tile;
    if (!faulty) atomicAdd(counter, 1);
    if (faulty && !THREAD) *counter += 1 + RANK; // race/data-race
    CLUSTER_BARRIER;
}

CASE(async_store_not_awaited) {
    START(1);
    CLEAR;
    if (!THREAD) EXPECT(THREADS * sizeof(int));
    STORE_ASYNC(&tile[THREAD], THREAD + 9); // other
    if (!faulty) AWAIT(&full, 0);
    out[ID] = tile[THREAD]; // race/data-race
    AWAIT(&full, 0);
}

CASE(multicast_before_peers_release) {
    START(faulty ? 1 : 2);
    for (int turn = 0; turn < 2; turn++) {
        if (!THREAD) EXPECT(BYTES);
        if (faulty) CLUSTER_BARRIER;
        if (!THREAD && !RANK) AWAIT(&empty, ~turn & 1);
        if (!THREAD && !RANK) MULTICAST(tile, in + OWN); // race/tile-in-use
        AWAIT(&full, turn);
        MULTIPLY; // other
        if (!faulty || !RANK) AWAIT_PRODUCTS(0);
        if (!THREAD && (!faulty || !RANK)) RELEASE(RANK ? PEER(&empty) : &empty);
    }
    FINISH;
    CLUSTER_BARRIER;
}

CASE(written_while_sent) {
    START(1);
    __shared__ alignas(128) int inbox[WORDS];
    CLEAR;
    if (!THREAD) { EXPECT(BYTES); SEND(inbox, tile); } // other
    AWAIT(&full, 0);
    if (faulty) BARRIER; else CLUSTER_BARRIER;
    FILL(inbox[THREAD]); // race/tile-in-use
    CLUSTER_BARRIER;
}

// The peer is still there, but only because it is slow.
CASE(peer_may_have_ended) {
    START(1);
    CLEAR;
    if (RANK) out[ID] = PEER(tile)[THREAD]; // race/ended-block
    for (int turn = 0; turn < 40 && !RANK; turn++) out[ID] += atomicAdd(&in[ID], 1);
    if (!faulty) CLUSTER_BARRIER;
}

CASE(signal_not_awaited) {
    START(1);
    if (RANK && !THREAD) RELEASE(PEER(&empty)); // race/ended-block
    for (int turn = 0; turn < 40 && !RANK; turn++) out[ID] += atomicAdd(&in[ID], 1);
    if (!faulty && !RANK) AWAIT(&empty, 0);
}

CASE(peer_has_ended) {
    START(1);
    CLEAR;
    for (int turn = 0; turn < 40 && RANK; turn++) out[ID] += atomicAdd(&in[ID], 1);
    if (RANK) out[ID] = PEER(tile)[THREAD]; // memory/ended-block
    if (!faulty) CLUSTER_BARRIER;
}

CASE(load_past_allocation) {
    START(1);
    if (!THREAD) { EXPECT(BYTES); LOAD(tile, in + OWN + 4 * faulty, BYTES); } // memory/out-of-bounds
    AWAIT(&full, 0);
}

CASE(load_past_tile) {
    START(1);
    __shared__ alignas(128) int small[2][32], after[32];
    after[THREAD % 32] = small[0][THREAD % 32] = 0;
    BARRIER;
    int *lower = &small[1][0] < after ? small[1] : after;
    if (!THREAD) { EXPECT(128 + 16 * faulty); LOAD(lower, in, 128 + 16 * faulty); } // memory/out-of-bounds
    AWAIT(&full, 0);
}

CASE(load_of_unwritten) {
    START(1);
    if (!THREAD) { EXPECT(BYTES); LOAD(tile, faulty ? fresh : in, BYTES); } // init/uninitialised
    AWAIT(&full, 0);
}

CASE(read_past_what_was_loaded) {
    START(1);
    if (!THREAD) { EXPECT(BYTES >> faulty); LOAD(tile, in, BYTES >> faulty); }
    AWAIT(&full, 0);
    out[ID] = tile[WORDS - 1 - THREAD]; // init/uninitialised
}

CASE(store_carries_unwritten) {
    START(1);
    if (THREAD || !faulty) FILL(THREAD);
    PROXY_FENCE;
    BARRIER;
    if (!THREAD) STORE(fresh + OWN, tile);
    DO("cp.async.bulk.wait_group 0;" ::);
    BARRIER;
    out[ID] = fresh[OWN + THREAD]; // init/uninitialised
}

CASE(peer_unwritten) {
    START(1);
    if (RANK || !faulty) PEER(tile)[THREAD] = THREAD;
    CLUSTER_BARRIER;
    out[ID] = PEER(tile)[THREAD]; // init/uninitialised
    CLUSTER_BARRIER;
}
