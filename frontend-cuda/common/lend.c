#include "frontend-cuda/common/lend.h"

#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/runtime/stream.h"

#define LOCK_AS(call)                                                                                                  \
    __attribute__((cleanup(call_leave))) const cuda_error entered = call_enter(call, NEEDS_WORKING_DEVICE)

void tw_cuda_mark_launches(const char *library, const char *library_call) {
    this_thread.library = library;
    this_thread.library_call = library_call;
}

cuda_error tw_cuda_lend_stream(const char *call, cuda_handle key, struct tw_gpu **gpu, struct tw_queue **queue) {
    LOCK_AS(call);
    if (entered) return entered;
    struct stream *stream;
    TRY(find_stream(key, &stream));
    *gpu = stream->handle.device->gpu;
    *queue = stream->capture ? NULL : stream->queue;
    return stream->capture ? CUDA_OK : mark_stream(stream, NULL, NULL);
}

cuda_error tw_cuda_return_stream(const char *call, cuda_handle key) {
    LOCK_AS(call);
    if (entered) return entered;
    struct stream *stream;
    TRY(find_stream(key, &stream));
    if (!stream->is_legacy && !stream->capture) note_queued(stream);
    return finish_blocking_launch(stream);
}

// It belongs to a user object of the graphs that launch it.
struct lent_kernel {
    struct function_state state;
    struct tw_callback release;
};

static void release_kernel(void *context) {
    struct lent_kernel *lent = context;
    lent->release.function(lent->release.context, TW_OK);
    free(lent);
}

static struct work work_of(const struct tw_launch *launch, const struct stream *stream, struct function_state *state) {
    const struct tw_kernel_info *info = tw_kernel_info(launch->kernel);
    *state = (struct function_state){.kernel = launch->kernel,
                                     .name = info->name,
                                     .device = stream->handle.device,
                                     .max_dynamic_shared_bytes = (int)launch->dynamic_shared_bytes,
                                     .shared_carveout = NO_CARVEOUT};
    struct work work = {.type = NODE_KERNEL};
    work.kernel.description = (struct kernel_description){
        .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .block = {launch->block[0], launch->block[1], launch->block[2]},
        .shared_bytes = launch->dynamic_shared_bytes,
    };
    work.kernel.parameters = memcpy(must_calloc(info->parameter_bytes, 1), launch->parameters, info->parameter_bytes);
    work.kernel.parameter_bytes = info->parameter_bytes;
    work.kernel.settings = stream->settings;
    work.kernel.library = launch->library;
    work.kernel.library_call = launch->library_call;
    work.kernel.lent = state;
    return work;
}

static cuda_error find_captured_stream(cuda_handle key, const struct tw_command *command, struct stream **stream) {
    TRY(find_stream(key, stream));
    if (!(*stream)->capture) return fail(CUDA_CAPTURE_UNSUPPORTED, "the stream's capture has ended during the call");
    if (command->kind == TW_LAUNCH) return CUDA_OK;
    return spoil_capture((*stream)->capture, CUDA_CAPTURE_UNSUPPORTED, "the call copies memory, and may wait for it");
}

cuda_error tw_cuda_capture(const char *call, cuda_handle key, const struct tw_command *command,
                           struct tw_callback release) {
    LOCK_AS(call);
    struct stream *stream = NULL;
    cuda_error error = entered ?: find_captured_stream(key, command, &stream);
    if (error) {
        release.function(release.context, TW_CANCELLED);
        return error;
    }
    struct lent_kernel *lent = NEW(struct lent_kernel);
    lent->release = release;
    add_user_object(graph_of(stream->capture), (struct host_description){release_kernel, lent});
    struct work work = work_of(&command->launch, stream, &lent->state);
    return capture_work(stream, &work);
}
