// Starting the driver, and what it says of devices.
#include "frontend-cuda/driver/driver.h"

#include <stdio.h>

DRIVER(cuInit, unsigned flags) {
    REQUIRE_FLAGS(flags, 0);
    ENTER_DESPITE_FAULT();
    return CUDA_OK;
}

DRIVER(cuDeviceGet, int *device, int index) { return check_device(index) ?: give_number(device, index); }

DRIVER(cuDeviceGetName, char *name, int room, int device) {
    REQUIRE(name && room > 0, "there is no room for the result");
    TRY(check_device(device));
    snprintf(name, room, "%s", devices[device].config->gpu_name);
    return CUDA_OK;
}

DRIVER(cuDeviceGetUuid, uint8_t *uuid, int device) {
    REQUIRE_POINTER(uuid);
    TRY(check_device(device));
    device_uuid(devices[device].gpu, uuid);
    return CUDA_OK;
}

DRIVER(cuDeviceTotalMem, size_t *bytes, int device) {
    REQUIRE_POINTER(bytes);
    TRY(check_device(device));
    *bytes = devices[device].config->gpu_memory_bytes;
    return CUDA_OK;
}

DRIVER(cuDeviceComputeCapability, int *major, int *minor, int device) {
    TRY(check_device(device));
    const struct gpu_config *config = devices[device].config;
    return give_number(major, (int)config->gpu_compute_major) ?: give_number(minor, (int)config->gpu_compute_minor);
}

// CUdevprop is these attributes, in this order.
DRIVER(cuDeviceGetProperties, int *properties, int device) {
    enum {
#define PROPERTY(name, number, place, value) name = (number),
#include "frontend-cuda/runtime/properties.def"
#undef PROPERTY
    };
    static const int attributes[] = {MaxThreadsPerBlock,  MaxBlockDimX,    MaxBlockDimY, MaxBlockDimZ,
                                     MaxGridDimX,         MaxGridDimY,     MaxGridDimZ,  MaxSharedMemoryPerBlock,
                                     TotalConstantMemory, WarpSize,        MaxPitch,     MaxRegistersPerBlock,
                                     ClockRate,           TextureAlignment};
    REQUIRE_POINTER(properties);
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        TRY(api_cudaDeviceGetAttribute(&properties[i], attributes[i], device));
    return CUDA_OK;
}

DRIVER(cuDeviceGetExecAffinitySupport, int *is_supported, int type, int device) {
    (void)type;
    return check_device(device) ?: give_number(is_supported, false);
}
