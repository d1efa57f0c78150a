// Spatial transformers: grids from affine maps, and bilinear samples of images at a grid's points.
#include "libraries/dnn/dnn.h"

#include "libraries/dnn/kernels/sampler.h"

KERNELS_FROM(sampler);

enum { ROW = FIRST_SIDE, COLUMN, SAMPLER_RANK };

struct transformer {
    int data_type;
    int64_t extents[SAMPLER_RANK]; // of y
};

static struct handles transformers = {.what = "a spatial transformer's descriptor"};
OBJECT_KIND(SpatialTransformerDescriptor, struct transformer, transformers)

EXPORT dnn_status cudnnSetSpatialTransformerNdDescriptor(struct transformer *descriptor, int sampler, int data_type,
                                                         int rank, const int *extents) {
    enum { BILINEAR };
    struct call call = {.name = __func__};
    REQUIRE(&call, sampler == BILINEAR && rank == SAMPLER_RANK && extents, "it needs a bilinear sampler and 4 sizes");
    if (is_live(&call, &transformers, descriptor))
        *descriptor = (struct transformer){data_type, {extents[0], extents[1], extents[2], extents[3]}};
    return dnn_outcome(&call);
}

// A point's two coordinates stand in the place of the channels.
static struct array grid_at(struct call *call, const struct transformer *descriptor, const void *data) {
    struct transformer y = is_live(call, &transformers, descriptor) ? *descriptor : (struct transformer){0};
    y.extents[CHANNEL] = THETA_ROWS;
    int64_t pitch = THETA_ROWS * y.extents[COLUMN], strides[] = {pitch * y.extents[ROW], 1, pitch, THETA_ROWS};
    struct array grid = array_of(call, y.data_type, SAMPLER_RANK, y.extents, strides);
    use_kernels(call, &kernels, grid.type, grid.type);
    return array_at(call, grid, data);
}

static struct array theta_at(struct call *call, const struct array *grid, const void *data) {
    struct array theta = {grid->type,
                          3,
                          {grid->extents[IMAGE], THETA_ROWS, THETA_COLUMNS},
                          .strides = {(int64_t)THETA_ROWS * THETA_COLUMNS, THETA_COLUMNS, 1}};
    return array_at(call, theta, data);
}

static struct shares walk_grid(struct call *call, const struct array *grid, const struct array *theta,
                               const int64_t *kept) {
    return WALKS(call, grid->extents, kept, grid->strides, PLANE_STRIDES(theta), COORDINATE(COLUMN), COORDINATE(ROW));
}

#define SIDES_OF(grid) ARGUMENT(int, (int)(grid).extents[COLUMN]), ARGUMENT(int, (int)(grid).extents[ROW])

EXPORT dnn_status cudnnSpatialTfGridGeneratorForward(const struct dnn_handle *handle,
                                                     const struct transformer *descriptor, const void *theta_data,
                                                     void *grid_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array grid = grid_at(&call, descriptor, grid_data), theta = theta_at(&call, &grid, theta_data);
    struct walk walk = walk_grid(&call, &grid, &theta, grid.extents).kept;
    LAUNCH(&call, "affine_grid", walk.count, VALUE(walk), SIDES_OF(grid), BUFFER(theta), BUFFER(grid));
    return dnn_end(&call);
}

EXPORT dnn_status cudnnSpatialTfGridGeneratorBackward(const struct dnn_handle *handle,
                                                      const struct transformer *descriptor, const void *dgrid_data,
                                                      void *dtheta_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array dgrid = grid_at(&call, descriptor, dgrid_data), dtheta = theta_at(&call, &dgrid, dtheta_data);
    struct shares shares = walk_grid(&call, &dgrid, &dtheta, (int64_t[MOST_RANK]){dgrid.extents[IMAGE], THETA_ROWS});
    share_out(&shares, 1, 1);
    LAUNCH(&call, "affine_grid_gradient", share_threads(&shares), VALUE(shares), SIDES_OF(dgrid), BUFFER(dgrid),
           BUFFER(dtheta));
    return dnn_end(&call);
}

