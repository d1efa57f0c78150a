// The descriptors of tensors and filters.
#include "libraries/dnn/dnn.h"

#include <string.h>

enum { CHANNELS_FIRST, CHANNELS_LAST };

static struct handles tensors = {.what = "a tensor descriptor"}, filters = {.what = "a filter descriptor"};
OBJECT_KIND(TensorDescriptor, struct tensor_descriptor, tensors)
OBJECT_KIND(FilterDescriptor, struct tensor_descriptor, filters)

static struct array as_array(struct call *call, described descriptor) {
    int64_t extents[MOST_RANK], strides[MOST_RANK];
    for (unsigned i = 0; i < MOST_RANK; i++) extents[i] = descriptor->extents[i], strides[i] = descriptor->strides[i];
    return array_of(call, descriptor->data_type, descriptor->rank, extents, strides);
}

static struct tensor_descriptor contents(struct call *call, const struct handles *kind, described descriptor) {
    return is_live(call, kind, descriptor) ? *descriptor : (struct tensor_descriptor){0};
}

static struct array described_as(struct call *call, const struct handles *kind, described given) {
    struct tensor_descriptor descriptor = contents(call, kind, given);
    return as_array(call, &descriptor);
}

struct array described_tensor(struct call *call, described descriptor) {
    return described_as(call, &tensors, descriptor);
}

struct array described_filter(struct call *call, described descriptor) {
    return described_as(call, &filters, descriptor);
}

struct array tensor_at(struct call *call, described descriptor, const void *pointer) {
    return array_at(call, described_tensor(call, descriptor), pointer);
}

struct array tensor_like(struct call *call, const struct array *model, described descriptor, const void *pointer) {
    struct array array = described_tensor(call, descriptor);
    REQUIRE(call, array.type == model->type && !memcmp(array.extents, model->extents, sizeof array.extents),
            "its tensors need the same type and sizes");
    return array_at(call, array, pointer);
}

static void pack(struct call *call, struct tensor_descriptor *descriptor) {
    int format = descriptor->format, rank = descriptor->rank;
    SUPPORT(call, format == CHANNELS_FIRST || format == CHANNELS_LAST, "twinwarp's cuDNN lacks format %d", format);
    int64_t stride = 1;
    for (int i = rank - 1; i >= 0 && SUPPORT(call, stride <= INT32_MAX, "a stride is 2^31 or more"); i--) {
        int dimension = format == CHANNELS_FIRST || i == IMAGE ? i : i == rank - 1 ? CHANNEL : i + 1;
        descriptor->strides[dimension] = (int)stride;
        stride *= MAX(descriptor->extents[dimension], 1);
    }
}

// With no strides it is packed.
static dnn_status set(struct call *call, const struct handles *kind, struct tensor_descriptor *descriptor,
                      struct tensor_descriptor wanted, const int *extents, const int *strides) {
    is_live(call, kind, descriptor);
    if (!REQUIRE(call, extents && wanted.rank >= 1 && wanted.rank <= MOST_RANK, "it needs from 1 to %d sizes",
                 MOST_RANK))
        return dnn_outcome(call);
    memcpy(wanted.extents, extents, wanted.rank * sizeof *extents);
    if (strides)
        memcpy(wanted.strides, strides, wanted.rank * sizeof *strides);
    else
        pack(call, &wanted);
    as_array(call, &wanted);
    if (!call->outcome) *descriptor = wanted;
    return dnn_outcome(call);
}

void describe_tensor(struct call *call, struct tensor_descriptor *descriptor, int data_type, int rank,
                     const int *extents) {
    set(call, &tensors, descriptor, (struct tensor_descriptor){data_type, .rank = rank}, extents, NULL);
}

#define SET(kind, data_type, rank, order, ...)                                                                         \
    set(&(struct call){.name = __func__}, &kind, descriptor,                                                           \
        (struct tensor_descriptor){data_type, rank, .format = order}, __VA_ARGS__)

EXPORT dnn_status cudnnSetTensor4dDescriptor(struct tensor_descriptor *descriptor, int format, int data_type, int n,
                                             int c, int h, int w) {
    return SET(tensors, data_type, 4, format, (int[]){n, c, h, w}, NULL);
}

