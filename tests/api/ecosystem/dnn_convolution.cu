// cuDNN's convolutions against plain sums, through both of its interfaces. An argument gives the number of random cases.
// NVIDIA's cuDNN lacks some of them, such as doubles with gaps, and the bias's gradient in bfloat16.
#include "dnn.cuh"

#include <cstdlib>
#include <initializer_list>

enum Pass { FORWARD, DATA, FILTER };

struct Shape {
    int images, groups, inputs, outputs; // the last two in each group
    Sizes sides, window, stride, dilation, padding, end_padding = padding;
    bool flips = false;

    Sizes sizes(int first, int second, Sizes rest) const { return rest.insert(rest.begin(), {first, second}), rest; }
    Sizes output_sides() const {
        Sizes places;
        for (size_t i = 0; i < sides.size(); i++)
            places.push_back((sides[i] + padding[i] + end_padding[i] - (window[i] - 1) * dilation[i] - 1) / stride[i] + 1);
        return places;
    }
};

struct Case : Shape {
    Tensor x, w, y;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t form;

    Case(Shape shape, cudnnDataType_t type, Layout layout)
        : Shape(shape), x(type, sizes(images, groups * inputs, sides), layout),
          w(type, sizes(groups * outputs, inputs, window), layout == NHWC ? NHWC : NCHW),
          y(type, sizes(images, groups * outputs, output_sides()), layout) {
        subject = listed("type, layout, groups, flips", {type, layout, groups, flips}) + listed("x", x.sizes) + listed("w", w.sizes) +
                  listed("stride", stride) + listed("dilation", dilation) + listed("padding", padding) + listed("and", end_padding);
        cudnnCreateFilterDescriptor(&filter);
        cudnnCreateConvolutionDescriptor(&form);
        if (sides.size() == 1) return;
        OK(cudnnSetFilterNdDescriptor(filter, type, layout == NHWC ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW, w.sizes.size(), w.sizes.data()));
        OK(cudnnSetConvolutionNdDescriptor(form, sides.size(), padding.data(), stride.data(), dilation.data(), mode(), sum_type()));
        OK(cudnnSetConvolutionGroupCount(form, groups));
    }
    ~Case() { cudnnDestroyFilterDescriptor(filter), cudnnDestroyConvolutionDescriptor(form); }

    cudnnConvolutionMode_t mode() const { return flips ? CUDNN_CONVOLUTION : CUDNN_CROSS_CORRELATION; }
    cudnnDataType_t sum_type() const { return x.type == CUDNN_DATA_DOUBLE ? x.type : CUDNN_DATA_FLOAT; }
    Tensor &result(Pass pass) { return pass == FORWARD ? y : pass == DATA ? x : w; }

    void add_terms(Pass pass, double alpha) {
        each_index(y.sizes, [&](Index out) {
            each_index(sizes(1, inputs, window), [&](Index tap) {
                Index in = {out[0], out[1] / outputs * inputs + tap[1]};
                for (size_t i = 0; i < sides.size(); i++) {
                    in[2 + i] = out[2 + i] * stride[i] - padding[i] + (flips ? window[i] - 1 - tap[2 + i] : tap[2 + i]) * dilation[i];
                    if (in[2 + i] < 0 || in[2 + i] >= sides[i]) return;
                }
                tap[0] = out[1];
                if (pass == FORWARD) y[out] += alpha * x[in] * w[tap];
                if (pass == DATA) x[in] += alpha * y[out] * w[tap];
                if (pass == FILTER) w[tap] += alpha * x[in] * y[out];
            });
        });
    }

    template <class F> void check(Pass pass, double alpha, double beta, F calls) {
        result(pass).begin_result(beta);
        run(!pick(0, 3), calls);
        add_terms(pass, alpha);
        result(pass).check(pass == FORWARD ? "y" : pass == DATA ? "dx" : "dw");
        result(pass).fill([](Index) { return pick(-8, 8) / 4.0; });
    }

    void add_fused(double z_scale, Tensor &z, Tensor &bias) {
        add_terms(FORWARD, 1);
        each_index(y.sizes, [&](Index i) { y[i] = fmax(y[i] + z_scale * z[i] + bias[i], 0); });
        y.check("the fused y");
    }
};

static void *workspace;
static const size_t workspace_bytes = 64 << 20;

