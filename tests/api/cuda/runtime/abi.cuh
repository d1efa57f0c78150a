// The runtime declares CUDA's types itself. Here they meet the toolkit's.
#include <cstddef>
#include <cstdint>

namespace ours {
#include "frontend-cuda/common/abi.h"
}

#define SAME_SIZE(own, theirs) static_assert(sizeof(ours::own) == sizeof(theirs), #own)
#define SAME_PLACE(own, own_field, theirs, their_field)                                                                \
    static_assert(offsetof(ours::own, own_field) == offsetof(theirs, their_field), #own "." #own_field)
#define SAME_VALUE(own, theirs) static_assert(int(ours::own) == int(theirs), #own)

SAME_SIZE(copy_description, cudaMemcpy3DParms);
SAME_PLACE(copy_description, to.memory, cudaMemcpy3DParms, dstPtr);
SAME_PLACE(copy_description, direction, cudaMemcpy3DParms, kind);
SAME_SIZE(peer_copy_description, cudaMemcpy3DPeerParms);
SAME_PLACE(peer_copy_description, to_device, cudaMemcpy3DPeerParms, dstDevice);
SAME_SIZE(fill_description, cudaMemsetParams);
SAME_PLACE(fill_description, element_bytes, cudaMemsetParams, elementSize);
SAME_PLACE(pointer_attributes, host_pointer, cudaPointerAttributes, hostPointer);
SAME_SIZE(pool_access, cudaMemAccessDesc);
SAME_SIZE(pool_properties, cudaMemPoolProps);
SAME_PLACE(pool_properties, max_bytes, cudaMemPoolProps, maxSize);
SAME_SIZE(channel_format, cudaChannelFormatDesc);
SAME_PLACE(resource_description, width, cudaResourceDesc, res.linear.sizeInBytes);
SAME_PLACE(resource_description, pitch, cudaResourceDesc, res.pitch2D.pitchInBytes);
SAME_SIZE(sampling_description, cudaTextureDesc);
SAME_PLACE(sampling_description, normalized_coordinates, cudaTextureDesc, normalizedCoords);
SAME_PLACE(sampling_description, seamless, cudaTextureDesc, seamlessCubemap);
SAME_SIZE(access_window, cudaAccessPolicyWindow);
SAME_SIZE(edge, cudaGraphEdgeData);
SAME_SIZE(function_attributes, cudaFuncAttributes);
SAME_PLACE(function_attributes, shared_carveout, cudaFuncAttributes, preferredShmemCarveout);
SAME_SIZE(launch_attribute, cudaLaunchAttribute);
SAME_SIZE(launch_configuration, cudaLaunchConfig_t);
SAME_PLACE(launch_configuration, attribute_count, cudaLaunchConfig_t, numAttrs);
SAME_SIZE(kernel_description, cudaKernelNodeParams);
SAME_SIZE(allocation_description, cudaMemAllocNodeParams);
SAME_SIZE(node_description, cudaGraphNodeParams);
SAME_PLACE(node_description, copy.description, cudaGraphNodeParams, memcpy.copyParams);
SAME_PLACE(node_description, allocation.pointer, cudaGraphNodeParams, alloc.dptr);
SAME_SIZE(instantiation, cudaGraphInstantiateParams);
SAME_SIZE(update_report, cudaGraphExecUpdateResultInfo);

SAME_VALUE(ANY_DIRECTION, cudaMemcpyDefault);
SAME_VALUE(POINTER_MANAGED, cudaMemoryTypeManaged);
SAME_VALUE(LOCATION_CURRENT_HOST_NODE, cudaMemLocationTypeHostNumaCurrent);
SAME_VALUE(CHANNEL_NONE, cudaChannelFormatKindNone);
SAME_VALUE(RESOURCE_PITCHED, cudaResourceTypePitch2D);
SAME_VALUE(ATTRIBUTE_COOPERATIVE, cudaLaunchAttributeCooperative);
SAME_VALUE(ATTRIBUTE_CLUSTER, cudaLaunchAttributeClusterDimension);
SAME_VALUE(NODE_CONDITIONAL, cudaGraphNodeTypeConditional);
SAME_VALUE(ATTRIBUTE_PROGRAMMATIC_EVENT, cudaLaunchAttributeProgrammaticEvent);
SAME_VALUE(ATTRIBUTE_PRIORITY, cudaLaunchAttributePriority);
SAME_VALUE(ATTRIBUTE_CARVEOUT, cudaLaunchAttributePreferredSharedMemoryCarveout);
SAME_VALUE(NODE_RECORD_EVENT, cudaGraphNodeTypeEventRecord);
SAME_VALUE(NODE_FREE, cudaGraphNodeTypeMemFree);
SAME_VALUE(UPDATE_TYPE_CHANGED, cudaGraphExecUpdateErrorNodeTypeChanged);
SAME_VALUE(CAPTURE_RELAXED, cudaStreamCaptureModeRelaxed);

CASE(device_errors_have_the_toolkits_numbers_and_words) {
#define ERROR(constant, number, name, driver_name, text)                                                               \
    EQUAL(cudaError##name, number);                                                                                    \
    HOLDS(!strcmp(cudaGetErrorName(cudaError##name), "cudaError" #name));                                              \
    HOLDS(!strcmp(cudaGetErrorString(cudaError##name), text));
#include "frontend-cuda/common/errors.def"
#undef ERROR
    HOLDS(!strcmp(cudaGetErrorString(cudaSuccess), "no error"));
    HOLDS(!strcmp(cudaGetErrorName(cudaError_t(11)), "unrecognized error code"));
}
