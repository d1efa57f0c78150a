// Pooling and its gradient. A work-item writes one element.

#define EACH_POINT(point, from, to)                                                                                    \
    for (int3 point = from; point.x < (to).x; point.x++)                                                               \
        for (point.y = (from).y; point.y < (to).y; point.y++)                                                          \
            for (point.z = (from).z; point.z < (to).z; point.z++)

struct geometry {
    int3 window, stride, padding;
};

INLINE int3 triple(const int *values) { return (int3)(values[0], values[1], values[2]); }

INLINE struct geometry geometry_of(const struct pooling_form *form) {
    const struct slide *slide = form->slides;
    return (struct geometry){triple(form->windows), (int3)(slide[0].stride, slide[1].stride, slide[2].stride),
                             (int3)(slide[0].padding, slide[1].padding, slide[2].padding)};
}

INLINE int offset_of(const struct pooled_images *images, int3 point) {
    int3 offsets = point * triple(images->strides);
    return offsets.x + offsets.y + offsets.z;
}

struct pool {
    int3 from, to; // within the image
    real weight;   // of each element in a mean
};

INLINE struct pool pool_at(const struct pooling_form *form, const struct pooled_images *x_images, int3 place) {
    struct geometry geometry = geometry_of(form);
    int3 start = place * geometry.stride - geometry.padding;
    int3 from = max(start, 0), to = min(start + geometry.window, triple(x_images->extents));
    int3 counted = form->mode == POOL_MEAN ? max(to - from, 1) : geometry.window;
    return (struct pool){from, to, (real)1 / (counted.x * counted.y * counted.z)};
}

INLINE bool takes_largest(const struct pooling_form *form) {
    return form->mode == POOL_LARGEST || form->mode == POOL_LARGEST_REPEATABLY;
}

// Of equal ones, the first is chosen.
INLINE real largest_in(const struct pooling_form *form, const struct pooled_images *images, global const number *plane,
                       struct pool pool, int3 *chosen) {
    real largest = -INFINITY;
    *chosen = pool.from;
    EACH_POINT(point, pool.from, pool.to) {
        real value = load(plane + offset_of(images, point));
        if (value > largest || (form->propagates_nan && isnan(value))) largest = value, *chosen = point;
    }
    return largest;
}

kernel void pooling(struct walk walk, struct pooling_form form, struct pooled_images x_images, struct blend blend,
                    global const number *x, global number *y) {
    OWN_ELEMENT(walk);
    struct pool pool = pool_at(&form, &x_images, triple(at.of + COORDINATES));
    real value = 0;
    int3 chosen;
    x += at.of[X_PLANE];
    if (takes_largest(&form))
        value = largest_in(&form, &x_images, x, pool, &chosen);
    else
        EACH_POINT(point, pool.from, pool.to) value += pool.weight * load(x + offset_of(&x_images, point));
    BLEND(blend, y + at.of[POOLED], value);
}

kernel void pooling_gradient(struct walk walk, struct pooling_form form, struct pooled_images x_images,
                             struct pooled_images dy_images, struct blend blend, global const number *x,
                             global const number *dy, global number *dx) {
    OWN_ELEMENT(walk);
    struct geometry geometry = geometry_of(&form);
    int3 own = triple(at.of + COORDINATES), padded = own + geometry.padding;
    int3 first = max(padded - geometry.window + geometry.stride, 0) / geometry.stride;
    int3 end = min(padded / geometry.stride + 1, triple(dy_images.extents));
    real sum = 0;
    EACH_POINT(place, first, end) {
        struct pool pool = pool_at(&form, &x_images, place);
        int3 chosen = own;
        if (takes_largest(&form)) largest_in(&form, &x_images, x + at.of[X_PLANE], pool, &chosen), pool.weight = 1;
        if (all(chosen == own)) sum += pool.weight * load(dy + at.of[DY_PLANE] + offset_of(&dy_images, place));
    }
    BLEND(blend, dx + at.of[POOLED], sum);
}
