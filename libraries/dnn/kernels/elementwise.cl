// Arithmetic on tensors, element by element. The forms are those of c, a and b.

// A tensor whose scale is 0 is not read. An absent one holds ones.
static real scaled(real scale, global const number *tensor, int at) {
    return scale != 0 && tensor ? scale * load(tensor + at) : scale;
}

static real operate(struct operation_form form, real a, real b) {
    bool gives_nan = form.propagates_nan && isunordered(a, b);
    switch (form.operation) {
    case MULTIPLY: return a * b;
    case MINIMUM: return gives_nan ? a + b : fmin(a, b);
    case MAXIMUM: return gives_nan ? a + b : fmax(a, b);
    case SQUARE_ROOT: return sqrt(a);
    case COMPLEMENT: return 1 - a;
    default: return a + b;
    }
}

kernel void combine(struct walk walk, struct operation_form form, double a_scale, global const number *a,
                    double b_scale, global const number *b, struct blend blend, global result *c) {
    OWN_ELEMENT(walk);
    BLEND(blend, c + at.of[0], operate(form, scaled(a_scale, a, at.of[1]), scaled(b_scale, b, at.of[2])));
}
