// The cluster's barrier, and signals to other blocks' mbarriers.

// In each turn some more threads exit: lanes, whole warps, and then whole blocks. Odd and even lanes take other ways.
__global__ void dwindle(int *counts) {
    cg::cluster_group cluster = cg::this_cluster();
    int *count = counts + blockIdx.x / cluster.num_blocks() * 16;
    for (int turn = 0, left = cluster.num_threads(); int(cluster.thread_rank()) < left; turn++, left -= 40) {
        if (threadIdx.x % 2) {
            atomicAdd(&count[turn], 1);
            asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
            expect(atomicAdd(&count[turn], 0) == left);
        } else {
            atomicSub(&count[turn], -1);
            asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
            expect(*(volatile int *)&count[turn] == left);
        }
    }
}

CASE(signal_barrier_counts_those_that_live) {
    for (unsigned size : {1, 4}) OK(Launch(8, 96).in(size).of(dwindle, device_array<int>(8 * 16)));
    EQUAL(wrong_results(), 0);
}

// The first block goes on between its arrival and its wait, and only that lets the second arrive.
__global__ void work_before_waiting(volatile int *flag) {
    cg::cluster_group cluster = cg::this_cluster();
    while (cluster.block_rank() && !*flag) continue;
    auto token = cluster.barrier_arrive();
    *flag = 1;
    cluster.barrier_wait(std::move(token));
}

CASE(signal_arrival_does_not_wait) {
    OK(Launch(2, 64).in(2).of(work_before_waiting, device_array<int>(1)));
    OK(cudaDeviceSynchronize());
}

// Each block fills the next one's two buffers in turn, as soon as that has emptied them.
__global__ void pipeline(int turns) {
    __shared__ uint64_t full[2], empty[2];
    __shared__ uint4 buffers[2][32];
    __shared__ unsigned sums[2];
    cg::cluster_group cluster = cg::this_cluster();
    unsigned rank = cluster.block_rank(), size = cluster.num_blocks(), lane = threadIdx.x % 32;
    unsigned next = (rank + 1) % size, last = (rank + size - 1) % size;
    if (threadIdx.x < 2) {
        sums[lane] = 0;
        PTX("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 32; fence.mbarrier_init.release.cluster;",
            : "r"(shared_address(&full[lane])), "r"(shared_address(&empty[lane])));
    }
    cluster.sync();
    for (unsigned turn = 0; turn < turns; turn++) {
        unsigned stage = turn % 2, parity = turn / 2 % 2;
        if (threadIdx.x < 32) {
            unsigned signal = at_rank(&full[stage], next);
            await_phase(&empty[stage], !parity);
            if (!lane) PTX("mbarrier.arrive.expect_tx.shared::cluster.b64 _, [%0], 640;", : "r"(signal));
            PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.u32 [%0], {%1, %2, %3, 7}, [%4];",
                : "r"(at_rank(&buffers[stage][lane], next)), "r"(turn), "r"(rank), "r"(lane), "r"(signal));
            PTX("red.async.relaxed.cluster.mbarrier::complete_tx::bytes.add.u32 [%0], 1, [%1];",
                : "l"(cluster.map_shared_rank(&sums[stage], next)), "l"(cluster.map_shared_rank(&full[stage], next)));
        } else {
            await_phase(&full[stage], parity);
            uint4 got = buffers[stage][lane];
            expect(got.x == turn && got.y == last && got.z == lane && got.w == 7 && sums[stage] == 32 * (turn / 2 + 1));
            PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", : "r"(at_rank(&empty[stage], last)));
        }
    }
    cluster.sync();
}

CASE(signal_pipeline_of_asynchronous_stores) {
    for (unsigned size : {1, 2, 6}) OK(Launch(12, 64).in(size).of(pipeline, 7));
    EQUAL(wrong_results(), 0);
}

// The first block's phase needs every kind of change that another can make.
__global__ void change_remotely() {
    __shared__ uint64_t mbarrier;
    cg::cluster_group cluster = cg::this_cluster();
    PTX("mbarrier.init.shared.b64 [%0], 5;", : "r"(shared_address(&mbarrier)));
    cluster.sync();
    for (int phase = 0; phase < 2; phase++) {
        unsigned first = at_rank(&mbarrier, 0);
        if (!cluster.block_rank()) {
            await_phase(&mbarrier, phase);
        } else if (phase == 0) {
            PTX("mbarrier.expect_tx.shared::cluster.b64 [%0], 64; mbarrier.arrive_drop.shared::cluster.b64 _, [%0], 2;", : "r"(first));
            PTX("mbarrier.arrive.shared::cluster.b64 _, [%0], 3; mbarrier.complete_tx.shared::cluster.b64 [%0], 64;", : "r"(first));
        } else {
            PTX("mbarrier.arrive.b64 _, [%0], 3;", : "l"(cluster.map_shared_rank(&mbarrier, 0)));
        }
        cluster.sync();
    }
}

CASE(signal_every_change_to_an_mbarrier) {
    OK(Launch(2, 1).in(2).of(change_remotely));
    OK(cudaDeviceSynchronize());
}
