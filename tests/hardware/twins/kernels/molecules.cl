// The kinds of kernel that molecular dynamics has.
#include "dialect.h"

typedef struct {
    float x, y, z, charge, sigma, epsilon;
} Atom;

// tuning: 4 of 256; new_floats floats 10
KERNEL void tile_forces(GLOBAL float4 *RESTRICT forces, GLOBAL const float4 *RESTRICT atoms, int tiles) {
    LOCAL Atom others[256];
    const uint lane = THREAD & 31, first = THREAD - lane;
    float4 me = atoms[ID], force = make_float4(0, 0, 0, 0);
    for (int tile = 0; tile < tiles; tile++) {
        float4 loaded = atoms[4096 + tile * 256 + THREAD];
        others[THREAD].x = loaded.x, others[THREAD].y = loaded.y, others[THREAD].z = loaded.z;
        others[THREAD].charge = loaded.w, others[THREAD].sigma = 0.01f * loaded.w, others[THREAD].epsilon = loaded.x;
        SYNC;
        uint excluded = as_int(loaded.y) & as_int(loaded.z), j = lane;
        for (int turn = 0; turn < 32; turn++, excluded >>= 1, j = (j + 1) & 31) {
            float3 d = make_float3(others[first + j].x - me.x, others[first + j].y - me.y, others[first + j].z - me.z);
            d.x -= floor(d.x + 0.5f), d.y -= floor(d.y + 0.5f), d.z -= floor(d.z + 0.5f);
            float square = d.x * d.x + d.y * d.y + d.z * d.z;
            if (!(excluded & 1) && square < 0.2f) {
                float inverse = rsqrt(square), s2 = others[first + j].sigma * inverse;
                s2 *= s2;
                float s6 = s2 * s2 * s2, push = others[first + j].epsilon * (12 * s6 - 6) * s6;
                push = (push + me.w * others[first + j].charge * inverse * native_exp(-9 * square)) * inverse * inverse;
                force.x -= d.x * push, force.y -= d.y * push, force.z -= d.z * push;
            }
        }
        SYNC;
    }
    forces[ID] = force;
}

// tuning: 4 of 128; new_ints floats 4096 32
KERNEL void spread_charges(GLOBAL ulong *RESTRICT grid, GLOBAL const float4 *RESTRICT atoms, int n, int side) {
    for (int atom = ID; atom < n; atom += SIZE) {
        float4 p = atoms[atom];
        float3 t = make_float3(p.x, p.y, p.z) * (float)side, w[4];
        int ix = (int)t.x, iy = (int)t.y, iz = (int)t.z;
        float3 f = t - make_float3(ix, iy, iz), one = make_float3(1, 1, 1);
        w[3] = make_float3(0, 0, 0), w[1] = f, w[0] = one - f;
        for (int order = 3; order <= 4; order++) {
            float scale = 1.0f / (order - 1);
            w[order - 1] = f * w[order - 2] * scale;
            for (int k = 1; k < order - 1; k++)
                w[order - k - 1] =
                    ((f + one * (float)k) * w[order - k - 2] + (one * (float)(order - k) - f) * w[order - k - 1]) *
                    scale;
            w[0] = (one - f) * w[0] * scale;
        }
        for (int a = 0; a < 4; a++) {
            int x = ix + a;
            x -= x >= side ? side : 0;
            for (int b = 0; b < 4; b++) {
                int y = iy + b;
                y -= y >= side ? side : 0;
                for (int c = 0; c < 4; c++) {
                    int z = iz + c;
                    z -= z >= side ? side : 0;
                    atom_add(&grid[(x * side + y) * side + z], (ulong)(long)(p.w * w[a].x * w[b].y * w[c].z * 65536));
                }
            }
        }
    }
}

// held out: 4 of 512; new_floats floats 48 48 40
KERNEL void reciprocal_sum(GLOBAL float2 *RESTRICT out, GLOBAL const float2 *RESTRICT grid, int nx, int ny, int nz) {
    for (int i = ID; i < nx * ny * nz; i += SIZE) {
        int kx = i / (ny * nz), rest = i - kx * ny * nz, ky = rest / nz, kz = rest - ky * nz;
        float mx = (kx < (nx + 1) / 2 ? kx : kx - nx) * 0.3f, my = (ky < (ny + 1) / 2 ? ky : ky - ny) * 0.3f;
        float square = mx * mx + my * my + kz * kz * 0.09f;
        float term = exp(-0.05f * square) / (square * (1 + grid[kx].x) * (1 + grid[ky].y) * (1 + grid[kz].x));
        if (kx != 0 || ky != 0 || kz != 0) out[i] = make_float2(grid[i].x * term, grid[i].y * term);
    }
}

HELPER float3 place_of(float4 atom) { return make_float3(atom.x, atom.y, atom.z); }

// tuning: 4 of 256; new_floats floats keys 50000
KERNEL void torsions(GLOBAL float *out, GLOBAL const float4 *atoms, GLOBAL const int4 *quartets, int n) {
    for (int i = ID; i < n; i += SIZE) {
        int4 q = quartets[i];
        float3 a = place_of(atoms[q.x & 255]), b = place_of(atoms[256 + (q.y & 255)]);
        float3 c = place_of(atoms[512 + (q.z & 255)]), d = place_of(atoms[768 + (q.w & 255)]);
        float3 first = cross(a - b, c - b), second = cross(c - b, c - d);
        float cosine = dot(first, second) * rsqrt(dot(first, first) * dot(second, second)), angle;
        if (cosine > 0.99f || cosine < -0.99f) {
            float3 normal = cross(first, second);
            angle = asin(sqrt(dot(normal, normal) / (dot(first, first) * dot(second, second))));
            if (cosine < 0) angle = 3.14159265f - angle;
        } else {
            angle = acos(cosine);
        }
        out[i] = 1 + cos(3 * (dot(a - b, second) >= 0 ? angle : -angle) - 0.5f);
    }
}

