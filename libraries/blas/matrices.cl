// The kernels of level 2, and those around a matrix product. This text follows vectors.cl.
// None reads or writes an element that its shape does not store.

static global real *one_of_batch(MATRIX(a), long batch) {
    return a_shape.is_listed ? (global real *)((global ulong *)a)[batch] : a + batch * a_shape.batch;
}

static real entry(MATRIX(a), int i, int j) {
    if (a_shape.is_unit && i == j) return 1;
    if (is_within_band(a_shape, i, j)) return a[place_in(a_shape, i, j)];
    return a_shape.is_mirrored && is_within_band(a_shape, j, i) ? a[place_in(a_shape, j, i)] : 0;
}

// Gives each work-item a row i of a matrix, whose entries start at `name`, and goes through its share of the columns j.
#define OWN_ROW(name)                                                                                                  \
    uint strips = (name##_shape.columns - 1) / ELEMENTS_PER_ITEM + 1;                                                  \
    ulong rest = get_global_id(0) / (uint)name##_shape.rows, batch = rest / strips;                                    \
    int i = get_global_id(0) % (uint)name##_shape.rows, first = rest % strips * ELEMENTS_PER_ITEM;                     \
    int count = min(name##_shape.columns - first, ELEMENTS_PER_ITEM);                                                  \
    if (batch >= name##_shape.batches) return;                                                                         \
    name = one_of_batch(name, name##_shape, batch)
#define EACH_COLUMN _Pragma("nounroll") for (int j = first; j < first + count; j++)
#define EACH_STORED(name) EACH_COLUMN if (is_within_band(name##_shape, i, j))
#define STORED(name) name[place_in(name##_shape, i, j)]
// The same of a dense matrix, in fewer instructions.
#define DENSE(name) (&OF(name, i))[j * name##_shape.column]

#define WEIGHTS                                                                                                        \
    real factor = VALUE(alpha), kept = VALUE(beta);                                                                    \
    bool counts = factor != 0 || zero_alpha == MULTIPLIES
// alpha a + beta b, which reads no b for a beta of 0.
#define WEIGHTED(a, b) (!counts ? kept == 0 ? 0 : kept * (b) : kept == 0 ? factor * (a) : factor * (a) + kept * (b))

kernel void combine(long zero_alpha, SCALAR(alpha), MATRIX(a), SCALAR(beta), MATRIX(b), MATRIX(c)) {
    OWN_ROW(c);
    WEIGHTS;
    if (counts) a = one_of_batch(a, a_shape, batch);
    if (kept != 0) b = one_of_batch(b, b_shape, batch);
    if (is_dense(a_shape) && is_dense(b_shape) && is_dense(c_shape))
        EACH_COLUMN DENSE(c) = WEIGHTED(DENSE(a), DENSE(b));
    else
        EACH_STORED(c) STORED(c) = WEIGHTED(entry(a, a_shape, i, j), STORED(b));
}

kernel void clear_if_zero(SCALAR(alpha), MATRIX(c)) {
    if (VALUE(alpha) != 0) return;
    OWN_ROW(c);
    EACH_STORED(c) STORED(c) = 0;
}

// a += alpha x y', and if it is twofold alpha y x' too.
kernel void add_outer_product(long zero_alpha, SCALAR(alpha), MATRIX(x), MATRIX(y), long is_twofold, MATRIX(a)) {
    real factor = VALUE(alpha);
    if (factor == 0 && zero_alpha == IGNORES) return;
    OWN_ROW(a);
    real left = factor * OF(x, i), other = is_twofold ? factor * OF(y, i) : 0;
    if (is_dense(a_shape) && !is_twofold)
        EACH_COLUMN DENSE(a) += left * OF(y, j);
    else
        EACH_STORED(a) {
            real sum = STORED(a) + left * OF(y, j);
            STORED(a) = is_twofold ? sum + other * OF(x, j) : sum;
        }
}

// y = alpha a x + beta y. A group has a power of two of rows, and its work-items are neighbours where a's entries are.
kernel void multiply_vector(long zero_alpha, SCALAR(alpha), MATRIX(a), MATRIX(x), SCALAR(beta), MATRIX(y),
                            long height) {
    local real sums[GROUP];
    uint id = get_local_id(0), rows = height, slices = GROUP / rows;
    bool runs_down = a_shape.row == 1;
    uint row = runs_down ? id % rows : id / slices, slice = runs_down ? id / rows : id % slices;
    long i = get_group_id(0) * rows + row, reach = max(a_shape.below, a_shape.above);
    uint j = max(i - (a_shape.is_mirrored ? reach : a_shape.below), 0L) + slice;
    uint end = min(i + (a_shape.is_mirrored ? reach : a_shape.above) + 1, (long)a_shape.columns);
    WEIGHTS;
    real sum = 0;
    uint turns = i < a_shape.rows && counts && j < end ? (end - j - 1) / slices + 1 : 0;
    if (is_dense(a_shape)) {
        global real *left = &DENSE(a), *right = &OF(x, j);
#pragma unroll 8
        for (; turns; turns--, left += slices * a_shape.column, right += slices * x_shape.row) sum += *left * *right;
    } else {
        for (; turns; turns--, j += slices) sum += entry(a, a_shape, i, j) * OF(x, j);
    }
    sums[slice * rows + row] = sum;
    for (uint distance = GROUP / 2; distance >= rows; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < distance) sums[id] += sums[id + distance];
    }
    i = get_group_id(0) * rows + id;
    if (id < rows && i < a_shape.rows) OF(y, i) = WEIGHTED(sums[id], OF(y, i));
}

// Solves a x = b in place by substitution, with `width` work-items for each column of x.
kernel void solve_triangle(MATRIX(a), MATRIX(x), long width) {
    long column = get_global_id(0) / width;
    int count = a_shape.rows, lane = get_global_id(0) % width;
    int direction = a_shape.above ? -1 : 1, band = max(a_shape.below, a_shape.above);
    bool works = column < x_shape.columns;
    x += column * x_shape.column;
    for (int done = 0; done < count; done++) {
        int j = direction < 0 ? count - 1 - done : done;
        if (works && !lane && !a_shape.is_unit) OF(x, j) /= a[place_in(a_shape, j, j)];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (int distance = 1 + lane; works && distance <= min(band, count - 1 - done); distance += width) {
            int i = j + direction * distance;
            OF(x, i) -= a[place_in(a_shape, i, j)] * OF(x, j);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
