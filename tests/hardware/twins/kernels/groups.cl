// Local memory, barriers and atomics.
#include "dialect.h"

// tuning: 4 of 256; new_ints keys 4
KERNEL void bitonic_sort(GLOBAL int *out, GLOBAL const int *keys, int lists) {
    LOCAL int held[512];
    for (int list = BLOCK; list < lists * BLOCKS; list += BLOCKS) {
        for (int i = THREAD; i < 512; i += BLOCK_SIZE) held[i] = keys[list * 512 + i];
        SYNC;
        for (uint size = 2; size <= 512; size *= 2)
            for (uint stride = size / 2; stride > 0; stride /= 2) {
                uint low = 2 * THREAD - (THREAD & (stride - 1));
                int a = held[low], b = held[low + stride];
                if ((a > b) == ((low & size) == 0)) held[low] = b, held[low + stride] = a;
                SYNC;
            }
        for (int i = THREAD; i < 512; i += BLOCK_SIZE) out[list * 512 + i] = held[i];
        SYNC;
    }
}

// tuning: 8 of 256; new_floats floats 400 1024
KERNEL void row_sums(GLOBAL float *out, GLOBAL const float *in, int rows, int width) {
    LOCAL float partial[256];
    for (int row = BLOCK; row < rows; row += BLOCKS) {
        float sum = 0;
        for (int c = THREAD; c < width; c += BLOCK_SIZE) sum += in[row * width + c];
        partial[THREAD] = sum;
        SYNC;
        for (int s = BLOCK_SIZE / 2; s > 0; s >>= 1) {
            if (THREAD < s) partial[THREAD] += partial[THREAD + s];
            SYNC;
        }
        if (THREAD == 0) out[row] = partial[0];
        SYNC;
    }
}

// held out: 4 of 256; new_ints keys 30
KERNEL void tree_scan(GLOBAL int *out, GLOBAL const int *in, int lists) {
    LOCAL int held[512];
    int t = THREAD;
    for (int list = 0; list < lists; list++) {
        int base = (list * BLOCKS + BLOCK) * 512, offset = 1;
        held[2 * t] = in[base + 2 * t], held[2 * t + 1] = in[base + 2 * t + 1];
        for (int d = 256; d > 0; d >>= 1, offset *= 2) {
            SYNC;
            if (t < d) held[offset * (2 * t + 2) - 1] += held[offset * (2 * t + 1) - 1];
        }
        if (t == 0) held[511] = 0;
        for (int d = 1; d < 512; d *= 2) {
            offset >>= 1;
            SYNC;
            if (t < d) {
                int a = offset * (2 * t + 1) - 1, b = offset * (2 * t + 2) - 1, left = held[a];
                held[a] = held[b];
                held[b] += left;
            }
        }
        SYNC;
        out[base + 2 * t] = held[2 * t], out[base + 2 * t + 1] = held[2 * t + 1];
    }
}

// tuning: 2x2 of 16x16; new_floats floats floats 2048
KERNEL void tiled_product(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, int depth) {
    LOCAL float left[16][16], right[16][16];
    int x = THREAD, y = THREAD_Y, column = ID, row = ID_Y;
    float sum = 0;
    for (int t = 0; t < depth; t += 16) {
        left[y][x] = a[row * depth + t + x];
        right[y][x] = b[(t + y) * 32 + column];
        SYNC;
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        SYNC;
    }
    c[row * 32 + column] = sum;
}

// tuning: 2x2 of 16x16; new_floats floats floats 768
KERNEL void blocked_product(GLOBAL float *RESTRICT c, GLOBAL const float *RESTRICT a, GLOBAL const float *RESTRICT b,
                            int depth) {
    LOCAL float left[8][64], right[8][64];
    float sums[4][4] = {{0}};
    int me = THREAD_Y * 16 + THREAD;
    for (int t = 0; t < depth; t += 8) {
        for (int i = me; i < 512; i += 256) {
            left[i / 64][i % 64] = a[(t + i / 64) * 128 + BLOCK_Y * 64 + i % 64];
            right[i / 64][i % 64] = b[(t + i / 64) * 128 + BLOCK * 64 + i % 64];
        }
        SYNC;
        for (int k = 0; k < 8; k++)
            for (int r = 0; r < 4; r++)
                for (int s = 0; s < 4; s++) sums[r][s] += left[k][THREAD_Y * 4 + r] * right[k][THREAD * 4 + s];
        SYNC;
    }
    for (int r = 0; r < 4; r++)
        for (int s = 0; s < 4; s++) c[(ID_Y * 4 + r) * 128 + ID * 4 + s] = sums[r][s];
}

// held out: 4 of 256; new_ints bits 150000
KERNEL void byte_histogram(GLOBAL uint *out, GLOBAL const uint *words, uint n) {
    LOCAL uint bins[256];
    bins[THREAD] = 0;
    SYNC;
    for (uint i = ID; i < n; i += SIZE) {
        uint word = words[i];
        for (int shift = 0; shift < 32; shift += 8) atomic_add(&bins[word >> shift & 255], 1u);
    }
    SYNC;
    atomic_add(&out[THREAD], bins[THREAD]);
}