static struct sampled_images images_of(struct call *call, const struct array *x, const struct array *grid,
                                       const struct array *y) {
    require_same_planes(call, x, y);
    bool fits = x->rank == SAMPLER_RANK && y->rank == SAMPLER_RANK && y->type == grid->type;
    for (unsigned i = 0; i < SAMPLER_RANK; i++) fits &= i == CHANNEL || y->extents[i] == grid->extents[i];
    REQUIRE(call, fits, "its tensors need 4 dimensions, and y the transformer's type and sizes");
    return (struct sampled_images){(int)x->extents[CHANNEL], (int)x->extents[ROW], (int)x->extents[COLUMN],
                                   (int)x->strides[CHANNEL], (int)x->strides[ROW], (int)x->strides[COLUMN]};
}

#define POINT_STRIDES(grid)                                                                                            \
    ((const int64_t[MOST_RANK]){(grid).strides[IMAGE], 0, (grid).strides[ROW], (grid).strides[COLUMN]})

EXPORT dnn_status cudnnSpatialTfSamplerForward(const struct dnn_handle *handle, const struct transformer *descriptor,
                                               const void *alpha, described x_descriptor, const void *x_data,
                                               const void *grid_data, const void *beta, described y_descriptor,
                                               void *y_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array x = tensor_at(&call, x_descriptor, x_data), y = tensor_at(&call, y_descriptor, y_data);
    struct array grid = grid_at(&call, descriptor, grid_data);
    struct sampled_images images = images_of(&call, &x, &grid, &y);
    struct blend blend = blend_for(&call, &y, alpha, beta);
    struct walk walk = WALK(&call, y.extents, y.strides, POINT_STRIDES(grid), PLANE_STRIDES(&x));
    LAUNCH(&call, "sample", walk.count, VALUE(walk), VALUE(images), VALUE(blend), BUFFER(x), BUFFER(grid), BUFFER(y));
    return dnn_end(&call);
}

EXPORT dnn_status cudnnSpatialTfSamplerBackward(const struct dnn_handle *handle, const struct transformer *descriptor,
                                                const void *alpha, described x_descriptor, const void *x_data,
                                                const void *beta, described dx_descriptor, void *dx_data,
                                                const void *grid_alpha, described dy_descriptor, const void *dy_data,
                                                const void *grid_data, const void *grid_beta, void *dgrid_data) {
    struct call call = dnn_begin(handle, __func__);
    struct array x = tensor_at(&call, x_descriptor, x_data), dx = tensor_like(&call, &x, dx_descriptor, dx_data);
    struct array dy = tensor_at(&call, dy_descriptor, dy_data);
    struct array grid = grid_at(&call, descriptor, grid_data), dgrid = array_at(&call, grid, dgrid_data);
    struct sampled_images images = images_of(&call, &x, &grid, &dy);
    struct blend blend = blend_for(&call, &x, alpha, beta), grid_blend = blend_for(&call, &x, grid_alpha, grid_beta);
    grid.extents[CHANNEL] = 1;
    struct walk points =
        WALK(&call, grid.extents, dy.strides, POINT_STRIDES(grid), PLANE_STRIDES(&x), COORDINATE(IMAGE));
    int64_t plane = x.extents[ROW] * x.extents[COLUMN];
    const int64_t packed[MOST_RANK] = {x.extents[CHANNEL] * plane, plane, x.extents[COLUMN], 1};
    struct walk pixels = WALK(&call, dx.extents, dx.strides, packed);
    struct operand sums = call_scratch(&call, pixels.count);
    LAUNCH(&call, "clear_sample_sums", pixels.count, WHOLE(pixels.count), BUFFER(sums));
    LAUNCH(&call, "sample_gradient", points.count, VALUE(points), VALUE(images),
           ARGUMENT(int, (int)dy.strides[CHANNEL]), VALUE(grid_blend), BUFFER(x), BUFFER(grid), BUFFER(dy),
           BUFFER(sums), BUFFER(dgrid));
    LAUNCH(&call, "write_sample_sums", pixels.count, VALUE(pixels), VALUE(blend), BUFFER(sums), BUFFER(dx));
    return dnn_end(&call);
}
