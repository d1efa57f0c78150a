// Batch normalisation. The Ex forms may add a tensor and apply ReLU, and need no workspace or reserve.
#include "libraries/dnn/dnn.h"

#include "libraries/dnn/kernels/normalisation.h"

KERNELS_FROM(normalisation);

enum mode { PER_ACTIVATION, SPATIAL, SPATIAL_PERSISTENT, MODES };
enum fusion { PLAIN, WITH_ACTIVATION, WITH_ADDEND_AND_ACTIVATION, FUSIONS };
enum { TRAINING_ITEMS = 4 * ITEMS_AT_ONCE, MOST_SUMMED_PARTS = 256, MOST_PARTS = 1 << 16, SUMS = 4 };

struct normalisation {
    struct array x, parameters, result, addend, dy, y; // as the forms
    struct shares shares;
    double epsilon;
    bool rectifies;
};

static int64_t parameter_extent(struct call *call, int mode, const struct array *x, unsigned dimension) {
    REQUIRE(call, mode >= 0 && mode < MODES, "there is no mode %d", mode);
    return dimension == CHANNEL || (dimension != IMAGE && mode == PER_ACTIVATION) ? x->extents[dimension] : 1;
}

EXPORT dnn_status cudnnDeriveBNTensorDescriptor(struct tensor_descriptor *derived, described x_descriptor, int mode) {
    struct call call = {.name = __func__};
    struct array x = described_tensor(&call, x_descriptor);
    int extents[MOST_RANK];
    for (unsigned i = 0; i < MOST_RANK; i++) extents[i] = (int)parameter_extent(&call, mode, &x, i);
    describe_tensor(&call, derived, x.type == NUMBER_F64 ? DATA_DOUBLE : DATA_FLOAT, (int)x.rank, extents);
    return dnn_outcome(&call);
}

static struct normalisation begin(struct call *call, int mode, double epsilon, described parameters, described x,
                                  const void *x_data, described result, void *result_data) {
    struct normalisation job = {tensor_at(call, x, x_data), described_tensor(call, parameters), .epsilon = epsilon};
    job.result = tensor_like(call, &job.x, result, result_data);
    REQUIRE(call, epsilon >= 0, "epsilon is negative");
    bool fits = job.parameters.type == scale_type_of(job.x.type);
    for (unsigned i = 0; i < MOST_RANK; i++)
        fits &= job.parameters.extents[i] == parameter_extent(call, mode, &job.x, i);
    REQUIRE(call, fits, "its parameters need the type and sizes that cudnnDeriveBNTensorDescriptor gives");
    use_kernels(call, &kernels, job.x.type, job.x.type);
    return job;
}

static void fuse(struct call *call, struct normalisation *job, int fusion, const struct activation_form *activation,
                 described addend, const void *addend_data) {
    REQUIRE(call, fusion >= 0 && fusion < FUSIONS, "there are no operations %d", fusion);
    job->rectifies = fusion != PLAIN && is_rectifier(call, activation);
    if (fusion == WITH_ADDEND_AND_ACTIVATION) job->addend = tensor_like(call, &job->x, addend, addend_data);
}

static void share(struct call *call, struct normalisation *job, unsigned items) {
    job->shares = WALKS(call, job->x.extents, job->parameters.extents, job->x.strides, job->parameters.strides,
                        job->result.strides, job->addend.strides, job->dy.strides, job->y.strides);
    share_out(&job->shares, items, MOST_PARTS);
}

#define PARAMETER_AT(data) ARGUMENT(cl_mem, array_at(call, job->parameters, data).buffer)
#define OPTIONAL_PARAMETER_AT(data) ARGUMENT(cl_mem, (data) ? array_at(call, job->parameters, data).buffer : NULL)

struct parts {
    cl_mem buffer;
    unsigned count;
};

static struct parts add_up(struct call *call, struct normalisation *job, const void *saved_mean) {
    share(call, job, TRAINING_ITEMS);
    struct shares shares = job->shares;
    share_out(&shares, TRAINING_ITEMS, MIN(shares.team_size * ITEMS_AT_ONCE, MOST_SUMMED_PARTS));
    struct parts parts = {call_scratch(call, (shares.parts + 1UL) * shares.kept.count * SUMS).buffer, shares.parts};
    LAUNCH(call, "normalisation_sums", share_threads(&shares), VALUE(shares), BUFFER(job->x), BUFFER(job->dy),
           BUFFER(job->y), OPTIONAL_PARAMETER_AT(saved_mean), BUFFER(parts));
    return parts;
}

