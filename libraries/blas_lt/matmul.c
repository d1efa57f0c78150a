// cublasLtMatmul: D = epilogue(alpha op(A) op(B) + beta C)
#include "libraries/blas_lt/lt.h"

#include "device/config/settings.h"
#include "device/memory/memory.h"
#include "libraries/runtime.h"

#include <string.h>

enum { BY_COLUMNS, BY_ROWS };
enum { ONE_SCALE, SCALE_FOR_EACH_ROW = 3 };
enum { SCALARS_ON_HOST, SCALARS_ON_DEVICE, VECTORS_ON_DEVICE, ALPHA_VECTOR_ALONE, ALPHA_VECTOR_AND_HOST_BETA };

static struct stand_in stand_in = {.name = "cuBLASLt"};

static struct typed_matrix matrix_of(const struct layout *layout, const void *pointer, enum operation operation) {
    bool is_by_rows = layout->order == BY_ROWS;
    struct typed_matrix matrix = {pointer,
                                  layout->type,
                                  layout->rows,
                                  layout->columns,
                                  is_by_rows ? layout->pitch : 1,
                                  is_by_rows ? 1 : layout->pitch,
                                  layout->batches > 1 ? layout->batch_step : 0,
                                  layout->is_listed};
    return operation ? typed_transposed(matrix) : matrix;
}

static bool is_epilogue(unsigned epilogue) {
    unsigned forward = epilogue & ~(EPILOGUE_BIAS | EPILOGUE_SAVED), backward = epilogue & ~EPILOGUE_SUMS_OUTPUT;
    return epilogue == EPILOGUE_PLAIN || epilogue == EPILOGUE_BIAS || forward == EPILOGUE_RELU ||
           forward == EPILOGUE_GELU || backward == (EPILOGUE_RELU_GRADIENT | EPILOGUE_SAVED) ||
           backward == (EPILOGUE_GELU_GRADIENT | EPILOGUE_SAVED) || epilogue == EPILOGUE_SUMS_A ||
           epilogue == EPILOGUE_SUMS_B;
}

static const char *find_mistake(struct problem problem) {
    const struct matmul *matmul = problem.matmul;
    const struct layout *layouts[] = {problem.a, problem.b, problem.c, problem.d};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const struct layout *layout = layouts[i];
        if (!layout || !matmul) return "a descriptor is NULL";
        if ((layout->rows | layout->columns) < 0 || layout->batches < 1)
            return "a size or a count of batches is not valid";
        // C may repeat one row or column.
        if (layout->pitch < (layout->order == BY_ROWS ? layout->columns : layout->rows) &&
            (layout != problem.c || layout->pitch))
            return "a leading dimension is too short";
    }
    if (matmul->transa > CONJUGATED || matmul->transb > CONJUGATED || matmul->transc > CONJUGATED ||
        matmul->pointer_mode > ALPHA_VECTOR_AND_HOST_BETA || !is_epilogue(matmul->epilogue))
        return "an operation, the pointer mode or the epilogue is not valid";
    struct typed_matrix a = matrix_of(problem.a, NULL, matmul->transa), b = matrix_of(problem.b, NULL, matmul->transb),
                        c = matrix_of(problem.c, NULL, matmul->transc);
    if (a.columns != b.rows || a.rows != problem.d->rows || b.columns != problem.d->columns || c.rows != a.rows ||
        c.columns != b.columns)
        return "the matrices' sizes do not fit each other";
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i]->batches != problem.d->batches && layouts[i]->batches != 1)
            return "the counts of batches differ";
    return NULL;
}

static bool is_scale_mode(int mode) { return mode == ONE_SCALE || mode == SCALE_FOR_EACH_ROW; }

static const char *find_unsupported(struct problem problem) {
    const struct matmul *matmul = problem.matmul;
    const struct layout *layouts[] = {problem.a, problem.b, problem.c, problem.d};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i]->order != BY_COLUMNS && layouts[i]->order != BY_ROWS) return "tiled orders of a matrix";
    enum data_type arithmetic = scalar_type_for(matmul->compute);
    bool has_floats = matmul->scalar_type == DATA_F32 || matmul->scalar_type == DATA_F16;
    if (matmul->scalar_type != arithmetic && (matmul->scalar_type != DATA_F32 || arithmetic == DATA_F64))
        return "that scale type with that compute type";
    if ((matmul->epilogue & (EPILOGUE_GELU | EPILOGUE_GELU_GRADIENT) || matmul->largest) && !has_floats)
        return "GELU or the largest magnitude in doubles or integers";
    if (!is_scale_mode(matmul->a_scale_mode) || !is_scale_mode(matmul->b_scale_mode) || matmul->c_scale_mode ||
        matmul->d_scale_mode || matmul->block_scales)
        return "scales for blocks";
    if (matmul->saved_scale || matmul->saved_largest) return "scaling the auxiliary matrix";
    return matmul->fill != FILL_ALL ? "writing one triangle" : NULL;
}

