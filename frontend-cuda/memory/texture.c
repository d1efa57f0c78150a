// Texture and surface objects. Each is a descriptor in device memory, and its handle is the descriptor's address.
#include "frontend-cuda/memory/texture.h"

#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/memory/memory.h"

struct texture {
    struct handle handle;
    struct resource_description resource;
    struct sampling_description sampling;
};

static void destroy_texture(void *object) {
    struct texture *texture = object;
    after_queued_work(texture->handle.device, (struct tw_callback){free_allocation, (void *)texture->handle.key});
    handle_remove(&texture->handle);
    free(texture);
}

static const struct handle_type texture_type = {"a texture or surface object", CUDA_INVALID_VALUE, destroy_texture};

static cuda_error describe_format(const struct channel_format *format, struct ir_texture *texture) {
    static const uint8_t kinds[] = {[CHANNEL_SIGNED] = IR_CHANNEL_SIGNED,
                                    [CHANNEL_UNSIGNED] = IR_CHANNEL_UNSIGNED,
                                    [CHANNEL_FLOAT] = IR_CHANNEL_FLOAT};
    unsigned channels;
    TRY(count_channels(format, &channels));
    texture->channels = channels;
    texture->channel_bytes = format->bits[0] / 8;
    texture->kind = kinds[format->kind];
    for (unsigned i = 0; i < 4; i++) texture->swizzle[i] = i < channels ? i : IR_SWIZZLE_ZERO;
    return CUDA_OK;
}

static enum ir_texture_shape shape_of(const struct array *array) {
    bool is_layered = array->flags & ARRAY_LAYERED;
    if (array->flags & ARRAY_CUBEMAP) return is_layered ? IR_SHAPE_LAYERED_CUBE : IR_SHAPE_CUBE;
    if (!array->shape.height) return is_layered ? IR_SHAPE_LAYERED_1D : IR_SHAPE_1D;
    return array->shape.depth ? IR_SHAPE_SLICED : IR_SHAPE_2D;
}

static cuda_error describe_array(cuda_handle key, struct ir_texture *texture) {
    const struct array *array = FIND(array, key);
    texture->address = array->address;
    texture->row_pitch = array->pitch;
    texture->slice_pitch = array->pitch * array->rows;
    texture->width = array->shape.width;
    texture->height = array->rows;
    texture->depth = array->slices;
    texture->shape = shape_of(array);
    return describe_format(&array->format, texture);
}

static cuda_error describe_memory(const struct resource_description *resource, struct ir_texture *texture) {
    TRY(describe_format(&resource->format, texture));
    texture->shape = resource->type == RESOURCE_PITCHED ? IR_SHAPE_2D : IR_SHAPE_BUFFER;
    size_t texel_bytes = (size_t)texture->channels * texture->channel_bytes;
    size_t width = resource->width / texel_bytes, height = 1, pitch = resource->width;
    if (resource->type == RESOURCE_PITCHED) {
        width = resource->width, height = resource->height, pitch = resource->pitch;
        REQUIRE(width && width <= MAX_TEXTURE_WIDTH && height && height <= MAX_PITCHED_TEXTURE_HEIGHT,
                "a texture cannot be %zu by %zu", width, height);
        REQUIRE(pitch % TEXTURE_PITCH_ALIGNMENT == 0 && pitch >= width * texel_bytes && pitch <= MAX_TEXTURE_PITCH,
                "the pitch, %zu, must hold a row and be a multiple of %d up to %d; use cudaMallocPitch", pitch,
                TEXTURE_PITCH_ALIGNMENT, MAX_TEXTURE_PITCH);
    }
    REQUIRE(width <= MAX_LINEAR_TEXTURE_WIDTH, "a texture cannot have %zu texels", width);
    texture->address = address_of(resource->memory);
    struct tw_allocation allocation;
    REQUIRE(tw_find_allocation(texture->address, &allocation), "the texture's memory, %p, is not device memory",
            resource->memory);
    REQUIRE(texture->address % TEXTURE_ALIGNMENT == 0, "the texture's memory, %p, is not aligned to %d bytes",
            resource->memory, TEXTURE_ALIGNMENT);
    if (!width) memset(texture->swizzle, IR_SWIZZLE_ZERO, sizeof texture->swizzle); // a descriptor cannot be empty
    texture->row_pitch = pitch;
    texture->slice_pitch = pitch * height;
    texture->width = MAX(width, 1);
    texture->height = height;
    texture->depth = 1;
    return CUDA_OK;
}

