// Conditions, switches, searches and loops whose length depends on the data.
#include "dialect.h"

// tuning: 4 of 256; new_ints keys 256 4
KERNEL void rank_pairs(GLOBAL int *out, GLOBAL const int2 *in, int n, int tiles) {
    LOCAL int2 tile[256];
    int me = THREAD, later = 0;
    int2 mine = in[ID];
    for (int t = 0; t < tiles; t++) {
        tile[me] = in[t * n + me];
        SYNC;
        for (int i = 0; i < n; i++) {
            int2 other = tile[i];
            if (other.y > mine.y || (other.y == mine.y && i > me)) later++;
        }
        SYNC;
    }
    out[ID] = later;
}

// tuning: 4 of 512; new_ints floats 600
KERNEL void boxes_hit(GLOBAL int *out, GLOBAL const float *corners, int boxes) {
    int i = ID, hits = 0;
    float x = corners[2 * i], y = corners[2 * i + 1];
    for (int b = 0; b < boxes; b++)
        if (x > corners[4 * b] && x < corners[4 * b + 1] + 0.5f && y > corners[4 * b + 2] && y < corners[4 * b + 3])
            hits += b;
    out[i] = hits;
}

// held out: 4 of 512; new_ints floats 500
KERNEL void count_peaks(GLOBAL int *out, GLOBAL const float *signal, int n) {
    int i = ID, peaks = 0;
    for (int k = 1; k < n; k++) {
        float here = signal[i + 64 * k];
        if ((here > signal[i + 64 * k - 1] && here >= signal[i + 64 * k + 1]) || (here < 0.01f && k % 2 == 0)) peaks++;
    }
    out[i] = peaks;
}

// tuning: 4 of 256; new_ints keys 300
KERNEL void stack_machine(GLOBAL int *out, GLOBAL const int *code, int steps) {
    int i = ID, a = i, b = 1;
    for (int pc = 0; pc < steps; pc++) {
        int word = code[pc + (i & 3) * steps];
        switch (word & 7) {
        case 0: a += b; break;
        case 1: a ^= word; break;
        case 2: b = a >> 3; break;
        case 3: a = (a & 0xffff) * 31 + (b & 255); break;
        case 4: b += word >> 4; break;
        case 5: a = a < b ? a : b; break;
        default: a -= 7;
        }
    }
    out[i] = a + b;
}

// tuning: 4 of 512; new_ints keys 65536 16
KERNEL void lower_bounds(GLOBAL int *out, GLOBAL const int *keys, int n, int queries) {
    int i = ID;
    for (int q = 0; q < queries; q++) {
        int wanted = keys[i + q * SIZE], low = 0, high = n;
        while (low < high) {
            int middle = (low + high) / 2;
            if (middle + (keys[middle] & 1) < wanted)
                low = middle + 1;
            else
                high = middle;
        }
        out[i + q * SIZE] = low;
    }
}

// held out: 4 of 256; new_ints keys 6
KERNEL void collatz(GLOBAL int *out, GLOBAL const int *starts, int count) {
    int longest = 0;
    for (int k = 0; k < count; k++) {
        ulong x = starts[ID * count + k] + 1;
        int steps = 0;
        while (x != 1 && steps < 500) {
            x = x % 2 ? 3 * x + 1 : x / 2;
            steps++;
        }
        if (steps > longest) longest = steps;
    }
    out[ID] = longest;
}

// tuning: 4 of 512; new_ints bits 500 6
KERNEL void find_pattern(GLOBAL int *out, GLOBAL const uchar *text, int span, int length) {
    size_t start = ID * 16;
    int best = 0;
    for (int at = 0; at < span / 2; at++) {
        int k = 0;
        while (k < length && (text[start + at + k] & 3) == (text[k] & 3)) k++;
        if (k > best) best = k;
    }
    out[ID] = best;
}

// tuning: 4x2 of 32x16; new_ints 1200
KERNEL void julia(GLOBAL int *out, int limit) {
    int column = ID, row = ID_Y, turns;
    float x = column / 128.0f - 0.5f, y = row / 64.0f - 0.25f;
    for (turns = 0; turns < limit; turns++) {
        float xx = x * x, yy = y * y;
        if (xx + yy > 4) break;
        y = 2 * x * y + 0.1f;
        x = xx - yy - 0.7f;
    }
    out[row * 128 + column] = turns;
}

// held out: 4 of 256; new_ints bits 400
KERNEL void tokenize(GLOBAL int *out, GLOBAL const uchar *text, int length) {
    enum { SPACE, WORD, NUMBER, QUOTED };
    int state = SPACE, tokens = 0;
    for (int k = 0; k < length; k++) {
        uchar c = text[k * SIZE + ID] & 127;
        bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_', is_digit = c >= '0' && c <= '9';
        switch (state) {
        case SPACE:
            state = is_letter ? WORD : is_digit ? NUMBER : c == '"' ? QUOTED : SPACE;
            tokens += state != SPACE;
            break;
        case WORD:
            if (!is_letter && !is_digit) state = SPACE;
            break;
        case NUMBER:
            if (!is_digit && c != '.') state = SPACE;
            break;
        case QUOTED:
            if (c == '"' || c < ' ') state = SPACE;
        }
    }
    out[ID] = tokens;
}

// tuning: 4 of 256; new_floats floats keys 40
KERNEL void forest(GLOBAL float *out, GLOBAL const float *values, GLOBAL const int *features, int trees) {
    uint sample = ID;
    float score = 0;
    for (int tree = 0; tree < trees; tree++) {
        int node = 1;
        do {
            int feature = features[tree * 512 + node];
            if (feature % 16 == 0) break;
            node = 2 * node + (values[sample * 16 + feature % 16] > values[tree * 512 + node] ? 1 : 0);
        } while (node < 256);
        score += values[tree * 512 + node];
    }
    out[sample] = score;
}

// tuning: 4 of 512; new_floats floats 400
KERNEL void piecewise(GLOBAL float *RESTRICT out, GLOBAL const float *RESTRICT in, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) {
        float x = 4 * in[ID + 256 * k] - 2, a = fabs(x);
        if (a < 0.25f)
            sum += 1 - x * x;
        else if (a < 1)
            sum += (1.5f * a - 2.5f) * a * a + 1;
        else if (x > 0)
            sum += ((-0.5f * a + 2.5f) * a - 4) * a + 2;
        else
            continue;
        sum *= 0.999f;
    }
    out[ID] = sum;
}

// held out: 4 of 256; new_ints keys 60
KERNEL void probe_table(GLOBAL int *out, GLOBAL const int *table, int lookups) {
    int found = 0;
    for (int k = 0; k < lookups; k++) {
        uint key = table[ID + k * SIZE], slot = key * 2654435761u >> 18;
        for (int tries = 0; tries < 16; tries++, slot = (slot + 1) & 16383) {
            uint held = table[slot];
            if ((held & 15) == (key & 15)) {
                found += tries;
                break;
            }
            if (held < 4096) break;
        }
    }
    out[ID] = found;
}
