// cuDNN's other layers against their definitions. It passes with NVIDIA's cuDNN 9.19 on an H100.
#include "dnn.cuh"

static cudnnDataType_t type;
static Layout layout;
static bool is_captured;

static cudnnDataType_t parameter_type() { return type == CUDNN_DATA_DOUBLE ? type : CUDNN_DATA_FLOAT; }

static void about(const char *what, const Sizes &choices) { subject = listed("type, layout", {type, layout}) + listed(what, choices); }

static cudnnActivationDescriptor_t activation(cudnnActivationMode_t mode) {
    static cudnnActivationDescriptor_t descriptor;
    if (!descriptor) cudnnCreateActivationDescriptor(&descriptor);
    OK(cudnnSetActivationDescriptor(descriptor, mode, CUDNN_PROPAGATE_NAN, 1.125));
    return descriptor;
}

static void check_arithmetic() {
    about("arithmetic", {});
    Tensor a(type, {3, 5, 4, 7}, layout), b(type, {1, 5, 1, 1}), c(type, a.sizes, layout), turned(type, a.sizes, layout == NHWC ? NCHW : NHWC);
    Scale one(type, 1), two(type, 2), zero(type, 0);
    cudnnOpTensorDescriptor_t operation;
    cudnnCreateOpTensorDescriptor(&operation);
    OK(cudnnSetOpTensorDescriptor(operation, CUDNN_OP_TENSOR_MAX, parameter_type(), CUDNN_PROPAGATE_NAN));
    turned.begin_result(0);
    run(is_captured, [&] {
        OK(cudnnSetTensor(handle, T(c), Scale(type, 1.5)));
        OK(cudnnScaleTensor(handle, T(c), two));
        OK(cudnnAddTensor(handle, two, T(b), one, T(c)));
        OK(cudnnOpTensor(handle, operation, two, T(a), one, T(b), two, T(c)));
        OK(cudnnTransformTensor(handle, two, T(c), zero, T(turned)));
    });
    each_index(a.sizes, [&](Index i) { turned[i] = 2 * (c[i] = fmax(2 * a[i], b[i]) + 2 * (3 + 2 * b[i])); });
    c.check("c");
    turned.check("the copy");
    cudnnDestroyOpTensorDescriptor(operation);
}

