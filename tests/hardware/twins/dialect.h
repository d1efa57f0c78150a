// The words in which CUDA and OpenCL C differ. Each stands for what a programmer would write in that language.
// clang-format off
#ifdef __CUDACC__

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define KERNEL extern "C" __global__
#define HELPER __device__
#define GLOBAL
#define LOCAL __shared__
#define IN_LOCAL
#define CONSTANT __constant__ const
#define RESTRICT __restrict__
#define SYNC __syncthreads()

#define THREAD threadIdx.x
#define THREAD_Y threadIdx.y
#define BLOCK blockIdx.x
#define BLOCK_Y blockIdx.y
#define BLOCK_SIZE blockDim.x
#define BLOCKS gridDim.x
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define ID_Y (blockIdx.y * blockDim.y + threadIdx.y)
#define SIZE (gridDim.x * blockDim.x)

#define atomic_add atomicAdd
#define atom_add(p, value) atomicAdd((unsigned long long *)(p), value)
#define atomic_min atomicMin
#define atomic_cmpxchg atomicCAS
#define as_int __float_as_int
#define as_float __int_as_float
#define clz __clz
#define popcount __popc
#define mul_hi __umulhi
#define native_exp __expf
#define SINCOS(x, sine, cosine) sincos(x, &sine, &cosine)

#define OPERATOR(op)                                                                                                   \
    inline __device__ float3 operator op(float3 a, float3 b) { return {a.x op b.x, a.y op b.y, a.z op b.z}; }          \
    inline __device__ float3 operator op(float3 a, float b) { return a op float3{b, b, b}; }                           \
    inline __device__ float4 operator op(float4 a, float4 b) {                                                         \
        return {a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w};                                                       \
    }                                                                                                                  \
    inline __device__ float4 operator op(float4 a, float b) { return a op float4{b, b, b, b}; }
OPERATOR(+) OPERATOR(-) OPERATOR(*)
inline __device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline __device__ float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline __device__ float length(float3 a) { return sqrtf(dot(a, a)); }
inline __device__ float3 normalize(float3 a) { return a * rsqrtf(dot(a, a)); }
template <class T> __device__ T clamp(T x, T low, T high) { return min(max(x, low), high); }
inline __device__ float mix(float a, float b, float t) { return a + (b - a) * t; }
inline __device__ uint rotate(uint x, uint n) { return x << n | x >> (32 - n); }

#else

#define KERNEL kernel
#define HELPER
#define GLOBAL global
#define LOCAL local
#define IN_LOCAL local
#define CONSTANT constant
#define RESTRICT restrict
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

#define THREAD get_local_id(0)
#define THREAD_Y get_local_id(1)
#define BLOCK get_group_id(0)
#define BLOCK_Y get_group_id(1)
#define BLOCK_SIZE get_local_size(0)
#define BLOCKS get_num_groups(0)
#define ID get_global_id(0)
#define ID_Y get_global_id(1)
#define SIZE get_global_size(0)

#define SINCOS(x, sine, cosine) (sine = sincos(x, &cosine))
#define make_float2 (float2)
#define make_float3 (float3)
#define make_float4 (float4)
#define make_int2 (int2)
#define make_uchar4 (uchar4)

#endif
