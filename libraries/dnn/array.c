// Tensors and filters as the kernels need them, however they were described.
#include "libraries/dnn/dnn.h"

enum number_type number_type_of(struct call *call, int data_type) {
    switch (data_type) {
    case DATA_DOUBLE: return NUMBER_F64;
    case DATA_HALF: return NUMBER_F16;
    case DATA_BFLOAT16: return NUMBER_BF16;
    default:
        SUPPORT(call, data_type == DATA_FLOAT,
                "twinwarp's cuDNN has float, double, half and bfloat16, but not data type %d", data_type);
        return NUMBER_F32;
    }
}

struct array array_of(struct call *call, int data_type, int64_t rank, const int64_t *extents, const int64_t *strides) {
    const double most_elements = 0x1p48;
    struct array array = {0};
    REQUIRE(call, rank >= 1 && rank <= MOST_RANK, "a tensor or filter needs from 1 to %d dimensions", MOST_RANK);
    array.type = number_type_of(call, data_type);
    double count = 1, span = 1;
    for (int64_t i = 0; !call->outcome && i < rank; i++) {
        REQUIRE(call, extents[i] > 0 && strides[i] >= 0, "a size is not positive, or a stride is negative");
        count *= (double)extents[i];
        span += ((double)extents[i] - 1) * (double)strides[i];
        SUPPORT(call, extents[i] <= INT32_MAX && MAX(count, span) < most_elements, "a tensor is too large");
    }
    array.rank = call->outcome ? 0 : rank;
    for (unsigned i = 0; i < MOST_RANK; i++) {
        array.extents[i] = i < array.rank ? extents[i] : 1;
        array.strides[i] = array.extents[i] > 1 ? strides[i] : 0;
    }
    return array;
}

uint64_t array_span(const struct array *array) {
    uint64_t span = 1;
    for (unsigned i = 0; i < array->rank; i++) span += (array->extents[i] - 1) * labs(array->strides[i]);
    return span;
}

struct array array_at(struct call *call, struct array array, const void *pointer) {
    array.address = (uintptr_t)pointer;
    array.buffer = call_borrow_array(call, pointer, array_span(&array), number_bytes(array.type));
    return array;
}

double scale_for(struct call *call, const struct array *array, const void *scale) {
    if (!REQUIRE(call, scale, "a pointer to a scale or a value is NULL")) return 0;
    return array->type == NUMBER_F64 ? *(const double *)scale : *(const float *)scale;
}

struct blend blend_for(struct call *call, const struct array *array, const void *alpha, const void *beta) {
    return (struct blend){scale_for(call, array, alpha), scale_for(call, array, beta)};
}

void require_same_planes(struct call *call, const struct array *a, const struct array *b) {
    REQUIRE(call,
            a->type == b->type && a->extents[IMAGE] == b->extents[IMAGE] && a->extents[CHANNEL] == b->extents[CHANNEL],
            "its tensors need the same type, and the same numbers of images and of channels");
    require_narrow(call, MAX(array_span(a), array_span(b)));
}

void require_broadcast(struct call *call, const struct array *part, const struct array *whole) {
    for (unsigned i = 0; i < MOST_RANK; i++)
        REQUIRE(call, part->extents[i] == 1 || part->extents[i] == whole->extents[i],
                "dimension %u has the size %ld in one tensor, and %ld in another", i, part->extents[i],
                whole->extents[i]);
}
