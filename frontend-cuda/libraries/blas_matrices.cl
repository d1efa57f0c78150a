// The kernels of level 2, and those around CLBlast's matrix product. This text follows blas_vectors.cl.
// None reads or writes an element that its shape does not store.

static global real *one_of_batch(MATRIX(a), long batch) {
    return a_shape.is_listed ? (global real *)((global ulong *)a)[batch] : a + batch * a_shape.batch;
}

static real entry(MATRIX(a), long i, long j) {
    if (a_shape.is_unit && i == j) return 1;
    if (is_within_band(a_shape, i, j)) return a[place_in(a_shape, i, j)];
    return a_shape.is_mirrored && is_within_band(a_shape, j, i) ? a[place_in(a_shape, j, i)] : 0;
}

// Gives each work-item one entry that is stored, and ends the others.
#define OWN_ENTRY(name)                                                                                                \
    ulong rest = get_global_id(0) / name##_shape.rows;                                                                 \
    long i = get_global_id(0) % name##_shape.rows, j = rest % name##_shape.columns;                                    \
    long batch = rest / name##_shape.columns;                                                                          \
    if (batch >= name##_shape.batches || !is_within_band(name##_shape, i, j)) return;                                  \
    global real *own = one_of_batch(name, name##_shape, batch) + place_in(name##_shape, i, j)

#define COUNTS(alpha) (VALUE(alpha) != 0 || zero_alpha == MULTIPLIES)
// alpha a + beta b, which reads no b for a beta of 0.
#define WEIGHTED(a, b)                                                                                                 \
    (!COUNTS(alpha)     ? VALUE(beta) == 0 ? 0 : VALUE(beta) * (b)                                                     \
     : VALUE(beta) == 0 ? VALUE(alpha) * (a)                                                                           \
                        : VALUE(alpha) * (a) + VALUE(beta) * (b))

kernel void combine(long zero_alpha, SCALAR(alpha), MATRIX(a), SCALAR(beta), MATRIX(b), MATRIX(c)) {
    OWN_ENTRY(c);
    *own = WEIGHTED(entry(one_of_batch(a, a_shape, batch), a_shape, i, j),
                    entry(one_of_batch(b, b_shape, batch), b_shape, i, j));
}

kernel void clear_if_zero(SCALAR(alpha), MATRIX(c)) {
    if (VALUE(alpha) != 0) return;
    OWN_ENTRY(c);
    *own = 0;
}

// a += alpha x y', and if it is twofold alpha y x' too.
kernel void add_outer_product(long zero_alpha, SCALAR(alpha), MATRIX(x), MATRIX(y), long is_twofold, MATRIX(a)) {
    if (!COUNTS(alpha)) return;
    OWN_ENTRY(a);
    real sum = *own + VALUE(alpha) * OF(x, i) * OF(y, j);
    *own = is_twofold ? sum + VALUE(alpha) * OF(y, i) * OF(x, j) : sum;
}

// y = alpha a x + beta y. A group has a power of two of rows, and its work-items are neighbours where a's entries are.
kernel void multiply_vector(long zero_alpha, SCALAR(alpha), MATRIX(a), MATRIX(x), SCALAR(beta), MATRIX(y), long height) {
    local real sums[GROUP];
    uint id = get_local_id(0), rows = height, slices = GROUP / rows;
    bool runs_down = a_shape.row == 1;
    uint row = runs_down ? id % rows : id / slices, slice = runs_down ? id / rows : id % slices;
    long i = get_group_id(0) * rows + row, reach = max(a_shape.below, a_shape.above);
    long first = max(i - (a_shape.is_mirrored ? reach : a_shape.below), 0L) + slice;
    long end = min(i + (a_shape.is_mirrored ? reach : a_shape.above) + 1, a_shape.columns);
    real sum = 0;
    if (i < a_shape.rows && COUNTS(alpha)) {
        if (is_dense(a_shape))
            for (long j = first; j < end; j += slices) sum += (&OF(a, i))[j * a_shape.column] * OF(x, j);
        else
            for (long j = first; j < end; j += slices) sum += entry(a, a_shape, i, j) * OF(x, j);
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
    long count = a_shape.rows, lane = get_global_id(0) % width, column = get_global_id(0) / width;
    long direction = a_shape.above ? -1 : 1, band = max(a_shape.below, a_shape.above);
    bool works = column < x_shape.columns;
    x += column * x_shape.column;
    for (long done = 0; done < count; done++) {
        long j = direction < 0 ? count - 1 - done : done;
        if (works && !lane && !a_shape.is_unit) OF(x, j) /= a[place_in(a_shape, j, j)];
        barrier(CLK_GLOBAL_MEM_FENCE);
        for (long distance = 1 + lane; works && distance <= min(band, count - 1 - done); distance += width) {
            long i = j + direction * distance;
            OF(x, i) -= a[place_in(a_shape, i, j)] * OF(x, j);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