// tuning: 4 of 256; new_floats floats keys 60000
KERNEL void scatter_floats(GLOBAL int *out, GLOBAL const float *values, GLOBAL const int *keys, int n) {
    for (int i = ID; i < n; i += SIZE) {
        GLOBAL int *place = &out[keys[i]];
        int old = *place, assumed;
        do {
            assumed = old;
            old = atomic_cmpxchg(place, assumed, as_int(as_float(assumed) + values[i]));
        } while (old != assumed);
    }
}

HELPER void butterfly(IN_LOCAL float2 *data, int a, int b, float angle) {
    float s, c;
    SINCOS(angle, s, c);
    float2 u = data[a], v = data[b];
    float2 turned = make_float2(v.x * c - v.y * s, v.x * s + v.y * c);
    data[a] = make_float2(u.x + turned.x, u.y + turned.y);
    data[b] = make_float2(u.x - turned.x, u.y - turned.y);
}

// tuning: 4 of 256; new_floats floats 20
KERNEL void fourier_stages(GLOBAL float2 *out, GLOBAL const float2 *in, int lists) {
    LOCAL float2 data[512];
    int t = THREAD;
    for (int list = 0; list < lists; list++) {
        int base = (list * BLOCKS + BLOCK) * 512;
        data[t] = in[base + t], data[t + 256] = in[base + t + 256];
        for (int span = 1; span < 512; span <<= 1) {
            SYNC;
            int k = t % span, first = t / span * 2 * span + k;
            butterfly(data, first, first + span, -3.14159265f * k / span);
        }
        SYNC;
        out[base + t] = data[t], out[base + t + 256] = data[t + 256];
    }
}

// held out: 4 of 256; new_ints keys 250 1024
KERNEL void cheapest_path(GLOBAL int *out, GLOBAL const int *costs, int rows, int width) {
    LOCAL int before[256], after[256];
    int t = THREAD, x = ID;
    before[t] = costs[x];
    SYNC;
    for (int row = 1; row < rows; row++) {
        int left = t > 0 ? before[t - 1] : before[t], right = t < BLOCK_SIZE - 1 ? before[t + 1] : before[t];
        if (x < width) after[t] = min(min(left, right), before[t]) + costs[row * width + x];
        SYNC;
        before[t] = after[t];
        SYNC;
    }
    out[x] = before[t];
}

// tuning: 4x2 of 32x8; new_floats floats 128 60
KERNEL void transpose_planes(GLOBAL float *out, GLOBAL const float *in, int side, int planes) {
    LOCAL float tile[32][33];
    for (int p = 0; p < planes; p++, in += side * side, out += side * side) {
        for (int j = 0; j < 32; j += 8)
            tile[THREAD_Y + j][THREAD] = in[(BLOCK_Y * 32 + THREAD_Y + j) * side + BLOCK * 32 + THREAD];
        SYNC;
        for (int j = 0; j < 32; j += 8)
            out[(BLOCK * 32 + THREAD_Y + j) * side + BLOCK_Y * 32 + THREAD] = tile[THREAD][THREAD_Y + j];
        SYNC;
    }
}

// tuning: 4 of 256; new_floats floats 120 1000
KERNEL void softmax_rows(GLOBAL float *out, GLOBAL const float *in, int rows, int width) {
    LOCAL float shared[256];
    const int t = THREAD;
    for (int row = BLOCK; row < rows; row += BLOCKS) {
        GLOBAL const float *x = in + (size_t)row * width;
        float top = -1e30f, total = 0;
        for (int c = t; c < width; c += 256) top = fmax(top, x[c]);
        shared[t] = top;
        for (int s = 128; s > 0; s /= 2) {
            SYNC;
            if (t < s) shared[t] = fmax(shared[t], shared[t + s]);
        }
        SYNC;
        top = shared[0];
        for (int c = t; c < width; c += 256) total += exp(x[c] - top);
        SYNC;
        shared[t] = total;
        for (int s = 128; s > 0; s /= 2) {
            SYNC;
            if (t < s) shared[t] += shared[t + s];
        }
        SYNC;
        for (int c = t; c < width; c += 256) out[row * width + c] = exp(x[c] - top) / shared[0];
        SYNC;
    }
}

// held out: 4 of 256; new_ints keys 3
KERNEL void merge_by_rank(GLOBAL int *out, GLOBAL const int *keys, int lists) {
    LOCAL int from[256], to[256];
    uint t = THREAD;
    for (int list = 0; list < 4 * lists; list++) {
        from[t] = keys[list * SIZE + ID];
        for (uint run = 1; run < BLOCK_SIZE; run *= 2) {
            SYNC;
            uint start = t & ~(2 * run - 1), is_right = t & run, other = is_right ? start : start + run, rank = 0;
            int key = from[t];
            for (uint step = run; step; step /= 2) {
                uint next = rank + step;
                if (next <= run && (from[other + next - 1] < key || (is_right && from[other + next - 1] == key)))
                    rank = next;
            }
            to[start + (t & (run - 1)) + rank] = key;
            SYNC;
            from[t] = to[t];
        }
        out[list * SIZE + ID] = from[t];
    }
}
