#include "frontend-opencl/memory/memory.h"

_Atomic size_t pending_host_changes;

void destroy_queue(void *object) { tw_queue_release(((cl_command_queue)object)->queue); }

static cl_int check_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags) {
    REQUIRE_A(context, CONTEXT);
    REQUIRE(device_list_has(context->devices, device), CL_INVALID_DEVICE);
    REQUIRE(!(flags & ~(QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)), CL_INVALID_VALUE);
    REQUIRE(!(flags & ~QUEUE_PROPERTIES), CL_INVALID_QUEUE_PROPERTIES);
    return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                                      cl_int *error) {
    cl_int status = flags & ~QUEUE_PROPERTIES ? CL_INVALID_VALUE : check_queue(context, device, flags);
    if (status) return with_status(NULL, status, error);
    cl_command_queue queue = object_create(sizeof *queue, QUEUE, context, destroy_queue);
    queue->device = device;
    queue->flags = flags;
    struct tw_queue_options options = {TW_OPENCL, .out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    queue->queue = tw_queue_create(device->gpu, options);
    return with_status(queue, CL_SUCCESS, error);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *given, cl_int *error) {
    static const cl_properties known[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE, 0};
    struct properties properties;
    if (!properties_read(&properties, given, known)) return with_status(NULL, CL_INVALID_VALUE, error);
    cl_command_queue_properties flags = properties_get(&properties, CL_QUEUE_PROPERTIES, 0);
    cl_int status = check_queue(context, device, flags);
    if (!status && properties_get(&properties, CL_QUEUE_SIZE, 0)) status = CL_INVALID_VALUE;
    if (status) return with_status(NULL, status, error);
    cl_command_queue queue = clCreateCommandQueue(context, device, flags, error);
    queue->properties = properties;
    return queue;
}

cl_int clRetainCommandQueue(cl_command_queue queue) { return object_retain(queue, QUEUE); }

cl_int clReleaseCommandQueue(cl_command_queue queue) {
    TRY(clFlush(queue));
    return object_release(queue, QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size, void *value,
                             size_t *size_needed) {
    REQUIRE_A(queue, QUEUE);
    struct query query = {size, value, size_needed};
    switch (name) {
    case CL_QUEUE_CONTEXT: return ANSWER(query, cl_context, queue->object.context);
    case CL_QUEUE_DEVICE: return ANSWER(query, cl_device_id, queue->device);
    case CL_QUEUE_REFERENCE_COUNT: return ANSWER(query, cl_uint, queue->object.references);
    case CL_QUEUE_PROPERTIES: return ANSWER(query, cl_command_queue_properties, queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY: return answer_properties(query, &queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT: return ANSWER(query, cl_command_queue, NULL);
    case CL_QUEUE_SIZE: return CL_INVALID_COMMAND_QUEUE;
    default: return CL_INVALID_VALUE;
    }
}

cl_int clFlush(cl_command_queue queue) {
    REQUIRE_A(queue, QUEUE);
    if (!queue->borrower.library) tw_flush();
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue) {
    REQUIRE_A(queue, QUEUE);
    tw_queue_wait(queue->queue);
    return take_faults(queue->object.context, queue);
}

// What a command keeps until it ends.
struct in_flight {
    cl_command_queue queue;
    struct tw_event *done; // a reference, or NULL if it was diverted
    bool changes_host;
    size_t use_count;
    struct use uses[];
};

static bool is_of_memory(struct use use) { return use.object && use.kind != USE_HOLD; }

static void end_uses(const struct use *uses, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_of_memory(uses[i])) end_use(uses[i].object);
}

static void land(void *context, enum tw_status status) {
    struct in_flight *command = context;
    if (status != TW_OK && status != TW_CANCELLED) note_fault(command->queue, command->done);
    pending_host_changes -= command->changes_host;
    end_uses(command->uses, command->use_count);
    for (size_t i = 0; i < command->use_count; i++) drop(command->uses[i].object);
    drop(command->queue);
    tw_event_release(command->done);
    free(command);
}

static struct in_flight *hold_uses(const struct enqueue *call, const struct use *uses, size_t use_count) {
    struct in_flight *command = must_calloc(1, sizeof *command + use_count * sizeof *uses);
    *command = (struct in_flight){hold(call->queue), .use_count = use_count};
    for (size_t i = 0; i < use_count; i++) command->uses[i] = (struct use){hold(uses[i].object), .kind = uses[i].kind};
    return command;
}

static void hold_until_done(struct in_flight *command, struct tw_event *done, bool changes_host) {
    tw_event_retain(command->done = done);
    pending_host_changes += command->changes_host = changes_host;
    tw_event_clean_up(done, (struct tw_callback){land, command});
}

// The borrower's GPU is the only one of its context, so no memory has to move first.
static cl_int divert(const struct enqueue *call, const struct tw_command *command, const struct use *uses,
                     size_t use_count) {
    for (size_t i = 0; i < use_count; i++)
        if (is_of_memory(uses[i])) tw_event_release(begin_use(uses[i], call->queue->device));
    const struct tw_borrower *borrower = &call->queue->borrower;
    struct tw_callback release = {land, hold_uses(call, uses, use_count)};
    REQUIRE(borrower->divert(borrower, command, release), CL_INVALID_OPERATION);
    return call->event ? submit(call, &(struct tw_command){.kind = TW_MARKER}, NULL, 0) : CL_SUCCESS;
}

static cl_int check_waits(const struct enqueue *call) {
    REQUIRE(!call->waits == !call->wait_count, CL_INVALID_EVENT_WAIT_LIST);
    for (cl_uint i = 0; i < call->wait_count; i++) {
        REQUIRE(is_a(call->waits[i], EVENT), CL_INVALID_EVENT_WAIT_LIST);
        REQUIRE(call->waits[i]->object.context == call->queue->object.context, CL_INVALID_CONTEXT);
    }
    return CL_SUCCESS;
}

static cl_int refusal(enum tw_status status) {
    switch (status) {
    case TW_INVALID_VALUE: return CL_INVALID_VALUE;
    case TW_OUT_OF_MEMORY: return CL_OUT_OF_HOST_MEMORY;
    default: return CL_OUT_OF_RESOURCES;
    }
}

cl_int submit(const struct enqueue *call, struct tw_command *command, const struct use *uses, size_t use_count) {
    TRY(check_waits(call));
    if (call->queue->borrower.divert && command->kind != TW_MARKER) return divert(call, command, uses, use_count);
    cl_context context = call->queue->object.context;
    // NVIDIA's driver reads the host's memory during the call, and programs rely on it. The specification lets it wait
    // for earlier commands, and so must we if they can change that memory.
    if (command->kind == TW_COPY) command->copy.snapshot_source = !call->blocking && !pending_host_changes;

    struct tw_event **waits = NEW_ARRAY(struct tw_event *, call->wait_count + use_count + 1), *done;
    size_t count = 0;
    for (; count < call->wait_count; count++) waits[count] = call->waits[count]->event;
    for (size_t i = 0; i < use_count; i++) {
        waits[count] = is_of_memory(uses[i]) ? begin_use(uses[i], call->queue->device) : NULL;
        count += waits[count] != NULL;
    }
    struct reason why = {0};
    enum tw_status status = tw_enqueue(call->queue->queue, command, waits, count, &done, &why);
    while (count > call->wait_count) tw_event_release(waits[--count]);
    free(waits);
    if (status) {
        end_uses(uses, use_count);
        return context_report(context, refusal(status), "%s", why.text);
    }

    bool changes_host = command->kind == TW_COPY && !tw_is_device_address(command->copy.to.address);
    if (use_count) hold_until_done(hold_uses(call, uses, use_count), done, changes_host);
    if (call->blocking) status = tw_event_wait(done);
    cl_int result = status ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
    if (call->blocking && !result) result = take_faults(context, call->queue);
    if (call->event && !result)
        *call->event = event_create(context, call->queue, call->type, done);
    else
        tw_event_release(done);
    return result;
}

static cl_int submit_marker(const struct enqueue *call) {
    REQUIRE_A(call->queue, QUEUE);
    struct tw_command marker = {TW_MARKER, .after_earlier = !call->wait_count,
                                .before_later = call->type == CL_COMMAND_BARRIER};
    return submit(call, &marker, NULL, 0);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    return submit_marker(ENQUEUE(MARKER, false));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                                    cl_event *event) {
    return submit_marker(ENQUEUE(BARRIER, false));
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event) {
    REQUIRE_A(queue, QUEUE);
    return event ? clEnqueueMarkerWithWaitList(queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue) { return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL); }

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
    REQUIRE_A(queue, QUEUE);
    REQUIRE(count && events, CL_INVALID_VALUE);
    cl_int status = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
