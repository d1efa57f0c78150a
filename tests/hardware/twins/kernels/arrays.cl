// Private arrays and structures, helper functions, constant tables and hashes.
#include "dialect.h"

// tuning: 4 of 256; new_ints keys 6
KERNEL void insertion_sort(GLOBAL int *out, GLOBAL const int *keys, int lists) {
    int i = ID, sum = 0;
    for (int list = 0; list < lists; list++) {
        int held[16];
        for (int k = 0; k < 16; k++) held[k] = keys[(list * 16 + k) * SIZE + i];
        for (int k = 1; k < 16; k++) {
            int key = held[k], j = k - 1;
            while (j >= 0 && held[j] > key) {
                held[j + 1] = held[j];
                j--;
            }
            held[j + 1] = key;
        }
        sum += held[8];
    }
    out[i] = sum;
}

// tuning: 4 of 256; new_floats floats 700
KERNEL void nearest_four(GLOBAL float *out, GLOBAL const float2 *points, int n) {
    float2 me = points[ID];
    float best[4] = {9, 9, 9, 9};
    for (int j = 0; j < n; j++) {
        float dx = points[j].x - me.x, dy = points[j].y - me.y, d = dx * dx + dy * dy;
        if (d >= best[3]) continue;
        best[3] = d;
        for (int k = 3; k > 0; k--)
            if (best[k] < best[k - 1]) {
                float t = best[k];
                best[k] = best[k - 1];
                best[k - 1] = t;
            }
    }
    out[ID] = best[0] + best[3];
}

// held out: 4 of 256; new_floats floats 40
KERNEL void solve_small(GLOBAL float *out, GLOBAL const float *in, int systems) {
    int i = ID;
    for (int s = 0; s < systems; s++) {
        float a[4][5];
        for (int r = 0; r < 4; r++)
            for (int c = 0; c < 5; c++) a[r][c] = in[(s * 20 + r * 5 + c) * 256 + i] + (r == c ? 4 : 0);
        for (int p = 0; p < 4; p++)
            for (int r = p + 1; r < 4; r++) {
                float factor = a[r][p] / a[p][p];
                for (int c = p; c < 5; c++) a[r][c] -= factor * a[p][c];
            }
        out[s * SIZE + i] = a[3][4] / a[3][3];
    }
}

typedef struct {
    float x, y, vx, vy;
    int bounces, is_alive;
} Particle;

HELPER void bounce(float *place, float *speed, int *count) {
    if (*place < 0 || *place > 1) {
        *speed = -*speed;
        ++*count;
    }
}

HELPER Particle advance(Particle p, float dt) {
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    bounce(&p.x, &p.vx, &p.bounces);
    bounce(&p.y, &p.vy, &p.bounces);
    p.is_alive = p.bounces < 1000;
    return p;
}

// tuning: 4 of 512; new_ints floats 900
KERNEL void billiards(GLOBAL int *out, GLOBAL const float4 *in, int steps) {
    float4 start = in[ID];
    Particle p = {start.x, start.y, start.z, start.w, 0, 1};
    for (int t = 0; t < steps && p.is_alive; t++) p = advance(p, 0.0625f);
    out[ID] = p.bounces;
}

CONSTANT uint round_keys[16] = {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0,
                                0x082efa98, 0xec4e6c89, 0x452821e6, 0x38d01377, 0xbe5466cf, 0x34e90c6c,
                                0xc0ac29b7, 0xc97c50dd, 0x3f84d5b5, 0xb5470917};

// tuning: 4 of 512; new_ints bits 16
KERNEL void digest(GLOBAL uint *out, GLOBAL const uint *message, int blocks) {
    uint a = 1, b = 2, c = 3, d = 4, e = ID;
    for (int block = 0; block < blocks; block++) {
        uint w[16];
        for (int k = 0; k < 16; k++) w[k] = message[(block * 16 + k) * SIZE + ID];
#pragma unroll
        for (int k = 0; k < 48; k++) {
            if (k >= 16) w[k & 15] = rotate(w[(k + 13) & 15] ^ w[(k + 8) & 15] ^ w[(k + 2) & 15] ^ w[k & 15], 1u);
            uint f = k < 16 ? (b & c) | (~b & d) : k < 32 ? b ^ c ^ d : (b & c) | (b & d) | (c & d);
            uint next = rotate(a, 5u) + f + e + round_keys[k & 15] + w[k & 15];
            e = d, d = c, c = rotate(b, 30u), b = a, a = next;
        }
    }
    out[ID] = a ^ b ^ c ^ d ^ e;
}