static void infer(struct call *call, struct normalisation *job, struct blend blend, const void *scale, const void *bias,
                  const void *mean, const void *variance) {
    share(call, job, ITEMS_AT_ONCE);
    LAUNCH(call, "normalisation_inference", share_threads(&job->shares), VALUE(job->shares), VALUE(blend),
           VALUE(job->epsilon), PARAMETER_AT(scale), PARAMETER_AT(bias), PARAMETER_AT(mean), PARAMETER_AT(variance),
           BUFFER(job->x), BUFFER(job->result));
}

struct statistics {
    double averaging_factor;
    void *running_mean, *running_variance, *saved_mean, *saved_inverse;
};

static void train(struct call *call, struct normalisation *job, struct blend blend, const void *scale, const void *bias,
                  struct statistics out) {
    struct parts parts = add_up(call, job, NULL);
    struct blend averaging = {out.averaging_factor, 1 - out.averaging_factor};
    LAUNCH(call, "normalisation_training", share_threads(&job->shares), VALUE(job->shares), BUFFER(parts),
           VALUE(parts.count), VALUE(blend), VALUE(job->epsilon), PARAMETER_AT(scale), PARAMETER_AT(bias),
           VALUE(averaging), OPTIONAL_PARAMETER_AT(out.running_mean), OPTIONAL_PARAMETER_AT(out.running_variance),
           OPTIONAL_PARAMETER_AT(out.saved_mean), OPTIONAL_PARAMETER_AT(out.saved_inverse),
           ARGUMENT(int, job->rectifies), BUFFER(job->x), BUFFER(job->addend), BUFFER(job->result));
}

struct gradients {
    const void *alpha, *beta, *parameter_alpha, *parameter_beta;
    void *scale, *bias;
};

static void go_back(struct call *call, struct normalisation *job, struct gradients out, const void *scale,
                    const void *saved_mean, const void *saved_inverse) {
    REQUIRE(call, !saved_mean == !saved_inverse, "it needs both the saved mean and the saved inverse, or neither");
    struct blend blend = blend_for(call, &job->x, out.alpha, out.beta);
    struct blend parameter_blend = blend_for(call, &job->x, out.parameter_alpha, out.parameter_beta);
    struct parts parts = add_up(call, job, saved_mean);
    LAUNCH(call, "normalisation_gradient", share_threads(&job->shares), VALUE(job->shares), BUFFER(parts),
           VALUE(parts.count), VALUE(blend), VALUE(job->epsilon), PARAMETER_AT(scale),
           OPTIONAL_PARAMETER_AT(saved_inverse), VALUE(parameter_blend), PARAMETER_AT(out.scale),
           PARAMETER_AT(out.bias), BUFFER(job->x), BUFFER(job->dy), BUFFER(job->y), BUFFER(job->addend),
           BUFFER(job->result));
}

EXPORT dnn_status cudnnBatchNormalizationForwardInference(const struct dnn_handle *handle, int mode, const void *alpha,
                                                          const void *beta, described x, const void *x_data,
                                                          described y, void *y_data, described parameters,
                                                          const void *scale, const void *bias, const void *mean,
                                                          const void *variance, double epsilon) {
    struct call call = dnn_begin(handle, __func__);
    struct normalisation job = begin(&call, mode, epsilon, parameters, x, x_data, y, y_data);
    infer(&call, &job, blend_for(&call, &job.x, alpha, beta), scale, bias, mean, variance);
    return dnn_end(&call);
}

EXPORT dnn_status cudnnBatchNormalizationForwardTraining(const struct dnn_handle *handle, int mode, const void *alpha,
                                                         const void *beta, described x, const void *x_data, described y,
                                                         void *y_data, described parameters, const void *scale,
                                                         const void *bias, double averaging_factor, void *running_mean,
                                                         void *running_variance, double epsilon, void *saved_mean,
                                                         void *saved_inverse) {
    struct call call = dnn_begin(handle, __func__);
    struct normalisation job = begin(&call, mode, epsilon, parameters, x, x_data, y, y_data);
    train(&call, &job, blend_for(&call, &job.x, alpha, beta), scale, bias,
          (struct statistics){averaging_factor, running_mean, running_variance, saved_mean, saved_inverse});
    return dnn_end(&call);
}

