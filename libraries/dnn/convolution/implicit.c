// Builds an implicit product, and hands it to the tiled kernels in the simplest form that it has.
#include "libraries/dnn/convolution/implicit.h"

static unsigned first_coordinate(enum operand_role factor) {
    return factor == LEFT ? LEFT_COORDINATES : RIGHT_COORDINATES;
}

static void take_step(const struct implicit *implicit, struct digit *digit, enum operand_role role, struct move move) {
    digit->steps[role] += move.by * implicit->arrays[role].strides[move.dimension];
    if ((role == LEFT || role == RIGHT) && move.dimension >= FIRST_SIDE)
        digit->steps[first_coordinate(role) + move.dimension - FIRST_SIDE] += move.by;
}

static void take_steps(const struct implicit *implicit, struct digit *digit, struct moves moves) {
    for (enum operand_role role = 0; role < OPERANDS; role++)
        take_step(implicit, digit, role, role == LEFT ? moves.left : role == RIGHT ? moves.right : moves.output);
}

struct digit make_digit(const struct implicit *implicit, int64_t extent, struct moves moves) {
    struct digit digit = {.extent = extent};
    if (extent > 1) take_steps(implicit, &digit, moves);
    return digit;
}

void add_digit(struct implicit *implicit, enum axis axis, int64_t extent, struct moves moves) {
    struct digit_list *list = &implicit->axes[axis];
    if (extent != 1) list->digits[list->count++] = make_digit(implicit, extent, moves);
}

void move_start(struct implicit *implicit, struct moves moves) { take_steps(implicit, &implicit->start, moves); }

int64_t coordinate_limit(const struct implicit *implicit, unsigned form) {
    enum operand_role factor = form < RIGHT_COORDINATES ? LEFT : RIGHT;
    return implicit->arrays[factor].extents[FIRST_SIDE + form - first_coordinate(factor)];
}

#define each_digit(digit, list)                                                                                        \
    for (__auto_type digit = (list)->digits; digit < (list)->digits + (list)->count; digit++)

static bool stays_inside(const struct implicit *implicit, unsigned form) {
    int64_t least = implicit->start.steps[form], most = least;
    for (enum axis axis = 0; axis < AXES; axis++) each_digit(digit, &implicit->axes[axis]) {
            int64_t reach = (digit->extent - 1) * digit->steps[form];
            *(reach < 0 ? &least : &most) += reach;
        }
    return least >= 0 && most < coordinate_limit(implicit, form);
}

// A coordinate that needs no test becomes a constant 0.
static void drop_needless_windows(struct implicit *implicit, bool *is_needed) {
    for (unsigned form = LEFT_COORDINATES; form < IMPLICIT_FORMS; form++) {
        is_needed[form] = !stays_inside(implicit, form);
        for (enum axis axis = 0; axis < AXES && !is_needed[form]; axis++)
            each_digit(digit, &implicit->axes[axis]) digit->steps[form] = 0;
    }
}

static bool follows(const struct digit *next, const struct digit *digit) {
    for (unsigned form = 0; form < IMPLICIT_FORMS; form++)
        if (next->steps[form] != digit->extent * digit->steps[form]) return false;
    return digit->extent * next->extent <= INT32_MAX;
}

// So a 1 by 1 convolution becomes a product of plain matrices.
static void join_digits(struct digit_list *list) {
    struct digit_list joined = {1, {list->count ? list->digits[0] : (struct digit){.extent = 1}}};
    for (unsigned i = 1; i < list->count; i++) {
        struct digit *last = &joined.digits[joined.count - 1];
        if (follows(&list->digits[i], last))
            last->extent *= list->digits[i].extent;
        else
            joined.digits[joined.count++] = list->digits[i];
    }
    *list = joined;
}

// The kernels pad the depth's first digit to a vector. If that is short, another may waste much less.
static void lead_with_least_waste(struct digit_list *depth, enum number_type type) {
    const double worthwhile = 1.3;
    unsigned run = VECTOR_BYTES / number_bytes(type);
    each_digit(digit, depth) {
        struct digit first = depth->digits[0];
        if ((double)round_up(first.extent, run) * (double)digit->extent >
            worthwhile * (double)round_up(digit->extent, run) * (double)first.extent)
            depth->digits[0] = *digit, *digit = first;
    }
}

static struct tensor tensor_of(const struct implicit *implicit, enum operand_role role) {
    const struct array *array = &implicit->arrays[role];
    struct tensor tensor = {array->address + implicit->start.steps[role] * number_bytes(array->type), array->type,
                            .batch_stride = implicit->groups.steps[role]};
    for (enum axis axis = 0; axis < AXES; axis++)
        for (unsigned i = 0; i < implicit->axes[axis].count; i++)
            tensor.strides[axis][i] = implicit->axes[axis].digits[i].steps[role];
    return tensor;
}

static struct factor factor_of(const struct implicit *implicit, enum operand_role role, const bool *needs_window) {
    struct factor factor = {.values = tensor_of(implicit, role)};
    for (unsigned form = first_coordinate(role); form < first_coordinate(role) + MOST_SIDES; form++) {
        if (!needs_window[form]) continue;
        struct window *window = &factor.windows[factor.window_count++];
        *window = (struct window){(int32_t)implicit->start.steps[form], .limit = coordinate_limit(implicit, form)};
        for (enum axis axis = 0; axis < AXES; axis++)
            for (unsigned i = 0; i < implicit->axes[axis].count; i++)
                window->steps[axis][i] = (int32_t)implicit->axes[axis].digits[i].steps[form];
    }
    return factor;
}

void run_tiled(struct call *call, struct implicit implicit) {
    enum number_type type = implicit.arrays[LEFT].type;
    bool needs_window[IMPLICIT_FORMS];
    drop_needless_windows(&implicit, needs_window);
    for (enum axis axis = 0; axis < AXES; axis++) join_digits(&implicit.axes[axis]);
    lead_with_least_waste(&implicit.axes[DEPTH], type);
    struct product product = {
        .batches = implicit.groups.extent,
        .factors = {factor_of(&implicit, LEFT, needs_window), factor_of(&implicit, RIGHT, needs_window)},
        .terms = {[TERM_ADDEND] = tensor_of(&implicit, ADDEND),
                  [TERM_BIAS] = tensor_of(&implicit, BIAS),
                  [TERM_OUTPUT] = tensor_of(&implicit, OUTPUT)},
        .alpha = implicit.blend.alpha,
        .beta = implicit.blend.beta,
        .scale_type = scale_type_of(type),
        .activation = implicit.activation,
        .allows_tf32 = implicit.allows_tf32};
    for (enum axis axis = 0; axis < AXES; axis++)
        each_digit(digit, &implicit.axes[axis]) product.axes[axis].extents[product.axes[axis].count++] = digit->extent;
    product_run(call, &product);
}
