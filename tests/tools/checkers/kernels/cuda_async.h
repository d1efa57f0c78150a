// Like common.h, for cp.async. These are macros so that a build with -G gives the same lines.

#define COPY(to, from) asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"l"(__cvta_generic_to_shared(to)), "l"(from) : "memory")
#define COMMIT asm volatile("cp.async.commit_group;" ::: "memory")
#define WAIT_GROUP(left) asm volatile("cp.async.wait_group " #left ";" ::: "memory")
#define WAIT_ALL asm volatile("cp.async.wait_all;" ::: "memory")
#define TELL(barrier) asm volatile("cp.async.mbarrier.arrive.noinc.b64 [%0];" ::"l"(barrier) : "memory")

__device__ void start_barrier(unsigned long long *barrier) {
    if (!THREAD) asm volatile("mbarrier.init.b64 [%0], 64;" ::"l"(barrier) : "memory");
    BARRIER;
}

__device__ void await_phase(unsigned long long *barrier, int parity) {
    for (int done = 0; !done;)
        asm volatile("{.reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                     : "=r"(done) : "l"(barrier), "r"(parity) : "memory");
}

CASE(barrier_for_wait) {
    __shared__ int tile[64];
    COPY(&tile[THREAD], &in[ID]); // other
    if (!faulty) WAIT_ALL;
    BARRIER;
    out[ID] = tile[63 - THREAD]; // race/missing-wait
}

CASE(wait_without_commit) {
    __shared__ int tile[64];
    COPY(&tile[THREAD], &in[ID]); // other
    if (!faulty) COMMIT;
    WAIT_GROUP(0);
    out[ID] = tile[THREAD]; // race/missing-wait
}

// The correct twin leaves its last copy in flight.
CASE(group_too_young) {
    __shared__ int tiles[3][64];
    for (int turn = 0; turn < 7; turn++) {
        COPY(&tiles[turn % 3][THREAD], &in[(ID + turn) % 256]); // other
        COMMIT;
        WAIT_GROUP(1);
        BARRIER;
        if (turn) out[ID] += tiles[(turn - 1 + faulty) % 3][63 - THREAD]; // race/missing-wait
    }
}

CASE(wait_after_barrier) {
    __shared__ int tile[64];
    COPY(&tile[THREAD], &in[ID]); // other
    BARRIER;
    WAIT_ALL;
    if (!faulty) BARRIER;
    out[ID] = tile[THREAD ^ 1]; // race/data-race
}

CASE(wait_by_some_lanes) {
    __shared__ int tile[64];
    COPY(&tile[THREAD], &in[ID]); // other
    if (THREAD != 64 - faulty) WAIT_ALL;
    BARRIER;
    out[ID] = tile[63 - THREAD]; // race/missing-wait
}

CASE(destination_overwritten) {
    __shared__ volatile int tile[64];
    COPY((int *)&tile[THREAD], &in[ID]); // other
    if (!faulty) WAIT_ALL;
    tile[THREAD] = 1; // race/missing-wait
    WAIT_ALL;
}

CASE(source_overwritten) {
    __shared__ int tile[64];
    COPY(&tile[THREAD], &out[ID]); // other
    if (!faulty) WAIT_ALL;
    out[ID] = 1; // race/missing-wait
    WAIT_ALL;
}

CASE(zeros_before_wait) {
    __shared__ int tile[64];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, 0;" ::"l"(__cvta_generic_to_shared(&tile[THREAD])), "l"(in) : "memory"); // other
    if (!faulty) WAIT_ALL;
    out[ID] = tile[THREAD]; // race/missing-wait
}

CASE(copy_after_arrival) {
    __shared__ int tile[64];
    __shared__ unsigned long long barrier;
    start_barrier(&barrier);
    if (faulty) TELL(&barrier);
    COPY(&tile[THREAD], &in[ID]); // other
    if (!faulty) TELL(&barrier);
    await_phase(&barrier, 0);
    BARRIER;
    out[ID] = tile[63 - THREAD]; // race/missing-wait
}

CASE(wait_for_wrong_stage) {
    __shared__ int tiles[2][64];
    __shared__ unsigned long long barriers[2];
    start_barrier(&barriers[0]);
    start_barrier(&barriers[1]);
    for (int stage = 0; stage < 2; stage++) {
        COPY(&tiles[stage][THREAD], &in[ID]); // other
        TELL(&barriers[stage]);
    }
    BARRIER;
    await_phase(&barriers[1 - faulty], 0);
    out[ID] = tiles[1][63 - THREAD]; // race/missing-wait
}
