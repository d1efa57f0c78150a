// Reads a graph of operations as one convolution, whose epilogue does the operations that follow it.
#include "libraries/dnn/backend/backend.h"

#include <float.h>

#define PATTERN                                                                                                        \
    "twinwarp's graphs are one convolution, then at most two additions, and then ReLU or GELU's form with tanh"

enum pointwise_mode { ADDITION = 0, COPY = 21, RECTIFIER = 100, GELU_WITH_TANH = 107 };

static const struct operation_names {
    enum descriptor_kind kind;
    enum attribute_name alpha, beta, convolution, x, w, y, result;
} operations[PASSES] = {
#define NAMES(kind, result)                                                                                            \
    { KIND_##kind, kind##_ALPHA, kind##_BETA, kind##_CONV_DESC, kind##_X, kind##_W, kind##_Y, kind##_##result }
    [FORWARD] = NAMES(FORWARD_OPERATION, Y),
    [DATA_GRADIENT] = NAMES(DATA_OPERATION, X),
    [FILTER_GRADIENT] = NAMES(FILTER_OPERATION, W),
};

struct reader {
    struct call *call;
    const struct descriptor *graph, *pack;
    struct convolution convolution;
    const struct descriptor *latest; // the tensor that holds the result so far
};

static bool is_same_tensor(const struct descriptor *a, const struct descriptor *b) {
    return a->kind == KIND_TENSOR && whole_of(a, TENSOR_UNIQUE_ID) == whole_of(b, TENSOR_UNIQUE_ID);
}

static const void *pointer_for(const struct reader *reader, const struct descriptor *tensor) {
    int64_t id = whole_of(tensor, TENSOR_UNIQUE_ID);
    for (size_t i = 0; i < value_count(reader->pack, VARIANT_PACK_UNIQUE_IDS); i++)
        if (whole_at(reader->pack, VARIANT_PACK_UNIQUE_IDS, i) == id)
            return (const void *)whole_at(reader->pack, VARIANT_PACK_DATA_POINTERS, i);
    REQUIRE(reader->call, false, "the variant pack lacks the tensor with the ID %ld", id);
    return NULL;
}

// The groups may have a dimension of their own, which is joined to the channels that follow it.
static struct array array_in_graph(const struct reader *reader, const struct descriptor *tensor, bool is_filter) {
    int64_t rank = (int64_t)value_count(tensor, TENSOR_DIMENSIONS), extents[MOST_RANK] = {0}, strides[MOST_RANK] = {0};
    bool has_groups = rank == FIRST_SIDE + reader->convolution.sides + 1;
    unsigned groups_at = is_filter ? 0 : CHANNEL;
    for (unsigned i = 0; i < MOST_RANK; i++) {
        extents[i] = whole_at(tensor, TENSOR_DIMENSIONS, i + (has_groups && i >= groups_at));
        strides[i] = whole_at(tensor, TENSOR_STRIDES, i + (has_groups && i >= groups_at));
    }
    int64_t groups = has_groups ? whole_at(tensor, TENSOR_DIMENSIONS, groups_at) : 1;
    int64_t group_stride = whole_at(tensor, TENSOR_STRIDES, groups_at), joined_stride;
    if (groups != 1) {
        if (extents[groups_at] == 1) strides[groups_at] = group_stride;
        SUPPORT(reader->call,
                !__builtin_mul_overflow(extents[groups_at], strides[groups_at], &joined_stride) &&
                    joined_stride == group_stride &&
                    !__builtin_mul_overflow(extents[groups_at], groups, &extents[groups_at]),
                "each group's channels must follow the last group's in memory");
    }
    REQUIRE(reader->call, value_count(tensor, TENSOR_STRIDES) == (size_t)rank,
            "a tensor needs a stride for each dimension");
    SUPPORT(reader->call, !whole_of(tensor, TENSOR_IS_VIRTUAL) && !whole_of(tensor, TENSOR_IS_BY_VALUE), PATTERN);
    struct array array =
        array_of(reader->call, (int)whole_of(tensor, TENSOR_DATA_TYPE), rank - has_groups, extents, strides);
    return reader->pack ? array_at(reader->call, array, pointer_for(reader, tensor)) : array;
}

static int slide_number(struct call *call, const struct descriptor *form, enum attribute_name name, size_t side) {
    int64_t number = whole_at(form, name, side);
    return SUPPORT(call, number == (int)number, "a padding, stride or dilation is 2^31 or more") ? (int)number : 0;
}

static void read_form(struct reader *reader, const struct descriptor *form) {
    struct call *call = reader->call;
    struct convolution *convolution = &reader->convolution;
    convolution->sides = slide_number(call, form, CONVOLUTION_SPATIAL_DIMS, 0);
    convolution->mode = (int)whole_of(form, CONVOLUTION_CONV_MODE);
    for (size_t i = 0; i < MOST_SIDES; i++)
        convolution->slides[i] = (struct slide){slide_number(call, form, CONVOLUTION_PRE_PADDINGS, i),
                                                slide_number(call, form, CONVOLUTION_POST_PADDINGS, i),
                                                slide_number(call, form, CONVOLUTION_FILTER_STRIDES, i),
                                                slide_number(call, form, CONVOLUTION_DILATIONS, i)};
    check_slides(call, convolution->slides, convolution->sides);
    if (call->outcome) convolution->sides = 0;
}

// The value so far is multiplied by `scale`. An addition takes the place of the addend, and the next that of the bias.
static void read_pointwise(struct reader *reader, const struct descriptor *operation, bool is_swapped) {
    struct convolution *convolution = &reader->convolution;
    const struct descriptor *form = part_of(operation, POINTWISE_OPERATION_PW_DESCRIPTOR);
    int64_t mode = whole_of(form, POINTWISE_MODE);
    double scales[] = {real_of(operation, POINTWISE_OPERATION_ALPHA1, 1),
                       real_of(operation, POINTWISE_OPERATION_ALPHA2, 1)};
    double scale = scales[is_swapped], other_scale = scales[!is_swapped];
    bool fits = convolution->activation == NO_ACTIVATION && (scale == 1 || !convolution->bias.rank);
    convolution->blend.alpha *= scale;
    convolution->blend.beta *= scale;
    if (mode == ADDITION) {
        struct array other = array_in_graph(
            reader, part_of(operation, is_swapped ? POINTWISE_OPERATION_XDESC : POINTWISE_OPERATION_BDESC), false);
        fits &= !convolution->addend.rank || (!convolution->bias.rank && other_scale == 1);
        if (!convolution->addend.rank) convolution->blend.beta = other_scale;
        *(convolution->addend.rank ? &convolution->bias : &convolution->addend) = other;
    } else if (mode == RECTIFIER) {
        fits &= real_of(form, POINTWISE_RELU_LOWER_CLIP, 0) == 0 &&
                real_of(form, POINTWISE_RELU_LOWER_CLIP_SLOPE, 0) == 0 &&
                real_of(form, POINTWISE_RELU_UPPER_CLIP, FLT_MAX) >= FLT_MAX;
        convolution->activation = RELU;
    } else if (mode != COPY) {
        fits &= mode == GELU_WITH_TANH;
        convolution->activation = GELU;
    }
    SUPPORT(reader->call, fits, PATTERN);
    reader->latest = part_of(operation, POINTWISE_OPERATION_YDESC);
}

// Reads the operation that takes the result so far.
static void follow(struct reader *reader) {
    for (size_t i = 0; i < value_count(reader->graph, OPERATIONGRAPH_OPS); i++) {
        const struct descriptor *operation = part_at(reader->graph, OPERATIONGRAPH_OPS, i);
        bool is_second = is_same_tensor(part_of(operation, POINTWISE_OPERATION_BDESC), reader->latest);
        if (!is_second && !is_same_tensor(part_of(operation, POINTWISE_OPERATION_XDESC), reader->latest)) continue;
        SUPPORT(reader->call, whole_of(reader->latest, TENSOR_IS_VIRTUAL), PATTERN);
        read_pointwise(reader, operation, is_second);
        return;
    }
    SUPPORT(reader->call, false, PATTERN);
}

static void read_convolution(struct reader *reader, const struct descriptor *operation, enum pass pass) {
    const struct operation_names *names = &operations[pass];
    struct convolution *convolution = &reader->convolution;
    double beta = real_of(operation, names->beta, 0);
    size_t count = value_count(reader->graph, OPERATIONGRAPH_OPS);
    *convolution = (struct convolution){pass, .blend = {real_of(operation, names->alpha, 1), beta}};
    read_form(reader, part_of(operation, names->convolution));
    SUPPORT(reader->call, count == 1 || beta == 0, "a convolution whose result is virtual needs a beta of 0");
    reader->latest = part_of(operation, names->result);
    for (size_t i = 1; i < count && !reader->call->outcome; i++) follow(reader);
    convolution->x =
        array_in_graph(reader, pass == DATA_GRADIENT ? reader->latest : part_of(operation, names->x), false);
    convolution->w =
        array_in_graph(reader, pass == FILTER_GRADIENT ? reader->latest : part_of(operation, names->w), true);
    convolution->y = array_in_graph(reader, pass == FORWARD ? reader->latest : part_of(operation, names->y), false);
    convolution->groups = convolution->x.extents[CHANNEL] / MAX(convolution->w.extents[CHANNEL], 1);
    if (count == 1) convolution->addend = *convolution_result(convolution);
    SUPPORT(reader->call, convolution->activation != GELU || convolution->x.type != NUMBER_F64,
            "its GELU is not for doubles");
    check_convolution(reader->call, convolution);
}

struct convolution convolution_of_graph(struct call *call, const struct descriptor *graph,
                                        const struct descriptor *pack) {
    struct reader reader = {call, graph, .pack = pack};
    for (size_t i = 0; i < value_count(graph, OPERATIONGRAPH_OPS) && !reader.latest; i++)
        for (enum pass pass = 0; pass < PASSES; pass++)
            if (part_at(graph, OPERATIONGRAPH_OPS, i)->kind == operations[pass].kind)
                read_convolution(&reader, part_at(graph, OPERATIONGRAPH_OPS, i), pass);
    SUPPORT(call, reader.latest, PATTERN);
    return reader.convolution;
}
