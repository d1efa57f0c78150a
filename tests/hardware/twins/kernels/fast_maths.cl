// Built with --use_fast_math and with -cl-fast-relaxed-math.
#include "dialect.h"

// tuning: 4 of 512; new_floats floats 600
KERNEL void wave_sum(GLOBAL float *out, GLOBAL const float4 *sources, int n) {
    float x = ID * 0.001f, real = 0, imaginary = 0;
    for (int j = 0; j < n; j++) {
        float4 s = sources[j];
        float r = sqrt((x - s.x) * (x - s.x) + s.y * s.y + 0.1f);
        real += s.w * cos(6 * r) / r, imaginary += s.w * sin(6 * r) / r;
    }
    out[ID] = real * real + imaginary * imaginary;
}

// tuning: 4 of 512; new_floats floats 400
KERNEL void shade(GLOBAL float *out, GLOBAL const float4 *lights, int n) {
    float3 normal = normalize(make_float3(THREAD * 0.01f, BLOCK, 3));
    float sum = 0;
    for (int j = 0; j < n; j++) {
        float4 light = lights[j];
        float3 to = make_float3(light.x, light.y, light.z + ID * 1e-4f);
        sum += pow(fmax(dot(normal, normalize(to)), 0.01f), 8 * light.w) * exp(-length(to));
    }
    out[ID] = sum;
}

// held out: 4 of 512; new_floats floats 600
KERNEL void mixture_density(GLOBAL float *out, GLOBAL const float *in, int parts) {
    float x = in[ID], sum = 0;
    for (int k = 0; k < parts; k++) {
        float width = 0.1f + in[2 * k], z = (x - in[2 * k + 1]) / width;
        sum += log(1 + exp(-z * z / 2) / (width * sqrt(6.2831853f)));
    }
    out[ID] = sum;
}
