// Kernels that CUDA and OpenCL both compile. Each runs as 4 blocks of 64 threads, and has its bug only if `faulty`.
// A comment of the form "CHECK/KIND" marks the line of the finding, and "other" the second side of a race.
// `in` holds 0 to 255; `out` and `flags` hold 256 zeros; nothing has written `fresh`.

CASE(write_past_end) {
    out[ID + faulty] = 1; // memory/out-of-bounds
}

CASE(read_before_start) {
    out[ID] = in[ID - faulty]; // memory/out-of-bounds
}

// Unchecked, `in` lies straight after `out`.
CASE(read_into_neighbour) {
    flags[ID] = out[ID + 256 * faulty]; // memory/out-of-bounds
}

CASE(write_far_away) {
    out[ID + ((long)faulty << 32)] = 1; // memory/out-of-bounds
}

CASE(shared_into_neighbour) {
    SHARED int first[64];
    SHARED int second[64];
    first[THREAD] = in[ID];
    second[THREAD] = ID;
    BARRIER;
    int value = first[THREAD + faulty]; // memory/out-of-bounds
    out[ID] = value + second[63 - THREAD];
}

CASE(shared_past_end) {
    SHARED int tile[64];
    tile[THREAD + 4096 * faulty] = ID; // memory/out-of-bounds
    BARRIER;
    if (!faulty) out[ID] = tile[63 - THREAD];
}

CASE(private_into_neighbour) {
    int first[40], second[40];
    for (int i = 0; i < 40; i++) first[i] = in[i], second[i] = in[2 * i];
    int value = first[in[39] + faulty]; // memory/out-of-bounds
    out[ID] = value + second[in[THREAD % 40]];
}

CASE(misaligned) {
    if (ID < 8) out[ID] = *(GLOBAL const int *)((GLOBAL const char *)in + 4 * ID + faulty); // memory/misaligned
}

CASE(unwritten_global) {
    if (THREAD < 63 || !faulty) fresh[ID] = ID;
    BARRIER;
    out[ID] = fresh[ID ^ 1]; // init/uninitialised
}

CASE(unwritten_shared) {
    SHARED int tile[64];
    if (THREAD < 48 || !faulty) tile[THREAD] = ID;
    BARRIER;
    out[ID] = tile[63 - THREAD]; // init/uninitialised
}

CASE(unwritten_counter) {
    if (!THREAD && !faulty) fresh[BLOCK] = 0;
    BARRIER;
    ATOMIC_ADD(&fresh[BLOCK], 1); // init/uninitialised
}

CASE(read_after_write) {
    SHARED int tile[64];
    tile[THREAD] = 0;
    BARRIER;
    tile[THREAD] = in[ID]; // other
    if (!faulty) BARRIER;
    out[ID] = tile[63 - THREAD]; // race/data-race
}

CASE(write_after_read) {
    SHARED int tile[64];
    int sum = 0;
    for (int round = 0; round < in[2]; round++) {
        tile[THREAD] = in[ID] + round; // other
        BARRIER;
        sum += tile[63 - THREAD]; // race/data-race
        if (!faulty) BARRIER;
    }
    out[ID] = sum;
}

// The writer is the last of the readers.
CASE(write_after_many_reads) {
    SHARED int value;
    if (!THREAD) value = in[BLOCK];
    BARRIER;
    out[ID] = value; // other
    if (!faulty) BARRIER;
    if (THREAD == 63) value = 0; // race/data-race
    BARRIER;
    flags[ID] = value;
}

CASE(counter_cleared_late) {
    SHARED int counter;
    if (!THREAD) counter = 0; // other
    if (!faulty) BARRIER;
    ATOMIC_ADD(&counter, 1); // race/data-race
    BARRIER;
    out[ID] = counter;
}

CASE(counter_read_early) {
    ATOMIC_ADD(&flags[BLOCK], 1); // other
    if (!faulty) BARRIER;
    if (THREAD == 63) out[BLOCK] = flags[BLOCK]; // race/data-race
}

CASE(lost_update) {
    if (THREAD) return;
    if (faulty)
        out[0] += in[ID] + 1; // race/data-race
    else
        ATOMIC_ADD(out, in[ID] + 1);
}

CASE(neighbouring_bytes) {
    ((GLOBAL char *)out)[ID >> faulty] = ID; // race/data-race
}

// Threads may all raise one flag.
CASE(different_values) {
    out[0] = 1 + faulty * BLOCK; // race/data-race
}

CASE(barrier_between_blocks) {
    out[ID] = in[ID]; // other
    BARRIER;
    flags[ID] = out[ID ^ (faulty ? 64 : 32)]; // race/data-race
}

CASE(lock_without_fence) {
    for (bool done = THREAD % 16; !done;) {
        if (ATOMIC_CAS(flags, 0, 1)) continue;
        if (!faulty) FENCE;
        out[0] += 1; // race/data-race
        if (!faulty) FENCE;
        ATOMIC_EXCHANGE(flags, 0);
        done = true;
    }
}

CASE(last_block_without_fence) {
    SHARED int is_last;
    volatile GLOBAL int *sums = out;
    sums[ID] = in[ID]; // other
    if (!faulty) FENCE;
    BARRIER;
    if (!THREAD) is_last = ATOMIC_ADD(flags, 1) == 3;
    BARRIER;
    if (is_last) fresh[THREAD] = sums[THREAD] + sums[THREAD + 128]; // race/data-race
}

CASE(flag_with_block_fence) {
    volatile GLOBAL int *ready = flags;
    if (!ID) {
        out[0] = 7; // other
        if (faulty) BLOCK_FENCE;
        if (!faulty) FENCE;
        *ready = 1;
    } else if (ID == 64) {
        while (!*ready) {}
        FENCE;
        out[1] = out[0]; // race/data-race
    }
}

CASE(write_after_fence) {
    if (!ID) {
        out[0] = 7;
        FENCE;
        if (faulty) out[1] = 8; // other
        ATOMIC_EXCHANGE(flags, 1);
    } else if (ID == 64) {
        while (!ATOMIC_ADD(flags, 0)) {}
        FENCE;
        fresh[0] = out[0] + out[1]; // race/data-race
    }
}

// The plain read that starts a loop of compare-and-swap is only a guess.
CASE(swap_loop) {
    int old = out[0], seen;
    do {
        seen = old;
        old = ATOMIC_CAS(out, seen, seen + in[ID]); // other
    } while (old != seen);
    if (faulty) flags[ID] = out[0]; // race/data-race
}

CASE(return_before_barrier) {
    if (THREAD >= 40 && faulty) return;
    BARRIER; // sync/barrier-not-reached
    out[ID] = 1;
}

CASE(barrier_in_uneven_loop) {
    for (int i = 0; i < in[1] + faulty * (THREAD / 32); i++) {
        out[ID] += i;
        BARRIER; // sync/barrier-not-reached
    }
}

CASE(barrier_in_each_branch) {
    if (in[faulty ? THREAD / 32 : BLOCK] & 1) {
        out[ID] = 1;
        BARRIER; // other
        flags[ID] = in[ID];
    } else {
        fresh[ID] = 2;
        BARRIER; // sync/divergent-barrier
        out[ID] = in[255 - ID] * 3;
    }
}
