// Arithmetic on tensors, and copies from one layout or type to another.
#include "libraries/dnn/dnn.h"

#include "libraries/dnn/kernels/elementwise.h"

KERNELS_FROM(elementwise);

static struct handles operations = {.what = "a descriptor of an operation on tensors"};
OBJECT_KIND(OpTensorDescriptor, struct operation_form, operations)

struct operand_term {
    struct array array;
    double scale;
};

static dnn_status combine(struct call *call, struct operation_form form, struct operand_term a, struct operand_term b,
                          double beta, struct array c) {
    struct walk walk = WALK(call, c.extents, c.strides, a.array.strides, b.array.strides);
    struct blend blend = {1, beta};
    use_kernels(call, &kernels, a.array.address ? a.array.type : c.type, c.type);
    LAUNCH(call, "combine", walk.count, VALUE(walk), VALUE(form), VALUE(a.scale), BUFFER(a.array), VALUE(b.scale),
           BUFFER(b.array), VALUE(blend), BUFFER(c));
    return dnn_end(call);
}

static dnn_status add(struct call *call, struct operand_term a, double beta, struct array c) {
    return combine(call, (struct operation_form){.operation = ADD}, a, (struct operand_term){0}, beta, c);
}

static struct operand_term term_for(struct call *call, const struct array *c, const void *scale, described descriptor,
                                    const void *data) {
    struct operand_term term = {tensor_at(call, descriptor, data), scale_for(call, c, scale)};
    require_broadcast(call, &term.array, c);
    return term;
}

EXPORT dnn_status cudnnAddTensor(const struct dnn_handle *handle, const void *alpha, described a_descriptor,
                                 const void *a_data, const void *beta, described c_descriptor, void *c_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array c = tensor_at(&call, c_descriptor, c_data);
    return add(&call, term_for(&call, &c, alpha, a_descriptor, a_data), scale_for(&call, &c, beta), c);
}

EXPORT dnn_status cudnnTransformTensor(const struct dnn_handle *handle, const void *alpha, described x_descriptor,
                                       const void *x_data, const void *beta, described y_descriptor, void *y_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array y = tensor_at(&call, y_descriptor, y_data);
    struct operand_term x = term_for(&call, &y, alpha, x_descriptor, x_data);
    require_broadcast(&call, &y, &x.array);
    return add(&call, x, scale_for(&call, &y, beta), y);
}

EXPORT dnn_status cudnnScaleTensor(const struct dnn_handle *handle, described descriptor, void *data,
                                   const void *alpha) {
    struct call call = dnn_begin(handle, __func__);
    struct array y = tensor_at(&call, descriptor, data);
    return add(&call, (struct operand_term){0}, scale_for(&call, &y, alpha), y);
}

EXPORT dnn_status cudnnSetTensor(const struct dnn_handle *handle, described descriptor, void *data, const void *value) {
    struct call call = dnn_begin(handle, __func__);
    struct array y = tensor_at(&call, descriptor, data);
    return add(&call, (struct operand_term){.scale = scale_for(&call, &y, value)}, 0, y);
}

EXPORT dnn_status cudnnSetOpTensorDescriptor(struct operation_form *descriptor, int operation, int data_type,
                                             int propagates_nan) {
    struct call call = {.name = __func__};
    REQUIRE(&call, operation >= 0 && operation < OPERATIONS, "there is no operation %d", operation);
    if (is_live(&call, &operations, descriptor))
        *descriptor = (struct operation_form){operation, data_type, propagates_nan};
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetOpTensorDescriptor(const struct operation_form *descriptor, int *operation, int *data_type,
                                             int *propagates_nan) {
    struct call call = {.name = __func__};
    if (is_live(&call, &operations, descriptor))
        give_each(&call, (int *[]){operation, data_type, propagates_nan},
                  (int[]){descriptor->operation, descriptor->data_type, descriptor->propagates_nan}, 3);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnOpTensor(const struct dnn_handle *handle, const struct operation_form *descriptor,
                                const void *a_scale, described a_descriptor, const void *a_data, const void *b_scale,
                                described b_descriptor, const void *b_data, const void *beta, described c_descriptor,
                                void *c_data) {
    struct call call = dnn_begin(handle, __func__);
    struct operation_form form = is_live(&call, &operations, descriptor) ? *descriptor : (struct operation_form){0};
    struct array c = tensor_at(&call, c_descriptor, c_data);
    struct operand_term a = term_for(&call, &c, a_scale, a_descriptor, a_data), b = {.array.type = a.array.type};
    if (form.operation != SQUARE_ROOT && form.operation != COMPLEMENT)
        b = term_for(&call, &c, b_scale, b_descriptor, b_data);
    SUPPORT(&call, a.array.type == b.array.type, "A and B need the same type");
    return combine(&call, form, a, b, scale_for(&call, &c, beta), c);
}
