#include "libraries/blas/typed.h"

#include "device/memory/memory.h"

#include <math.h>

struct typed_matrix typed_transposed(struct typed_matrix matrix) {
    return (struct typed_matrix){matrix.pointer,     matrix.type,     matrix.columns,    matrix.rows,
                                 matrix.column_step, matrix.row_step, matrix.batch_step, matrix.is_listed};
}

bool find_number_type(enum data_type type, enum number_type *found) {
#define SAME(name)                                                                                                     \
    case DATA_##name: *found = NUMBER_##name; return true;
    switch (type) {
        // clang-format off
    SAME(F32) SAME(F64) SAME(F16) SAME(BF16) SAME(E4M3) SAME(E5M2) SAME(S8) SAME(S32)
    default: return false;
        // clang-format on
    }
}

enum data_type scalar_type_for(unsigned compute) {
    if (compute < COMPUTE_F16) return compute;
    switch (compute & ~1U) {
    case COMPUTE_F16: return DATA_F16;
    case COMPUTE_F64: return DATA_F64;
    case COMPUTE_S32: return DATA_S32;
    case COMPUTE_F32: return DATA_F32;
    default: return allows_short_floats(compute) || compute == COMPUTE_F32_EMULATED ? DATA_F32 : compute;
    }
}

// tf32 has a half's digits and a float's range, so it is at least as exact as either of those asks.
bool allows_short_floats(unsigned compute) {
    return compute == COMPUTE_F32_BY_F16 || compute == COMPUTE_F32_BY_BF16 || compute == COMPUTE_F32_BY_TF32;
}

static bool is_eight_bit_float(enum data_type type) { return type == DATA_E4M3 || type == DATA_E5M2; }

static bool suits(enum data_type factors, enum data_type output, enum data_type arithmetic) {
    switch (factors) {
    case DATA_F16:
        return (arithmetic == DATA_F16 && output == DATA_F16) ||
               (arithmetic == DATA_F32 && (output == DATA_F16 || output == DATA_F32));
    case DATA_BF16: return arithmetic == DATA_F32 && (output == DATA_BF16 || output == DATA_F32);
    case DATA_S8:
        return arithmetic == DATA_S32 ? output == DATA_S32 || output == DATA_S8
                                      : arithmetic == DATA_F32 && output == DATA_F32;
    case DATA_E4M3:
    case DATA_E5M2:
        return arithmetic == DATA_F32 &&
               (output == DATA_F32 || output == DATA_F16 || output == DATA_BF16 || is_eight_bit_float(output));
    case DATA_F32:
    case DATA_F64: return arithmetic == factors && output == factors;
    default: return false;
    }
}

bool is_known_mixture(const char *call, enum data_type a, enum data_type b, enum data_type output, unsigned compute) {
    bool is_known =
        (a == b || (is_eight_bit_float(a) && is_eight_bit_float(b))) && suits(a, output, scalar_type_for(compute));
    if (!is_known)
        say_error("%s: twinwarp has no product of the data types %d and %d, giving %d, with the compute type %u", call,
                  a, b, output, compute);
    return is_known;
}

struct product typed_product(struct call *call, struct typed_matrix a, struct typed_matrix b, int64_t batches,
                             enum data_type scalar_type) {
    call_check(call, MAX(MAX(a.rows, a.columns), MAX(b.columns, batches)) <= INT32_MAX, CALL_FAILED,
               "twinwarp's products have under 2^31 rows, columns and batches");
    struct product product = {{{1, {a.rows}}, {1, {b.columns}}, {1, {a.columns}}}, .batches = batches};
    find_number_type(scalar_type == DATA_F16 ? DATA_F32 : scalar_type, &product.scale_type);
    find_number_type(a.type, &product.factors[ROWS].values.type);
    find_number_type(b.type, &product.factors[COLUMNS].values.type);
    return product;
}

// From the element at `first`. The steps may run backwards.
static void check_matrix(struct call *call, struct typed_matrix matrix, int64_t first, unsigned bytes) {
    double down = (double)(matrix.rows - 1) * (double)matrix.row_step;
    double across = (double)(matrix.columns - 1) * (double)matrix.column_step;
    double count = fmin(fabs(down) + fabs(across) + 1, 0x1p60);
    uint64_t lowest = (uint64_t)first - (uint64_t)fmin(-fmin(down, 0) - fmin(across, 0), 0x1p60);
    call_reach(call, (const void *)((uintptr_t)matrix.pointer + lowest * bytes), (size_t)count, bytes);
}

struct tensor typed_tensor(struct call *call, const struct product *product, struct typed_matrix matrix, enum axis rows,
                           enum axis columns) {
    struct tensor tensor = {(uintptr_t)matrix.pointer, .is_listed = matrix.is_listed,
                            .batch_stride = matrix.is_listed || product->batches == 1 ? 0 : matrix.batch_step};
    call_check(call, find_number_type(matrix.type, &tensor.type), CALL_INVALID, "%d is not a data type that it takes",
               matrix.type);
    if (rows < AXES) tensor.strides[rows][0] = matrix.row_step;
    if (columns < AXES) tensor.strides[columns][0] = matrix.column_step;
    if (matrix.is_listed) {
        call_reach(call, matrix.pointer, product->batches, sizeof(void *));
        return tensor;
    }
    // The matrices of a batch need not share an allocation.
    check_matrix(call, matrix, 0, number_bytes(tensor.type));
    check_matrix(call, matrix, (int64_t)((uint64_t)tensor.batch_stride * (product->batches - 1)),
                 number_bytes(tensor.type));
    return tensor;
}

static double half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size =
        exponent == 31 ? fraction ? NAN : INFINITY : ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

void set_scalar(struct call *call, struct product *product, enum term term, struct typed_matrix scalar,
                bool is_on_device) {
    double *value = term == TERM_ALPHA ? &product->alpha : &product->beta;
    const void *at = scalar.pointer;
    if (is_on_device) {
        *value = 1;
        product->terms[term] = typed_tensor(call, product, scalar, ROWS, AXES);
    } else if (!at || tw_is_device_address((uintptr_t)at)) {
        call_check(call, false, CALL_INVALID, "a scalar is at %p, which is not the host's memory; see the pointer mode",
                   at);
    } else {
        *value = scalar.type == DATA_F64   ? *(const double *)at
                 : scalar.type == DATA_F32 ? (double)*(const float *)at
                 : scalar.type == DATA_S32 ? *(const int32_t *)at
                                           : half_value(*(const uint16_t *)at);
    }
}

void set_factors(struct call *call, struct product *product, struct typed_matrix a, struct typed_matrix b) {
    if (!a.columns) product->alpha = 0; // even an infinite one
    if (product->alpha == 0) return;
    product->factors[ROWS].values = typed_tensor(call, product, a, ROWS, DEPTH);
    product->factors[COLUMNS].values = typed_tensor(call, product, b, DEPTH, COLUMNS);
}