static cuda_error describe_sampling(const struct sampling_description *sampling, bool is_linear_memory,
                                    struct ir_texture *texture) {
    REQUIRE(sampling->linear_filter <= 1 && sampling->mipmapping.linear_filter <= 1,
            "a filter mode must be cudaFilterModePoint or cudaFilterModeLinear");
    if (sampling->read_normalized && texture->kind != IR_CHANNEL_FLOAT) {
        if (texture->channel_bytes > 2) return fail(CUDA_INVALID_NORM, "32-bit integers cannot be read as normalized");
        texture->kind = texture->kind == IR_CHANNEL_SIGNED ? IR_CHANNEL_SNORM : IR_CHANNEL_UNORM;
    } else if (sampling->read_normalized) {
        return fail(CUDA_INVALID_NORM, "floats cannot be read as normalized; use cudaReadModeElementType");
    }
    // Of several channels the last is alpha, which is linear.
    if (sampling->srgb && texture->kind == IR_CHANNEL_UNORM && texture->channel_bytes == 1)
        texture->srgb_channels = MAX(texture->channels - 1, 1);
    bool reads_integers = texture->kind == IR_CHANNEL_SIGNED || texture->kind == IR_CHANNEL_UNSIGNED;
    if (sampling->linear_filter && reads_integers && !this_thread.driver_caller) // the driver allows it
        return fail(CUDA_INVALID_FILTER, "integers cannot be filtered; use cudaReadModeNormalizedFloat");
    if (is_linear_memory) {
        memset(texture->sampler.address_mode, IR_ADDRESS_BORDER, sizeof texture->sampler.address_mode);
        return CUDA_OK;
    }

    static const uint8_t modes[] = {IR_ADDRESS_WRAP, IR_ADDRESS_CLAMP, IR_ADDRESS_MIRROR, IR_ADDRESS_BORDER};
    texture->sampler.linear = sampling->linear_filter;
    texture->sampler.normalized = sampling->normalized_coordinates;
    for (size_t i = 0; i < COUNT_OF(sampling->address_mode); i++) {
        REQUIRE(sampling->address_mode[i] < COUNT_OF(modes), "there is no address mode %u", sampling->address_mode[i]);
        uint8_t mode = modes[sampling->address_mode[i]];
        // Only normalized coordinates can wrap or mirror.
        texture->sampler.address_mode[i] =
            texture->sampler.normalized || mode == IR_ADDRESS_BORDER ? mode : IR_ADDRESS_CLAMP;
    }
    if (sampling->seamless)
        memset(texture->sampler.address_mode, IR_ADDRESS_SEAMLESS, sizeof texture->sampler.address_mode);
    texture->anisotropy = MIN(sampling->mipmapping.anisotropy, UINT8_MAX);
    memcpy(texture->border, sampling->border, sizeof texture->border);
    return CUDA_OK;
}

cuda_error describe_texture(const struct resource_description *resource, const struct sampling_description *sampling,
                            struct ir_texture *texture) {
    *texture = (struct ir_texture){0};
    TRY(resource->type == RESOURCE_ARRAY ? describe_array(resource->memory, texture)
                                         : describe_memory(resource, texture));
    REQUIRE(!sampling->seamless ||
                (resource->type == RESOURCE_ARRAY && FIND(array, resource->memory)->flags & ARRAY_CUBEMAP),
            "only a cubemap can be seamless");
    return describe_sampling(sampling, resource->type == RESOURCE_LINEAR, texture);
}

static cuda_error create(cuda_handle *object, const struct ir_texture *descriptor,
                         const struct resource_description *resource, struct sampling_description sampling) {
    uint64_t address;
    TRY(reserve(current_device(), TW_MEMORY_DEVICE, sizeof *descriptor, 0, &address));
    tw_describe(address, (struct tw_purpose){.is_runtimes = true});
    struct tw_allocation allocation;
    if (tw_find_allocation(address, &allocation)) memcpy(allocation.backing, descriptor, sizeof *descriptor);
    struct texture *texture = NEW(struct texture);
    *texture = (struct texture){.resource = *resource, .sampling = sampling};
    handle_add(&texture->handle, &texture_type, pointer_to(address), current_device());
    *object = texture->handle.key;
    return CUDA_OK;
}

API(cudaCreateTextureObject, cuda_handle *object, const struct resource_description *resource,
    const struct sampling_description *sampling, const void *view) {
    ENTER();
    REQUIRE_POINTER(object);
    REQUIRE_POINTER(resource);
    REQUIRE_POINTER(sampling);
    REQUIRE(resource->type <= RESOURCE_PITCHED, "there is no resource type %d", (int)resource->type);
    if (resource->type == RESOURCE_MIPMAPS) return unsupported("mipmaps");
    if (view) return unsupported("resource views");
    struct ir_texture descriptor;
    TRY(describe_texture(resource, sampling, &descriptor));
    return create(object, &descriptor, resource, *sampling);
}

API(cudaCreateSurfaceObject, cuda_handle *object, const struct resource_description *resource) {
    ENTER();
    REQUIRE_POINTER(object);
    REQUIRE_POINTER(resource);
    REQUIRE(resource->type == RESOURCE_ARRAY, "a surface needs a CUDA array");
    struct ir_texture descriptor = {0};
    TRY(describe_array(resource->memory, &descriptor));
    return create(object, &descriptor, resource, (struct sampling_description){0});
}

API(cudaDestroyTextureObject, cuda_handle key) {
    ENTER();
    if (!key) return CUDA_OK;
    struct texture *texture = handle_find(&texture_type, key);
    if (texture)
        destroy_texture(texture);
    else // hardware lets this pass
        say_warning("%s: %p is no such object, or has been destroyed already", this_thread.call, key);
    return CUDA_OK;
}

API(cudaDestroySurfaceObject, cuda_handle key) {
    ENTER();
    return api_cudaDestroyTextureObject(key);
}

API(cudaGetTextureObjectResourceDesc, struct resource_description *resource, cuda_handle key) {
    ENTER();
    REQUIRE_POINTER(resource);
    *resource = FIND(texture, key)->resource;
    return CUDA_OK;
}

API(cudaGetSurfaceObjectResourceDesc, struct resource_description *resource, cuda_handle key) {
    ENTER();
    return api_cudaGetTextureObjectResourceDesc(resource, key);
}

API(cudaGetTextureObjectTextureDesc, struct sampling_description *sampling, cuda_handle key) {
    ENTER();
    REQUIRE_POINTER(sampling);
    *sampling = FIND(texture, key)->sampling;
    return CUDA_OK;
}
