// Products whose types the caller names, as cuBLAS's GEMM and cuBLASLt do.
#pragma once

#include "libraries/products/product.h"

enum operation { AS_IS, TRANSPOSED, CONJUGATED };

// cudaDataType
enum data_type {
    DATA_F32,
    DATA_F64,
    DATA_F16,
    DATA_S8,
    DATA_COMPLEX_F32,
    DATA_COMPLEX_F64,
    DATA_S32 = 10,
    DATA_BF16 = 14,
    DATA_E4M3 = 28,
    DATA_E5M2,
};

// cublasComputeType_t. A pedantic one, which is one more than its plain one, allows nothing less exact.
enum compute_type {
    COMPUTE_F16 = 64,
    COMPUTE_F32 = 68,
    COMPUTE_F32_PEDANTIC,
    COMPUTE_F64,
    COMPUTE_S32 = 72,
    COMPUTE_F32_BY_F16 = 74,
    COMPUTE_F32_BY_BF16,
    COMPUTE_F32_BY_TF32 = 77,
    COMPUTE_F32_EMULATED,
};

// The caller's matrix, or batch of them. Steps count elements.
struct typed_matrix {
    const void *pointer;
    enum data_type type;
    int64_t rows, columns;
    int64_t row_step, column_step, batch_step;
    bool is_listed;
};

struct typed_matrix typed_transposed(struct typed_matrix matrix);
// Tells whether products have that type.
bool find_number_type(enum data_type type, enum number_type *found);
// The type of alpha and beta, for a compute type or for the data type that older callers give in its place.
enum data_type scalar_type_for(unsigned compute);
// Whether the compute type lets floats be multiplied with 11 bits.
bool allows_short_floats(unsigned compute);
// Says so if it is not.
bool is_known_mixture(const char *call, enum data_type a, enum data_type b, enum data_type output, unsigned compute);

// Sets the axes, the batches and the arithmetic for a times b.
struct product typed_product(struct call *call, struct typed_matrix a, struct typed_matrix b, int64_t batches,
                             enum data_type scalar_type);
// Checks its memory, for the product's batches. Either axis may be AXES, if the matrix has one row or column.
struct tensor typed_tensor(struct call *call, const struct product *product, struct typed_matrix matrix, enum axis rows,
                           enum axis columns);
// Makes it the product's alpha or beta. On the device it is a vector down the rows, if it has more than one.
void set_scalar(struct call *call, struct product *product, enum term term, struct typed_matrix scalar,
                bool is_on_device);
// Gives the product its factors, unless it does not read them.
void set_factors(struct call *call, struct product *product, struct typed_matrix a, struct typed_matrix b);