blas_status check_problem(const char *call, const void *handle, struct problem problem) {
    if (!handle) return BLAS_NOT_INITIALIZED;
    const char *mistake = find_mistake(problem), *feature = mistake ? NULL : find_unsupported(problem);
    if (mistake) say_error("%s: %s", call, mistake);
    if (feature) say_error("%s: twinwarp does not implement %s", call, feature);
    if (mistake) return BLAS_INVALID_VALUE;
    return !feature &&
                   is_known_mixture(call, problem.a->type, problem.b->type, problem.d->type, problem.matmul->compute)
               ? BLAS_SUCCESS
               : BLAS_NOT_SUPPORTED;
}

static struct typed_matrix column_of(const void *pointer, enum data_type type, int64_t count, int64_t batch_step) {
    return (struct typed_matrix){pointer, type, count, 1, count > 1, .batch_step = batch_step};
}

static void set_scalars(struct call *call, struct product *product, const struct matmul *matmul, const void *alpha,
                        const void *beta) {
    unsigned mode = matmul->pointer_mode;
    int64_t count = mode >= VECTORS_ON_DEVICE ? product->axes[ROWS].extents[0] : 1;
    set_scalar(call, product, TERM_ALPHA, column_of(alpha, matmul->scalar_type, count, matmul->alpha_batch_step),
               mode != SCALARS_ON_HOST);
    if (mode != ALPHA_VECTOR_ALONE)
        set_scalar(call, product, TERM_BETA, column_of(beta, matmul->scalar_type, count, 0),
                   mode == SCALARS_ON_DEVICE || mode == VECTORS_ON_DEVICE);
}

static void set_scale(struct call *call, struct product *product, enum term term, const void *scale, int mode,
                      enum axis axis) {
    int64_t count = mode == SCALE_FOR_EACH_ROW ? product->axes[axis].extents[0] : 1;
    if (scale) product->terms[term] = typed_tensor(call, product, column_of(scale, DATA_F32, count, 0), axis, AXES);
}

// With 8-bit floats, a bias is narrow even where the output is not.
static enum data_type bias_type_of(struct problem problem) {
    enum data_type factors = problem.a->type, output = problem.d->type;
    if (problem.matmul->bias_type != LIKE_OUTPUT) return problem.matmul->bias_type;
    if (output == DATA_S8) return problem.matmul->scalar_type;
    if (factors != DATA_E4M3 && factors != DATA_E5M2) return output;
    return problem.c->type == DATA_F16 ? DATA_F16 : DATA_BF16;
}

static struct tensor bias_tensor(struct call *call, const struct product *product, struct problem problem) {
    struct typed_matrix bias = column_of(problem.matmul->bias, bias_type_of(problem), product->axes[ROWS].extents[0],
                                         problem.matmul->bias_batch_step);
    return typed_tensor(call, product, bias, ROWS, AXES);
}

static struct tensor saved_tensor(struct call *call, const struct product *product, struct problem problem) {
    enum { MASK_ALIGNMENT = 128 }; // bits
    const struct matmul *matmul = problem.matmul;
    const struct layout *d = problem.d;
    call_check(call, matmul->saved_pitch >= d->rows, CALL_INVALID,
               "the auxiliary matrix's leading dimension is too short");
    struct typed_matrix saved = {matmul->saved,
                                 matmul->saved_type == LIKE_OUTPUT ? d->type : (uint32_t)matmul->saved_type,
                                 d->rows,
                                 d->columns,
                                 1,
                                 matmul->saved_pitch,
                                 matmul->saved_batch_step,
                                 false};
    if (product->activation == GELU || product->activation == GELU_GRADIENT)
        return typed_tensor(call, product, saved, ROWS, COLUMNS);
    call_check(call, (saved.column_step | saved.batch_step) % MASK_ALIGNMENT == 0, CALL_INVALID,
               "a mask's leading dimension and batch stride count bits, and must be multiples of %d", MASK_ALIGNMENT);
    struct typed_matrix words = {saved.pointer,         DATA_S32, (int64_t)divide_up(saved.rows, 32),
                                 saved.columns,         1,        saved.column_step / 32,
                                 saved.batch_step / 32, false};
    return (struct tensor){typed_tensor(call, product, words, ROWS, COLUMNS).address, NUMBER_BIT,
                           .strides = {[ROWS] = {1}, [COLUMNS] = {saved.column_step}}, saved.batch_step};
}

