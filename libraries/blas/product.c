// Products and solutions of matrices. One that is not dense goes by way of scratch memory.
#include "libraries/blas/blas.h"

#include "frontend-opencl/api/borrow.h"

// A triangle of this order is solved by substitution, with as many work-items for each column.
enum { SOLVED_AT_ONCE = 32 };

static enum number_type real_type(const struct blas_call *blas) {
    return blas->call.is_double ? NUMBER_F64 : NUMBER_F32;
}

static struct tensor tensor_at(const struct blas_call *blas, cl_mem buffer, long offset) {
    uint64_t address = buffer ? tw_opencl_buffer_address(buffer) + offset * real_bytes(&blas->call) : 0;
    return (struct tensor){address, .type = real_type(blas)};
}

static struct tensor dense_tensor(struct blas_call *blas, struct matrix matrix, enum axis rows, enum axis columns) {
    matrix = is_dense(matrix.shape) ? blas_reach(blas, matrix) : blas_expand(blas, matrix);
    struct tensor tensor = tensor_at(blas, matrix.buffer, matrix.shape.at);
    tensor.strides[rows][0] = matrix.shape.row;
    tensor.strides[columns][0] = matrix.shape.column;
    tensor.batch_stride = matrix.shape.batch;
    return tensor;
}

// c is dense.
static void run_product(struct blas_call *blas, struct scalar alpha, struct matrix a, struct matrix b,
                        struct scalar beta, struct matrix c) {
    struct product product = {{{1, {c.shape.rows}}, {1, {c.shape.columns}}, {1, {a.shape.columns}}},
                              c.shape.batches,
                              .alpha = alpha.at.buffer ? 1 : alpha.value,
                              .beta = beta.at.buffer ? 1 : beta.value,
                              .scale_type = real_type(blas),
                              .allows_tf32 = blas->allows_tf32};
    product.factors[ROWS].values = dense_tensor(blas, a, ROWS, DEPTH);
    product.factors[COLUMNS].values = dense_tensor(blas, b, DEPTH, COLUMNS);
    product.terms[TERM_ALPHA] = tensor_at(blas, alpha.at.buffer, (long)alpha.at.offset);
    product.terms[TERM_BETA] = tensor_at(blas, beta.at.buffer, (long)beta.at.offset);
    product.terms[TERM_OUTPUT] = product.terms[TERM_ADDEND] = dense_tensor(blas, c, ROWS, COLUMNS);
    product_run(&blas->call, &product);
}

void blas_multiply(struct blas_call *blas, enum zero_alpha zero_alpha, struct scalar alpha, struct matrix a,
                   struct matrix b, struct scalar beta, struct matrix c) {
    if (!a.shape.columns || (is_known_as(alpha, 0) && (zero_alpha == IGNORES || is_known_as(beta, 1)))) {
        blas_scale(blas, beta, c);
    } else if (is_dense(c.shape) && (zero_alpha == IGNORES || (!alpha.at.buffer && alpha.value != 0))) {
        run_product(blas, alpha, a, b, beta, c);
    } else {
        struct matrix product = blas_scratch(blas, c.shape);
        run_product(blas, CONSTANT(1), a, b, CONSTANT(0), product);
        blas_combine(blas, zero_alpha, alpha, product, beta, c, c);
    }
}

static struct matrix inner_triangle(struct matrix a, int first, int order) {
    a.shape.at = place_in(a.shape, first, first);
    a.shape.rows = a.shape.columns = order;
    return a;
}

// With several columns, a triangle is two of half the order and a product.
void blas_solve(struct blas_call *blas, struct matrix a, struct matrix x) {
    a = blas_reach(blas, a);
    x = blas_reach(blas, x);
    int order = a.shape.rows, columns = x.shape.columns;
    if (columns == 1 || order <= SOLVED_AT_ONCE) {
        long width = columns == 1 ? GROUP_ITEMS : SOLVED_AT_ONCE;
        LAUNCH(&blas->call, "solve_triangle", columns * width, MATRIX(a), MATRIX(x), WHOLE(width));
        return;
    }
    int upper = (int)round_up(order / 2, SOLVED_AT_ONCE), starts[] = {0, upper}, orders[] = {upper, order - upper};
    int first = a.shape.above != 0, second = !first;
    struct matrix solved = block_of(x, starts[first], 0, orders[first], columns);
    struct matrix rest = block_of(x, starts[second], 0, orders[second], columns);
    blas_solve(blas, inner_triangle(a, starts[first], orders[first]), solved);
    blas_multiply(blas, IGNORES, CONSTANT(-1),
                  block_of(a, starts[second], starts[first], orders[second], orders[first]), solved, CONSTANT(1), rest);
    blas_solve(blas, inner_triangle(a, starts[second], orders[second]), rest);
}
