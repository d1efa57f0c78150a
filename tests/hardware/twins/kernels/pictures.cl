// The kinds of kernel that video filters have: bytes and shorts, clamps and conversions.
#include "dialect.h"

// tuning: 2x2 of 32x16; new_ints bits 512 256
KERNEL void to_colour(GLOBAL uchar4 *out, GLOBAL const uchar *planes, int width, int height) {
    for (int y = ID_Y; y < height; y += 32)
        for (int x = ID; x < width; x += 64) {
            GLOBAL const uchar *chroma = planes + width * height + y / 2 * width + (x & ~1);
            int luma = 298 * (planes[y * width + x] - 16) + 128, u = chroma[0] - 128, v = chroma[1] - 128;
            out[y * width + x] =
                make_uchar4(clamp((luma + 409 * v) >> 8, 0, 255), clamp((luma - 100 * u - 208 * v) >> 8, 0, 255),
                            clamp((luma + 516 * u) >> 8, 0, 255), 255);
        }
}

HELPER int gap(GLOBAL const uchar *above, GLOBAL const uchar *below, int slope) {
    return abs(above[slope - 1] - below[-slope - 1]) + abs(above[slope] - below[-slope]) +
           abs(above[slope + 1] - below[1 - slope]);
}

// tuning: 4 of 512; new_ints bits 2112 50
KERNEL void deinterlace(GLOBAL uchar *out, GLOBAL const uchar *in, int pitch, int rows) {
    for (int y = 0; y < rows; y++) {
        GLOBAL const uchar *above = in + 2 * y * pitch + ID + 4, *below = above + 2 * pitch;
        int best = gap(above, below, 0) - 1, guess = (above[0] + below[0]) >> 1;
        for (int side = -1; side <= 1; side += 2)
            for (int slope = side; abs(slope) <= 2; slope += side) {
                int score = gap(above, below, slope);
                if (score >= best) break;
                best = score, guess = (above[slope] + below[-slope]) >> 1;
            }
        out[y * pitch + ID] = guess;
    }
}

// held out: 2x2 of 32x16; new_ints bits 256 3
KERNEL void match_blocks(GLOBAL int *out, GLOBAL const uchar *frames, int pitch, int reach) {
    GLOBAL const uchar *block = frames + (ID_Y + 8) * pitch + ID + 8;
    int least = 1 << 30, where = 0;
    for (int dy = -reach; dy < reach; dy++)
        for (int dx = -reach; dx < reach; dx++) {
            int sum = 0;
            for (int y = 0; y < 8; y++)
                for (int x = 0; x < 8; x++) sum += abs(block[y * pitch + x] - block[(y + dy + 64) * pitch + x + dx]);
            if (sum < least) least = sum, where = dy * 16 + dx;
        }
    out[ID_Y * 64 + ID] = where;
}

// tuning: 2x2 of 32x16; new_floats floats 64 32 7
KERNEL void bilateral(GLOBAL float *out, GLOBAL const float *in, int width, int height, int radius) {
    int x = ID, y = ID_Y;
    float centre = in[y * width + x], sum = 0, total = 0;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) {
            float value = in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
            float weight = exp(-(i * i + j * j) / 18.0f - (value - centre) * (value - centre) / 0.1f);
            sum += weight * value, total += weight;
        }
    out[y * width + x] = sum / total;
}

// tuning: 4 of 512; new_ints bits 1400 2048 100
KERNEL void scale_rows(GLOBAL ushort *out, GLOBAL const ushort *in, int from, int to, int rows) {
    float x = (ID + 0.5f) * from / to;
    for (int row = 0; row < rows; row++) {
        float y = (row + 0.5f) * from / to, u = x - (int)x, v = y - (int)y;
        GLOBAL const ushort *p = in + (int)y * from + (int)x;
        float value = mix(mix((float)p[0], (float)p[1], u), mix((float)p[from], (float)p[from + 1], u), v);
        out[row * to + ID] = (ushort)fmin(value + 0.5f, 65535.0f);
    }
}

// held out: 4 of 512; new_ints bits 2112 70
KERNEL void median_filter(GLOBAL uchar *out, GLOBAL const uchar *in, int pitch, int rows) {
    for (int y = 0; y < rows; y++) {
        uchar window[9];
        for (int k = 0; k < 9; k++) window[k] = in[(y + k / 3) * pitch + ID + k % 3];
        for (int i = 0; i < 5; i++)
            for (int j = i + 1; j < 9; j++)
                if (window[j] < window[i]) {
                    uchar t = window[i];
                    window[i] = window[j], window[j] = t;
                }
        out[y * pitch + ID] = window[4];
    }
}

// tuning: 4 of 512; new_ints bits bits 200000
KERNEL void overlay(GLOBAL uchar4 *out, GLOBAL const uchar4 *under, GLOBAL const uchar4 *over, int n) {
    for (int i = ID; i < n; i += SIZE) {
        uchar4 a = under[i], b = over[n + i];
        if (b.w > 8) {
            a.x = (b.x * b.w + a.x * (255 - b.w)) / 255;
            a.y = (b.y * b.w + a.y * (255 - b.w)) / 255;
            a.z = (b.z * b.w + a.z * (255 - b.w)) / 255;
        }
        out[i] = a;
    }
}

typedef struct {
    ushort scale;
    uchar nibbles[16];
} Quantized;

// tuning: 4 of 256; new_floats bits floats 50
KERNEL void quantized_product(GLOBAL float *out, GLOBAL const Quantized *weights, GLOBAL const float *x, int blocks) {
    float sum = 0;
    for (int b = 0; b < blocks; b++) {
        GLOBAL const Quantized *block = &weights[b * SIZE + ID];
        float part = 0;
        for (int k = 0; k < 16; k++)
            part +=
                ((block->nibbles[k] & 15) - 8) * x[b * 32 + k] + ((block->nibbles[k] >> 4) - 8) * x[b * 32 + k + 16];
        sum += part * block->scale;
    }
    out[ID] = sum;
}

// held out: 4 of 512; new_floats floats 100000
KERNEL void to_hue(GLOBAL float4 *out, GLOBAL const float4 *in, int n) {
    for (int i = ID; i < n; i += SIZE) {
        float4 c = in[i];
        float most = fmax(c.x, fmax(c.y, c.z)), range = most - fmin(c.x, fmin(c.y, c.z)), hue = 0;
        if (range > 0) {
            if (most == c.x)
                hue = (c.y - c.z) / range + (c.y < c.z ? 6 : 0);
            else if (most == c.y)
                hue = (c.z - c.x) / range + 2;
            else
                hue = (c.x - c.y) / range + 4;
        }
        out[i] = make_float4(hue / 6, most > 0 ? range / most : 0, most, c.w);
    }
}
