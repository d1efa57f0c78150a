// Division, roots and maths functions, in both precisions.
#include "dialect.h"

// tuning: 4 of 512; new_floats floats 400
KERNEL void continued_fraction(GLOBAL float *out, GLOBAL const float *in, int depth) {
    float x = in[ID], value = 1;
    for (int k = depth; k > 0; k--) value = 2 * k - 1 + x * x / value;
    out[ID] = value;
}

// tuning: 4 of 512; new_floats floats 400
KERNEL void path_length(GLOBAL float *out, GLOBAL const float2 *points, int n) {
    float2 me = points[ID];
    float sum = 0;
    for (int j = 0; j < n; j++) {
        float dx = points[j].x - me.x, dy = points[j].y - me.y;
        sum += sqrt(dx * dx + dy * dy);
    }
    out[ID] = sum;
}

// held out: 4 of 512; new_floats floats 300
KERNEL void coulomb_map(GLOBAL float *out, GLOBAL const float4 *atoms, int n) {
    float x = THREAD * 0.01f, y = BLOCK * 0.3f, potential = 0;
    for (int j = 0; j < n; j++) {
        float4 atom = atoms[j];
        float dx = atom.x - x, dy = atom.y - y;
        potential += atom.w / sqrt(dx * dx + dy * dy + atom.z * atom.z);
    }
    out[ID] = potential;
}

HELPER float normal_below(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float tail = 0.39894228f * exp(-0.5f * d * d) *
                 (k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f)))));
    return d > 0 ? 1.0f - tail : tail;
}

// tuning: 4 of 512; new_floats floats 120000
KERNEL void option_prices(GLOBAL float *out, GLOBAL const float *in, int n) {
    for (int i = ID; i < n; i += SIZE) {
        float price = 5 + 25 * in[i], strike = 1 + 99 * in[n + i], years = 0.25f + 9 * in[2 * n + i];
        float spread = 0.3f * sqrt(years), d = (log(price / strike) + 0.065f * years) / spread;
        out[i] = price * normal_below(d) - strike * exp(-0.02f * years) * normal_below(d - spread);
    }
}

// tuning: 4 of 256; new_doubles doubles 20
KERNEL void kepler(GLOBAL double *out, GLOBAL const double *in, int orbits) {
    for (int k = 0; k < orbits; k++) {
        int i = k * SIZE + ID;
        double mean = 6 * in[i], e = 0.8 * in[i + 1], anomaly = mean, step;
        int turns = 0;
        do {
            step = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
            anomaly -= step;
        } while (fabs(step) > 1e-10 && ++turns < 20);
        out[i] = anomaly;
    }
}

// held out: 4 of 256; new_doubles doubles 150
KERNEL void reaction_rates(GLOBAL double *out, GLOBAL const double *in, int reactions) {
    double temperature = 500 + 1500 * in[ID], log_t = log(temperature), total = 0;
    for (int r = 0; r < reactions; r++) {
        double rate = exp(in[3 * r] + in[3 * r + 1] * log_t - 4000 * in[3 * r + 2] / temperature);
        total += rate / (1 + sqrt(rate));
    }
    out[ID] = total;
}

// tuning: 4 of 512; new_floats floats 80
KERNEL void great_circles(GLOBAL float *out, GLOBAL const float2 *places, int n) {
    float2 me = places[ID];
    float sum = 0;
    for (int j = 0; j < n; j++) {
        float2 other = places[j];
        float north = sin((other.x - me.x) / 2), east = sin((other.y - me.y) / 2);
        float a = north * north + cos(me.x) * cos(other.x) * east * east;
        sum += 2 * atan2(sqrt(a), sqrt(1 - a));
    }
    out[ID] = sum;
}

// tuning: 4 of 512; new_floats floats 100000
KERNEL void tone_curve(GLOBAL float *out, GLOBAL const float *in, int n) {
    for (int i = ID; i < n; i += SIZE) {
        float v = in[i], linear = v <= 0.04045f ? v / 12.92f : pow((v + 0.055f) / 1.055f, 2.4f);
        out[i] = clamp(linear / (linear + 0.18f), 0.0f, 1.0f) + log2(1 + linear);
    }
}

// held out: 4 of 512; new_floats floats 150
KERNEL void recurrent_cell(GLOBAL float *out, GLOBAL const float *RESTRICT in, int steps) {
    float cell = 0, hidden = 0;
    for (int t = 0; t < steps; t++) {
        float x = in[t * SIZE + ID] - 0.5f;
        float keep = 1 / (1 + exp(-x - hidden)), take = 1 / (1 + exp(hidden - 2 * x));
        cell = keep * cell + take * tanh(x + 0.5f * hidden);
        hidden = tanh(cell);
    }
    out[ID] = hidden;
}

