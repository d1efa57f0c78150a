// Device attributes and cudaDeviceProp, which are two views of the table in properties.def.
#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/runtime/attribute.h"

#include <stdio.h>

enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

// The fields of cudaDeviceProp that are no attribute.
struct identity {
    char name[256];
    uint8_t uuid[UUID_BYTES], windows_identifier[12];
    size_t memory_bytes;
};

struct properties_layout {
    unsigned major;
    size_t bytes;
    size_t numa_node_offset; // 0 if it has no such field
};

static const struct properties_layout layout_12 = {12, 1032, 0}, layout_13 = {13, 1008, 760};
// CUDA 12 keeps the plain name for callers that were written for CUDA 11, whose structure ends early.
static const struct properties_layout layout_11 = {12, 728, 0};

static const struct field {
    int attribute;
    enum { INT, SIZE, INT_IN_12, NUMA_NODE, NONE } place;
} fields[] = {
#define PROPERTY(name, number, place, value) {number, place},
#include "frontend-cuda/runtime/properties.def"
#undef PROPERTY
};

int attribute_value(int device, int attribute) {
    const struct gpu_config *c = devices[device].config;
    unsigned index = tw_gpu_index(devices[device].gpu);
    const int values[LAST_DEVICE_ATTRIBUTE + 1] = {
#define PROPERTY(name, number, place, value) [number] = (int)(value),
#include "frontend-cuda/runtime/properties.def"
#undef PROPERTY
    };
    return values[attribute];
}

API(cudaDeviceGetAttribute, int *value, int attribute, int device) {
    ENTER_DESPITE_FAULT();
    REQUIRE_POINTER(value);
    TRY(check_device(device));
    REQUIRE(attribute > 0 && attribute <= LAST_DEVICE_ATTRIBUTE, "there is no device attribute %d", attribute);
    *value = attribute_value(device, attribute);
    return CUDA_OK;
}

// Where an attribute stands in cudaDeviceProp, or 0.
static size_t offset_of(int attribute, struct properties_layout layout) {
    size_t offset = sizeof(struct identity);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->place == NONE || (field->place == INT_IN_12 && layout.major != 12)) continue;
        size_t bytes = field->place == SIZE ? sizeof(size_t) : sizeof(int);
        offset = field->place == NUMA_NODE ? layout.numa_node_offset : round_up(offset, bytes);
        if (field->attribute == attribute) return offset + bytes <= layout.bytes ? offset : 0;
        offset += bytes;
    }
    return 0;
}

static cuda_error get_properties(uint8_t *properties, int device, struct properties_layout layout) {
    REQUIRE_POINTER(properties);
    TRY(check_device(device));
    const struct gpu_config *config = devices[device].config;
    struct identity identity = {.memory_bytes = config->gpu_memory_bytes};
    device_uuid(devices[device].gpu, identity.uuid);
    snprintf(identity.name, sizeof identity.name, "%s", config->gpu_name);
    memcpy(memset(properties, 0, layout.bytes), &identity, sizeof identity);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        // No size is negative, so its upper half stays 0.
        int value = attribute_value(device, field->attribute);
        size_t offset = offset_of(field->attribute, layout);
        if (offset) memcpy(properties + offset, &value, sizeof value);
    }
    return CUDA_OK;
}

API_12(cudaGetDeviceProperties, uint8_t *properties, int device) {
    ENTER_DESPITE_FAULT();
    return get_properties(properties, device, layout_11);
}

API(cudaGetDeviceProperties_v2, uint8_t *properties, int device) {
    ENTER_DESPITE_FAULT();
    return get_properties(properties, device, layout_12);
}

API_13(cudaGetDeviceProperties, uint8_t *properties, int device) {
    ENTER_DESPITE_FAULT();
    return get_properties(properties, device, layout_13);
}

// The first device with at least the compute capability asked for, or else the first of all.
API(cudaChooseDevice, int *device, const uint8_t *wanted) {
    ENTER_DESPITE_FAULT();
    REQUIRE_POINTER(device);
    REQUIRE(wanted, "the properties are NULL");
    int major, minor; // where they stand is the same in both versions
    memcpy(&major, wanted + offset_of(ATTRIBUTE_MAJOR, layout_13), sizeof major);
    memcpy(&minor, wanted + offset_of(ATTRIBUTE_MINOR, layout_13), sizeof minor);
    *device = 0;
    for (int i = device_count - 1; i >= 0; i--)
        if (architecture_of(&devices[i]) >= 10 * (int64_t)major + minor) *device = i;
    return CUDA_OK;
}

API(cudaDeviceGetPCIBusId, char *text, int length, int device) {
    ENTER_DESPITE_FAULT();
    REQUIRE(text && length > 0, "there is no room for the result");
    TRY(check_device(device));
    snprintf(text, length, "0000:%02X:00.0", tw_gpu_index(devices[device].gpu) + 1);
    return CUDA_OK;
}

// The text is [domain:]bus:device[.function], in hexadecimal.
API(cudaDeviceGetByPCIBusId, int *device, const char *text) {
    ENTER_DESPITE_FAULT();
    REQUIRE_POINTER(device);
    REQUIRE(text && strchr(text, ':'), "the PCI address is not of the form 0000:01:00.0");
    const char *bus = strchr(text, ':') == strrchr(text, ':') ? text : strchr(text, ':') + 1;
    unsigned long number = strtoul(bus, NULL, 16);
    int found = number <= MAX_DEVICES ? device_index_of(tw_gpu_at(number - 1)) : NO_DEVICE_ID;
    return found == NO_DEVICE_ID ? fail(CUDA_INVALID_DEVICE, "no device is at %s", text) : give_number(device, found);
}

API(cudaDeviceGetTexture1DLinearMaxWidth, size_t *width, const struct channel_format *format, int device) {
    ENTER_DESPITE_FAULT();
    REQUIRE_POINTER(width);
    REQUIRE_POINTER(format);
    TRY(check_device(device));
    *width = MAX_LINEAR_TEXTURE_WIDTH;
    return CUDA_OK;
}