// tuning: 4 of 256; new_ints floats 700 64
KERNEL void list_neighbours(GLOBAL int *RESTRICT lists, GLOBAL const float4 *RESTRICT boxes, int n, int room) {
    int me = ID, found = 0;
    float4 centre = boxes[me];
    for (int j = 0; j < n; j++) {
        float4 d = boxes[j] - centre;
        d.x = fmax(0.0f, fabs(d.x - rint(d.x)) - 0.02f);
        d.y = fmax(0.0f, fabs(d.y - rint(d.y)) - 0.02f);
        d.z = fmax(0.0f, fabs(d.z - rint(d.z)) - 0.02f);
        if (j != me && d.x * d.x + d.y * d.y + d.z * d.z < 0.04f && found < room) lists[found++ * SIZE + me] = j;
    }
}

// held out: 4 of 256; new_floats floats 20000
KERNEL void constrain_bonds(GLOBAL float4 *out, GLOBAL const float4 *atoms, int n) {
    for (int i = ID; i < n; i += SIZE) {
        float3 centre = make_float3(0, 0, 0), ends[2], bonds[2];
        for (int k = 0; k < 2; k++) {
            bonds[k] = place_of(atoms[3 * i + k]) + make_float3(0.5f, -k, 0.5f);
            ends[k] = bonds[k] + place_of(atoms[3 * i + 2]) * 0.05f;
        }
        bool is_done = false;
        for (int turn = 0; turn < 15 && !is_done; turn++) {
            is_done = true;
            for (int k = 0; k < 2; k++) {
                float3 now = ends[k] - centre;
                float excess = dot(bonds[k], bonds[k]) - dot(now, now);
                if (fabs(excess) / dot(bonds[k], bonds[k]) < 1e-4f) continue;
                float3 shift = bonds[k] * (excess / (2.2f * dot(now, bonds[k])));
                ends[k] = ends[k] + shift, centre = centre - shift * 0.1f;
                is_done = false;
            }
        }
        out[i] = make_float4(centre.x, centre.y, ends[0].z, ends[1].z);
    }
}

// tuning: 4 of 256; new_doubles doubles keys floats 60000
KERNEL void integrate_mixed(GLOBAL double *RESTRICT out, GLOBAL const double *RESTRICT speeds,
                            GLOBAL const int *RESTRICT forces, GLOBAL const float4 *RESTRICT noise, int n) {
    int i = ID;
    while (i < n) {
        double inverse_mass = speeds[4 * i + 3];
        if (inverse_mass != 0.0) {
            double root = sqrt(inverse_mass), kick = 0.002 / 0x10000 * inverse_mass;
            out[3 * i] = 0.99 * speeds[4 * i] + kick * forces[i] + root * noise[i].x;
            out[3 * i + 1] = 0.99 * speeds[4 * i + 1] + kick * forces[i + n] + root * noise[i].y;
            out[3 * i + 2] = 0.99 * speeds[4 * i + 2] + kick * forces[i + 2 * n] + root * noise[i].z;
        }
        i += SIZE;
    }
}

// tuning: 4 of 256; new_floats floats 4
KERNEL void gravity_tiles(GLOBAL float4 *out, GLOBAL const float4 *bodies, int tiles) {
    LOCAL float4 tile[256];
    float4 me = bodies[ID], pull = make_float4(0, 0, 0, 0);
    for (int t = 0; t < tiles; t++) {
        tile[THREAD] = bodies[t * BLOCK_SIZE + THREAD];
        SYNC;
        for (int j = 0; j < BLOCK_SIZE; j++) {
            float4 d = tile[j] - me;
            float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
            pull = pull + d * (tile[j].w * inverse * inverse * inverse);
        }
        SYNC;
    }
    out[ID] = pull;
}

// held out: 4 of 256; new_floats floats bits 60
KERNEL void cluster_pairs(GLOBAL float *RESTRICT out, GLOBAL const float4 *RESTRICT atoms,
                          GLOBAL const uint *RESTRICT masks, int clusters) {
    LOCAL float4 mine[256];
    float3 forces[8];
    mine[THREAD] = atoms[ID];
    for (int i = 0; i < 8; i++) forces[i] = make_float3(0, 0, 0);
    SYNC;
    for (int j = 0; j < clusters; j++) {
        uint mask = masks[BLOCK * clusters + j];
        float4 other = atoms[2048 + j * 32 + THREAD / 8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            if (!(mask & 3u << 2 * i)) continue;
            float4 atom = mine[i * 8 + THREAD % 8];
            float3 d = place_of(atom) - place_of(other);
            float square = fmax(dot(d, d), 0.01f);
            if (square >= 0.5f) continue;
            float inverse = rsqrt(square), i2 = inverse * inverse, i6 = i2 * i2 * i2;
            float screen = (0.75f + square * (0.1f + 0.02f * square)) / (1 + square * (0.5f + 0.1f * square));
            forces[i] = forces[i] + d * (i6 * (1e-6f * i6 - 1e-3f) * i2 + atom.w * other.w * (i2 * inverse - screen));
        }
    }
    for (int i = 0; i < 8; i++) out[i * SIZE + ID] = forces[i].x + forces[i].y + forces[i].z;
}
