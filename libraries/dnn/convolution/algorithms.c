// The queries for a convolution's algorithms and workspace. There is one algorithm, and it needs no workspace.
#include "libraries/dnn/convolution/convolution.h"

#include "libraries/runtime.h"

// In each pass, NVIDIA's algorithm of this number is an implicit product that gives the same result in every run.
enum { THE_ALGORITHM = 1 };

struct performance {
    int algorithm;
    dnn_status status;
    float milliseconds; // -1 if it was not run
    size_t workspace_bytes;
    int is_deterministic, math, reserved[3];
};

struct answer {
    int room, *count;
    struct performance *list;
};

static dnn_status give_answer(struct call *call, const struct dnn_handle *handle, enum pass pass,
                              struct convolution_descriptors descriptors, float milliseconds, struct answer answer) {
    is_handle(call, handle);
    described_convolution(call, pass, descriptors);
    REQUIRE(call, answer.room > 0, "it needs room for at least one algorithm");
    GIVE(call, answer.count, 1);
    GIVE(call, answer.list,
         ((struct performance){THE_ALGORITHM, DNN_OK, milliseconds, 0, true, .math = descriptors.convolution->math}));
    return dnn_outcome(call);
}

static dnn_status time_algorithm(struct call call, const struct dnn_handle *handle, struct convolution_request request,
                                 struct answer answer) {
    bool is_double = described_convolution(&call, request.pass, request.descriptors).x.type == NUMBER_F64;
    if (!is_handle(&call, handle)) return dnn_outcome(&call);
    request.alpha = is_double ? (const void *)&(double){1} : &(float){1};
    request.beta = &(double){0};
    cuda_handle start = NULL, end = NULL;
    float milliseconds = 0;
    bool has_failed = cudaEventCreate(&start) || cudaEventCreate(&end) || cudaEventRecord(start, handle->stream);
    dnn_status status = has_failed ? DNN_OK : convolve(handle, call.name, request);
    has_failed = has_failed || cudaEventRecord(end, handle->stream) || cudaEventSynchronize(end) ||
                 cudaEventElapsedTime(&milliseconds, start, end);
    if (start) cudaEventDestroy(start);
    if (end) cudaEventDestroy(end);
    call_check(&call, !has_failed, CALL_FAILED, "the convolution could not be timed");
    return status ?: give_answer(&call, handle, request.pass, request.descriptors, milliseconds, answer);
}

static dnn_status time_on_own_memory(struct call call, const struct dnn_handle *handle, enum pass pass,
                                     struct convolution_descriptors descriptors, struct answer answer) {
    struct convolution convolution = described_convolution(&call, pass, descriptors);
    const struct array *arrays[] = {&convolution.x, &convolution.w, &convolution.y};
    void *data[COUNT_OF(arrays)] = {0};
    for (size_t i = 0; i < COUNT_OF(arrays) && !call.outcome; i++) {
        size_t bytes = array_span(arrays[i]) * number_bytes(arrays[i]->type);
        call_check(&call,
                   !cudaMalloc(&data[i], bytes) && !cudaMemsetAsync(data[i], 0, bytes, NULL) &&
                       !cudaStreamSynchronize(NULL),
                   CALL_FAILED, "there is no room for tensors to try it on");
    }
    dnn_status status = time_algorithm(
        call, handle, (struct convolution_request){pass, descriptors, data[0], data[1], .y = data[2]}, answer);
    for (size_t i = 0; i < COUNT_OF(arrays); i++) cudaFree(data[i]);
    return status;
}

// The three passes' calls differ in the order of their tensors.
#define PARAMETERS(first, second, result)                                                                              \
    const struct dnn_handle *handle, described first, described second,                                                \
        const struct convolution_descriptor *descriptor, described result
#define ANSWER int room, int *count, struct performance *list
#define QUERIES(Name, pass, first, second, result)                                                                     \
    EXPORT dnn_status cudnnGetConvolution##Name##AlgorithmMaxCount(const struct dnn_handle *handle, int *count) {      \
        struct call call = {.name = __func__};                                                                         \
        if (is_handle(&call, handle)) GIVE(&call, count, 1);                                                           \
        return dnn_outcome(&call);                                                                                     \
    }                                                                                                                  \
    EXPORT dnn_status cudnnGetConvolution##Name##WorkspaceSize(PARAMETERS(first, second, result),                      \
                                                               UNUSED int algorithm, size_t *bytes) {                  \
        struct call call = {.name = __func__};                                                                         \
        described_convolution(&call, pass, (struct convolution_descriptors){descriptor, x, w, y});                     \
        if (is_handle(&call, handle)) GIVE(&call, bytes, 0);                                                           \
        return dnn_outcome(&call);                                                                                     \
    }                                                                                                                  \
    EXPORT dnn_status cudnnGetConvolution##Name##Algorithm_v7(PARAMETERS(first, second, result), ANSWER) {             \
        return give_answer(&(struct call){.name = __func__}, handle, pass,                                             \
                           (struct convolution_descriptors){descriptor, x, w, y}, -1,                                  \
                           (struct answer){room, count, list});                                                        \
    }                                                                                                                  \
    EXPORT dnn_status cudnnFindConvolution##Name##Algorithm(PARAMETERS(first, second, result), ANSWER) {               \
        return time_on_own_memory((struct call){.name = __func__}, handle, pass,                                       \
                                  (struct convolution_descriptors){descriptor, x, w, y},                               \
                                  (struct answer){room, count, list});                                                 \
    }                                                                                                                  \
    EXPORT dnn_status cudnnFindConvolution##Name##AlgorithmEx(                                                         \
        const struct dnn_handle *handle, described first, const void *first##_data, described second,                  \
        const void *second##_data, const struct convolution_descriptor *descriptor, described result,                  \
        const void *result##_data, ANSWER) {                                                                           \
        return time_algorithm((struct call){.name = __func__}, handle,                                                 \
                              (struct convolution_request){pass, {descriptor, x, w, y}, x_data, w_data, .y = y_data},  \
                              (struct answer){room, count, list});                                                     \
    }

QUERIES(Forward, FORWARD, x, w, y)
QUERIES(BackwardData, DATA_GRADIENT, w, y, x)
QUERIES(BackwardFilter, FILTER_GRADIENT, x, y, w)
