// Kernel launches.
#include "frontend-cuda/from_kernels/runtime.h"
#include "frontend-cuda/memory/texture.h"
#include "frontend-cuda/runtime/cluster.h"
#include "frontend-cuda/runtime/stream.h"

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
    REQUIRE(!description->arguments || !description->extra, "the arguments are given both as a list and in `extra`");
    if (description->extra && info->parameter_bytes)
        return read_extra(description->extra, parameters, info->parameter_bytes);
    for (uint32_t i = 0; i < info->parameter_count; i++) {
        REQUIRE(description->arguments && description->arguments[i],
                "the pointer to argument %u of the kernel %s is NULL", i + 1, state->name);
        memcpy(parameters + info->parameters[i].offset, description->arguments[i], info->parameters[i].bytes);
    }
    return CUDA_OK;
}

static enum l2_property l2_property_of(enum access_property property) {
    return property == ACCESS_PERSISTING ? L2_PERSISTING : property == ACCESS_STREAMING ? L2_STREAMING : L2_NORMAL;
}

static struct tw_launch launch_of(const struct work *work, const struct function_state *state) {
    const struct kernel_description *description = &work->kernel.description;
    const struct launch_settings *settings = &work->kernel.settings;
    struct tw_launch launch = {
        .kernel = state->kernel,
        .grid = {description->grid.x, description->grid.y, description->grid.z},
        .block = {description->block.x, description->block.y, description->block.z},
        .dynamic_shared_bytes = description->shared_bytes,
        .parameters = work->kernel.parameters,
        .carveout = carveout_of(state, settings->carveout, FOR_RUNNING),
        .l2 = {.window_start = address_of(settings->window.start),
               .window_bytes = settings->window.bytes,
               .hit_ratio = settings->window.hit_ratio,
               .hit = l2_property_of(settings->window.hit),
               .miss = l2_property_of(settings->window.miss)},
        .priority = priority_of(settings),
        .has_priority = true,
        .cooperative = settings->cooperative,
        .may_start_early = settings->may_start_early && architecture_of(work->device) >= 90,
        .runtime = {serve_kernel, work->device},
        .library = work->kernel.library,
        .library_call = work->kernel.library_call,
    };
    add_clusters(&launch, state, settings);
    return launch;
}

cuda_error find_kernel_of(const struct work *work, struct function_state **state) {
    *state = work->kernel.lent;
    return *state ? CUDA_OK : find_kernel(work->kernel.description.function, work->device, state);
}

cuda_error describe_launch(const struct work *work, struct tw_launch *launch) {
    struct function_state *state;
    TRY(find_kernel_of(work, &state));
    *launch = launch_of(work, state);
    return CUDA_OK;
}

enum tw_status check_grid(const struct tw_launch *launch, struct reason *why) {
    const uint32_t *grid = launch->grid;
    enum tw_status status = tw_check_launch(launch, why);
    if (status != TW_OK || (grid[0] <= INT32_MAX && MAX(grid[1], grid[2]) <= UINT16_MAX)) return status;
    because(why, "a grid can have up to %d by %d by %d blocks, not %u by %u by %u", INT32_MAX, UINT16_MAX, UINT16_MAX,
            grid[0], grid[1], grid[2]);
    return TW_BAD_GEOMETRY;
}

static cuda_error check_launch(const struct work *work, const struct function_state *state) {
    if (makes_call(state->kernel, IR_CALL_SYNCHRONIZE) && !has_first_device_runtime(work->device))
        return fail(CUDA_SYNC_IN_KERNEL, "the kernel %s cannot start: " NO_SYNCHRONIZE_IN_KERNELS, state->name);
    struct tw_launch launch = launch_of(work, state);
    REQUIRE(launch.dynamic_shared_bytes <= (uint32_t)state->max_dynamic_shared_bytes,
            "the kernel %s may use %d bytes of dynamic shared memory, not %u; raise that with cudaFuncSetAttribute and "
            "cudaFuncAttributeMaxDynamicSharedMemorySize",
            state->name, state->max_dynamic_shared_bytes, launch.dynamic_shared_bytes);
    struct reason why;
    enum tw_status status = check_grid(&launch, &why);
    if (status == TW_OK && !cluster_settings_agree(&launch, state, &work->kernel.settings, &why))
        status = TW_BAD_CLUSTER;
    if (status == TW_OK) return CUDA_OK;
    // CUDA 12 has a code of its own for what is past the device's limits, and not only past the kernel's.
    uint64_t threads = (uint64_t)launch.block[0] * launch.block[1] * launch.block[2];
    bool past_bounds = threads > tw_kernel_info(state->kernel)->max_block_threads &&
                       threads <= work->device->config->block_max_threads;
    bool old_code = status == TW_BAD_GEOMETRY && state->runtime_major < 13 && !past_bounds;
    return fail(old_code ? CUDA_INVALID_CONFIGURATION : error_of(status), "the kernel %s cannot start: %s", state->name,
                why.text);
}

cuda_error check_kernel(const struct work *work) {
    struct function_state *state;
    return find_kernel_of(work, &state) ?: check_launch(work, state);
}

cuda_error make_kernel(const struct kernel_description *description, const struct launch_settings *settings,
                       struct work *work) {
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
    work->kernel.settings = *settings;
    work->kernel.library = this_thread.library;
    work->kernel.library_call = this_thread.library_call;
    cuda_error error = read_arguments(description, state, work->kernel.parameters) ?: check_launch(work, state);
    if (error) work_free(work);
    return error;
}

