// Arrays, and texture and surface objects.
#include "frontend-cuda/driver/driver.h"
#include "frontend-cuda/memory/array.h"

static const struct element {
    unsigned type;
    enum channel_kind kind;
    int bits;
} elements[] = {
    {0x01, CHANNEL_UNSIGNED, 8}, {0x02, CHANNEL_UNSIGNED, 16}, {0x03, CHANNEL_UNSIGNED, 32}, {0x08, CHANNEL_SIGNED, 8},
    {0x09, CHANNEL_SIGNED, 16},  {0x0a, CHANNEL_SIGNED, 32},   {0x10, CHANNEL_FLOAT, 16},    {0x20, CHANNEL_FLOAT, 32},
};

static cuda_error translate_format(struct driver_format given, struct channel_format *format) {
    REQUIRE(given.channels <= COUNT_OF(format->bits), "a format cannot have %u channels", given.channels);
    for (const struct element *element = elements; element < elements + COUNT_OF(elements); element++) {
        if (element->type != given.type) continue;
        *format = (struct channel_format){.kind = element->kind};
        for (unsigned i = 0; i < given.channels; i++) format->bits[i] = element->bits;
        return CUDA_OK;
    }
    return unsupported("planar, block-compressed and packed channel formats");
}

DRIVER(cuArray3DCreate, cuda_handle *array, const struct driver_array *description) {
    REQUIRE_POINTER(description);
    struct channel_format format;
    TRY(translate_format(description->format, &format));
    return api_cudaMalloc3DArray(array, &format, description->shape, description->flags);
}

DRIVER(cuArrayCreate, cuda_handle *array, const struct driver_array_2d *description) {
    REQUIRE_POINTER(description);
    return driver_cuArray3DCreate(
        array, &(struct driver_array){{description->width, description->height, 0}, description->format, 0});
}

DRIVER(cuArray3DGetDescriptor, struct driver_array *description, cuda_handle key) {
    REQUIRE_POINTER(description);
    const struct array *array = FIND(array, key);
    *description = (struct driver_array){.shape = array->shape, .flags = array->flags};
    for (const struct element *element = elements; element < elements + COUNT_OF(elements); element++)
        if (element->kind == array->format.kind && element->bits == array->format.bits[0])
            description->format.type = element->type;
    return count_channels(&array->format, &description->format.channels);
}

DRIVER(cuArrayGetDescriptor, struct driver_array_2d *description, cuda_handle key) {
    REQUIRE_POINTER(description);
    struct driver_array whole;
    TRY(driver_cuArray3DGetDescriptor(&whole, key));
    REQUIRE(!whole.shape.depth, "the array has three dimensions; call cuArray3DGetDescriptor");
    *description = (struct driver_array_2d){whole.shape.width, whole.shape.height, whole.format};
    return CUDA_OK;
}

static cuda_error translate_resource(const struct driver_resource *resource, struct resource_description *translated) {
    REQUIRE_POINTER(resource);
    REQUIRE_FLAGS(resource->flags, 0);
    *translated = (struct resource_description){.type = resource->type, .memory = resource->memory};
    if (resource->type == RESOURCE_ARRAY) translated->format = FIND(array, resource->memory)->format;
    if (resource->type != RESOURCE_LINEAR && resource->type != RESOURCE_PITCHED) return CUDA_OK;
    translated->width = resource->width;
    translated->height = resource->height;
    translated->pitch = resource->pitch;
    return translate_format(resource->format, &translated->format);
}

DRIVER(cuTexObjectCreate, cuda_handle *object, const struct driver_resource *resource,
       const struct driver_sampling *sampling, const void *view) {
    enum { READ_AS_INTEGER = 1, NORMALIZED_COORDINATES = 2, SRGB = 0x10, EXACT_TRILINEAR = 0x20, SEAMLESS = 0x40 };
    REQUIRE_POINTER(sampling);
    REQUIRE_FLAGS(sampling->flags, READ_AS_INTEGER | NORMALIZED_COORDINATES | SRGB | EXACT_TRILINEAR | SEAMLESS);
    struct resource_description translated;
    TRY(translate_resource(resource, &translated));
    // Narrow integers become floats unless the program says otherwise.
    bool can_normalize = translated.format.kind != CHANNEL_FLOAT && translated.format.bits[0] < 32;
    struct sampling_description description = {
        .linear_filter = sampling->linear_filter,
        .read_normalized = can_normalize && !(sampling->flags & READ_AS_INTEGER),
        .srgb = !!(sampling->flags & SRGB),
        .normalized_coordinates = !!(sampling->flags & NORMALIZED_COORDINATES),
        .mipmapping = sampling->mipmapping,
        .exact_trilinear = !!(sampling->flags & EXACT_TRILINEAR),
        .seamless = !!(sampling->flags & SEAMLESS),
    };
    memcpy(description.address_mode, sampling->address_mode, sizeof description.address_mode);
    memcpy(description.border, sampling->border, sizeof description.border);
    return api_cudaCreateTextureObject(object, &translated, &description, view);
}

DRIVER(cuSurfObjectCreate, cuda_handle *object, const struct driver_resource *resource) {
    struct resource_description translated;
    return translate_resource(resource, &translated) ?: api_cudaCreateSurfaceObject(object, &translated);
}
