// The cudnnConvolution calls, and their descriptor. Every algorithm is run as an implicit product, with no workspace.
#include "libraries/dnn/convolution/implicit.h"

static struct handles descriptors = {.what = "a convolution descriptor"};
OBJECT_KIND(ConvolutionDescriptor, struct convolution_descriptor, descriptors)

static struct convolution_descriptor contents(struct call *call, const struct convolution_descriptor *descriptor) {
    struct convolution_descriptor copy =
        is_live(call, &descriptors, descriptor) ? *descriptor : (struct convolution_descriptor){0};
    copy.groups = copy.groups ?: 1;
    return copy;
}

static dnn_status set(struct call call, struct convolution_descriptor *descriptor, int sides, const int *paddings,
                      const int *strides, const int *dilations, int mode, int data_type) {
    struct convolution_descriptor wanted = contents(&call, descriptor);
    wanted.sides = sides, wanted.mode = mode, wanted.data_type = data_type;
    read_slides(&call, wanted.slides, sides, paddings, strides, dilations);
    if (REQUIRE(&call, mode >= 0 && mode < CONVOLUTION_MODES, "there is no mode %d", mode)) *descriptor = wanted;
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnSetConvolutionNdDescriptor(struct convolution_descriptor *descriptor, int sides,
                                                  const int *paddings, const int *strides, const int *dilations,
                                                  int mode, int data_type) {
    return set((struct call){.name = __func__}, descriptor, sides, paddings, strides, dilations, mode, data_type);
}

EXPORT dnn_status cudnnSetConvolution2dDescriptor(struct convolution_descriptor *descriptor, int h_padding,
                                                  int w_padding, int h_stride, int w_stride, int h_dilation,
                                                  int w_dilation, int mode, int data_type) {
    return set((struct call){.name = __func__}, descriptor, 2, (int[]){h_padding, w_padding},
               (int[]){h_stride, w_stride}, (int[]){h_dilation, w_dilation}, mode, data_type);
}

EXPORT dnn_status cudnnGetConvolutionNdDescriptor(const struct convolution_descriptor *descriptor, int room, int *sides,
                                                  int *paddings, int *strides, int *dilations, int *mode,
                                                  int *data_type) {
    struct call call = {.name = __func__};
    struct convolution_descriptor own = contents(&call, descriptor);
    give_each(&call, (int *[]){sides, mode, data_type}, (int[]){own.sides, own.mode, own.data_type}, 3);
    give_slides(&call, own.slides, MIN(room, own.sides), paddings, strides, dilations);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetConvolution2dDescriptor(const struct convolution_descriptor *descriptor, int *h_padding,
                                                  int *w_padding, int *h_stride, int *w_stride, int *h_dilation,
                                                  int *w_dilation, int *mode, int *data_type) {
    struct call call = {.name = __func__};
    struct convolution_descriptor own = contents(&call, descriptor);
    const struct slide *h = own.slides, *w = h + 1;
    give_each(&call, (int *[]){h_padding, w_padding, h_stride, w_stride, h_dilation, w_dilation, mode, data_type},
              (int[]){h->padding, w->padding, h->stride, w->stride, h->dilation, w->dilation, own.mode, own.data_type},
              8);
    return dnn_outcome(&call);
}

#define SETTING(Name, field, least, most)                                                                              \
    EXPORT dnn_status cudnnSetConvolution##Name(struct convolution_descriptor *descriptor, int value) {                \
        struct call call = {.name = __func__};                                                                         \
        REQUIRE(&call, value >= (least) && value <= (most), "%d is out of range", value);                              \
        if (is_live(&call, &descriptors, descriptor)) descriptor->field = value;                                       \
        return dnn_outcome(&call);                                                                                     \
    }                                                                                                                  \
    EXPORT dnn_status cudnnGetConvolution##Name(const struct convolution_descriptor *descriptor, int *value) {         \
        struct call call = {.name = __func__};                                                                         \
        struct convolution_descriptor own = contents(&call, descriptor);                                               \
        GIVE(&call, value, own.field);                                                                                 \
        return dnn_outcome(&call);                                                                                     \
    }
SETTING(MathType, math, DEFAULT_MATH, FMA_MATH)
SETTING(GroupCount, groups, 1, INT32_MAX)

static struct convolution described_inputs(struct call *call, enum pass pass, struct convolution_descriptors given) {
    struct convolution_descriptor own = contents(call, given.convolution);
    return (struct convolution){pass,
                                own.sides,
                                own.mode,
                                {own.slides[0], own.slides[1], own.slides[2]},
                                own.groups,
                                described_tensor(call, given.x),
                                described_filter(call, given.w),
                                .allows_tf32 = own.math != FMA_MATH};
}

struct convolution described_convolution(struct call *call, enum pass pass, struct convolution_descriptors given) {
    struct convolution convolution = described_inputs(call, pass, given);
    convolution.y = described_tensor(call, given.y);
    check_convolution(call, &convolution);
    return convolution;
}

static void find_output_extents(struct call *call, struct convolution_descriptors given, int rank, int *extents) {
    struct convolution convolution = described_inputs(call, FORWARD, given);
    check_inputs(call, &convolution);
    REQUIRE(call, extents && rank == FIRST_SIDE + convolution.sides, "it needs room for %u sizes", convolution.x.rank);
    for (int i = 0; !call->outcome && i < rank; i++) extents[i] = (int)output_extent(&convolution, i);
}

