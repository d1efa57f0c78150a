// Simulation: transcendental functions, doubles, divergence, floating-point atomics and a tiny grid.
#include "cases.h"

__device__ float uniform(unsigned long long &state) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    return ((state >> 40) + 1) * 0x1p-24f;
}

// A thread follows one path of a price, and finds the payoff of an Asian option.
__global__ void monte_carlo(const int *seeds, float *payoffs, int steps, float drift, float volatility, float strike) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long state = seeds[id];
    float price = 100, total = 0;
    for (int step = 0; step < steps; step++) {
        float radius = sqrtf(-2 * logf(uniform(state)));
        price *= expf(drift + volatility * radius * cospif(2 * uniform(state)));
        total += price;
    }
    payoffs[id] = fmaxf(total / steps - strike, 0);
}

static void run_monte_carlo() {
    int paths = 49152;
    float *payoffs = device_zeros<float>(paths);
    monte_carlo<<<paths / 128, 128>>>(device_below<int>(paths, 1 << 30), payoffs, 24, 0.001f, 0.04f, 90);
    print_close("monte_carlo", payoffs, paths);
}

// Solves Kepler's equation by Newton's method, and gives the true anomaly.
__global__ void kepler(const double *means, const double *eccentricities, double *anomalies, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double mean = means[i], e = eccentricities[i], angle = e < 0.8 ? mean : M_PI;
    for (int round = 0; round < 30; round++) {
        double step = (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
        angle -= step;
        if (fabs(step) < 1e-10) break;
    }
    anomalies[i] = 2 * atan(sqrt((1 + e) / (1 - e)) * tan(angle / 2));
}

static void run_kepler() {
    int n = 100000;
    double *means = device_reals<double>(n, 0, 3), *eccentricities = device_reals<double>(n, 0, 0.9f);
    double *anomalies = device_zeros<double>(n);
    kepler<<<blocks_for(n, 256), 256>>>(means, eccentricities, anomalies, n);
    print_close("kepler", anomalies, n);
}

constexpr int SPHERES = 24;
__constant__ float4 spheres[SPHERES]; // centre and radius

__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 along(float3 from, float3 way, float t) {
    return make_float3(from.x + t * way.x, from.y + t * way.y, from.z + t * way.z);
}
__device__ float3 unit(float3 v) {
    float scale = rsqrtf(dot(v, v));
    return make_float3(scale * v.x, scale * v.y, scale * v.z);
}
__device__ float3 from_centre(float3 point, float4 sphere) {
    return make_float3(point.x - sphere.x, point.y - sphere.y, point.z - sphere.z);
}

__global__ void trace_rays(float *image, int width, int height, int bounces) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float3 origin = {}, way = unit(make_float3(float(x) / width - 0.5f, float(y) / height - 0.5f, 1));
    float light = 1, strength = 0.5f;
    for (int bounce = 0; bounce < bounces; bounce++) {
        float nearest = 1e30f;
        int hit = -1;
        for (int s = 0; s < SPHERES; s++) {
            float3 offset = from_centre(origin, spheres[s]);
            float b = dot(offset, way), discriminant = b * b - dot(offset, offset) + spheres[s].w * spheres[s].w;
            if (discriminant <= 0) continue;
            float t = -b - sqrtf(discriminant);
            if (t > 1e-3f && t < nearest) nearest = t, hit = s;
        }
        if (hit < 0) break;
        origin = along(origin, way, nearest);
        float3 normal = unit(from_centre(origin, spheres[hit]));
        way = unit(along(way, normal, -2 * dot(way, normal)));
        light += strength * (fmaxf(normal.y, 0) + powf(fmaxf(way.y, 0), 12));
        strength *= 0.4f;
    }
    image[y * width + x] = light;
}

static void run_trace_rays() {
    float4 scene[SPHERES];
    for (float4 &sphere : scene) sphere = {between(-5, 5), between(-5, 5), between(9, 14), between(0.5f, 1.2f)};
    CHECK(cudaMemcpyToSymbol(spheres, scene, sizeof scene));
    int width = 384, height = 256;
    float *image = device_zeros<float>(width * height);
    trace_rays<<<dim3(width / 8, height / 8), dim3(8, 8)>>>(image, width, height, 4);
    print_close("trace_rays", image, width * height);
}

