// Kernel launches.
#include "frontend-cuda/module.h"
#include "frontend-cuda/stream.h"

enum { EXTRA_END, EXTRA_BUFFER, EXTRA_BUFFER_BYTES };

// The other way to pass arguments: a list of keys and values that names a block which is already laid out.
static cuda_error read_extra(void *const *extra, uint8_t *parameters, size_t bytes) {
    const void *buffer = NULL;
    size_t buffer_bytes = 0;
    for (; address_of(extra[0]) != EXTRA_END; extra += 2) {
        REQUIRE(address_of(extra[0]) <= EXTRA_BUFFER_BYTES && extra[1], "the list of extra arguments is not valid");
        if (address_of(extra[0]) == EXTRA_BUFFER)
            buffer = extra[1];
        else
            buffer_bytes = *(const size_t *)extra[1];
    }
    REQUIRE(buffer && buffer_bytes >= bytes, "the kernel takes %zu bytes of arguments, not %zu", bytes, buffer_bytes);
    memcpy(parameters, buffer, bytes);
    return CUDA_OK;
}

static cuda_error read_arguments(const struct kernel_description *description, const struct function_state *state,
                                 uint8_t *parameters) {
    const struct tw_kernel_info *info = tw_kernel_info(state->kernel);
    if (description->extra && !description->arguments && info->parameter_bytes)
        return read_extra(description->extra, parameters, info->parameter_bytes);
    for (uint32_t i = 0; i < info->parameter_count; i++) {
        REQUIRE(description->arguments && description->arguments[i],
                "the pointer to argument %u of the kernel %s is NULL", i + 1, state->name);
        memcpy(parameters + info->parameters[i].offset, description->arguments[i], info->parameters[i].bytes);
    }
    return CUDA_OK;
}

cuda_error describe_launch(const struct work *work, struct tw_launch *launch) {
    const struct kernel_description *description = &work->kernel.description;
    struct function_state *state;
    TRY(find_kernel(description->function, work->device, &state));
    *launch = (struct tw_launch){
        .kernel = state->kernel,
        .grid = {description->grid.x, description->grid.y, description->grid.z},
        .block = {description->block.x, description->block.y, description->block.z},
        .dynamic_shared_bytes = description->shared_bytes,
        .parameters = work->kernel.parameters,
        .cooperative = work->kernel.cooperative,
    };
    return CUDA_OK;
}

static cuda_error check_launch(const struct work *work, const struct function_state *state) {
    struct tw_launch launch;
    TRY(describe_launch(work, &launch));
    REQUIRE(launch.dynamic_shared_bytes <= (uint32_t)state->max_dynamic_shared_bytes,
            "the kernel %s may use %d bytes of dynamic shared memory, not %u; raise that with cudaFuncSetAttribute and "
            "cudaFuncAttributeMaxDynamicSharedMemorySize",
            state->name, state->max_dynamic_shared_bytes, launch.dynamic_shared_bytes);
    struct reason why;
    enum tw_status status = tw_check_launch(&launch, &why);
    if (status == TW_OK && (launch.grid[0] > INT32_MAX || MAX(launch.grid[1], launch.grid[2]) > UINT16_MAX)) {
        status = TW_BAD_GEOMETRY;
        because(&why, "a grid can have up to %d by %d by %d blocks, not %u by %u by %u", INT32_MAX, UINT16_MAX,
                UINT16_MAX, launch.grid[0], launch.grid[1], launch.grid[2]);
    }
    if (status == TW_OK) return CUDA_OK;
    // CUDA 12 has a code of its own for what is past the device's limits, and not only past the kernel's.
    uint64_t threads = (uint64_t)launch.block[0] * launch.block[1] * launch.block[2];
    bool past_bounds = threads > tw_kernel_info(state->kernel)->max_block_threads &&
                       threads <= work->device->config->block_max_threads;
    bool old_code = status == TW_BAD_GEOMETRY && state->runtime_major < 13 && !past_bounds;
    return fail(old_code ? CUDA_INVALID_CONFIGURATION : error_of(status), "the kernel %s cannot start: %s", state->name,
                why.text);
}

cuda_error make_kernel(const struct kernel_description *description, bool cooperative, struct work *work) {
    struct function_state *state;
    TRY(find_kernel(description->function, current_device(), &state));
    if (state->device != current_device())
        return fail(CUDA_INVALID_HANDLE, "the module of the kernel %s was loaded in another context", state->name);
    const struct tw_kernel_info *info = tw_kernel_info(state->kernel);
    *work = (struct work){.type = NODE_KERNEL, .device = current_device()};
    work->kernel.description = *description;
    work->kernel.description.arguments = work->kernel.description.extra = NULL;
    work->kernel.parameters = must_calloc(info->parameter_bytes, 1);
    work->kernel.parameter_bytes = info->parameter_bytes;
    work->kernel.cooperative = cooperative;
    cuda_error error = read_arguments(description, state, work->kernel.parameters) ?: check_launch(work, state);
    if (error) work_free(work);
    return error;
}

