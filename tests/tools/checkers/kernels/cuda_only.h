// Like common.h, with what only CUDA has.

__device__ int table[256];
__constant__ int weights[64];

CASE(variable_past_end) {
    table[ID + faulty] = ID; // memory/out-of-bounds
}

CASE(constant_past_end) {
    out[ID] = weights[THREAD + faulty]; // memory/out-of-bounds
}

CASE(dynamic_shared_past_end) {
    extern __shared__ int dynamic[]; // 60 of them
    if (THREAD < 60 + faulty) dynamic[THREAD] = ID; // memory/out-of-bounds
    BARRIER;
    out[ID] = dynamic[THREAD / 2];
}

// The instruction lies in a header.
CASE(atomic_past_end) {
    atomicMax(&out[ID + faulty], 1); // memory/out-of-bounds
}

CASE(heap_past_end) {
    volatile int *block = (int *)malloc(5 * sizeof(int));
    block[4 + faulty] = ID; // memory/out-of-bounds
    free((void *)block);
}

CASE(heap_after_free) {
    if (ID) return;
    volatile int *block = (int *)malloc(sizeof(int));
    *block = 1;
    if (faulty) free((void *)block);
    out[0] = *block; // memory/use-after-free
    if (!faulty) free((void *)block);
}

CASE(heap_bad_free) {
    if (ID) return;
    char *block = (char *)malloc(64);
    free(block + 16 * faulty); // memory/bad-free
}

// Other threads get the same blocks of the heap again.
CASE(heap_unwritten) {
    for (int round = 0; round < 1 + THREAD % 3; round++) {
        volatile int *block = (int *)malloc(2 * sizeof(int));
        block[0] = ID;
        out[ID] = block[faulty]; // init/uninitialised
        free((void *)block);
    }
}

CASE(lanes_without_syncwarp) {
    __shared__ volatile int tile[64];
    tile[THREAD] = 0;
    BARRIER;
    tile[THREAD] = in[ID]; // other
    if (!faulty) __syncwarp();
    out[ID] = tile[THREAD ^ 1]; // race/data-race
}

CASE(syncwarp_between_warps) {
    __shared__ int tile[64];
    tile[THREAD] = 0;
    BARRIER;
    tile[THREAD] = in[ID]; // other
    __syncwarp();
    out[ID] = tile[THREAD ^ (16 << faulty)]; // race/data-race
}

CASE(sync_of_half_a_warp) {
    __shared__ int tile[64];
    tile[THREAD] = in[ID]; // other
    __syncwarp(0xffffU << (THREAD & 16));
    out[ID] = tile[THREAD ^ (8 << faulty)]; // race/data-race
}

CASE(atomic_of_block_scope) {
    atomicAdd_block(&out[faulty ? 0 : BLOCK], 1); // race/data-race
}

CASE(relaxed_flag) {
    if (!ID) {
        out[0] = 7; // other
        if (faulty) asm volatile("st.relaxed.gpu.u32 [%0], 1;" ::"l"(flags) : "memory");
        if (!faulty) asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags) : "memory");
    } else if (ID == 64) {
        for (int ready = 0; !ready;) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(flags) : "memory");
        out[1] = out[0]; // race/data-race
    }
}

CASE(arrival_before_write) {
    __shared__ int tile[32];
    if (THREAD < 32) tile[THREAD] = 0;
    BARRIER;
    if (THREAD < 32) {
        if (faulty) asm volatile("bar.arrive 1, 64;" ::: "memory");
        tile[THREAD] = in[ID]; // other
        if (!faulty) asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[ID] = tile[THREAD - 32]; // race/data-race
    }
}

CASE(mbarrier_before_write) {
    __shared__ int tile[64];
    __shared__ unsigned long long barrier;
    unsigned long long token;
    tile[THREAD] = 0;
    if (!THREAD) asm volatile("mbarrier.init.b64 [%0], 64;" ::"l"(&barrier) : "memory");
    BARRIER;
    if (faulty) asm volatile("mbarrier.arrive.b64 %0, [%1];" : "=l"(token) : "l"(&barrier) : "memory");
    tile[THREAD] = in[ID]; // other
    if (!faulty) asm volatile("mbarrier.arrive.b64 %0, [%1];" : "=l"(token) : "l"(&barrier) : "memory");
    for (int done = 0; !done;)
        asm volatile("{.reg .pred p; mbarrier.test_wait.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                     : "=r"(done) : "l"(&barrier), "l"(token) : "memory");
    out[ID] = tile[63 - THREAD]; // race/data-race
}

CASE(lane_outside_mask) {
    if (THREAD % 32 < 16 + faulty) out[ID] = __ballot_sync(0xffff, in[ID] & 1); // sync/mask-mismatch
}

CASE(mask_names_absent_lanes) {
    int value = in[ID];
    if (THREAD % 32 < 16) value += __shfl_xor_sync(faulty ? ~0U : 0xffff, value, 1); // sync/mask-mismatch
    out[ID] = value;
}

CASE(syncwarp_against_barrier) {
    if (THREAD % 32 < 16 || !faulty) __syncwarp(); // sync/deadlock
    BARRIER;
    out[ID] = 1;
}
