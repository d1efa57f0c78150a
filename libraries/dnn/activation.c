// Activations and softmax.
#include "libraries/dnn/dnn.h"

#include "libraries/dnn/kernels/activation.h"

KERNELS_FROM(activation);

static struct handles activations = {.what = "an activation descriptor"};
OBJECT_KIND(ActivationDescriptor, struct activation_form, activations)

static struct activation_form form_of(struct call *call, const struct activation_form *descriptor) {
    return is_live(call, &activations, descriptor) ? *descriptor : (struct activation_form){.mode = IDENTITY};
}

bool is_rectifier(struct call *call, const struct activation_form *descriptor) {
    int mode = form_of(call, descriptor).mode;
    SUPPORT(call, mode == RECTIFIER || mode == IDENTITY, "its activation must be ReLU or the identity");
    return mode == RECTIFIER;
}

EXPORT dnn_status cudnnSetActivationDescriptor(struct activation_form *descriptor, int mode, int propagates_nan,
                                               double coefficient) {
    struct call call = {.name = __func__};
    REQUIRE(&call, mode >= 0 && mode < ACTIVATION_MODES, "there is no activation %d", mode);
    if (is_live(&call, &activations, descriptor))
        *descriptor = (struct activation_form){mode, propagates_nan, coefficient, descriptor->swish_beta ?: 1};
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetActivationDescriptor(const struct activation_form *descriptor, int *mode, int *propagates_nan,
                                               double *coefficient) {
    struct call call = {.name = __func__};
    struct activation_form form = form_of(&call, descriptor);
    GIVE(&call, mode, form.mode);
    GIVE(&call, propagates_nan, form.propagates_nan);
    GIVE(&call, coefficient, form.coefficient);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnSetActivationDescriptorSwishBeta(struct activation_form *descriptor, double beta) {
    struct call call = {.name = __func__};
    if (is_live(&call, &activations, descriptor)) descriptor->swish_beta = beta;
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetActivationDescriptorSwishBeta(const struct activation_form *descriptor, double *beta) {
    struct call call = {.name = __func__};
    struct activation_form form = form_of(&call, descriptor);
    GIVE(&call, beta, form.swish_beta);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnActivationForward(const struct dnn_handle *handle, const struct activation_form *descriptor,
                                         const void *alpha, described x_descriptor, const void *x_data,
                                         const void *beta, described y_descriptor, void *y_data) {
    struct call call = dnn_begin(handle, __func__);
    struct activation_form form = form_of(&call, descriptor);
    struct array y = tensor_at(&call, y_descriptor, y_data), x = tensor_like(&call, &y, x_descriptor, x_data);
    struct blend blend = blend_for(&call, &y, alpha, beta);
    struct walk walk = WALK(&call, y.extents, y.strides, x.strides);
    use_kernels(&call, &kernels, y.type, y.type);
    LAUNCH(&call, "activation", walk.count, VALUE(walk), VALUE(form), VALUE(blend), BUFFER(x), BUFFER(y));
    return dnn_end(&call);
}

EXPORT dnn_status cudnnActivationBackward(const struct dnn_handle *handle, const struct activation_form *descriptor,
                                          const void *alpha, described y_descriptor, const void *y_data,
                                          described dy_descriptor, const void *dy_data, described x_descriptor,
                                          const void *x_data, const void *beta, described dx_descriptor,
                                          void *dx_data) {
    struct call call = dnn_begin(handle, __func__);
    struct activation_form form = form_of(&call, descriptor);
    struct array dx = tensor_at(&call, dx_descriptor, dx_data), dy = tensor_like(&call, &dx, dy_descriptor, dy_data);
    struct array y = tensor_like(&call, &dx, y_descriptor, y_data), x = tensor_like(&call, &dx, x_descriptor, x_data);
    struct blend blend = blend_for(&call, &dx, alpha, beta);
    struct walk walk = WALK(&call, dx.extents, dx.strides, dy.strides, y.strides, x.strides);
    use_kernels(&call, &kernels, dx.type, dx.type);
    LAUNCH(&call, "activation_gradient", walk.count, VALUE(walk), VALUE(form), VALUE(blend), BUFFER(x), BUFFER(y),
           BUFFER(dy), BUFFER(dx));
    return dnn_end(&call);
}

// The arrays are the result and what it is made from.
static struct shares prepare_softmax(struct call *call, int algorithm, int mode, const struct array *result,
                                     const struct array *first, const struct array *second) {
    enum { OVER_IMAGES, OVER_CHANNELS, THREAD_ITEMS = 4 };
    REQUIRE(call, algorithm >= 0 && algorithm < SOFTMAX_ALGORITHMS && (mode == OVER_IMAGES || mode == OVER_CHANNELS),
            "there is no such algorithm or mode");
    int64_t kept[MOST_RANK] = {result->extents[IMAGE]};
    for (unsigned i = FIRST_SIDE; i < MOST_RANK && mode == OVER_CHANNELS; i++) kept[i] = result->extents[i];
    struct shares shares = WALKS(call, result->extents, kept, result->strides, first->strides, second->strides);
    share_out(&shares, THREAD_ITEMS, 1);
    use_kernels(call, &kernels, result->type, result->type);
    return shares;
}

EXPORT dnn_status cudnnSoftmaxForward(const struct dnn_handle *handle, int algorithm, int mode, const void *alpha,
                                      described x_descriptor, const void *x_data, const void *beta,
                                      described y_descriptor, void *y_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array y = tensor_at(&call, y_descriptor, y_data), x = tensor_like(&call, &y, x_descriptor, x_data);
    struct blend blend = blend_for(&call, &y, alpha, beta);
    struct shares shares = prepare_softmax(&call, algorithm, mode, &y, &x, &x);
    LAUNCH(&call, "softmax", share_threads(&shares), VALUE(shares), ARGUMENT(int, algorithm == LOG_SOFTMAX),
           VALUE(blend), BUFFER(x), BUFFER(y));
    return dnn_end(&call);
}

EXPORT dnn_status cudnnSoftmaxBackward(const struct dnn_handle *handle, int algorithm, int mode, const void *alpha,
                                       described y_descriptor, const void *y_data, described dy_descriptor,
                                       const void *dy_data, const void *beta, described dx_descriptor, void *dx_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array dx = tensor_at(&call, dx_descriptor, dx_data), dy = tensor_like(&call, &dx, dy_descriptor, dy_data);
    struct array y = tensor_like(&call, &dx, y_descriptor, y_data);
    struct blend blend = blend_for(&call, &dx, alpha, beta);
    struct shares shares = prepare_softmax(&call, algorithm, mode, &dx, &dy, &y);
    LAUNCH(&call, "softmax_gradient", share_threads(&shares), VALUE(shares), ARGUMENT(int, algorithm == LOG_SOFTMAX),
           VALUE(blend), BUFFER(y), BUFFER(dy), BUFFER(dx));
    return dnn_end(&call);
}
