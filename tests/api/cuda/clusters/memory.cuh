// Reaching other blocks' shared memory, and seeing their stores to global memory.

// Each block has a part of the bins, and all add to all of them.
__global__ void histogram(int *bins, int bins_in_block, int count) {
    extern __shared__ int own[];
    cg::cluster_group cluster = cg::this_cluster();
    for (int i = threadIdx.x; i < bins_in_block; i += blockDim.x) own[i] = 0;
    cluster.sync();
    for (int i = cg::this_grid().thread_rank(); i < count; i += gridDim.x * blockDim.x) {
        int bin = i * 37 % (bins_in_block * cluster.num_blocks());
        atomicAdd(cluster.map_shared_rank(own, bin / bins_in_block) + bin % bins_in_block, 1);
    }
    cluster.sync();
    for (int i = threadIdx.x; i < bins_in_block; i += blockDim.x) atomicAdd(&bins[cluster.block_rank() * bins_in_block + i], own[i]);
}

CASE(memory_histogram) {
    for (unsigned size : {1, 2, 4, 8}) {
        int *bins = device_array<int>(256);
        OK(Launch(16, 96).in(size).with_shared(1024 / size).of(histogram, bins, int(256 / size), 256 * 20));
        for (int count : fetch_all(bins, 256)) EQUAL(count, 20);
    }
}

// Values go round the cluster, by a store in one turn and a load in the next.
template <class T> __global__ void pass_round(int turns) {
    __shared__ T cells[2][64];
    cg::cluster_group cluster = cg::this_cluster();
    unsigned rank = cluster.block_rank(), size = cluster.num_blocks();
    auto value_of = [&](unsigned block) {
        T value;
        memset(&value, block * 64 + threadIdx.x + blockIdx.x / size, sizeof value);
        return value;
    };
    T value = value_of(rank);
    cluster.sync();
    for (int turn = 0; turn < turns; turn++) {
        cluster.map_shared_rank(cells[0], (rank + 1) % size)[63 - threadIdx.x] = value;
        cluster.sync();
        cells[1][threadIdx.x] = cells[0][63 - threadIdx.x];
        cluster.sync();
        value = cluster.map_shared_rank(cells[1], (rank + size - 1) % size)[threadIdx.x];
    }
    T expected = value_of((rank + 2 * turns * (size - 1)) % size);
    for (size_t i = 0; i < sizeof value; i++) expect(((char *)&value)[i] == ((char *)&expected)[i]);
    cluster.sync();
}

CASE(memory_loads_and_stores) {
    OK(Launch(6, 64).in(3).of(pass_round<char>, 2));
    OK(Launch(6, 64).in(3).of(pass_round<short>, 2));
    OK(Launch(10, 64).in(5).of(pass_round<double>, 3));
    OK(Launch(10, 64).in(5).of(pass_round<int4>, 3));
    EQUAL(wrong_results(), 0);
}

