// A kernel for each way to reach memory, run by one block of WARPS warps.
#include <cuda_pipeline.h>
#include <mma.h>

enum { WARPS = 8, THREADS = 32 * WARPS, WORDS = 1 << 16, SIDE = 256 };

struct Memory {
    int *in, *out; // zeros
    cudaTextureObject_t linear, point, filtered;
    cudaSurfaceObject_t surface;
};

__constant__ int table[THREADS];

#define T int(threadIdx.x)
#define KERNEL(name) __global__ void name(Memory m)

KERNEL(store) { m.out[T] = T; }
KERNEL(store_twice) { ((volatile int *)m.out)[T] = T, __syncthreads(), ((volatile int *)m.out)[T] = -T; }
KERNEL(store_scattered) { m.out[32 * T] = T; }
KERNEL(load) { m.out[T] = m.in[T]; }
KERNEL(load_again) { m.out[T] = m.in[T + m.in[T]]; }
KERNEL(load_then_store) { m.in[T] *= 2; }
KERNEL(store_then_load) { m.out[T] = 0, __syncthreads(), m.in[T] = m.out[T ^ 32]; }
KERNEL(load_read_only) { m.out[T] = __ldg(&m.in[T + __ldg(&m.in[T])]); }
KERNEL(load_past_l1) { m.out[T] = __ldcg(&m.in[T + __ldcg(&m.in[T])]); }
KERNEL(load_volatile) { m.out[T] = ((volatile int *)m.in)[T + ((volatile int *)m.in)[T]]; }
KERNEL(load_one_word) { m.out[T] = m.in[T / 32 * 32]; }
KERNEL(load_bytes) { m.out[T] = ((char *)m.in)[T]; }
KERNEL(load_vectors) { ((int4 *)m.out)[T] = ((int4 *)m.in)[T]; }
KERNEL(load_scattered) { m.out[T] = m.in[32 * T]; }
KERNEL(load_guarded) {
    int value = 0;
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %2, 40; @p ld.global.u32 %0, [%1]; }"
                 : "+r"(value)
                 : "l"(m.in + T), "r"(T));
    m.out[T] = value;
}
KERNEL(atomic) { m.out[T] = atomicAdd(&m.in[T], T / THREADS); }
KERNEL(atomic_swap) { m.out[T] = atomicCAS(&m.in[8 * T], 1, 2); }
KERNEL(reduction) { atomicAdd(&m.out[T], T); }
KERNEL(reduction_of_floats) { atomicAdd((float *)&m.out[T], 1.0f); }
KERNEL(reduction_to_one_float) { atomicAdd((float *)m.out, 1.0f); }
KERNEL(reduction_to_one_integer) { atomicAdd(m.out, 1); }
KERNEL(constant_uniform) { m.out[T] = table[T / 32]; }
KERNEL(constant_scattered) { m.out[T] = table[T]; }
KERNEL(texture_linear) { m.out[T] = tex1Dfetch<int>(m.linear, T); }
KERNEL(texture_again) { m.out[T] = tex1Dfetch<int>(m.linear, T + tex1Dfetch<int>(m.linear, T)); }
KERNEL(texture_point) { m.out[T] = int(tex2D<float>(m.point, T % 32, T / 32)); }
KERNEL(texture_filtered) { m.out[T] = int(tex2D<float>(m.filtered, T % 32 + 0.7f, T / 32 + 0.7f)); }
KERNEL(surface_load) { m.out[T] = surf2Dread<int>(m.surface, T % 32 * 4, T / 32); }
KERNEL(surface_store) { surf2Dwrite(0, m.surface, T % 32 * 4, T / 32); }

template <class Element, int stride> __device__ void exchange(Memory m) {
    __shared__ Element cells[THREADS * stride];
    cells[T * stride] = ((Element *)m.in)[T];
    __syncthreads();
    ((Element *)m.out)[T] = cells[(T ^ 32) * stride];
}
KERNEL(shared_words) { exchange<int, 1>(m); }
KERNEL(shared_conflicts) { exchange<int, 4>(m); }
KERNEL(shared_vectors) { exchange<int4, 1>(m); }
KERNEL(shuffles) { m.out[T] = __shfl_xor_sync(~0u, T, 1); }

