// Pooling, in one to three dimensions.
#include "libraries/dnn/dnn.h"

#include "libraries/dnn/kernels/pooling.h"

KERNELS_FROM(pooling);

static struct handles poolings = {.what = "a pooling descriptor"};
OBJECT_KIND(PoolingDescriptor, struct pooling_form, poolings)

static dnn_status set(struct call call, struct pooling_form *descriptor, struct pooling_form form, const int *windows,
                      const int *paddings, const int *strides) {
    REQUIRE(&call, form.mode >= 0 && form.mode < POOLING_MODES, "there is no mode %d", form.mode);
    int sides = form.sides;
    read_slides(&call, form.slides, sides, paddings, strides, (int[]){1, 1, 1});
    for (int i = 0; i < MOST_SIDES && REQUIRE(&call, windows, "the list of windows is NULL"); i++) {
        form.windows[i] = i < sides ? windows[i] : 1;
        REQUIRE(&call, form.windows[i] > 0, "a window is not positive");
    }
    if (is_live(&call, &poolings, descriptor)) *descriptor = form;
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnSetPoolingNdDescriptor(struct pooling_form *descriptor, int mode, int propagates_nan, int sides,
                                              const int *windows, const int *paddings, const int *strides) {
    return set((struct call){.name = __func__}, descriptor, (struct pooling_form){mode, propagates_nan, .sides = sides},
               windows, paddings, strides);
}

EXPORT dnn_status cudnnSetPooling2dDescriptor(struct pooling_form *descriptor, int mode, int propagates_nan, int height,
                                              int width, int h_padding, int w_padding, int h_stride, int w_stride) {
    return set((struct call){.name = __func__}, descriptor, (struct pooling_form){mode, propagates_nan, .sides = 2},
               (int[]){height, width}, (int[]){h_padding, w_padding}, (int[]){h_stride, w_stride});
}

static struct pooling_form form_of(struct call *call, const struct pooling_form *descriptor) {
    return is_live(call, &poolings, descriptor) ? *descriptor : (struct pooling_form){0};
}

EXPORT dnn_status cudnnGetPoolingNdDescriptor(const struct pooling_form *descriptor, int room, int *mode,
                                              int *propagates_nan, int *sides, int *windows, int *paddings,
                                              int *strides) {
    struct call call = {.name = __func__};
    struct pooling_form form = form_of(&call, descriptor);
    give_each(&call, (int *[]){mode, propagates_nan, sides}, (int[]){form.mode, form.propagates_nan, form.sides}, 3);
    give_list(&call, windows, form.windows, MIN(room, form.sides));
    give_slides(&call, form.slides, MIN(room, form.sides), paddings, strides, (int[MOST_SIDES]){0});
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetPooling2dDescriptor(const struct pooling_form *descriptor, int *mode, int *propagates_nan,
                                              int *height, int *width, int *h_padding, int *w_padding, int *h_stride,
                                              int *w_stride) {
    struct call call = {.name = __func__};
    struct pooling_form form = form_of(&call, descriptor);
    const struct slide *h = form.slides, *w = h + 1;
    give_each(&call, (int *[]){mode, propagates_nan, height, width, h_padding, w_padding, h_stride, w_stride},
              (int[]){form.mode, form.propagates_nan, form.windows[0], form.windows[1], h->padding, w->padding,
                      h->stride, w->stride},
              8);
    return dnn_outcome(&call);
}

static void require_rank(struct call *call, const struct pooling_form *form, int64_t rank) {
    REQUIRE(call, form->sides && rank == FIRST_SIDE + form->sides, "pooling along %d sides needs %d dimensions",
            form->sides, FIRST_SIDE + form->sides);
}

static void find_output_extents(struct call *call, const struct pooling_form *descriptor, described x_descriptor,
                                int rank, int *extents) {
    struct pooling_form form = form_of(call, descriptor);
    struct array x = described_tensor(call, x_descriptor);
    require_rank(call, &form, x.rank);
    require_rank(call, &form, rank);
    int found[MOST_RANK] = {(int)x.extents[IMAGE], (int)x.extents[CHANNEL]};
    for (int i = 0; i < form.sides; i++)
        found[FIRST_SIDE + i] = (int)slide_places(form.slides[i], x.extents[FIRST_SIDE + i], form.windows[i]);
    give_list(call, extents, found, rank);
}

EXPORT dnn_status cudnnGetPoolingNdForwardOutputDim(const struct pooling_form *descriptor, described x, int rank,
                                                    int *extents) {
    struct call call = {.name = __func__};
    find_output_extents(&call, descriptor, x, rank, extents);
    return dnn_outcome(&call);
}

EXPORT dnn_status cudnnGetPooling2dForwardOutputDim(const struct pooling_form *descriptor, described x, int *n, int *c,
                                                    int *h, int *w) {
    struct call call = {.name = __func__};
    int extents[4] = {0};
    find_output_extents(&call, descriptor, x, 4, extents);
    give_each(&call, (int *[]){n, c, h, w}, extents, 4);
    return dnn_outcome(&call);
}

static struct pooled_images images_of(const struct array *array) {
    struct pooled_images images;
    for (unsigned i = 0; i < MOST_SIDES; i++) {
        images.extents[i] = (int)array->extents[FIRST_SIDE + i];
        images.strides[i] = (int)array->strides[FIRST_SIDE + i];
    }
    return images;
}

// As in cuDNN, y's sides may differ from those that it suggests, so that a last window can hang over the edge.
static struct walk prepare(struct call *call, const struct pooling_form *form, const struct array *x,
                           const struct array *y, const struct array *result) {
    require_rank(call, form, x->rank);
    require_rank(call, form, y->rank);
    require_same_planes(call, x, y);
    use_kernels(call, &kernels, x->type, x->type);
    return WALK(call, result->extents, result->strides, PLANE_STRIDES(x), PLANE_STRIDES(y), COORDINATE(FIRST_SIDE),
                COORDINATE(FIRST_SIDE + 1), COORDINATE(FIRST_SIDE + 2));
}

EXPORT dnn_status cudnnPoolingForward(const struct dnn_handle *handle, const struct pooling_form *descriptor,
                                      const void *alpha, described x_descriptor, const void *x_data, const void *beta,
                                      described y_descriptor, void *y_data) {
    struct call call = dnn_begin(handle, __func__);
    struct pooling_form form = form_of(&call, descriptor);
    struct array x = tensor_at(&call, x_descriptor, x_data), y = tensor_at(&call, y_descriptor, y_data);
    struct blend blend = blend_for(&call, &y, alpha, beta);
    struct walk walk = prepare(&call, &form, &x, &y, &y);
    struct pooled_images x_images = images_of(&x);
    LAUNCH(&call, "pooling", walk.count, VALUE(walk), VALUE(form), VALUE(x_images), VALUE(blend), BUFFER(x), BUFFER(y));
    return dnn_end(&call);
}

// The largest of each window is found again, so y is not needed. A mean does not need x either.
EXPORT dnn_status cudnnPoolingBackward(const struct dnn_handle *handle, const struct pooling_form *descriptor,
                                       const void *alpha, UNUSED const void *y_descriptor, UNUSED const void *y_data,
                                       described dy_descriptor, const void *dy_data, described x_descriptor,
                                       const void *x_data, const void *beta, described dx_descriptor, void *dx_data) {
    struct call call = dnn_begin(handle, __func__);
    struct pooling_form form = form_of(&call, descriptor);
    struct array dy = tensor_at(&call, dy_descriptor, dy_data), dx = tensor_at(&call, dx_descriptor, dx_data);
    bool is_mean = form.mode == POOL_MEAN || form.mode == POOL_MEAN_WITH_PADDING;
    struct array x = is_mean ? dx : tensor_like(&call, &dx, x_descriptor, x_data);
    struct blend blend = blend_for(&call, &dx, alpha, beta);
    struct walk walk = prepare(&call, &form, &x, &dy, &dx);
    struct pooled_images x_images = images_of(&x), dy_images = images_of(&dy);
    LAUNCH(&call, "pooling_gradient", walk.count, VALUE(walk), VALUE(form), VALUE(x_images), VALUE(dy_images),
           VALUE(blend), BUFFER(x), BUFFER(dy), BUFFER(dx));
    return dnn_end(&call);
}