// More than the GPU holds at once, and with several blocks of a cluster on one SM.
CASE(memory_in_many_waves) {
    OK(cudaFuncSetAttribute(pass_round<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
    OK(Launch(600, 64).in(4).with_shared(100000).balanced().of(pass_round<int>, 1));
    EQUAL(wrong_results(), 0);
}

// Launches with clusters of several sizes and with none share the SMs, and some may start before the last has ended.
CASE(memory_beside_other_launches) {
    for (unsigned size : {2, 0, 8}) {
        Launch launch(160, 64);
        OK(cudaStreamCreate(&launch.in(size, size > 0, size > 0).config.stream));
        launch.add(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
        for (int turns : {2, 1}) OK(launch.of(pass_round<int>, turns));
    }
    EQUAL(wrong_results(), 0);
}

__global__ void update_first_block() {
    __shared__ struct {
        unsigned tickets, seen[4], lock, guarded;
        float sum;
        int most;
    } own;
    cg::cluster_group cluster = cg::this_cluster();
    if (!threadIdx.x) own = {};
    cluster.sync();
    auto *first = cluster.map_shared_rank(&own, 0);
    unsigned ticket;
    PTX("atom.shared::cluster.add.u32 %0, [%1], 1;", "=r"(ticket) : "r"(at_rank(&own.tickets, 0)));
    PTX("red.shared::cluster.xor.b32 [%0], %1;", : "r"(at_rank(&own.seen[ticket / 32], 0)), "r"(1 << ticket % 32));
    atomicAdd(&first->sum, 0.5f);
    atomicMax(&first->most, int(ticket));
    if (threadIdx.x < 2) {
        for (unsigned was = 1; was;) PTX("atom.acquire.cluster.cas.b32 %0, [%1], 0, 1;", "=r"(was) : "l"(&first->lock));
        first->guarded++;
        PTX("st.release.cluster.u32 [%0], 0;", : "l"(&first->lock));
    }
    cluster.sync();
    if (cluster.block_rank()) return;
    expect(own.tickets == 128 && own.seen[threadIdx.x % 4] == ~0U && own.sum == 64 && own.most == 127 && own.guarded == 8);
}

CASE(memory_atomics) {
    OK(Launch(8, 32).in(4).of(update_first_block));
    EQUAL(wrong_results(), 0);
}

__global__ void test_addresses() {
    __shared__ int cells[32];
    cg::cluster_group cluster = cg::this_cluster();
    unsigned rank = threadIdx.x % 4, found;
    int *mapped = cluster.map_shared_rank(cells + 5, rank);
    bool is_own = rank == cluster.block_rank();
    expect(cluster.query_shared_rank(mapped) == rank && cluster.query_shared_rank(cells) == cluster.block_rank());
    expect((mapped == cells + 5) == is_own && bool(__isShared(mapped)) == is_own);
    expect(__isClusterShared(mapped) && !__isGlobal(mapped) && !__isClusterShared(&wrong));
    expect(cluster.map_shared_rank(mapped, cluster.block_rank()) == cells + 5);
    PTX("getctarank.shared::cluster.u32 %0, %1;", "=r"(found) : "r"(at_rank(cells, rank)));
    expect(found == rank);
    size_t narrow, wide;
    PTX("cvta.to.shared::cluster.u64 %0, %2; cvta.shared::cluster.u64 %1, %0;", "=l"(narrow), "=l"(wide) : "l"(mapped));
    expect(unsigned(narrow) == at_rank(cells + 5, rank) && wide == size_t(mapped));
}

CASE(memory_addresses) {
    OK(Launch(8, 32).in(4).of(test_addresses));
    EQUAL(wrong_results(), 0);
}

// An address means the same in every block. Each publishes those of its own cell, which the others follow.
__global__ void pass_addresses(int **pointers, unsigned *narrow, bool has_tiles) {
    __shared__ int cell;
    extern __shared__ int dynamic[];
    __shared__ int *in_dynamic;
    cg::cluster_group cluster = cg::this_cluster();
    unsigned rank = cluster.block_rank(), other = (rank + 1) % cluster.num_blocks(), value;
    cell = 100 + rank, dynamic[threadIdx.x] = 200 + rank, in_dynamic = dynamic;
    pointers[rank] = &cell, narrow[rank] = shared_address(&cell);
    cluster.sync();
    PTX("ld.shared::cluster.u32 %0, [%1];", "=r"(value) : "r"(narrow[other]));
    expect(*pointers[other] == 100 + other && value == 100 + other && narrow[other] == at_rank(&cell, other));
    expect((*cluster.map_shared_rank(&in_dynamic, other))[threadIdx.x] == 200 + other);
    expect(narrow[other] >> 24 == other);
    // A tile of several warps keeps its state in memory that the system reserves. With CUDA 13.0, all of a cluster's
    // blocks use the first one's on a GPU, and hang.
    if (has_tiles) {
        auto tile = cg::tiled_partition<64>(cg::this_thread_block());
        expect(tile.shfl(rank + threadIdx.x, 40) == rank + threadIdx.x / 64 * 64 + 40);
    }
    cluster.sync();
}

CASE(memory_addresses_pass_between_blocks) {
    OK(Launch(4, 128).in(4).with_shared(512).of(pass_addresses, device_array<int *>(4), device_array<unsigned>(4), simulated()));
    EQUAL(wrong_results(), 0);
}

// Each block reads in global memory what the one before it has just written there.
__global__ void share_through_global(int *cells, int turns, bool by_flag) {
    __shared__ int flag;
    cg::cluster_group cluster = cg::this_cluster();
    unsigned rank = cluster.block_rank(), first = blockIdx.x - rank;
    if (!threadIdx.x) flag = 0;
    cluster.sync();
    for (int turn = 1; turn <= turns; turn++) {
        int *row = cells + turn * gridDim.x * 32 + threadIdx.x;
        row[blockIdx.x * 32] = turn + blockIdx.x;
        if (by_flag) {
            PTX("red.release.cluster.shared::cluster.add.u32 [%0], 1;", : "r"(at_rank(&flag, rank ^ 1)));
            for (int seen = 0; seen < 32 * turn;) PTX("ld.acquire.cluster.shared.u32 %0, [%1];", "=r"(seen) : "r"(shared_address(&flag)));
        } else {
            cluster.sync();
        }
        expect(row[(first + (rank ^ 1)) * 32] == turn + first + (rank ^ 1));
    }
    cluster.sync();
}

CASE(memory_global_stores_are_seen) {
    for (bool by_flag : {false, true}) OK(Launch(8, 32).in(2).of(share_through_global, device_array<int>(6 * 8 * 32), 5, by_flag));
    EQUAL(wrong_results(), 0);
}
