// What the OpenCL twins of tests/hardware/workloads share: the same seeded inputs and result lines, on the first GPU
// there is.
#pragma once

#include <CL/cl.h>
#include <stdint.h>

#define OPENCL_C(...) #__VA_ARGS__

struct argument {
    size_t size;
    const void *value;
};

// As CUDA counts them: blocks in a grid, and threads in a block.
struct shape {
    size_t x, y;
};

#define ARG(variable)                                                                                                  \
    { sizeof(__typeof__(variable)), &(variable) }
#define LAUNCH(name, grid, block, ...) launch(name, grid, block, (struct argument[]){__VA_ARGS__, {0}})
#define LINE(x) ((struct shape){x, 1})
#define PLANE(x, y) ((struct shape){x, y})

// The problem size: the first argument, or the size that the H100's figures were taken at.
int size_argument(int argc, char **argv, int reference);
// The first build calls it.
void open_first_device(void);
// Later launches take their kernels from this source.
void build(const char *source, const char *options);
void launch(const char *name, struct shape grid, struct shape block, const struct argument *arguments);

uint32_t next_random(void);
// Frees `host`.
cl_mem to_device(void *host, size_t bytes);
// `size` is that of a float or of a double.
cl_mem random_reals(size_t size, size_t count, double low, double high);
cl_mem random_floats(size_t count);
cl_mem random_below(size_t count, uint32_t limit);
cl_mem zeros(size_t size, size_t count);

// An "exact" line must equal the hardware's, and a "close" line be within 1e-5 of it, relatively.
void print_exact(const char *name, cl_mem buffer);
void print_close(const char *name, cl_mem buffer, size_t size);

static inline int blocks_for(long count, int threads) { return (int)((count + threads - 1) / threads); }