EXPORT dnn_status cudnnSetTensor4dDescriptorEx(struct tensor_descriptor *descriptor, int data_type, int n, int c, int h,
                                               int w, int n_stride, int c_stride, int h_stride, int w_stride) {
    return SET(tensors, data_type, 4, 0, (int[]){n, c, h, w}, (int[]){n_stride, c_stride, h_stride, w_stride});
}

EXPORT dnn_status cudnnSetTensorNdDescriptor(struct tensor_descriptor *descriptor, int data_type, int rank,
                                             const int *extents, const int *strides) {
    return SET(tensors, data_type, rank, 0, extents, strides);
}

EXPORT dnn_status cudnnSetTensorNdDescriptorEx(struct tensor_descriptor *descriptor, int format, int data_type,
                                               int rank, const int *extents) {
    return SET(tensors, data_type, rank, format, extents, NULL);
}

EXPORT dnn_status cudnnSetFilter4dDescriptor(struct tensor_descriptor *descriptor, int data_type, int format, int k,
                                             int c, int h, int w) {
    return SET(filters, data_type, 4, format, (int[]){k, c, h, w}, NULL);
}

EXPORT dnn_status cudnnSetFilterNdDescriptor(struct tensor_descriptor *descriptor, int data_type, int format, int rank,
                                             const int *extents) {
    return SET(filters, data_type, rank, format, extents, NULL);
}

EXPORT dnn_status cudnnGetTensor4dDescriptor(described descriptor, int *data_type, int *n, int *c, int *h, int *w,
                                             int *n_stride, int *c_stride, int *h_stride, int *w_stride) {
    struct call call = {.name = __func__};
    struct tensor_descriptor tensor = contents(&call, &tensors, descriptor);
    GIVE(&call, data_type, tensor.data_type);
    give_each(&call, (int *[]){n, c, h, w}, tensor.extents, 4);
    give_each(&call, (int *[]){n_stride, c_stride, h_stride, w_stride}, tensor.strides, 4);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetTensorNdDescriptor(described descriptor, int room, int *data_type, int *rank, int *extents,
                                             int *strides) {
    struct call call = {.name = __func__};
    struct tensor_descriptor tensor = contents(&call, &tensors, descriptor);
    GIVE(&call, data_type, tensor.data_type);
    GIVE(&call, rank, tensor.rank);
    give_list(&call, extents, tensor.extents, MIN(room, tensor.rank));
    give_list(&call, strides, tensor.strides, MIN(room, tensor.rank));
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetFilter4dDescriptor(described descriptor, int *data_type, int *format, int *k, int *c, int *h,
                                             int *w) {
    struct call call = {.name = __func__};
    struct tensor_descriptor filter = contents(&call, &filters, descriptor);
    give_each(&call, (int *[]){data_type, format}, (int[]){filter.data_type, filter.format}, 2);
    give_each(&call, (int *[]){k, c, h, w}, filter.extents, 4);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetFilterNdDescriptor(described descriptor, int room, int *data_type, int *format, int *rank,
                                             int *extents) {
    struct call call = {.name = __func__};
    struct tensor_descriptor filter = contents(&call, &filters, descriptor);
    give_each(&call, (int *[]){data_type, format, rank}, (int[]){filter.data_type, filter.format, filter.rank}, 3);
    give_list(&call, extents, filter.extents, MIN(room, filter.rank));
    return dnn_outcome(&call);
}

static dnn_status give_bytes(struct call call, const struct handles *kind, described descriptor, size_t *bytes) {
    struct array array = described_as(&call, kind, descriptor);
    GIVE(&call, bytes, array_span(&array) * number_bytes(array.type));
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetTensorSizeInBytes(described descriptor, size_t *bytes) {
    return give_bytes((struct call){.name = __func__}, &tensors, descriptor, bytes);
}

EXPORT dnn_status cudnnGetFilterSizeInBytes(described descriptor, size_t *bytes) {
    return give_bytes((struct call){.name = __func__}, &filters, descriptor, bytes);
}
