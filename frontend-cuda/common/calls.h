// The runtime's calls that other files build on.
#pragma once

#include "base/util.h"
#include "frontend-cuda/common/abi.h"

#define DECLARE_API(name, ...) EXPORT cuda_error api_##name(__VA_ARGS__)

EXPORT const char *api_cudaGetErrorName(cuda_error error);
EXPORT const char *api_cudaGetErrorString(cuda_error error);

DECLARE_API(cudaDeviceGetAttribute, int *value, int attribute, int device);
DECLARE_API(cudaDeviceSynchronize, void);
DECLARE_API(cudaDeviceEnablePeerAccess, int peer, unsigned flags);
DECLARE_API(cudaDeviceDisablePeerAccess, int peer);

DECLARE_API(cudaMalloc, void **pointer, size_t bytes);
DECLARE_API(cudaMallocManaged, void **pointer, size_t bytes, unsigned flags);
DECLARE_API(cudaMallocPitch, void **pointer, size_t *pitch, size_t row_bytes, size_t rows);
DECLARE_API(cudaMemcpyPeer, void *to, int to_device, const void *from, int from_device, size_t bytes);
DECLARE_API(cudaMalloc3DArray, cuda_handle *array, const struct channel_format *format, struct extent shape,
            unsigned flags);
DECLARE_API(cudaCreateTextureObject, cuda_handle *object, const struct resource_description *resource,
            const struct sampling_description *sampling, const void *view);
DECLARE_API(cudaCreateSurfaceObject, cuda_handle *object, const struct resource_description *resource);

DECLARE_API(cudaKernelSetAttributeForDevice, const void *function, int attribute, int value, int device);
DECLARE_API(cudaFuncSetCacheConfig, const void *function, unsigned preference);
DECLARE_API(cudaFuncGetAttributes, struct function_attributes *attributes, const void *function);
DECLARE_API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, const void *function,
            int block_threads, size_t shared_bytes, unsigned flags);
DECLARE_API(cudaOccupancyMaxActiveClusters, int *clusters, const void *function,
            const struct launch_configuration *configuration);
DECLARE_API(cudaOccupancyMaxPotentialClusterSize, int *blocks, const void *function,
            const struct launch_configuration *configuration);

DECLARE_API(cudaGraphInstantiateWithFlags, cuda_handle *result, cuda_handle graph, uint64_t flags);
DECLARE_API(cudaGraphNodeSetParams, cuda_handle key, struct node_description *description);
DECLARE_API(cudaGraphExecNodeSetParams, cuda_handle executable, cuda_handle original,
            struct node_description *description);
DECLARE_API(cudaGraphKernelNodeGetParams, cuda_handle node, struct kernel_description *result);
EXPORT cuda_error v13_cudaGraphAddNode(cuda_handle *node, cuda_handle key, const cuda_handle *keys,
                                       const struct edge *edges, size_t count, struct node_description *description);
EXPORT cuda_error v12_cudaGraphAddNode(cuda_handle *node, cuda_handle graph, const cuda_handle *dependencies,
                                       size_t count, struct node_description *description);