EXPORT dnn_status cudnnGetConvolutionNdForwardOutputDim(const struct convolution_descriptor *descriptor, described x,
                                                        described w, int rank, int *extents) {
    struct call call = {.name = __func__};
    find_output_extents(&call, (struct convolution_descriptors){descriptor, x, .w = w}, rank, extents);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetConvolution2dForwardOutputDim(const struct convolution_descriptor *descriptor, described x,
                                                        described filter, int *n, int *c, int *h, int *w) {
    struct call call = {.name = __func__};
    int extents[4] = {0};
    find_output_extents(&call, (struct convolution_descriptors){descriptor, x, .w = filter}, 4, extents);
    give_each(&call, (int *[]){n, c, h, w}, extents, 4);
    return dnn_outcome(&call);
}

static struct convolution placed(struct call *call, struct convolution_request request) {
    struct convolution convolution = described_convolution(call, request.pass, request.descriptors);
    convolution.x = array_at(call, convolution.x, request.x);
    convolution.w = array_at(call, convolution.w, request.w);
    convolution.y = array_at(call, convolution.y, request.y);
    convolution.addend = *convolution_result(&convolution);
    convolution.blend = blend_for(call, &convolution.addend, request.alpha, request.beta);
    return convolution;
}

dnn_status convolve(const struct dnn_handle *handle, const char *name, struct convolution_request request) {
    struct call call = dnn_begin(handle, name);
    run_convolution(&call, placed(&call, request));
    return dnn_end(&call);
}

#define ANY_ALGORITHM UNUSED int algorithm, UNUSED void *workspace, UNUSED size_t workspace_bytes

EXPORT dnn_status cudnnConvolutionForward(const struct dnn_handle *handle, const void *alpha, described x,
                                          const void *x_data, described w, const void *w_data,
                                          const struct convolution_descriptor *descriptor, ANY_ALGORITHM,
                                          const void *beta, described y, void *y_data) {
    return convolve(handle, __func__,
                    (struct convolution_request){FORWARD, {descriptor, x, w, y}, x_data, w_data, y_data, alpha, beta});
}

EXPORT dnn_status cudnnConvolutionBackwardData(const struct dnn_handle *handle, const void *alpha, described w,
                                               const void *w_data, described dy, const void *dy_data,
                                               const struct convolution_descriptor *descriptor, ANY_ALGORITHM,
                                               const void *beta, described dx, void *dx_data) {
    return convolve(
        handle, __func__,
        (struct convolution_request){DATA_GRADIENT, {descriptor, dx, w, dy}, dx_data, w_data, dy_data, alpha, beta});
}

EXPORT dnn_status cudnnConvolutionBackwardFilter(const struct dnn_handle *handle, const void *alpha, described x,
                                                 const void *x_data, described dy, const void *dy_data,
                                                 const struct convolution_descriptor *descriptor, ANY_ALGORITHM,
                                                 const void *beta, described dw, void *dw_data) {
    return convolve(
        handle, __func__,
        (struct convolution_request){FILTER_GRADIENT, {descriptor, x, dw, dy}, x_data, dw_data, dy_data, alpha, beta});
}

EXPORT dnn_status cudnnConvolutionBiasActivationForward(const struct dnn_handle *handle, const void *alpha, described x,
                                                        const void *x_data, described w, const void *w_data,
                                                        const struct convolution_descriptor *descriptor, ANY_ALGORITHM,
                                                        const void *z_scale, described z, const void *z_data,
                                                        described bias, const void *bias_data,
                                                        const struct activation_form *activation, described y,
                                                        void *y_data) {
    struct call call = dnn_begin(handle, __func__);
    struct convolution convolution = placed(
        &call, (struct convolution_request){FORWARD, {descriptor, x, w, y}, x_data, w_data, y_data, alpha, z_scale});
    if (convolution.blend.beta != 0) convolution.addend = tensor_at(&call, z, z_data);
    convolution.bias = tensor_at(&call, bias, bias_data);
    convolution.activation = is_rectifier(&call, activation) ? RELU : NO_ACTIVATION;
    run_convolution(&call, convolution);
    return dnn_end(&call);
}

EXPORT dnn_status cudnnConvolutionBackwardBias(const struct dnn_handle *handle, const void *alpha, described dy,
                                               const void *dy_data, const void *beta, described db, void *db_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array left = tensor_at(&call, dy, dy_data), output = tensor_at(&call, db, db_data);
    struct implicit sum = {{[LEFT] = left, [OUTPUT] = output, [ADDEND] = output},
                           .groups.extent = 1,
                           .blend = blend_for(&call, &output, alpha, beta)};
    for (unsigned i = 0; i < MOST_RANK; i++)
        REQUIRE(&call, output.extents[i] == (i == CHANNEL ? left.extents[i] : 1),
                "the bias needs one element for each channel");
    if (SUPPORT(&call, left.rank <= FIRST_SIDE + MOST_SIDES && fits_thin(&sum),
                "its tensors need one type, at most 5 dimensions and fewer than 2^30 elements")) {
        for (unsigned i = left.rank; i--;)
            add_digit(&sum, i == CHANNEL ? COLUMNS : DEPTH, left.extents[i],
                      (struct moves){.left = {i, 1}, .output = {i, 1}});
        run_thin(&call, &sum);
    }
    return dnn_end(&call);
}
