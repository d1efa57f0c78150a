// Arrays, texture objects, and the texture references that CUDA had until version 11.
#pragma once

#include "runtime_api.h"

// clang-format off
enum cudaChannelFormatKind { cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat, cudaChannelFormatKindNone };
enum cudaTextureAddressMode { cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder };
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaResourceType { cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D };
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };

typedef struct cudaArray *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;
typedef unsigned long long cudaTextureObject_t;
typedef struct cudaChannelFormatDesc { int x, y, z, w; enum cudaChannelFormatKind f; } cudaChannelFormatDesc;
typedef struct cudaExtent { size_t width, height, depth; } cudaExtent;
typedef struct cudaPos { size_t x, y, z; } cudaPos;
typedef struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; } cudaPitchedPtr;

typedef struct cudaMemcpy3DParms {
    cudaArray_t srcArray; cudaPos srcPos; cudaPitchedPtr srcPtr;
    cudaArray_t dstArray; cudaPos dstPos; cudaPitchedPtr dstPtr;
    cudaExtent extent;
    enum cudaMemcpyKind kind;
} cudaMemcpy3DParms;

typedef struct cudaResourceDesc {
    enum cudaResourceType resType;
    union {
        struct { cudaArray_t array; } array;
        struct { void *devPtr; cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
        struct { void *devPtr; cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
} cudaResourceDesc;
// clang-format on

typedef struct cudaTextureDesc {
    enum cudaTextureAddressMode addressMode[3];
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords, reserved[7];
} cudaTextureDesc;

typedef struct textureReference {
    int normalized;
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
    int sRGB;
    enum cudaTextureReadMode readMode; // that of its type
} textureReference;

TW_MAKE cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
    return (cudaExtent){width, height, depth};
}
TW_MAKE cudaPos make_cudaPos(size_t x, size_t y, size_t z) { return (cudaPos){x, y, z}; }
TW_MAKE cudaPitchedPtr make_cudaPitchedPtr(void *pointer, size_t pitch, size_t width, size_t height) {
    return (cudaPitchedPtr){pointer, pitch, width, height};
}

#ifdef __cplusplus
extern "C" {
#endif

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind kind);
cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array);
cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
                            size_t height TW_OR(0), unsigned flags TW_OR(0));
cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format, cudaExtent extent,
                              unsigned flags TW_OR(0));
cudaError_t cudaMalloc3D(cudaPitchedPtr *memory, cudaExtent extent);
cudaError_t cudaFreeArray(cudaArray_t array);
cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
                              enum cudaMemcpyKind kind);
cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                enum cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t row_bytes,
                                size_t rows, enum cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t row_bytes,
                                  size_t rows, enum cudaMemcpyKind kind);
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy);
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *sampling, const void *view);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object);

cudaError_t cudaBindTexture(size_t *offset, const textureReference *reference, const void *memory,
                            const cudaChannelFormatDesc *format, size_t bytes TW_OR(-1U));
cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *reference, const void *memory,
                              const cudaChannelFormatDesc *format, size_t width, size_t height, size_t pitch);
cudaError_t cudaBindTextureToArray(const textureReference *reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc *format);
cudaError_t cudaUnbindTexture(const textureReference *reference);

#ifdef __cplusplus
}

// A texel's type, taken apart. `Wide` is how the hardware gives a channel, and `Floats` is the texel once normalized.
template <class T> struct TwTexel;
#define TW_TEXEL(Texel, Scalar, Wider, count, FloatTexel, kind)                                                        \
    template <> struct TwTexel<Texel> {                                                                                \
        typedef Scalar Channel;                                                                                        \
        typedef Wider Wide;                                                                                            \
        typedef FloatTexel Floats;                                                                                     \
        enum { CHANNELS = count, KIND = cudaChannelFormatKind##kind };                                                 \
    };
#define TW_TEXELS(name, Scalar, Wider, kind)                                                                           \
    TW_TEXEL(Scalar, Scalar, Wider, 1, float, kind)                                                                    \
    TW_TEXEL(name##1, Scalar, Wider, 1, float1, kind)                                                                  \
    TW_TEXEL(name##2, Scalar, Wider, 2, float2, kind)                                                                  \
    TW_TEXEL(name##4, Scalar, Wider, 4, float4, kind)
TW_TEXEL(char, char, int, 1, float, Signed)
TW_TEXELS(char, signed char, int, Signed)
TW_TEXELS(uchar, unsigned char, unsigned, Unsigned)
TW_TEXELS(short, short, int, Signed)
TW_TEXELS(ushort, unsigned short, unsigned, Unsigned)
TW_TEXELS(int, int, int, Signed)
TW_TEXELS(uint, unsigned, unsigned, Unsigned)
TW_TEXELS(float, float, float, Float)

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
    const int bits = 8 * sizeof(typename TwTexel<T>::Channel), count = TwTexel<T>::CHANNELS;
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
            cudaChannelFormatKind(TwTexel<T>::KIND)};
}

#ifdef __CUDA__
// The attribute makes a variable of this type one of the device's too, where its value is a handle.
template <class T, int AXES = 1, cudaTextureReadMode MODE = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
    __host__ texture(int normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                     cudaTextureAddressMode address = cudaAddressModeClamp,
                     cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
        : textureReference{normalized, filter, {address, address, address}, format, 0, MODE} {}
};
#endif

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *memory,
                                   const cudaChannelFormatDesc &format, size_t bytes = -1U) {
    return cudaBindTexture(offset, &reference, memory, &format, bytes);
}
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *memory,
                                   size_t bytes = -1U) {
    return cudaBindTexture(offset, reference, memory, reference.channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *memory,
                                     const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, memory, &format, width, height, pitch);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *memory,
                                     size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, reference, memory, reference.channelDesc, width, height, pitch);
}
// The array knows its own format.
inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array,
                                          const cudaChannelFormatDesc &format = {}) {
    return cudaBindTextureToArray(&reference, array, &format);
}
inline cudaError_t cudaUnbindTexture(const textureReference &reference) { return cudaUnbindTexture(&reference); }
#endif