// tuning: 4 of 256; new_doubles doubles 300
KERNEL void gravity_double(GLOBAL double *out, GLOBAL const double *bodies, int n) {
    int i = ID;
    double x = bodies[3 * i], y = bodies[3 * i + 1], z = bodies[3 * i + 2], ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        if (j == i) continue;
        double dx = bodies[3 * j] - x, dy = bodies[3 * j + 1] - y, dz = bodies[3 * j + 2] - z;
        double square = dx * dx + dy * dy + dz * dz + 1e-3, pull = 1.0 / (square * sqrt(square));
        ax += dx * pull, ay += dy * pull, az += dz * pull;
    }
    out[3 * i] = ax, out[3 * i + 1] = ay, out[3 * i + 2] = az;
}

// tuning: 4 of 512; new_floats 150
KERNEL void random_walk(GLOBAL float *out, int steps) {
    uint state = ID * 747796405u + 1;
    float place = 0;
    for (int t = 0; t < steps; t++) {
        state = state * 1664525u + 1013904223u;
        float u = ((state >> 8) + 1) / 16777217.0f;
        state = state * 1664525u + 1013904223u;
        place += sqrt(-2.0f * log(u)) * cos(6.2831853f * (state >> 8) / 16777216.0f);
    }
    out[ID] = place;
}

// held out: 4 of 512; new_floats floats 500
KERNEL void lorenz(GLOBAL float *out, GLOBAL const float *in, int steps) {
    float3 p = make_float3(in[ID], 1, 1);
    for (int t = 0; t < steps; t++) {
        float3 first = make_float3(10 * (p.y - p.x), p.x * (12 - p.z) - p.y, p.x * p.y - 8 * p.z / 3);
        float3 q = p + first * 0.005f;
        p = p + make_float3(10 * (q.y - q.x), q.x * (12 - q.z) - q.y, q.x * q.y - 8 * q.z / 3) * 0.01f;
    }
    out[ID] = p.z;
}

// tuning: 4 of 256; new_floats floats 24 12
KERNEL void trace_spheres(GLOBAL float *out, GLOBAL const float4 *spheres, int count, int bounces) {
    float3 origin = make_float3(0.5f, 0.5f, -1),
           ray = normalize(make_float3(THREAD / 512.0f - 0.25f, BLOCK * 0.05f, 1));
    float light = 0;
    for (int b = 0; b < bounces; b++) {
        float nearest = 2;
        float3 centre = make_float3(0, 0, 0);
        for (int s = 0; s < count; s++) {
            float4 sphere = spheres[s];
            float3 to = make_float3(sphere.x, sphere.y, sphere.z) - origin;
            float along = dot(to, ray), square = along * along - dot(to, to) + sphere.w * sphere.w * 0.04f;
            if (square < 0) continue;
            float t = along - sqrt(square);
            if (t > 1e-3f && t < nearest) nearest = t, centre = to + origin;
        }
        origin = origin + ray * nearest;
        float3 normal = normalize(origin - centre);
        light += fabs(dot(normal, ray)) / (1 + length(origin));
        ray = ray - normal * (2 * dot(ray, normal));
    }
    out[ID] = light;
}

// tuning: 4 of 256; new_doubles doubles 50
KERNEL void likelihood(GLOBAL double *out, GLOBAL const double *samples, int n) {
    double shape = 1 + samples[ID], sum = 0;
    for (int j = 0; j < n; j++) {
        double x = samples[j] + 0.1;
        sum += (shape - 1) * log(x) - pow(x, shape) + erf(x * shape);
    }
    out[ID] = sum;
}

HELPER float lattice_noise(int x, int y) { return ((x * 374761393u + y * 668265263u) * 1274126177u >> 8) * 0x1p-24f; }

// held out: 2x2 of 32x16; new_floats 200
KERNEL void value_noise(GLOBAL float *out, int octaves) {
    float sum = 0, x = ID * 0.37f, y = ID_Y * 0.41f;
    for (int o = 0; o < octaves; o++, x = x * 1.01f + 3, y = y * 0.99f - 5) {
        float u = x - floor(x), v = y - floor(y);
        int i = (int)floor(x), j = (int)floor(y);
        u = u * u * (3 - 2 * u), v = v * v * (3 - 2 * v);
        sum += mix(mix(lattice_noise(i, j), lattice_noise(i + 1, j), u),
                   mix(lattice_noise(i, j + 1), lattice_noise(i + 1, j + 1), u), v);
    }
    out[ID_Y * 64 + ID] = sum;
}