static void check_activation(cudnnActivationMode_t mode, double function(double), double slope(double)) {
    about("activation", {mode});
    Tensor x(type, {2, 3, 5, 4}, layout), y(type, x.sizes, layout), dy(type, x.sizes, layout), dx(type, x.sizes, layout);
    y.begin_result(0);
    OK(cudnnActivationForward(handle, activation(mode), Scale(type, 1), T(x), Scale(type, 0), T(y)));
    OK(cudnnActivationBackward(handle, activation(mode), Scale(type, 0.5), T(y), T(dy), T(x), Scale(type, 1), T(dx)));
    each_index(x.sizes, [&](Index i) { y[i] = function(x[i]), dx[i] += 0.5 * dy[i] * slope(x[i]); });
    y.check("y");
    dx.check("dx");
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

static void check_activations() {
    check_activation(CUDNN_ACTIVATION_SIGMOID, logistic, [](double x) { return logistic(x) * logistic(-x); });
    check_activation(CUDNN_ACTIVATION_RELU, [](double x) { return fmax(x, 0); }, [](double x) -> double { return x > 0; });
    check_activation(CUDNN_ACTIVATION_TANH, [](double x) { return tanh(x); }, [](double x) { return pow(cosh(x), -2); });
    check_activation(CUDNN_ACTIVATION_CLIPPED_RELU, [](double x) { return fmin(fmax(x, 0), 1.125); }, [](double x) -> double { return x > 0 && x < 1.125; });
    check_activation(CUDNN_ACTIVATION_ELU, [](double x) { return x > 0 ? x : 1.125 * expm1(x); }, [](double x) { return x >= 0 ? 1 : 1.125 * exp(x); });
}

static void check_softmax(cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode) {
    about("softmax", {algorithm, mode});
    bool is_log = algorithm == CUDNN_SOFTMAX_LOG;
    Tensor x(type, {3, 37, 2, 5}, layout), y(type, x.sizes, layout), dy(type, x.sizes, layout), dx(type, x.sizes, layout);
    Tensor sums(CUDNN_DATA_DOUBLE, mode == CUDNN_SOFTMAX_MODE_CHANNEL ? Sizes{3, 1, 2, 5} : Sizes{3, 1, 1, 1});
    y.begin_result(0), sums.begin_result(0);
    OK(cudnnSoftmaxForward(handle, algorithm, mode, Scale(type, 1), T(x), Scale(type, 0), T(y)));
    each_index(x.sizes, [&](Index i) { sums[i] += exp(x[i]); });
    each_index(x.sizes, [&](Index i) { y[i] = is_log ? x[i] - log(sums[i]) : exp(x[i]) / sums[i]; });
    y.check("y");
    sums.begin_result(0);
    OK(cudnnSoftmaxBackward(handle, algorithm, mode, Scale(type, 2), T(y), T(dy), Scale(type, 1), T(dx)));
    each_index(x.sizes, [&](Index i) { sums[i] += is_log ? dy[i] : dy[i] * y[i]; });
    each_index(x.sizes, [&](Index i) { dx[i] += 2 * (is_log ? dy[i] - exp(y[i]) * sums[i] : y[i] * (dy[i] - sums[i])); });
    dx.check("dx");
}

static void check_pooling(cudnnPoolingMode_t mode, Sizes sizes, Sizes window, Sizes padding, Sizes stride) {
    about("pooling", {mode, int(window.size())});
    cudnnPoolingDescriptor_t pooling;
    cudnnCreatePoolingDescriptor(&pooling);
    OK(cudnnSetPoolingNdDescriptor(pooling, mode, CUDNN_PROPAGATE_NAN, window.size(), window.data(), padding.data(), stride.data()));
    Tensor x(type, sizes, layout), dx(type, sizes, layout);
    OK(cudnnGetPoolingNdForwardOutputDim(pooling, x.descriptor, sizes.size(), sizes.data()));
    EXPECT(sizes[2] == (x.sizes[2] + 2 * padding[0] - window[0]) / stride[0] + 1);
    Tensor y(type, sizes, layout), dy(type, sizes, layout);
    y.begin_result(0);
    run(is_captured, [&] {
        OK(cudnnPoolingForward(handle, pooling, Scale(type, 1), T(x), Scale(type, 0), T(y)));
        OK(cudnnPoolingBackward(handle, pooling, Scale(type, 2), T(y), T(dy), T(x), Scale(type, 1), T(dx)));
    });
    each_index(sizes, [&](Index out) {
        std::vector<Index> taken;
        int count = 0;
        each_index(window, [&](Index tap) {
            Index in = out;
            count++;
            for (size_t i = 0; i < window.size(); i++)
                if (in[2 + i] = out[2 + i] * stride[i] - padding[i] + tap[i]; in[2 + i] < 0 || in[2 + i] >= x.sizes[2 + i]) return;
            if (mode != CUDNN_POOLING_MAX || taken.empty()) taken.push_back(in);
            else if (x[in] > x[taken[0]]) taken[0] = in;
        });
        if (mode != CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING) count = taken.size();
        for (Index in : taken) y[out] += x[in] / count, dx[in] += 2 * dy[out] / count;
    });
    y.check("y");
    dx.check("dx");
    cudnnDestroyPoolingDescriptor(pooling);
}

static void check_normalisation(cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fusion, Sizes sizes, bool saves) {
    about("normalisation", {mode, fusion, sizes[0], saves});
    const double epsilon = 0.01, factor = 0.25;
    bool adds = fusion == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION, rectifies = fusion != CUDNN_BATCHNORM_OPS_BN;
    Tensor x(type, sizes, layout), z(type, sizes, layout), y(type, sizes, layout), dy(type, sizes, layout), dx(type, sizes, layout), dz(type, sizes, layout);
    x.fill([&](Index i) { return x[i] + 30 * (i[1] % 2); });
    Sizes channels = mode == CUDNN_BATCHNORM_PER_ACTIVATION ? sizes : Sizes(sizes.size(), 1);
    channels[0] = 1, channels[1] = sizes[1];
    auto parameter = [&] { return Tensor(parameter_type(), channels); };
    Tensor scale = parameter(), bias = parameter(), running_mean = parameter(), running_variance = parameter(), mean = parameter();
    Tensor variance = parameter(), inverse = parameter(), dscale = parameter(), dbias = parameter();
    OK(cudnnDeriveBNTensorDescriptor(scale.descriptor, x.descriptor, mode));
    running_variance.fill([](Index) { return pick(1, 4); });
    Scale one(type, 1), zero(type, 0);

    OK(cudnnBatchNormalizationForwardInference(handle, mode, Scale(type, 2), one, T(x), T(y), T(scale), bias.data, running_mean.data, running_variance.data, epsilon));
    each_index(sizes, [&](Index i) { y[i] += 2 * (scale[i] * (x[i] - running_mean[i]) / sqrt(running_variance[i] + epsilon) + bias[i]); });
    y.check("the inferred y");

    for (Tensor *result : {&y, &dx, &dz, &mean, &variance, &dscale, &dbias}) result->begin_result(0);
    static void *room;
    const size_t bytes = 1 << 22;
    if (!room) cudaMalloc(&room, 2 * bytes);
    void *reserve = (char *)room + bytes, *saved_mean = saves ? mean.data : nullptr, *saved_inverse = saves ? inverse.data : nullptr;
    cudnnActivationDescriptor_t relu = rectifies ? activation(CUDNN_ACTIVATION_RELU) : nullptr;
    run(is_captured, [&] {
        if (!rectifies) {
            OK(cudnnBatchNormalizationForwardTraining(handle, mode, one, zero, T(x), T(y), T(scale), bias.data, factor, running_mean.data, running_variance.data, epsilon, saved_mean, saved_inverse));
            OK(cudnnBatchNormalizationBackward(handle, mode, one, zero, one, zero, T(x), T(dy), T(dx), T(scale), dscale.data, dbias.data, epsilon, saved_mean, saved_inverse));
            return;
        }
        OK(cudnnBatchNormalizationForwardTrainingEx(handle, mode, fusion, one, zero, T(x), T(z), T(y), T(scale), bias.data, factor, running_mean.data, running_variance.data, epsilon, saved_mean, saved_inverse, relu, room, bytes, reserve, bytes));
        OK(cudnnBatchNormalizationBackwardEx(handle, mode, fusion, one, zero, one, zero, T(x), T(y), T(dy), T(dz), T(dx), T(scale), bias.data, dscale.data, dbias.data, epsilon, saved_mean, saved_inverse, relu, room, bytes, reserve, bytes));
    });
    double count = 1;
    for (size_t i = 0; i < sizes.size(); i++) count *= sizes[i] / channels[i];
    each_index(sizes, [&](Index i) { mean[i] += x[i] / count; });
    each_index(sizes, [&](Index i) { variance[i] += pow(x[i] - mean[i], 2) / count; });
    each_index(channels, [&](Index i) {
        inverse[i] = 1 / sqrt(variance[i] + epsilon);
        running_mean[i] += factor * (mean[i] - running_mean[i]);
        running_variance[i] += factor * (variance[i] * count / (count - 1) - running_variance[i]);
    });
    auto normal = [&](Index i) { return (x[i] - mean[i]) * inverse[i]; };
    each_index(sizes, [&](Index i) { y[i] = fmax(scale[i] * normal(i) + bias[i] + adds * z[i], rectifies ? 0 : -INFINITY); });
    y.check("y");
    each_index(sizes, [&](Index i) { dz[i] = rectifies && y[i] <= 0 ? 0 : dy[i], dbias[i] += dz[i], dscale[i] += dz[i] * normal(i); });
    each_index(sizes, [&](Index i) { dx[i] = scale[i] * inverse[i] * (dz[i] - (dbias[i] + normal(i) * dscale[i]) / count); });
    dx.check("dx"), dscale.check("dscale"), dbias.check("dbias"), running_mean.check("the running mean"), running_variance.check("the running variance");
    if (adds) dz.check("dz");
    if (saves) mean.check("the mean"), inverse.check("the inverse");
}

static void check_transformer() {
    about("transformer", {});
    const Sizes sizes = {2, 3, 5, 9};
    cudnnSpatialTransformerDescriptor_t transformer;
    cudnnCreateSpatialTransformerDescriptor(&transformer);
    OK(cudnnSetSpatialTransformerNdDescriptor(transformer, CUDNN_SAMPLER_BILINEAR, type, 4, sizes.data()));
    Tensor theta(type, {2, 2, 3}), dtheta(type, theta.sizes), grid(type, {2, 5, 9, 2}), dgrid(type, grid.sizes);
    Tensor x(type, {2, 3, 6, 4}, layout), dx(type, x.sizes, layout), y(type, sizes, layout), dy(type, sizes, layout);
    theta.fill([&](Index i) { return theta[i] / 2; });
    grid.begin_result(0), dtheta.begin_result(0);
    OK(cudnnSpatialTfGridGeneratorForward(handle, transformer, theta.data, grid.data));
    OK(cudnnSpatialTfGridGeneratorBackward(handle, transformer, dgrid.data, dtheta.data));
    each_index({2, 5, 9, 2, 3}, [&](Index i) {
        double source = i[4] == 0 ? i[2] / 4.0 - 1 : i[4] == 1 ? i[1] / 2.0 - 1 : 1;
        grid[i] += theta[{i[0], i[3], i[4]}] * source, dtheta[{i[0], i[3], i[4]}] += dgrid[i] * source;
    });
    grid.check("the grid"), dtheta.check("dtheta");

    grid.fill([&](Index i) { return grid[i] + 1 / 64.0; }); // off the pixels, where there is no one gradient
    y.begin_result(0), dgrid.begin_result(0);
    Scale one(type, 1), zero(type, 0);
    run(is_captured, [&] {
        OK(cudnnSpatialTfSamplerForward(handle, transformer, one, T(x), grid.data, zero, T(y)));
        OK(cudnnSpatialTfSamplerBackward(handle, transformer, one, T(x), one, T(dx), one, T(dy), grid.data, zero, dgrid.data));
    });
    each_index(sizes, [&](Index out) {
        Index across = {out[0], out[2], out[3], 0}, down = {out[0], out[2], out[3], 1};
        each_index({6, 4}, [&](Index pixel) {
            Index in = {out[0], out[1], pixel[0], pixel[1]};
            double right = (grid[across] + 1) * 1.5 - pixel[1], below = (grid[down] + 1) * 2.5 - pixel[0];
            if (fabs(right) >= 1 || fabs(below) >= 1) return;
            y[out] += x[in] * (1 - fabs(right)) * (1 - fabs(below));
            dx[in] += dy[out] * (1 - fabs(right)) * (1 - fabs(below));
            dgrid[across] -= copysign(1.5, right) * dy[out] * x[in] * (1 - fabs(below));
            dgrid[down] -= copysign(2.5, below) * dy[out] * x[in] * (1 - fabs(right));
        });
    });
    y.check("y"), dx.check("dx"), dgrid.check("dgrid");
    cudnnDestroySpatialTransformerDescriptor(transformer);
}

int main() {
    begin_tests();
    for (cudnnDataType_t each_type : types)
        for (Layout each_layout : {NCHW, NHWC}) {
            type = each_type, layout = each_layout, is_captured = layout == NHWC;
            check_arithmetic();
            check_activations();
            for (cudnnSoftmaxAlgorithm_t algorithm : {CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_LOG})
                for (cudnnSoftmaxMode_t mode : {CUDNN_SOFTMAX_MODE_INSTANCE, CUDNN_SOFTMAX_MODE_CHANNEL}) check_softmax(algorithm, mode);
            for (cudnnPoolingMode_t mode : {CUDNN_POOLING_MAX, CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING, CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING}) {
                check_pooling(mode, {2, 3, 9, 8}, {3, 2}, {1, 0}, {2, 3});
                check_pooling(mode, {1, 2, 4, 5, 6}, {2, 3, 3}, {0, 1, 1}, {1, 2, 1});
            }
            check_normalisation(CUDNN_BATCHNORM_SPATIAL, CUDNN_BATCHNORM_OPS_BN, {5, 3, 33, 31}, true);
            check_normalisation(CUDNN_BATCHNORM_SPATIAL, CUDNN_BATCHNORM_OPS_BN, {2, 70, 2, 3, 4}, false);
            check_normalisation(CUDNN_BATCHNORM_PER_ACTIVATION, CUDNN_BATCHNORM_OPS_BN, {9, 5, 3, 2}, true);
            if (type == CUDNN_DATA_HALF && layout == NHWC)
                for (cudnnBatchNormOps_t fusion : {CUDNN_BATCHNORM_OPS_BN_ACTIVATION, CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION})
                    check_normalisation(CUDNN_BATCHNORM_SPATIAL_PERSISTENT, fusion, {4, 32, 7, 7}, true);
            if (type != CUDNN_DATA_BFLOAT16) check_transformer(); // which NVIDIA lacks
        }
    return end_tests();
}