static void set_epilogue(struct call *call, struct product *product, struct problem problem) {
    const struct matmul *matmul = problem.matmul;
    unsigned epilogue = matmul->epilogue;
    product->activation = epilogue & EPILOGUE_RELU            ? RELU
                          : epilogue & EPILOGUE_GELU          ? GELU
                          : epilogue & EPILOGUE_RELU_GRADIENT ? RELU_GRADIENT
                          : epilogue & EPILOGUE_GELU_GRADIENT ? GELU_GRADIENT
                                                              : NO_ACTIVATION;
    if (epilogue & EPILOGUE_BIAS) product->terms[TERM_BIAS] = bias_tensor(call, product, problem);
    if (epilogue & EPILOGUE_SAVED) product->terms[TERM_SAVED] = saved_tensor(call, product, problem);
    set_scale(call, product, TERM_LEFT_SCALE, matmul->a_scale, matmul->a_scale_mode, ROWS);
    set_scale(call, product, TERM_RIGHT_SCALE, matmul->b_scale, matmul->b_scale_mode, COLUMNS);
    set_scale(call, product, TERM_ADDEND_SCALE, matmul->c_scale, ONE_SCALE, ROWS);
    if (problem.d->type == DATA_E4M3 || problem.d->type == DATA_E5M2)
        set_scale(call, product, TERM_OUTPUT_SCALE, matmul->d_scale, ONE_SCALE, ROWS);
    set_scale(call, product, TERM_LARGEST, matmul->largest, ONE_SCALE, ROWS);
}

// The number 1 on the GPU. The lock of the call guards the table.
static const void *one_on_device(struct call *call, enum number_type type) {
    static const uint64_t bits[] = {[NUMBER_F32] = 0x3f800000, [NUMBER_F64] = 0x3ff0000000000000,
                                    [NUMBER_F16] = 0x3c00,     [NUMBER_BF16] = 0x3f80,
                                    [NUMBER_E4M3] = 0x38,      [NUMBER_E5M2] = 0x3c,
                                    [NUMBER_S8] = 1,           [NUMBER_S32] = 1};
    static struct tw_allocation tables[MAX_GPUS];
    struct tw_allocation *table = &tables[call->gpu];
    if (!table->address &&
        tw_allocate(tw_gpu_at(call->gpu), TW_MEMORY_DEVICE, sizeof bits, 0, &table->address) == TW_OK) {
        tw_describe(table->address, (struct tw_purpose){.is_runtimes = true});
        tw_find_allocation(table->address, table);
        memcpy(table->backing, bits, sizeof bits);
    }
    return (const void *)(uintptr_t)(table->address + type * sizeof *bits);
}

// The gradient of a bias: each row's sum, as a product with a column of ones.
static void sum_rows(struct call *call, struct problem problem, struct typed_matrix matrix) {
    struct typed_matrix ones = {.type = matrix.type, .rows = matrix.columns, .columns = 1};
    struct product product = typed_product(call, matrix, ones, problem.d->batches, problem.matmul->scalar_type);
    ones.pointer = one_on_device(call, product.factors[COLUMNS].values.type);
    product.alpha = 1;
    set_factors(call, &product, matrix, ones);
    product.terms[TERM_OUTPUT] = bias_tensor(call, &product, problem);
    product_run(call, &product);
}

EXPORT blas_status cublasLtMatmul(const void *handle, const struct matmul *matmul, const void *alpha, const void *A,
                                  const struct layout *a_layout, const void *B, const struct layout *b_layout,
                                  const void *beta, const void *C, const struct layout *c_layout, void *D,
                                  const struct layout *d_layout, const struct algorithm *algorithm, void *workspace,
                                  size_t workspace_bytes, cuda_handle stream) {
    (void)algorithm, (void)workspace;
    struct problem problem = {matmul, a_layout, b_layout, c_layout ?: d_layout, d_layout};
    blas_status status = check_problem(__func__, handle, problem);
    if (status || !d_layout->rows || !d_layout->columns) return status;
    if (matmul->largest && cudaMemsetAsync(matmul->largest, 0, sizeof(float), stream)) return BLAS_INVALID_VALUE;

    struct call call = call_begin(&stand_in, __func__, stream, false);
    struct typed_matrix a = matrix_of(a_layout, A, matmul->transa), b = matrix_of(b_layout, B, matmul->transb),
                        d = matrix_of(d_layout, D, AS_IS);
    struct product product = typed_product(&call, a, b, d_layout->batches, matmul->scalar_type);
    product.allows_tf32 = allows_short_floats(matmul->compute);
    product.allows_short_sum = matmul->allows_short_sum;
    product.scratch_limit = MAX(workspace_bytes, 1); // NVIDIA's keeps the parts there, which bounds its speed
    set_scalars(&call, &product, matmul, alpha, beta);
    set_factors(&call, &product, a, b);
    // Only the device knows whether a beta there is 0, which needs no C.
    if (product.beta != 0 && (C || !product.terms[TERM_BETA].address))
        product.terms[TERM_ADDEND] =
            typed_tensor(&call, &product, matrix_of(problem.c, C, matmul->transc), ROWS, COLUMNS);
    product.terms[TERM_OUTPUT] = typed_tensor(&call, &product, d, ROWS, COLUMNS);
    set_epilogue(&call, &product, problem);
    product_run(&call, &product);
    if (matmul->epilogue & EPILOGUE_SUMS_OUTPUT) sum_rows(&call, problem, d);
    if (matmul->epilogue & EPILOGUE_SUMS_A) sum_rows(&call, problem, a);
    if (matmul->epilogue & EPILOGUE_SUMS_B) sum_rows(&call, problem, typed_transposed(b));
    return blas_status_of(call_end(&call));
}
