// The kernels of level 1. This text follows blas_shape.h and blas_rotations.h.
#define GROUP 256
#define PLACE(name) global real *name, long name##_at
// It is on the device if it has a buffer.
#define SCALAR(name) PLACE(name), double name##_given
#define VALUE(name) (name ? name[name##_at] : (real)name##_given)
#define MATRIX(name) global real *name, struct shape name##_shape
#define OF(name, i) name[name##_shape.at + (i) * name##_shape.row]

#define OVER(count) for (uint i = get_global_id(0); i < (count); i += get_global_size(0))
// If all of a result's elements are in one place, one work-item takes them in turn.
#define EACH(name, is_serial)                                                                                          \
    for (uint i = get_global_id(0), end = (is_serial) && i ? 0 : name##_shape.rows; i < end;                           \
         i += (is_serial) ? 1 : get_global_size(0))
#define EACH_PAIR EACH(x, !x_shape.row || !y_shape.row)

kernel void add_scaled(SCALAR(alpha), MATRIX(x), MATRIX(y)) {
    real factor = VALUE(alpha);
    if (factor != 0) EACH(y, !y_shape.row) OF(y, i) += factor * OF(x, i);
}

kernel void scale(SCALAR(alpha), MATRIX(x)) {
    real factor = VALUE(alpha);
    OVER(x_shape.rows) OF(x, i) *= factor;
}

kernel void copy(MATRIX(x), MATRIX(y)) { EACH(y, !y_shape.row) OF(y, i) = OF(x, i); }

kernel void swap(MATRIX(x), MATRIX(y)) {
    EACH_PAIR {
        real first = OF(x, i);
        OF(x, i) = OF(y, i);
        OF(y, i) = first;
    }
}

static void rotate_by(const real *h, MATRIX(x), MATRIX(y)) {
    EACH_PAIR {
        real first = OF(x, i), second = OF(y, i);
        OF(x, i) = h[XX] * first + h[XY] * second;
        OF(y, i) = h[YX] * first + h[YY] * second;
    }
}

kernel void rotate_pairs(SCALAR(c), SCALAR(s), MATRIX(x), MATRIX(y)) {
    real h[] = {FULL, VALUE(c), -VALUE(s), VALUE(s), VALUE(c)};
    rotate_by(h, x, x_shape, y, y_shape);
}

kernel void rotate_modified(SCALAR(flag), SCALAR(xx), SCALAR(yx), SCALAR(xy), SCALAR(yy), MATRIX(x), MATRIX(y)) {
    real h[] = {VALUE(flag), VALUE(xx), VALUE(yx), VALUE(xy), VALUE(yy)};
    fill_in_rotation(h);
    if (h[FLAG] == FULL) rotate_by(h, x, x_shape, y, y_shape);
}

kernel void find_rotation(PLACE(a), PLACE(b), PLACE(c), PLACE(s)) {
    if (get_global_id(0)) return;
    real numbers[4] = {a[a_at], b[b_at]};
    make_rotation(numbers);
    a[a_at] = numbers[0], b[b_at] = numbers[1], c[c_at] = numbers[2], s[s_at] = numbers[3];
}

kernel void find_modified_rotation(PLACE(d1), PLACE(d2), PLACE(x), PLACE(y), PLACE(h)) {
    if (get_global_id(0)) return;
    real numbers[4 + MODIFIED_ROTATION] = {d1[d1_at], d2[d2_at], x[x_at], y[y_at]};
    for (int i = 0; i < MODIFIED_ROTATION; i++) numbers[4 + i] = h[h_at + i];
    make_modified_rotation(numbers);
    d1[d1_at] = numbers[0], d2[d2_at] = numbers[1], x[x_at] = numbers[2];
    for (int i = 0; i < MODIFIED_ROTATION; i++) h[h_at + i] = numbers[4 + i];
}

// Reductions. Each group leaves a part, and then one group joins those.

// Leaves in `own` of the first work-item what `join` makes of all the group's.
#define JOIN_GROUP(type, own, join)                                                                                    \
    local type others[GROUP];                                                                                          \
    for (uint id = get_local_id(0), distance = GROUP / 2; distance; distance /= 2) {                                   \
        if (id >= distance && id < 2 * distance) others[id] = own;                                                     \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        if (id < distance) own = join(own, others[id + distance]);                                                     \
    }                                                                                                                  \
    if (get_local_id(0)) return
#define PLUS(a, b) ((a) + (b))
#define SUM(type, count, term)                                                                                         \
    type sum = 0;                                                                                                      \
    OVER(count) sum += term;                                                                                           \
    JOIN_GROUP(type, sum, PLUS)

kernel void sum_products(MATRIX(x), MATRIX(y), global real *parts) {
    SUM(real, x_shape.rows, OF(x, i) * OF(y, i));
    parts[get_group_id(0)] = sum;
}

kernel void sum_magnitudes(MATRIX(x), MATRIX(unused), global real *parts) {
    SUM(real, x_shape.rows, fabs(OF(x, i)));
    parts[get_group_id(0)] = sum;
}

kernel void finish_sum(long count, global real *parts, PLACE(result)) {
    SUM(real, count, parts[i]);
    result[result_at] = sum;
}

// Blue's method: the squares of small, moderate and large numbers are summed apart, each at a scale at which none
// underflows and 2^31 of them do not overflow.
#define BY_TYPE(for_float, for_double) ((real)(sizeof(real) == sizeof(float) ? (for_float) : (for_double)))
#define SMALL BY_TYPE(0x1p-48, 0x1p-480)
#define LARGE BY_TYPE(0x1p48, 0x1p480)
#define SCALE BY_TYPE(0x1p90, 0x1p600)

static real4 sorted_square(real x) {
    int is_small = fabs(x) < SMALL, is_large = fabs(x) > LARGE;
    real scaled = x * (is_small ? SCALE : is_large ? 1 / SCALE : 1), square = scaled * scaled;
    return (real4)(is_small ? square : 0, is_small || is_large ? 0 : square, is_large ? square : 0, 0);
}

kernel void sum_squares(MATRIX(x), MATRIX(unused), global real4 *parts) {
    SUM(real4, x_shape.rows, sorted_square(OF(x, i)));
    parts[get_group_id(0)] = sum;
}

// As with NVIDIA's, an infinity outweighs a NaN in single precision alone.
kernel void finish_norm(long count, global real4 *parts, PLACE(result)) {
    SUM(real4, count, parts[i]);
    real norm = hypot(hypot(sqrt(sum.x) / SCALE, sqrt(sum.y)), sqrt(sum.z) * SCALE);
    result[result_at] = sizeof(real) == sizeof(double) && isnan(sum.y) ? sum.y : norm;
}

struct candidate {
    real merit;
    int place; // from 1
};

static struct candidate better(struct candidate a, struct candidate b) {
    return b.merit > a.merit || (b.merit == a.merit && b.place < a.place) ? b : a;
}

// The first place of the greatest magnitude or, with a sign of -1, of the least. A NaN ties with the worst number.
// It looks at the places in `listed` if there is such a list.
kernel void find_extreme(long count, global int *listed, MATRIX(x), long sign, global int *found, long found_at) {
    struct candidate best = {sign > 0 ? 0 : -INFINITY, count > 0};
    OVER(count) {
        int place = listed ? listed[i] : i + 1;
        best = better(best, (struct candidate){sign * fabs(OF(x, place - 1)), place});
    }
    JOIN_GROUP(struct candidate, best, better);
    found[found_at + get_group_id(0)] = best.place;
}
