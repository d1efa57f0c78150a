// Products and solutions of matrices. CLBlast sees only dense ones; any other goes by way of scratch memory.
#include "libraries/blas/blas.h"

#include <clblast_c.h>
#include <limits.h>

// CLBlast's kernel for batches of larger products ignores offsets and strides. On no GPU of NVIDIA's does it take that
// kernel for fewer multiplications than these.
#define MOST_IN_A_BATCH (640.0 * 640 * 640)
// A triangle of this order is solved by substitution, with as many work-items for each column.
enum { SOLVED_AT_ONCE = 32 };

static bool is_by_columns(struct shape shape) { return shape.row == 1 && shape.column >= shape.rows; }

// CLBlast's indices have 32 bits.
static bool suits_clblast(struct shape shape) {
    return is_dense(shape) && extent_of(shape) < INT_MAX - UCHAR_MAX &&
           (is_by_columns(shape) || (shape.column == 1 && shape.row >= shape.columns));
}

static struct matrix one_of_batch(struct matrix matrix, long index) {
    matrix.shape.at += index * matrix.shape.batch;
    matrix.shape.batches = 1;
    return matrix;
}

#define OPERATION(matrix) (is_by_columns((matrix).shape) ? CLBlastTransposeNo : CLBlastTransposeYes)
#define PLAIN(matrix) (matrix).buffer, (matrix).shape.at, MAX((matrix).shape.row, (matrix).shape.column)
#define STRIDED(matrix) PLAIN(matrix), (matrix).shape.batch
#define GEMM(name, type, form, ...)                                                                                    \
    FUNCTION_OF(&blas_stand_in, name)                                                                                  \
    (CLBlastLayoutColMajor, OPERATION(a), OPERATION(b), c.shape.rows, c.shape.columns, a.shape.columns, (type)alpha,   \
     form(a), form(b), (type)beta, form(c), ##__VA_ARGS__, &call->queue, NULL)

// c is by columns.
static void run_clblast(struct call *call, double alpha, struct matrix a, struct matrix b, double beta,
                        struct matrix c) {
    long batches = c.shape.batches;
    double multiplications = (double)c.shape.rows * (double)c.shape.columns * (double)a.shape.columns;
    if (batches > 1 && (multiplications > MOST_IN_A_BATCH || !c.shape.batch)) {
        for (long i = 0; i < batches; i++)
            run_clblast(call, alpha, one_of_batch(a, i), one_of_batch(b, i), beta, one_of_batch(c, i));
        return;
    }
    if (!call_check(call, suits_clblast(a.shape) && suits_clblast(b.shape) && suits_clblast(c.shape), CALL_FAILED,
                    "twinwarp multiplies only operands of fewer than 2^31 elements"))
        return;
    int status = batches == 1 ? call->is_double ? GEMM(CLBlastDgemm, double, PLAIN) : GEMM(CLBlastSgemm, float, PLAIN)
                 : call->is_double ? GEMM(CLBlastDgemmStridedBatched, double, STRIDED, batches)
                                   : GEMM(CLBlastSgemmStridedBatched, float, STRIDED, batches);
    call_check(call, !status, CALL_FAILED, "CLBlast failed with error %d", status);
}

static struct matrix suited(struct blas_call *blas, struct matrix matrix) {
    return suits_clblast(matrix.shape) ? blas_reach(blas, matrix) : blas_expand(blas, matrix);
}

void blas_multiply(struct blas_call *blas, enum zero_alpha zero_alpha, struct scalar alpha, struct matrix a,
                   struct matrix b, struct scalar beta, struct matrix c) {
    if (!a.shape.columns || (is_known_as(alpha, 0) && (zero_alpha == IGNORES || is_known_as(beta, 1)))) {
        blas_scale(blas, beta, c);
        return;
    }
    if (suits_clblast(c.shape) && !is_by_columns(c.shape)) {
        blas_multiply(blas, zero_alpha, alpha, transposed_if(true, b), transposed_if(true, a), beta,
                      transposed_if(true, c));
        return;
    }
    a = suited(blas, a);
    b = suited(blas, b);
    if (!alpha.at.buffer && !beta.at.buffer && suits_clblast(c.shape)) {
        run_clblast(&blas->call, alpha.value, a, b, beta.value, blas_reach(blas, c));
        return;
    }
    struct matrix product = blas_scratch(blas, c.shape);
    run_clblast(&blas->call, 1, a, b, 0, product);
    blas_combine(blas, zero_alpha, alpha, product, beta, c, c);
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
