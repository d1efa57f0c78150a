// Texture references, which CUDA 12 removed and `twinwarp cc` still has. On the device each is a variable that holds a
// descriptor.
#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/memory/array.h"
#include "frontend-cuda/memory/texture.h"

// The host's side, as include/twinwarp/textures.h declares it.
struct texture_reference {
    unsigned normalized_coordinates, linear_filter, address_mode[3];
    struct channel_format format;
    unsigned srgb, read_normalized;
};

struct binding {
    struct handle handle;
    const struct texture_reference *reference;
    struct texture_reference applied;
    struct resource_description resource;
};

static ARRAY(struct binding *) bindings;

static void destroy_binding(void *object) {
    struct binding *binding = object;
    array_remove(&bindings, binding);
    handle_remove(&binding->handle);
    free(binding);
}

static const struct handle_type binding_type = {"a binding", CUDA_INVALID_VALUE, destroy_binding};

static void forget(const struct texture_reference *reference) {
    array_each (binding, &bindings) {
        if ((*binding)->reference != reference || (*binding)->handle.device != current_device()) continue;
        destroy_binding(*binding);
        return;
    }
}

static cuda_error bind_to(const struct texture_reference *reference, struct resource_description resource) {
    wait_for_all_devices(); // queued launches keep the old binding
    struct tw_variable variable;
    TRY(find_variable(reference, &variable));
    struct sampling_description sampling = {.linear_filter = reference->linear_filter,
                                            .read_normalized = reference->read_normalized,
                                            .srgb = reference->srgb,
                                            .normalized_coordinates = reference->normalized_coordinates};
    memcpy(sampling.address_mode, reference->address_mode, sizeof sampling.address_mode);
    struct ir_texture descriptor;
    TRY(describe_texture(&resource, &sampling, &descriptor));
    struct tw_allocation allocation;
    REQUIRE(variable.bytes == sizeof descriptor && tw_find_allocation(variable.address, &allocation),
            "%p is not a texture reference", (const void *)reference);
    memcpy(allocation.backing, &descriptor, sizeof descriptor);

    forget(reference);
    struct binding *binding = NEW(struct binding);
    *binding = (struct binding){.reference = reference, .applied = *reference, .resource = resource};
    handle_add(&binding->handle, &binding_type, binding, current_device());
    array_push(&bindings, binding);
    return CUDA_OK;
}

static const struct binding *find_changed(void) {
    array_each (binding, &bindings)
        if ((*binding)->handle.device == current_device() &&
            memcmp((*binding)->reference, &(*binding)->applied, sizeof(struct texture_reference)) != 0)
            return *binding;
    return NULL;
}

cuda_error update_texture_references(void) {
    for (const struct binding *changed; (changed = find_changed());)
        TRY(bind_to(changed->reference, changed->resource));
    return CUDA_OK;
}

// A texture starts at an aligned address, and the kernel adds the offset to its coordinates.
static cuda_error align(struct resource_description *resource, size_t *offset) {
    size_t past = address_of(resource->memory) % TEXTURE_ALIGNMENT;
    REQUIRE(offset || !past, "%p is not aligned to %d bytes, so the offset must be asked for", resource->memory,
            TEXTURE_ALIGNMENT);
    if (offset) *offset = past;
    resource->memory = (const char *)resource->memory - past;
    return CUDA_OK;
}

static cuda_error find_texel_bytes(const struct channel_format *format, size_t *bytes) {
    REQUIRE_POINTER(format);
    unsigned channels;
    TRY(count_channels(format, &channels));
    *bytes = channels * format->bits[0] / 8;
    return CUDA_OK;
}

// The size is cut to the allocation, since programs that leave it out pass 4 GiB.
API(cudaBindTexture, size_t *offset, const struct texture_reference *reference, const void *memory,
    const struct channel_format *format, size_t bytes) {
    ENTER();
    size_t texel_bytes;
    TRY(find_texel_bytes(format, &texel_bytes));
    struct tw_allocation allocation;
    REQUIRE(tw_find_allocation(address_of(memory), &allocation), "%p is not device memory", memory);
    uint64_t end = address_of(memory) + MIN(bytes, allocation.address + allocation.bytes - address_of(memory));
    struct resource_description resource = {RESOURCE_LINEAR, memory, .format = *format};
    TRY(align(&resource, offset));
    resource.width = MIN(end - address_of(resource.memory), MAX_LINEAR_TEXTURE_WIDTH * texel_bytes);
    return bind_to(reference, resource);
}

API(cudaBindTexture2D, size_t *offset, const struct texture_reference *reference, const void *memory,
    const struct channel_format *format, size_t width, size_t height, size_t pitch) {
    ENTER();
    size_t texel_bytes;
    TRY(find_texel_bytes(format, &texel_bytes));
    struct resource_description resource = {RESOURCE_PITCHED, memory, *format, width, height, pitch};
    TRY(align(&resource, offset));
    resource.width += (address_of(memory) - address_of(resource.memory)) / texel_bytes;
    return bind_to(reference, resource);
}

API(cudaBindTextureToArray, const struct texture_reference *reference, cuda_handle array) {
    ENTER();
    return bind_to(reference, (struct resource_description){RESOURCE_ARRAY, .memory = array});
}

// The descriptor stays, so queued launches need no wait.
API(cudaUnbindTexture, const struct texture_reference *reference) {
    ENTER();
    FIND(variable, reference);
    forget(reference);
    return CUDA_OK;
}