static void check_plain_calls(Case &c) {
    Sizes sizes(c.y.sizes.size());
    OK(cudnnGetConvolutionNdForwardOutputDim(c.form, c.x.descriptor, c.filter, sizes.size(), sizes.data()));
    EXPECT(sizes == c.y.sizes);
    Scale alpha(c.x.type, pick(0, 1) ? 1 : -0.5), beta(c.x.type, pick(0, 1) * 0.25);
    cudnnConvolutionFwdAlgoPerf_t forward;
    cudnnConvolutionBwdDataAlgoPerf_t data;
    cudnnConvolutionBwdFilterAlgoPerf_t filter;
    int count;
    size_t bytes = SIZE_MAX;
    OK(cudnnGetConvolutionForwardAlgorithm_v7(handle, c.x.descriptor, c.filter, c.form, c.y.descriptor, 1, &count, &forward));
    OK(cudnnGetConvolutionBackwardDataAlgorithm_v7(handle, c.filter, c.y.descriptor, c.form, c.x.descriptor, 1, &count, &data));
    OK(cudnnGetConvolutionBackwardFilterAlgorithm_v7(handle, c.x.descriptor, c.y.descriptor, c.form, c.filter, 1, &count, &filter));
    OK(cudnnGetConvolutionForwardWorkspaceSize(handle, c.x.descriptor, c.filter, c.form, c.y.descriptor, forward.algo, &bytes));
    EXPECT(count == 1 && bytes <= workspace_bytes);
    c.check(FORWARD, alpha.wide, beta.wide, [&] {
        OK(cudnnConvolutionForward(handle, alpha, T(c.x), c.filter, c.w.data, c.form, forward.algo, workspace, workspace_bytes, beta, T(c.y)));
    });
    c.check(DATA, alpha.wide, beta.wide, [&] {
        OK(cudnnConvolutionBackwardData(handle, alpha, c.filter, c.w.data, T(c.y), c.form, data.algo, workspace, workspace_bytes, beta, T(c.x)));
    });
    c.check(FILTER, alpha.wide, beta.wide, [&] {
        OK(cudnnConvolutionBackwardFilter(handle, alpha, T(c.x), T(c.y), c.form, filter.algo, workspace, workspace_bytes, beta, c.filter, c.w.data));
    });
    Tensor bias(c.y.type, c.sizes(1, c.y.sizes[1], Sizes(c.sides.size(), 1)));
    bias.begin_result(beta.wide);
    OK(cudnnConvolutionBackwardBias(handle, alpha, T(c.y), beta, T(bias)));
    each_index(c.y.sizes, [&](Index i) { bias[i] += alpha.wide * c.y[i]; });
    bias.check("the bias's gradient");
}

// A backend descriptor.
struct Part {
    cudnnBackendDescriptor_t raw;
    explicit Part(cudnnBackendDescriptorType_t kind) { OK(cudnnBackendCreateDescriptor(kind, &raw)); }
    Part(Part &&other) : raw(other.raw) { other.raw = nullptr; }
    ~Part() { if (raw) cudnnBackendDestroyDescriptor(raw); }
    template <class V> Part &&set(int name, cudnnBackendAttributeType_t type, std::vector<V> values) {
        OK(cudnnBackendSetAttribute(raw, cudnnBackendAttributeName_t(name), type, values.size(), values.data()));
        return std::move(*this);
    }
    template <class V> Part &&set(int name, cudnnBackendAttributeType_t type, V value) { return set(name, type, std::vector<V>{value}); }
    Part &&set(int name, const Sizes &numbers) { return set(name, CUDNN_TYPE_INT64, std::vector<int64_t>(numbers.begin(), numbers.end())); }
    Part &&set(int name, const Part &part) { return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.raw); }
    Part &&scale(int name, Scale value) { return value.is_wide ? set(name, CUDNN_TYPE_DOUBLE, value.wide) : set(name, CUDNN_TYPE_FLOAT, value.narrow); }
    Part done() { return OK(cudnnBackendFinalize(raw)), std::move(*this); }
};

static Part tensor_part(const Tensor &tensor, int id, char is_virtual = false) {
    return Part(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, is_virtual ? CUDNN_DATA_FLOAT : tensor.type)
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.sizes).set(CUDNN_ATTR_TENSOR_STRIDES, tensor.strides)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, Sizes{id}).set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, Sizes{16})
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual).done();
}

// Each pass's attributes are alpha, beta, the convolution, w, x and y, in that order.
static Part convolution_part(Case &c, Pass pass, double alpha, double beta, const Part &y) {
    const cudnnBackendDescriptorType_t kinds[] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
        CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR};
    int first = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA + 6 * pass;
    Part form = Part(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
        .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, c.sum_type())
        .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, c.mode())
        .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, Sizes{int(c.sides.size())})
        .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, c.padding).set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, c.end_padding)
        .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, c.dilation).set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, c.stride).done();
    return Part(kinds[pass]).scale(first, {c.x.type, alpha}).scale(first + 1, {c.x.type, beta}).set(first + 2, form)
        .set(first + 3, tensor_part(c.w, 'w')).set(first + 4, tensor_part(c.x, 'x')).set(first + 5, y).done();
}