__global__ void lennard_jones(const float4 *__restrict__ positions, const int *__restrict__ neighbours, float3 *forces,
                              int count, float cutoff_squared, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 self = positions[i];
    float3 force = {};
    for (int k = 0; k < count; k++) {
        float4 other = positions[neighbours[k * n + i]];
        float3 apart = make_float3(self.x - other.x, self.y - other.y, self.z - other.z);
        float squared = dot(apart, apart);
        if (squared < cutoff_squared) {
            float inverse = 1 / squared, sixth = inverse * inverse * inverse;
            force = along(force, apart, inverse * sixth * (48 * sixth - 24));
        }
    }
    forces[i] = force;
}

static void run_lennard_jones() {
    int side = 32, n = side * side * side, count = 48;
    float4 *positions = device_array<float4>(n, [=](int i) {
        return float4{i % side + between(0, 0.2f), i / side % side + between(0, 0.2f),
                      i / side / side + between(0, 0.2f), 0};
    });
    int *neighbours = device_array<int>(count * n, [=](int i) {
        int offset = 0;
        while (offset == 0)
            for (int stride = 1; stride < n; stride *= side) offset += (pick(5) - 2) * stride;
        return (i + offset + n) % n;
    });
    float *forces = device_zeros<float>(3 * n);
    lennard_jones<<<blocks_for(n, 128), 128>>>(positions, neighbours, (float3 *)forces, count, 6.25f, n);
    print_close("lennard_jones", forces, 3 * n);
}

// Cloud in cell: a particle shares its charge among the four nearest points of a periodic mesh.
__global__ void deposit_charge(const float2 *positions, const float *charges, float *mesh, int side, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float2 p = positions[i];
    int x = floorf(p.x), y = floorf(p.y), right = (x + 1) & (side - 1), up = (y + 1) & (side - 1);
    float fx = p.x - x, fy = p.y - y, charge = charges[i];
    atomicAdd(&mesh[y * side + x], charge * (1 - fx) * (1 - fy));
    atomicAdd(&mesh[y * side + right], charge * fx * (1 - fy));
    atomicAdd(&mesh[up * side + x], charge * (1 - fx) * fy);
    atomicAdd(&mesh[up * side + right], charge * fx * fy);
}

static void run_deposit_charge() {
    int n = 300000, side = 256;
    float *positions = device_reals<float>(2 * n, 0, side - 0.01f), *charges = device_reals<float>(n);
    float *mesh = device_zeros<float>(side * side);
    deposit_charge<<<blocks_for(n, 256), 256>>>((float2 *)positions, charges, mesh, side, n);
    print_close("deposit_charge", mesh, side * side);
}

__device__ double2 van_der_pol(double x, double v, double damping) { return {v, damping * (1 - x * x) * v - x}; }

// Fourth-order Runge-Kutta for a few oscillators: one long chain of dependent doubles.
__global__ void runge_kutta(double2 *states, const double *dampings, double h, int steps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double x = states[i].x, v = states[i].y, damping = dampings[i];
    for (int step = 0; step < steps; step++) {
        double2 k1 = van_der_pol(x, v, damping);
        double2 k2 = van_der_pol(x + h / 2 * k1.x, v + h / 2 * k1.y, damping);
        double2 k3 = van_der_pol(x + h / 2 * k2.x, v + h / 2 * k2.y, damping);
        double2 k4 = van_der_pol(x + h * k3.x, v + h * k3.y, damping);
        x += h / 6 * (k1.x + 2 * k2.x + 2 * k3.x + k4.x);
        v += h / 6 * (k1.y + 2 * k2.y + 2 * k3.y + k4.y);
    }
    states[i] = {x, v};
}

static void run_runge_kutta() {
    int n = 256;
    double *states = device_reals<double>(2 * n, -2, 2), *dampings = device_reals<double>(n, 0.5f, 2);
    runge_kutta<<<n / 64, 64>>>((double2 *)states, dampings, 0.01, 500);
    print_close("runge_kutta", states, 2 * n);
}

int main(int argc, char **argv) {
    return run_cases(argc, argv,
                     {CASE(monte_carlo), CASE(kepler), CASE(trace_rays), CASE(lennard_jones), CASE(deposit_charge),
                      CASE(runge_kutta)});
}