// Here and below, the parameters for the workspace and the reserve are left off.
EXPORT dnn_status cudnnBatchNormalizationForwardTrainingEx(
    const struct dnn_handle *handle, int mode, int fusion, const void *alpha, const void *beta, described x,
    const void *x_data, described z, const void *z_data, described y, void *y_data, described parameters,
    const void *scale, const void *bias, double averaging_factor, void *running_mean, void *running_variance,
    double epsilon, void *saved_mean, void *saved_inverse, const struct activation_form *activation) {
    struct call call = dnn_begin(handle, __func__);
    struct normalisation job = begin(&call, mode, epsilon, parameters, x, x_data, y, y_data);
    fuse(&call, &job, fusion, activation, z, z_data);
    train(&call, &job, blend_for(&call, &job.x, alpha, beta), scale, bias,
          (struct statistics){averaging_factor, running_mean, running_variance, saved_mean, saved_inverse});
    return dnn_end(&call);
}

EXPORT dnn_status cudnnBatchNormalizationBackward(const struct dnn_handle *handle, int mode, const void *alpha,
                                                  const void *beta, const void *parameter_alpha,
                                                  const void *parameter_beta, described x, const void *x_data,
                                                  described dy, const void *dy_data, described dx, void *dx_data,
                                                  described parameters, const void *scale, void *dscale, void *dbias,
                                                  double epsilon, const void *saved_mean, const void *saved_inverse) {
    struct call call = dnn_begin(handle, __func__);
    struct normalisation job = begin(&call, mode, epsilon, parameters, x, x_data, dx, dx_data);
    job.dy = tensor_like(&call, &job.x, dy, dy_data);
    go_back(&call, &job, (struct gradients){alpha, beta, parameter_alpha, parameter_beta, dscale, dbias}, scale,
            saved_mean, saved_inverse);
    return dnn_end(&call);
}

EXPORT dnn_status cudnnBatchNormalizationBackwardEx(
    const struct dnn_handle *handle, int mode, int fusion, const void *alpha, const void *beta,
    const void *parameter_alpha, const void *parameter_beta, described x, const void *x_data, described y,
    const void *y_data, described dy, const void *dy_data, described dz, void *dz_data, described dx, void *dx_data,
    described parameters, const void *scale, UNUSED const void *bias, void *dscale, void *dbias, double epsilon,
    const void *saved_mean, const void *saved_inverse, const struct activation_form *activation) {
    struct call call = dnn_begin(handle, __func__);
    struct normalisation job = begin(&call, mode, epsilon, parameters, x, x_data, dx, dx_data);
    fuse(&call, &job, fusion, activation, dz, dz_data);
    job.dy = tensor_like(&call, &job.x, dy, dy_data);
    if (job.rectifies) job.y = tensor_like(&call, &job.x, y, y_data);
    go_back(&call, &job, (struct gradients){alpha, beta, parameter_alpha, parameter_beta, dscale, dbias}, scale,
            saved_mean, saved_inverse);
    return dnn_end(&call);
}

#define NEEDS_NO_ROOM(Name, ...)                                                                                       \
    EXPORT dnn_status cudnnGetBatchNormalization##Name(const struct dnn_handle *handle, UNUSED int mode,               \
                                                       UNUSED int fusion, __VA_ARGS__, size_t *bytes) {                \
        struct call call = {.name = __func__};                                                                         \
        if (is_handle(&call, handle)) GIVE(&call, bytes, 0);                                                           \
        return dnn_outcome(&call);                                                                                     \
    }
#define ANY(name) UNUSED const void *name
NEEDS_NO_ROOM(ForwardTrainingExWorkspaceSize, ANY(x), ANY(z), ANY(y), ANY(parameters), ANY(activation))
NEEDS_NO_ROOM(BackwardExWorkspaceSize, ANY(x), ANY(y), ANY(dy), ANY(dz), ANY(dx), ANY(parameters), ANY(activation))
NEEDS_NO_ROOM(TrainingExReserveSpaceSize, ANY(activation), ANY(x))