static Part pointwise_part(cudnnPointwiseMode_t mode, const Part &x, const Part &y, const Part *b = nullptr, float b_scale = 1) {
    Part form = Part(CUDNN_BACKEND_POINTWISE_DESCRIPTOR).set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT).done();
    Part operation = Part(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR).set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, form)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x).set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y);
    if (b) operation.set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, *b).set(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, CUDNN_TYPE_FLOAT, b_scale);
    return operation.done();
}

static Part open_graph(std::vector<cudnnBackendDescriptor_t> operations) {
    return Part(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR).set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, operations);
}

static Part plan_for(const Part &graph) {
    Part heuristics = Part(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR).set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A).done();
    Part configuration(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count = 0;
    OK(cudnnBackendGetAttribute(heuristics.raw, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &configuration.raw));
    EXPECT(count >= 1);
    return Part(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR).set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration).done();
}

static Part pack_of(const Sizes &ids, std::vector<void *> pointers) {
    return Part(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR).set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers)
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace).done();
}

static void check_backend_pass(Case &c, Pass pass, double alpha, double beta) {
    Part plan = plan_for(open_graph({convolution_part(c, pass, alpha, beta, tensor_part(c.y, 'y')).raw}).done());
    Part pack = pack_of({'y', 'x', 'w'}, {c.y.data, c.x.data, c.w.data});
    c.check(pass, alpha, beta, [&] { OK(cudnnBackendExecute(handle, plan.raw, pack.raw)); });
}

static void check_backend(Case &c) {
    for (Pass pass : {FORWARD, DATA, FILTER}) check_backend_pass(c, pass, pick(1, 2), pick(0, 1) * -0.5);
}

static void check_fused(Shape shape, cudnnDataType_t type, Layout layout) {
    Case c(shape, type, layout);
    Tensor z(type, c.y.sizes, layout), bias(type, {1, c.y.sizes[1], 1, 1});
    cudnnActivationDescriptor_t relu;
    cudnnCreateActivationDescriptor(&relu);
    cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0);
    c.y.begin_result(0);
    OK(cudnnConvolutionBiasActivationForward(handle, Scale(type, 1), T(c.x), c.filter, c.w.data, c.form, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
                                             workspace, workspace_bytes, Scale(type, 2), T(z), T(bias), relu, T(c.y)));
    c.add_fused(2, z, bias);
    cudnnDestroyActivationDescriptor(relu);

    Part sum = tensor_part(c.y, 1, true), added = tensor_part(c.y, 2, true), biased = tensor_part(c.y, 3, true);
    Part z_part = tensor_part(z, 'z'), bias_part = tensor_part(bias, 'b');
    Part plan = plan_for(open_graph({convolution_part(c, FORWARD, 1, 0, sum).raw, pointwise_part(CUDNN_POINTWISE_ADD, sum, added, &z_part, -3).raw,
                                     pointwise_part(CUDNN_POINTWISE_ADD, added, biased, &bias_part).raw,
                                     pointwise_part(CUDNN_POINTWISE_RELU_FWD, biased, tensor_part(c.y, 'y')).raw}).done());
    c.y.begin_result(0);
    OK(cudnnBackendExecute(handle, plan.raw, pack_of({'x', 'w', 'z', 'b', 'y'}, {c.x.data, c.w.data, z.data, bias.data, c.y.data}).raw));
    c.add_fused(-3, z, bias);
}

static void check_searches_and_mistakes(Shape shape) {
    Case c(shape, CUDNN_DATA_FLOAT, NCHW);
    cudnnConvolutionFwdAlgoPerf_t found[2];
    int count = 0;
    OK(cudnnFindConvolutionForwardAlgorithm(handle, c.x.descriptor, c.filter, c.form, c.y.descriptor, 2, &count, found));
    EXPECT(count >= 1 && found->status == CUDNN_STATUS_SUCCESS && found->time > 0);
    Scale one(c.x.type, 1);
    auto forward = [&](cudnnTensorDescriptor_t y, void *x) {
        return cudnnConvolutionForward(handle, one, c.x.descriptor, x, c.filter, c.w.data, c.form, found->algo, workspace, workspace_bytes, one, y, c.y.data);
    };
    EXPECT(CUDNN_STATUS_CATEGORY(forward(c.x.descriptor, c.x.data)) == CUDNN_STATUS_BAD_PARAM);
    EXPECT(CUDNN_STATUS_CATEGORY(forward(nullptr, c.x.data)) == CUDNN_STATUS_BAD_PARAM);
    EXPECT(CUDNN_STATUS_CATEGORY(forward(c.y.descriptor, nullptr)) == CUDNN_STATUS_BAD_PARAM);
    EXPECT(CUDNN_STATUS_CATEGORY(cudnnSetConvolution2dDescriptor(c.form, 0, 0, 0, 1, 1, 1, c.mode(), c.sum_type())) == CUDNN_STATUS_BAD_PARAM);
    EXPECT(CUDNN_STATUS_CATEGORY(cudnnBackendFinalize(Part(CUDNN_BACKEND_TENSOR_DESCRIPTOR).raw)) == CUDNN_STATUS_BAD_PARAM);
    c.y.check("y after the mistakes");
}