// held out: 4 of 512; new_ints bits 200
KERNEL void checksum_bits(GLOBAL uint *out, GLOBAL const uchar *data, int length) {
    uint crc = ~0u;
    for (int k = 0; k < length; k++) {
        crc ^= data[k * SIZE + ID];
        for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    out[ID] = ~crc;
}

HELPER ulong mix_bits(ulong x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ul;
    x = (x ^ x >> 27) * 0x94d049bb133111ebul;
    return x ^ x >> 31;
}

// tuning: 4 of 512; new_ints 400
KERNEL void darts(GLOBAL int *out, int throws) {
    ulong state = ID;
    int inside = 0;
    for (int k = 0; k < throws; k++) {
        ulong r = mix_bits(state += 0x9e3779b97f4a7c15ul);
        float x = (uint)r * 0x1p-32f, y = (uint)(r >> 32) * 0x1p-32f;
        if (x * x + y * y < 1) inside++;
    }
    out[ID] = inside;
}

// tuning: 4 of 512; new_ints 200
KERNEL void counter_random(GLOBAL uint *out, int count) {
    uint sum = 0;
    for (int k = 0; k < count; k++) {
        uint left = ID, right = k, key = 0x1234;
        for (int r = 0; r < 10; r++, key += 0x9e3779b9) {
            uint high = mul_hi(0xd256d193u, left), low = 0xd256d193u * left;
            left = high ^ key ^ right;
            right = low;
        }
        sum += popcount(left) + clz(right);
    }
    out[ID] = sum;
}

// held out: 4 of 256; new_ints keys 100
KERNEL void edit_distance(GLOBAL int *out, GLOBAL const int *letters, int length) {
    int row[25], word[24];
    for (int j = 0; j < 24; j++) word[j] = letters[j * SIZE + ID] & 3;
    for (int j = 0; j <= 24; j++) row[j] = j;
    for (int i = 1; i <= 2 * length; i++) {
        int letter = letters[i] & 3, diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= 24; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (word[j - 1] != letter));
            diagonal = row[j];
            row[j] = best;
        }
    }
    out[ID] = row[24];
}

// tuning: 4 of 256; new_ints keys 900
KERNEL void private_counts(GLOBAL int *out, GLOBAL const int *keys, int n) {
    int counts[12] = {0};
    for (int k = 0; k < n; k++) counts[keys[k * 128 + ID] % 12]++;
    int commonest = 0;
    for (int b = 1; b < 12; b++)
        if (counts[b] > counts[commonest]) commonest = b;
    out[ID] = commonest;
}

// tuning: 4 of 256; new_ints keys 65521 8
KERNEL void modular_power(GLOBAL uint *out, GLOBAL const uint *in, uint modulus, int count) {
    uint sum = 0;
    for (int k = 0; k < count; k++) {
        ulong base = in[k * SIZE + ID] * 40503u, result = 1;
        for (uint e = in[k] | 0x8000; e; e >>= 1) {
            if (e & 1) result = result * base % modulus;
            base = base * base % modulus;
        }
        sum += result;
    }
    out[ID] = sum;
}

CONSTANT float chebyshev_terms[12] = {1.2f,  -0.8f,  0.5f,  -0.3f,   0.2f,   -0.1f,
                                      0.05f, -0.02f, 0.01f, -0.004f, 0.002f, -0.001f};

// held out: 4 of 512; new_floats floats 12 150
KERNEL void chebyshev(GLOBAL float *out, GLOBAL const float *in, int terms, int points) {
    for (int p = 0; p < points; p++) {
        size_t i = (size_t)p * SIZE + ID;
        float x = 2 * in[i] - 1, b1 = 0, b2 = 0;
        for (int k = terms - 1; k > 0; k--) {
            float b0 = 2 * x * b1 - b2 + chebyshev_terms[k];
            b2 = b1, b1 = b0;
        }
        out[i] = x * b1 - b2 + chebyshev_terms[0];
    }
}
