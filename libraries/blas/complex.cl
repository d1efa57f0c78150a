// The kernels around the real product that stands for a complex one. This text follows matrices.cl.
// The shape of a complex matrix is that of its real parts.
#define COMPLEX_SCALAR(name) SCALAR(name##_real), SCALAR(name##_imaginary)
#define COMPLEX_VALUE(name) (real2)(VALUE(name##_real), VALUE(name##_imaginary))
#define BLOCK(name, block_columns)                                                                                     \
    (one_of_batch(name, name##_shape, batch) + place_in(name##_shape, 2 * i, (block_columns) * j))

static real2 times(real2 a, real2 b) { return (real2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

kernel void spread_complex(MATRIX(a), long conjugates, long block_columns, MATRIX(blocks)) {
    OWN_ROW(a);
    EACH_COLUMN {
        real2 value = vload2(0, &STORED(a));
        if (conjugates) value.y = -value.y;
        global real *block = BLOCK(blocks, block_columns);
        vstore2(value, 0, block);
        if (block_columns == 2) vstore2((real2)(-value.y, value.x), 0, block + blocks_shape.column);
    }
}

// c = alpha product + beta c, which reads no term whose factor is 0. An empty product has no buffer.
kernel void combine_complex(COMPLEX_SCALAR(alpha), MATRIX(product), COMPLEX_SCALAR(beta), MATRIX(c)) {
    OWN_ROW(c);
    real2 factor = COMPLEX_VALUE(alpha), kept = COMPLEX_VALUE(beta);
    EACH_COLUMN {
        real2 sum = product && any(factor != 0) ? times(factor, vload2(0, BLOCK(product, 1))) : (real2)0;
        if (any(kept != 0)) sum += times(kept, vload2(0, &STORED(c)));
        vstore2(sum, 0, &STORED(c));
    }
}
