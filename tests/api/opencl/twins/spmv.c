#include "tests/api/opencl/twins/twin.h"

#include <stdlib.h>

// clang-format off
static const char source[] = OPENCL_C(
kernel void spmv(global const int *starts, global const int *columns, global const float *values,
                 global const float *x, global float *y, int rows) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}
);
// clang-format on

int main(int argc, char **argv) {
    build(source, "");
    int rows = size_argument(argc, argv, 1 << 17);
    int *offsets = calloc(rows + 1, sizeof *offsets);
    for (int row = 0; row < rows; row++) offsets[row + 1] = offsets[row] + 1 + (int)(next_random() % 32);
    cl_mem columns = random_below(offsets[rows], rows), values = random_floats(offsets[rows]);
    cl_mem x = random_floats(rows), y = zeros(sizeof(float), rows);
    cl_mem starts = to_device(offsets, (rows + 1) * sizeof *offsets);
    LAUNCH("spmv", LINE(blocks_for(rows, 128)), LINE(128), ARG(starts), ARG(columns), ARG(values), ARG(x), ARG(y),
           ARG(rows));
    print_exact("y", y);
}
