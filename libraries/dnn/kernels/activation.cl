// Activations and softmax, and their gradients. The forms are those of the tensors, from the last parameter backwards.

static real logistic(real x) { return 1 / (1 + exp(-x)); }

static real activated(struct activation_form form, real x) {
    if (form.propagates_nan && isnan(x)) return x;
    switch (form.mode) {
    case SIGMOID: return logistic(x);
    case RECTIFIER: return fmax(x, 0);
    case TANH: return tanh(x);
    case CLIPPED_RECTIFIER: return fmin(fmax(x, 0), (real)form.coefficient);
    case ELU: return x > 0 ? x : (real)form.coefficient * expm1(x);
    case SWISH: return x * logistic((real)form.swish_beta * x);
    default: return x;
    }
}

// Where y is enough it is used, since an activation in place has overwritten x. At a kink the slope is NVIDIA's.
static real passed_back(struct activation_form form, real x, real y, real dy) {
    real beta = form.swish_beta, gate = form.mode == SWISH ? logistic(beta * x) : 0;
    switch (form.mode) {
    case SIGMOID: return dy * y * (1 - y);
    case RECTIFIER: return x > 0 ? dy : 0;
    case TANH: return dy * (1 - y * y);
    case CLIPPED_RECTIFIER: return x > 0 && x < (real)form.coefficient ? dy : 0;
    case ELU: return x >= 0 ? dy : dy * (y + (real)form.coefficient);
    case SWISH: return dy * gate * (1 + beta * x * (1 - gate));
    default: return dy;
    }
}

kernel void activation(struct walk walk, struct activation_form form, struct blend blend, global const number *x,
                       global number *y) {
    OWN_ELEMENT(walk);
    BLEND(blend, y + at.of[0], activated(form, load(x + at.of[1])));
}

kernel void activation_gradient(struct walk walk, struct activation_form form, struct blend blend,
                                global const number *x, global const number *y, global const number *dy,
                                global number *dx) {
    OWN_ELEMENT(walk);
    BLEND(blend, dx + at.of[0], passed_back(form, load(x + at.of[3]), load(y + at.of[2]), load(dy + at.of[1])));
}

#define AT(item) walk_on(&shares.summed, item, member.at)

kernel void softmax(struct shares shares, int is_log, struct blend blend, global const number *x, global number *y) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&shares);
    real largest = -INFINITY, sum = 0;
    EACH_ITEM(item, shares, member) largest = fmax(largest, load(x + AT(item).of[1]));
    largest = team_fold(&member, LARGEST, largest, room).x;
    EACH_ITEM(item, shares, member) sum += exp(load(x + AT(item).of[1]) - largest);
    sum = team_fold(&member, TOTAL, sum, room).x;
    EACH_ITEM(item, shares, member) {
        struct forms at = AT(item);
        real shifted = load(x + at.of[1]) - largest;
        BLEND(blend, y + at.of[0], is_log ? shifted - log(sum) : exp(shifted) / sum);
    }
}

kernel void softmax_gradient(struct shares shares, int is_log, struct blend blend, global const number *y,
                             global const number *dy, global number *dx) {
    local real4 room[GROUP_ITEMS];
    struct member member = member_of(&shares);
    real sum = 0;
    EACH_ITEM(item, shares, member) {
        struct forms at = AT(item);
        sum += load(dy + at.of[1]) * (is_log ? 1 : load(y + at.of[2]));
    }
    sum = team_fold(&member, TOTAL, sum, room).x;
    EACH_ITEM(item, shares, member) {
        struct forms at = AT(item);
        real output = load(y + at.of[2]), gradient = load(dy + at.of[1]);
        BLEND(blend, dx + at.of[0], is_log ? gradient - exp(output) * sum : output * (gradient - sum));
    }
}
