// What a cluster's threads must not do.

enum Misdeed { LOAD, STORE, ARRIVE, STORE_ASYNC, NO_SUCH_RANK, PAST_THE_END, AS_OWN, MISALIGNED, TEST };

// In the last two, the second block does it to the first long after that has ended.
enum When { IN_TIME, TOO_LATE, AS_ITS_LAST_ACT };

__device__ void linger() {
    for (long long start = clock64(); clock64() - start < 20000;) continue;
}

__global__ void misbehave(Misdeed misdeed, When when, unsigned *out) {
    __shared__ uint64_t cells[2];
    cg::cluster_group cluster = cg::this_cluster();
    PTX("mbarrier.init.shared.b64 [%0], 1;", : "r"(shared_address(cells)));
    cluster.sync();
    if (when != IN_TIME && !cluster.block_rank()) return;
    if (when != IN_TIME) linger();
    unsigned rank = (cluster.block_rank() + 1) % cluster.num_blocks();
    unsigned peer = at_rank(cells, misdeed == NO_SUCH_RANK ? 5 : rank), value = 0;
    peer += misdeed == PAST_THE_END ? 100000 : misdeed == MISALIGNED ? 2 : 0;
    if (misdeed == STORE)
        PTX("st.shared::cluster.u32 [%0 + 8], 1;", : "r"(peer));
    else if (misdeed == ARRIVE)
        PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", : "r"(peer));
    else if (misdeed == STORE_ASYNC)
        PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0 + 8], 1, [%0];", : "r"(peer));
    else if (misdeed == AS_OWN)
        PTX("ld.shared::cta.u32 %0, [%1];", "=r"(value) : "r"(peer));
    else if (misdeed == TEST)
        PTX("{ .reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], 1; selp.u32 %0, 1, 0, p; }", "=r"(value) : "l"(cluster.map_shared_rank(cells, rank)));
    else
        PTX("ld.shared::cluster.u32 %0, [%1];", "=r"(value) : "r"(peer));
    *out = value;
    if (when == IN_TIME) cluster.sync();
    if (when == TOO_LATE) linger();
}

#define MISDEED(name, size, misdeed, when, error, words)                                                           \
    CASE(fault_##name) {                                                                                               \
        OK(Launch(2, 1).in(size, size > 0, size > 0).of(misbehave, misdeed, when, device_array<unsigned>(1)));     \
        EQUAL(cudaDeviceSynchronize(), error);                                                                         \
        SAID(words);                                                                                                   \
    }
MISDEED(load_from_ended_block, 2, LOAD, TOO_LATE, cudaErrorLaunchFailure, "rank 0 in its cluster, which has ended")
MISDEED(store_to_ended_block, 2, STORE, TOO_LATE, cudaErrorLaunchFailure, "in thread (0,0,0) of block (1,0,0)")
MISDEED(arrival_at_ended_block, 2, ARRIVE, TOO_LATE, cudaErrorLaunchFailure, "which has ended")
MISDEED(async_store_to_ended_block, 2, STORE_ASYNC, TOO_LATE, cudaErrorLaunchFailure, "which has ended")
MISDEED(last_load, 2, LOAD, AS_ITS_LAST_ACT, cudaErrorLaunchFailure, "which has ended")
MISDEED(last_store, 2, STORE, AS_ITS_LAST_ACT, cudaSuccess, "Hardware lets this pass")
MISDEED(last_arrival, 2, ARRIVE, AS_ITS_LAST_ACT, cudaSuccess, "Hardware lets this pass")
MISDEED(no_such_rank, 2, NO_SUCH_RANK, IN_TIME, cudaErrorLaunchFailure, "rank 5, in a cluster of 2")
MISDEED(past_the_end, 2, PAST_THE_END, IN_TIME, cudaErrorLaunchFailure, "which has 16 bytes of shared memory")
MISDEED(peer_as_own, 2, AS_OWN, IN_TIME, cudaErrorIllegalInstruction, "reaches only its own block's")
MISDEED(test_of_peer, 2, TEST, IN_TIME, cudaErrorIllegalInstruction, "reaches only its own block's")
MISDEED(misaligned, 2, MISALIGNED, IN_TIME, cudaErrorMisalignedAddress, "must be a multiple of 4")
MISDEED(rank_without_clusters, 0, NO_SUCH_RANK, IN_TIME, cudaErrorIllegalInstruction, "the launch has no clusters")
MISDEED(async_store_without_clusters, 0, STORE_ASYNC, IN_TIME, cudaErrorIllegalInstruction, "the launch has no clusters")

// A GPU would wait for ever.
enum Hang { AT_OTHER_BARRIER, SPINS_ALONE, SPINS_ON_PEER, SPINS_TOGETHER };

__global__ void hang(Hang how) {
    __shared__ volatile int flag;
    cg::cluster_group cluster = cg::this_cluster();
    flag = 0;
    cluster.sync();
    bool is_culprit = cluster.block_rank() && threadIdx.x >= 32;
    if (is_culprit && how == AT_OTHER_BARRIER) asm volatile("barrier.sync 1, 64;");
    while (is_culprit && how == SPINS_ALONE && !flag) continue;
    while (is_culprit && how == SPINS_ON_PEER && !*(volatile int *)cluster.map_shared_rank((int *)&flag, 0)) continue;
    while (how == SPINS_TOGETHER && !flag) cluster.sync();
    cluster.sync();
}

#define HANG(name, how)                                                                                                \
    CASE(deadlock_##name) {                                                                                            \
        if (!simulated()) return;                                                                                      \
        OK(Launch(2, 64).in(2).of(hang, how));                                                                         \
        EQUAL(cudaDeviceSynchronize(), cudaErrorLaunchTimeout);                                                        \
        SAID("deadlock");                                                                                              \
    }
HANG(at_another_barrier, AT_OTHER_BARRIER)
HANG(of_a_warp_that_spins, SPINS_ALONE)
HANG(of_a_warp_that_polls_a_peer, SPINS_ON_PEER)
HANG(of_all_that_spin_through_the_barrier, SPINS_TOGETHER)