static cuda_error launch(const struct launch_configuration *configuration, const void *function, void **arguments,
                         void **extra, bool cooperative) {
    struct stream *stream;
    TRY(find_stream(configuration->stream, &stream));
    if (stream->handle.device != current_device())
        return fail(CUDA_INVALID_HANDLE,
                    "the stream belongs to another context, of device %d; call cudaSetDevice(%d) before the launch",
                    stream->handle.device->index, stream->handle.device->index);
    struct kernel_description description = {.function = function,
                                             .grid = configuration->grid,
                                             .block = configuration->block,
                                             .shared_bytes = MIN(configuration->shared_bytes, UINT32_MAX),
                                             .arguments = arguments,
                                             .extra = extra};
    struct work work;
    TRY(make_kernel(&description, cooperative, &work));
    return submit(stream, &work, NULL) ?: finish_blocking_launch(stream);
}

API(cudaLaunchKernel, const void *function, struct dimensions grid, struct dimensions block, void **arguments,
    size_t shared_bytes, cuda_handle stream) {
    ENTER();
    return launch(&(struct launch_configuration){grid, block, shared_bytes, stream, NULL, 0}, function, arguments, NULL,
                  false);
}
PER_THREAD(cudaLaunchKernel, _ptsz, const void *, struct dimensions, struct dimensions, void **, size_t, cuda_handle);
EXPORT_AS(__cudaLaunchKernel, api_cudaLaunchKernel);
EXPORT_AS(__cudaLaunchKernel_ptsz, api_cudaLaunchKernel_ptsz);

API(cudaLaunchCooperativeKernel, const void *function, struct dimensions grid, struct dimensions block,
    void **arguments, size_t shared_bytes, cuda_handle stream) {
    ENTER();
    return launch(&(struct launch_configuration){grid, block, shared_bytes, stream, NULL, 0}, function, arguments, NULL,
                  true);
}
PER_THREAD(cudaLaunchCooperativeKernel, _ptsz, const void *, struct dimensions, struct dimensions, void **, size_t,
           cuda_handle);

static bool is_event_attribute(enum attribute_id id) {
    return id == ATTRIBUTE_PROGRAMMATIC_EVENT || id == ATTRIBUTE_COMPLETION_EVENT;
}

cuda_error check_kernel_attribute(enum attribute_id id, const union attribute_value *value) {
    REQUIRE(id <= ATTRIBUTE_LAST, "there is no launch attribute %d", (int)id);
    if (id == ATTRIBUTE_CLUSTER && (value->cluster.x > 1 || value->cluster.y > 1 || value->cluster.z > 1))
        return unsupported("thread block clusters");
    if (id == ATTRIBUTE_DEVICE_UPDATABLE && value->number) return unsupported("updating a graph from the device");
    return CUDA_OK;
}

// Attributes that allow work to start early are met by starting it at the usual time.
cuda_error launch_with_attributes(const struct launch_configuration *configuration, const void *function,
                                  void **arguments, void **extra) {
    const struct launch_attribute *attributes = configuration->attributes;
    if (configuration->attribute_count) REQUIRE_POINTER(attributes);
    bool cooperative = false;
    for (unsigned i = 0; i < configuration->attribute_count; i++) {
        TRY(check_kernel_attribute(attributes[i].id, &attributes[i].value));
        if (attributes[i].id == ATTRIBUTE_COOPERATIVE) cooperative = attributes[i].value.number;
    }
    TRY(launch(configuration, function, arguments, extra, cooperative));
    for (unsigned i = 0; i < configuration->attribute_count; i++)
        if (is_event_attribute(attributes[i].id))
            TRY(record_event(attributes[i].value.event, configuration->stream, 0));
    return CUDA_OK;
}

API(cudaLaunchKernelExC, const struct launch_configuration *configuration, const void *function, void **arguments) {
    ENTER();
    REQUIRE_POINTER(configuration);
    return launch_with_attributes(configuration, function, arguments, NULL);
}
PER_THREAD(cudaLaunchKernelExC, _ptsz, const struct launch_configuration *, const void *, void **);

// <<<...>>> pushes its configuration, then evaluates the kernel's arguments, which may launch kernels themselves.
enum { MAX_NESTED_LAUNCHES = 16 };
static _Thread_local struct launch_configuration pushed[MAX_NESTED_LAUNCHES];
static _Thread_local size_t pushed_count;

API(__cudaPushCallConfiguration, struct dimensions grid, struct dimensions block, size_t shared_bytes,
    cuda_handle stream) {
    // An exception in an argument leaves its configuration behind, so the oldest ones give way.
    pushed[pushed_count++ % MAX_NESTED_LAUNCHES] =
        (struct launch_configuration){grid, block, shared_bytes, stream, NULL, 0};
    return CUDA_OK;
}

API(__cudaPopCallConfiguration, struct dimensions *grid, struct dimensions *block, size_t *shared_bytes,
    cuda_handle *stream) {
    LOCK(NEEDS_LOCK);
    if (!pushed_count) return fail(CUDA_MISSING_CONFIGURATION, "a kernel was called without <<<grid, block>>>");
    const struct launch_configuration *configuration = &pushed[--pushed_count % MAX_NESTED_LAUNCHES];
    *grid = configuration->grid;
    *block = configuration->block;
    *shared_bytes = configuration->shared_bytes;
    *stream = configuration->stream;
    return CUDA_OK;
}