template <class Element> __device__ void add_in_shared(Memory m, int cell) {
    __shared__ Element cells[THREADS];
    cells[T] = 0;
    __syncthreads();
    m.out[T] = int(atomicAdd(&cells[cell], Element(T)));
}
KERNEL(shared_atomic) { add_in_shared<int>(m, T); }
KERNEL(shared_atomic_conflicts) { add_in_shared<int>(m, T / 4); }
KERNEL(shared_float_atomic) { add_in_shared<float>(m, T); }

template <class Element> __device__ void copy_in(Memory m) {
    __shared__ Element cells[THREADS];
    __pipeline_memcpy_async(&cells[T], (Element *)m.in + T, sizeof(Element));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    ((Element *)m.out)[T] = cells[T];
}
KERNEL(async_words) { copy_in<int>(m); }
KERNEL(async_vectors) { copy_in<int4>(m); }

// Half of each warp's addresses are in shared memory.
KERNEL(generic) {
    __shared__ int cells[THREADS];
    cells[T] = T;
    int *from = T % 32 < 16 ? &cells[T] : &m.in[T], value;
    asm volatile("ld.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
    m.out[T] = value;
}

KERNEL(matrices) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, (half *)m.in + T / 32 * 512, 16);
    load_matrix_sync(b, (half *)m.in + T / 32 * 512 + 256, 16);
    mma_sync(c, a, b, c);
    store_matrix_sync((float *)m.out + T / 32 * 256, c, 16, mem_row_major);
}

KERNEL(loop) {
    int sum = 0;
#pragma unroll 1
    for (int i = m.in[T]; i < 64; i++) sum = sum * sum + i;
    m.out[T] = sum;
}

static cudaTextureObject_t texture_over(const cudaResourceDesc &resource, cudaTextureFilterMode filter) {
    cudaTextureDesc sampler = {};
    sampler.filterMode = filter;
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampler, nullptr);
    return texture;
}

int main() {
    Memory m;
    cudaMalloc(&m.in, WORDS * sizeof(int)), cudaMalloc(&m.out, WORDS * sizeof(int));
    cudaMemset(m.in, 0, WORDS * sizeof(int));
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {m.in, cudaCreateChannelDesc<int>(), WORDS * sizeof(int)};
    m.linear = texture_over(resource, cudaFilterModePoint);
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &floats, SIDE, SIDE, cudaArraySurfaceLoadStore);
    m.point = texture_over(resource, cudaFilterModePoint);
    m.filtered = texture_over(resource, cudaFilterModeLinear);
    cudaCreateSurfaceObject(&m.surface, &resource);

    for (auto kernel : {store,
                        store_twice,
                        store_scattered,
                        load,
                        load_again,
                        load_then_store,
                        store_then_load,
                        load_read_only,
                        load_past_l1,
                        load_volatile,
                        load_one_word,
                        load_bytes,
                        load_vectors,
                        load_scattered,
                        load_guarded,
                        atomic,
                        atomic_swap,
                        reduction,
                        reduction_of_floats,
                        reduction_to_one_float,
                        reduction_to_one_integer,
                        constant_uniform,
                        constant_scattered,
                        texture_linear,
                        texture_again,
                        texture_point,
                        texture_filtered,
                        surface_load,
                        surface_store,
                        shared_words,
                        shared_conflicts,
                        shared_vectors,
                        shuffles,
                        shared_atomic,
                        shared_atomic_conflicts,
                        shared_float_atomic,
                        async_words,
                        async_vectors,
                        generic,
                        matrices,
                        loop})
        kernel<<<1, THREADS>>>(m);
    return cudaDeviceSynchronize();
}
