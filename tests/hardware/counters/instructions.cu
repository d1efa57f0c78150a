// A kernel for each form of forms.def, in which one warp executes it REPEATS times. They differ in nothing else, so a
// form's counters are its kernel's less those of `nothing`.
#include <cstdint>
#include <vector>

enum { REPEATS = 8, LANES = 32 };

using H = uint16_t;
using W = uint32_t;
using L = uint64_t;
using F = float;
using D = double;
#define CONSTRAINT_H "h"
#define CONSTRAINT_W "r"
#define CONSTRAINT_L "l"
#define CONSTRAINT_F "f"
#define CONSTRAINT_D "d"

template <class T> __device__ volatile T &cell(L *own, int row) { return *(volatile T *)&own[row * LANES]; }

#define FORM(name, Result, Operand, text)                                                                              \
    __global__ void name(L *data) {                                                                                    \
        L *own = data + threadIdx.x;                                                                                   \
        _Pragma("unroll") for (int i = 0; i < REPEATS; i++) {                                                          \
            Operand a = cell<Operand>(own, 0), b = cell<Operand>(own, 1), c = cell<Operand>(own, 2);                   \
            Result result;                                                                                             \
            asm volatile(text                                                                                          \
                         : "=" CONSTRAINT_##Result(result)                                                             \
                         : CONSTRAINT_##Operand(a), CONSTRAINT_##Operand(b), CONSTRAINT_##Operand(c));                 \
            cell<Result>(own, 3) = result;                                                                             \
        }                                                                                                              \
    }
#include "forms.def"
#undef FORM

int main() {
    // Near 1 as a double, a float and a half, so that no sequence takes its path for rare cases.
    std::vector<L> operands(4 * LANES);
    for (size_t i = 0; i < operands.size(); i++) operands[i] = 0x3ff456783fa03c00 + i;
    L *data;
    cudaMalloc(&data, operands.size() * sizeof *data);
    cudaMemcpy(data, operands.data(), operands.size() * sizeof *data, cudaMemcpyHostToDevice);
#define FORM(name, ...) name<<<1, LANES>>>(data);
#include "forms.def"
    return cudaDeviceSynchronize();
}
