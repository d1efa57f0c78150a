#include "tests/api/opencl/twins/twin.h"

// clang-format off
static const char source[] = OPENCL_C(
kernel void nbody(global const float4 *bodies, global float4 *forces, int n) {
    local float4 tile[128];
    int t = get_local_id(0), i = get_group_id(0) * 128 + t;
    float4 self = bodies[i], force = 0;
    for (int base = 0; base < n; base += 128) {
        tile[t] = bodies[base + t];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 128; k++) {
            float dx = tile[k].x - self.x, dy = tile[k].y - self.y, dz = tile[k].z - self.z;
            float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = tile[k].w * inverse * inverse * inverse;
            force.x += dx * pull, force.y += dy * pull, force.z += dz * pull;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[i] = force;
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int n = size_argument(argc, argv, 4096);
    cl_mem bodies = random_floats(4 * n), forces = zeros(sizeof(cl_float4), n);
    LAUNCH("nbody", LINE(n / 128), LINE(128), ARG(bodies), ARG(forces), ARG(n));
    print_close("forces", forces, sizeof(float));
}