// What twinwarp lacks must not be taken for something else.
static void check_refusals(Shape shape) {
    Case c(shape, CUDNN_DATA_FLOAT, NHWC);
    Part sum = tensor_part(c.y, 1, true);
    Part graph = open_graph({convolution_part(c, FORWARD, 1, 0, sum).raw, pointwise_part(CUDNN_POINTWISE_TANH_FWD, sum, tensor_part(c.y, 'y')).raw});
    cudnnRNNDescriptor_t recurrent;
    EXPECT(cudnnBackendFinalize(graph.raw) == CUDNN_STATUS_NOT_SUPPORTED);
    EXPECT(cudnnCreateRNNDescriptor(&recurrent) == CUDNN_STATUS_NOT_SUPPORTED);
}

static Shape random_shape(bool is_for_backend) {
    const int channels[] = {1, 1, 2, 3, 8, 8, 16, 20};
    Shape shape = {pick(1, 3), pick(0, 1) ? 1 : pick(2, 3), channels[pick(0, 7)], channels[pick(0, 7)]};
    shape.flips = !pick(0, 3);
    for (int count = pick(is_for_backend ? 1 : 2, 3), i = 0; i < count; i++) {
        int window = pick(1, count == 3 ? 3 : 5), dilation = pick(0, 2) ? 1 : pick(2, 3), padding = pick(0, 2);
        shape.window.push_back(window), shape.dilation.push_back(dilation), shape.stride.push_back(pick(0, 1) ? 1 : pick(2, 4));
        shape.padding.push_back(padding), shape.end_padding.push_back(is_for_backend ? pick(padding, 2) : padding);
        shape.sides.push_back(std::max((window - 1) * dilation + 1 - 2 * padding, 1) + pick(0, count == 3 ? 2 : 8));
    }
    return shape;
}

int main(int count, char **words) {
    begin_tests();
    cudaMalloc(&workspace, workspace_bytes);
    const Shape small = {2, 1, 8, 16, {6, 8}, {3, 3}, {1, 1}, {1, 1}, {1, 1}};
    const Shape depthwise = {3, 8, 1, 1, {24, 20}, {3, 3}, {1, 1}, {1, 1}, {1, 1}};
    const Shape wide_depthwise = {1, 96, 1, 1, {56, 52}, {3, 2}, {1, 1}, {1, 1}, {1, 1}};
    const Shape pointwise = {2, 1, 32, 24, {4, 8}, {1, 1}, {1, 1}, {1, 1}, {0, 0}};
    const Shape stem = {1, 1, 3, 16, {16, 16}, {7, 7}, {2, 2}, {1, 1}, {3, 3}};
    const Shape colours = {2, 1, 3, 32, {44, 42}, {7, 7}, {2, 2}, {1, 1}, {3, 3}};
    const Shape large = {2, 1, 72, 56, {17, 15}, {3, 3}, {1, 1}, {1, 1}, {1, 1}};
    for (Layout layout : {NCHW, NHWC}) {
        for (const Shape &shape : {depthwise, pointwise, stem}) {
            Case c(shape, CUDNN_DATA_HALF, layout);
            check_plain_calls(c);
        }
        check_fused(layout == NCHW ? small : depthwise, types[layout], layout);
    }
    for (cudnnDataType_t type : {CUDNN_DATA_FLOAT, CUDNN_DATA_BFLOAT16}) {
        Case c(large, type, NCHW);
        check_backend(c);
        for (Layout layout : {NCHW, NHWC}) {
            Case padded(colours, type, layout);
            for (Pass pass : {FORWARD, DATA, FILTER}) check_backend_pass(padded, pass, 1, 0);
        }
    }
    Case wide(wide_depthwise, CUDNN_DATA_FLOAT, NHWC);
    check_backend(wide);
    check_searches_and_mistakes(small);
    for (int i = 0; i < (count > 1 ? atoi(words[1]) : 24); i++) {
        bool is_for_backend = i / 4 % 2;
        Case c(random_shape(is_for_backend), types[i % 4], Layout(pick(NCHW, GAPPED)));
        is_for_backend ? check_backend(c) : check_plain_calls(c);
    }
    check_refusals(small);
    return end_tests();
}
