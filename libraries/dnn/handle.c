// cuDNN's handles, and the life of its other objects. NVIDIA's library still answers for versions and error texts.
#include "libraries/dnn/dnn.h"

static struct handles handles = {.what = "a handle"};
static struct stand_in stand_in = {.name = "cuDNN"};

dnn_status dnn_outcome(const struct call *call) {
    return (const dnn_status[]){[CALL_INVALID] = DNN_BAD_PARAMETER,
                                [CALL_UNSUPPORTED] = DNN_NOT_SUPPORTED,
                                [CALL_FAILED] = DNN_EXECUTION_FAILED}[call->outcome];
}

bool is_live(struct call *call, const struct handles *kind, const void *object) {
    if (!call->outcome && !handles_have(kind, object, call->name)) call->outcome = CALL_INVALID;
    return !call->outcome;
}

bool is_handle(struct call *call, const struct dnn_handle *handle) { return is_live(call, &handles, handle); }

struct call dnn_begin(const struct dnn_handle *handle, const char *name) {
    struct call check = {.name = name};
    struct call call = call_begin(&stand_in, name, is_handle(&check, handle) ? handle->stream : NULL, false);
    call.outcome = check.outcome ?: call.outcome;
    return call;
}

dnn_status dnn_end(struct call *call) {
    call->outcome = call_end(call);
    return dnn_outcome(call);
}

void give_each(struct call *call, int *const *places, const int *values, int count) {
    for (int i = 0; i < count; i++) GIVE(call, places[i], values[i]);
}

void give_list(struct call *call, int *list, const int *values, int count) {
    for (int i = 0; i < count && REQUIRE(call, list, "a list for results is NULL"); i++) list[i] = values[i];
}

dnn_status create_object(const char *name, struct handles *kind, void **object, size_t bytes) {
    struct call call = {.name = name};
    GIVE(&call, object, must_calloc(1, bytes));
    if (!call.outcome) handles_add(kind, *object);
    return dnn_outcome(&call);
}

dnn_status destroy_object(const char *name, struct handles *kind, void *object) {
    struct call call = {.name = name};
    if (object && is_live(&call, kind, object)) {
        handles_remove(kind, object);
        free(object);
    }
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnCreate(void **handle) {
    return create_object(__func__, &handles, handle, sizeof(struct dnn_handle));
}

EXPORT dnn_status cudnnDestroy(void *handle) { return destroy_object(__func__, &handles, handle); }

EXPORT dnn_status cudnnSetStream(struct dnn_handle *handle, cuda_handle stream) {
    struct call call = {.name = __func__};
    if (is_handle(&call, handle)) handle->stream = stream;
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetStream(const struct dnn_handle *handle, cuda_handle *stream) {
    struct call call = {.name = __func__};
    if (is_handle(&call, handle)) GIVE(&call, stream, handle->stream);
    return dnn_outcome(&call);
}
