// With -DSLOW=1, each kernel has one fault, which its name gives. Some get theirs from the shape of the launch.
#define ARGUMENTS global float *out, global const float *in
#define I ((int)get_global_id(0))
#define LANE ((int)get_local_id(0))

static float chain(float x, float factor, int turns) {
#pragma unroll 8
    for (int turn = 0; turn < turns; turn++) x = x * factor + 0.5f;
    return x;
}

kernel void copy(ARGUMENTS) { out[I] = in[I]; }

kernel void coalescing(ARGUMENTS) { out[I] = in[SLOW ? I % 4096 * 16 + I / 4096 : I]; }

kernel void bank_conflicts(ARGUMENTS) {
    local volatile float tile[32 * 33];
    float sum = 0;
    for (int i = LANE; i < 32 * 33; i += get_local_size(0)) tile[i] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = 0; column < 32; column++) sum += tile[LANE % 32 * (33 - SLOW) + column];
    out[I] = sum;
}

kernel void divergence(ARGUMENTS) {
    if ((SLOW ? I : I / 128) % 2)
        out[I] = chain(in[I], 0.25f, 200);
    else
        out[I] = chain(in[I], 0.75f, 208) + 1;
}

kernel void more_instructions(ARGUMENTS) { out[I] = chain(in[I], 0.25f, SLOW ? 400 : 100); }

kernel void double_precision(ARGUMENTS) {
#if SLOW
    double x = in[I];
#else
    float x = in[I];
#endif
    for (int turn = 0; turn < 200; turn++) x = x * 0.25f + 0.5f;
    out[I] = x;
}

kernel void special_functions(ARGUMENTS) {
    float x = in[I];
    for (int turn = 0; turn < 64; turn++) x = SLOW ? native_rsqrt(x) : x * 0.99f;
    out[I] = x;
}

kernel void atomics(ARGUMENTS) { atomic_inc((global int *)out + (SLOW ? 0 : I)); }

kernel void histogram(ARGUMENTS) { atomic_add((global int *)out + (SLOW ? I % 4 : I), 1 + (int)in[I]); }

kernel void more_accesses(ARGUMENTS) {
    float sum = 0;
    for (int i = 0; i < 8; i++) sum += SLOW || !i ? in[I + i * get_global_size(0)] : sum;
    out[I] = sum;
}

kernel void local_memory(ARGUMENTS) {
    float values[32], x = in[I];
#pragma unroll
    for (int i = 0; i < 32; i++) values[i] = x = x * 0.5f + 1;
    out[I] = values[SLOW ? I / 32 % 32 : 31];
}

// Each load waits for the one before, so that only more warps hide them.
static float chase(global const float *in) {
    int at = I;
    for (int turn = 0; turn < 4; turn++) at = (int)in[at] + 65535;
    return at;
}

kernel void block_size(ARGUMENTS) { out[I] = chase(in); }
kernel void long_chase(ARGUMENTS) {
    for (int turn = 0; turn < 32; turn++) out[I] += in[I + turn * 2048];
}
kernel void few_blocks(ARGUMENTS) { out[I] = chain(in[I], 0.25f, 2000); }
kernel void one_long_block(ARGUMENTS) { out[I] = chain(in[I], 0.25f, get_group_id(0) ? 8 : 4000); }
kernel void more_threads(ARGUMENTS) { out[I] = chain(in[I], 0.25f, 100); }

kernel void shared_memory(ARGUMENTS) {
    local volatile float tile[SLOW ? 12000 : 64];
    tile[LANE] = chase(in);
    out[I] = tile[LANE];
}

kernel void rounding(ARGUMENTS) { out[I] = SLOW ? in[I] * 0.1f : in[I] / 10; }
kernel void one_wrong_word(ARGUMENTS) { out[I] = in[I] + (SLOW && I == 777); }

// For digests: the two forms write the same bytes in different ways, or differ in one place.
kernel void same_bytes(ARGUMENTS) {
    if (!SLOW) out[I] = in[I];
    for (int i = 0; SLOW && i < 4; i++)
        ((global volatile uchar *)out)[(I * 77 % 4096) * 4 + i] = ((global const uchar *)in)[(I * 77 % 4096) * 4 + i];
}

kernel void one_wrong(ARGUMENTS) { out[I] = in[I] + (SLOW && I == 1001); }

kernel void misplaced(ARGUMENTS) { out[2 * I + SLOW] = 1; }

kernel void rounded(ARGUMENTS) { out[I] = as_float(as_int(in[I]) + SLOW); }

kernel void off_by_one(global int *out, global const float *in) { out[I] = 1000000000 + I + SLOW; }

kernel void rounded_doubles(global long *out, global const float *in) { out[I] = as_long(in[I] / (10 + SLOW * 2e-15)); }

kernel void coarse_doubles(global double *out, global const float *in) { out[I] = in[I] / (10 + SLOW * 1e-4); }

kernel void one_far_out(ARGUMENTS) { out[I] = SLOW && I == 1001 ? 1e9f : as_float(as_int(in[I]) + SLOW); }

kernel void one_nan(ARGUMENTS) { out[I] = SLOW && I == 1 ? NAN : as_float(as_int(in[I]) + SLOW); }

kernel void swapped(global int *first, global int *second) {
    (SLOW ? second : first)[I] = 1;
    (SLOW ? first : second)[I] = 9;
}

kernel void elsewhere(global int *first, global int *second) { (SLOW ? second : first)[I] = 1; }

kernel void writes_nothing(ARGUMENTS) {}

// Each warp's atomics touch one sector either way.
kernel void more_atomics(ARGUMENTS) {
    if (SLOW || I % 32 == 0) atomic_add((global int *)out + I % 2, (int)in[I]);
}

kernel void strided(ARGUMENTS) {
    for (int i = I; i < (SLOW ? 65536 : 32768); i += get_global_size(0)) out[i] = in[i];
}

// Its turns come from what the launch before it left.
kernel void set_turns(ARGUMENTS) { out[100000] = SLOW ? 240 : 200; }
kernel void take_turns(ARGUMENTS) { out[I] = chain(in[I], 0.25f, out[100000]); }

kernel void counted(ARGUMENTS) { atomic_add((global int *)out, 1 + SLOW); }