static bool is_event_attribute(enum attribute_id id) {
    return id == ATTRIBUTE_PROGRAMMATIC_EVENT || id == ATTRIBUTE_COMPLETION_EVENT;
}

static cuda_error read_attributes(const struct launch_configuration *configuration, const struct stream *stream,
                                  struct launch_settings *settings) {
    const struct launch_attribute *attributes = configuration->attributes;
    if (configuration->attribute_count) REQUIRE_POINTER(attributes);
    for (unsigned i = 0; i < configuration->attribute_count; i++) {
        const union attribute_value *value = &attributes[i].value;
        if (is_event_attribute(attributes[i].id)) {
            if (FIND(event, value->record.event)->timed)
                return fail(CUDA_NOT_SUPPORTED, "a launch's event needs cudaEventDisableTiming");
            TRY(check_record(value->record.event, stream, value->record.flags));
        } else if (attributes[i].id != ATTRIBUTE_IGNORED) {
            TRY(set_attribute(settings, FOR_LAUNCH, attributes[i].id, value));
        }
    }
    return CUDA_OK;
}

cuda_error outline_launch(const struct launch_configuration *configuration, const struct function_state *state,
                          struct launch_settings *settings, struct tw_launch *launch) {
    struct stream *stream;
    TRY(find_stream(configuration->stream, &stream) ?: read_attributes(configuration, stream, settings));
    struct work work = {.device = state->device,
                        .kernel = {.description = {.grid = configuration->grid,
                                                   .block = configuration->block,
                                                   .shared_bytes = MIN(configuration->shared_bytes, UINT32_MAX)},
                                   .settings = *settings}};
    *launch = launch_of(&work, state);
    return CUDA_OK;
}

// `launch` is NULL if it was captured.
static cuda_error record_port(const struct launch_attribute *attribute, struct stream *stream,
                              struct tw_event *launch) {
    const union attribute_value *value = &attribute->value;
    if (value->record.flags) return record_event(value->record.event, stream, value->record.flags);
    bool is_programmatic = attribute->id == ATTRIBUTE_PROGRAMMATIC_EVENT;
    struct edge edge = {.from_port =
                            is_programmatic && !value->record.triggers_at_start ? PORT_PROGRAMMATIC : PORT_STARTED,
                        .type = is_programmatic ? EDGE_PROGRAMMATIC : 0};
    struct event *event = FIND(event, value->record.event);
    if (!launch) return capture_record(stream, event, edge);
    struct tw_event *port = tw_event_port(launch, port_of(edge));
    set_event_record(event, is_programmatic ? tw_event_port(launch, (struct tw_port){TW_AT_END, false}) : port);
    if (is_programmatic) event->port = port;
    return CUDA_OK;
}

static cuda_error submit_launch(const struct launch_configuration *configuration, struct stream *stream,
                                struct work *work) {
    struct function_state *state;
    if (!stream->capture && !find_kernel_of(work, &state) && makes_call(state->kernel, IR_CALL_LAUNCH_GRAPH)) {
        work_free(work);
        return fail(CUDA_NOT_SUPPORTED, "the kernel %s launches graphs, and so must be in a graph itself", state->name);
    }
    struct tw_event *launch = NULL;
    cuda_error error = submit(stream, work, &launch);
    for (unsigned i = 0; !error && i < configuration->attribute_count; i++)
        if (is_event_attribute(configuration->attributes[i].id))
            error = record_port(&configuration->attributes[i], stream, launch);
    tw_event_release(launch);
    return error;
}

cuda_error launch_with_attributes(const struct launch_configuration *configuration, const void *function,
                                  void **arguments, void **extra) {
    TRY(update_texture_references());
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
    struct launch_settings settings = stream->settings;
    struct work work;
    cuda_error error = read_attributes(configuration, stream, &settings) ?: make_kernel(&description, &settings, &work);
    if (error) return stream->capture ? spoil_capture(stream->capture, error, "a launch has failed") : error;
    return submit_launch(configuration, stream, &work) ?: finish_blocking_launch(stream);
}

API(cudaLaunchKernel, const void *function, struct dimensions grid, struct dimensions block, void **arguments,
    size_t shared_bytes, cuda_handle stream) {
    ENTER();
    return launch_with_attributes(&(struct launch_configuration){grid, block, shared_bytes, stream, NULL, 0}, function,
                                  arguments, NULL);
}
PER_THREAD(cudaLaunchKernel, _ptsz, const void *, struct dimensions, struct dimensions, void **, size_t, cuda_handle);
EXPORT_AS(__cudaLaunchKernel, api_cudaLaunchKernel);
EXPORT_AS(__cudaLaunchKernel_ptsz, api_cudaLaunchKernel_ptsz);

API(cudaLaunchCooperativeKernel, const void *function, struct dimensions grid, struct dimensions block,
    void **arguments, size_t shared_bytes, cuda_handle stream) {
    ENTER();
    struct launch_attribute cooperative = {ATTRIBUTE_COOPERATIVE, {.number = true}};
    return launch_with_attributes(&(struct launch_configuration){grid, block, shared_bytes, stream, &cooperative, 1},
                                  function, arguments, NULL);
}
PER_THREAD(cudaLaunchCooperativeKernel, _ptsz, const void *, struct dimensions, struct dimensions, void **, size_t,
           cuda_handle);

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
