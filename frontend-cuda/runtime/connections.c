// Streams share the connections to a GPU, when CUDA_DEVICE_MAX_CONNECTIONS limits them. A connection passes on its work
// in order, so a kernel or a copy that is not ready holds up those behind it, whatever their streams.
#include "frontend-cuda/common/variables.h"
#include "frontend-cuda/runtime/stream.h"

cuda_error join_connection(const struct stream *stream, const struct work *work, event_list *waits) {
    // Each holds a marker for each piece of work, which finishes when that is ready.
    static struct tw_queue *connections[MAX_DEVICES][2][MAX_CONNECTIONS];
    bool is_copy = work->type == NODE_COPY;
    unsigned count = is_copy ? cuda_variables.copy_connections : cuda_variables.kernel_connections;
    if (!count || (!is_copy && work->type != NODE_KERNEL && work->type != NODE_FILL)) return CUDA_OK;
    const struct device *device = stream->handle.device;
    struct tw_queue **connection = &connections[device->index][is_copy][stream->id % count];
    if (!*connection)
        *connection = tw_queue_create(device->gpu, (struct tw_queue_options){.api = TW_CUDA, .settles_later = true});
    struct tw_event *tail = tw_queue_tail(stream->queue), *ready;
    if (tail) array_push(waits, tail);
    TRY(work_enqueue(&(struct work){.type = NODE_EMPTY}, *connection, waits->items, waits->count, &ready));
    array_push(waits, ready);
    return CUDA_OK;
}
