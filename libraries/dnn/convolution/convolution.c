// Checks a convolution, and states each of its passes as implicit products.
#include "libraries/dnn/convolution/implicit.h"

#include <string.h>

enum {
    FILTER_OUTPUT,
    FILTER_INPUT,
    THIN_PAIRS = 16,            // of an input and an output channel in a group, up to which tiles do not pay
    LEAST_TF32_TERMS = 1 << 24, // fewer take no longer in full precision
    LEAST_COPYING_TERMS = 1 << 22,
};

struct array *convolution_result(struct convolution *convolution) {
    return convolution->pass == FORWARD         ? &convolution->y
           : convolution->pass == DATA_GRADIENT ? &convolution->x
                                                : &convolution->w;
}

int64_t output_extent(const struct convolution *convolution, unsigned dimension) {
    const struct array *x = &convolution->x, *w = &convolution->w;
    if (dimension < FIRST_SIDE) return dimension == IMAGE ? x->extents[IMAGE] : w->extents[FILTER_OUTPUT];
    return slide_places(convolution->slides[dimension - FIRST_SIDE], x->extents[dimension], w->extents[dimension]);
}

void check_inputs(struct call *call, const struct convolution *convolution) {
    const struct array *x = &convolution->x, *w = &convolution->w;
    unsigned rank = FIRST_SIDE + convolution->sides;
    check_slides(call, convolution->slides, convolution->sides);
    REQUIRE(call, convolution->mode >= 0 && convolution->mode < CONVOLUTION_MODES, "there is no mode %d",
            convolution->mode);
    REQUIRE(call, x->rank == rank && w->rank == rank, "the input and the filter need %u dimensions", rank);
    int64_t groups = convolution->groups;
    REQUIRE(call,
            groups > 0 && x->extents[CHANNEL] == groups * w->extents[FILTER_INPUT] &&
                w->extents[FILTER_OUTPUT] % groups == 0,
            "%ld channels in %ld groups do not suit a filter with %ld inputs and %ld outputs", x->extents[CHANNEL],
            groups, w->extents[FILTER_INPUT], w->extents[FILTER_OUTPUT]);
    for (unsigned i = FIRST_SIDE; !call->outcome && i < rank; i++) {
        struct slide slide = convolution->slides[i - FIRST_SIDE];
        REQUIRE(call, output_extent(convolution, i) > 0, "the filter is larger than the padded input");
        require_narrow(call, x->extents[i] + slide.padding + slide.end_padding + slide.stride);
    }
}

static struct implicit begin(struct convolution *convolution) {
    struct implicit implicit = {.blend = convolution->blend, .activation = convolution->activation};
    implicit.arrays[LEFT] = convolution->pass == DATA_GRADIENT ? convolution->y : convolution->x;
    implicit.arrays[RIGHT] = convolution->pass == FILTER_GRADIENT ? convolution->y : convolution->w;
    implicit.arrays[OUTPUT] = *convolution_result(convolution);
    implicit.arrays[ADDEND] = convolution->addend;
    implicit.arrays[BIAS] = convolution->bias;
    return implicit;
}

void check_convolution(struct call *call, struct convolution *convolution) {
    check_inputs(call, convolution);
    const struct array *y = &convolution->y;
    REQUIRE(call, y->rank == convolution->x.rank, "the output needs %u dimensions", convolution->x.rank);
    for (unsigned i = 0; !call->outcome && i < y->rank; i++)
        REQUIRE(call, y->extents[i] == output_extent(convolution, i), "the output's dimension %u must be %ld, not %ld",
                i, output_extent(convolution, i), y->extents[i]);
    const struct implicit implicit = begin(convolution);
    const struct array *arrays = implicit.arrays;
    SUPPORT(call, arrays[LEFT].type == arrays[RIGHT].type, "the two tensors that it multiplies need the same type");
    for (enum operand_role role = OUTPUT; role < OPERANDS; role++) {
        if (!arrays[role].rank) continue;
        require_broadcast(call, &arrays[role], &arrays[OUTPUT]);
        SUPPORT(call, scale_type_of(arrays[role].type) == scale_type_of(arrays[LEFT].type),
                "either all of its tensors are of doubles, or none");
    }
}

static int64_t group_inputs(const struct convolution *convolution) { return convolution->w.extents[FILTER_INPUT]; }
static int64_t group_outputs(const struct convolution *convolution) {
    return convolution->w.extents[FILTER_OUTPUT] / convolution->groups;
}

static bool is_thin(const struct convolution *convolution, const struct implicit *implicit) {
    return group_inputs(convolution) * group_outputs(convolution) <= THIN_PAIRS && fits_thin(implicit);
}

static void run(struct call *call, const struct convolution *convolution, const struct implicit *implicit) {
    if (is_thin(convolution, implicit))
        run_thin(call, implicit);
    else
        run_tiled(call, *implicit);
}

// The moves are given for x, w and y. The filter's gradient has w for its output, and y for its right factor.
static struct moves in_pass(const struct convolution *convolution, struct move x, struct move w, struct move y) {
    return convolution->pass == FORWARD         ? (struct moves){x, w, y}
           : convolution->pass == DATA_GRADIENT ? (struct moves){y, w, x}
                                                : (struct moves){x, y, w};
}

static const struct move stay = {0};

// Through the filter from one tap to another, which is backwards in memory if it is flipped.
static struct move taps(const struct convolution *convolution, unsigned dimension, int64_t count) {
    return (struct move){dimension, convolution->mode == FLIPPED ? -count : count};
}

static void add_channels(const struct convolution *c, struct implicit *implicit, enum axis inputs_axis,
                         enum axis outputs_axis) {
    int64_t inputs = group_inputs(c), outputs = group_outputs(c);
    implicit->groups = make_digit(implicit, c->groups,
                                  in_pass(c, (struct move){CHANNEL, inputs}, (struct move){FILTER_OUTPUT, outputs},
                                          (struct move){CHANNEL, outputs}));
    add_digit(implicit, inputs_axis, inputs,
              in_pass(c, (struct move){CHANNEL, 1}, (struct move){FILTER_INPUT, 1}, stay));
    add_digit(implicit, outputs_axis, outputs,
              in_pass(c, stay, (struct move){FILTER_OUTPUT, 1}, (struct move){CHANNEL, 1}));
    for (unsigned i = FIRST_SIDE; i < c->w.rank && c->mode == FLIPPED; i++)
        move_start(implicit, in_pass(c, stay, (struct move){i, c->w.extents[i] - 1}, stay));
}

static void add_images(const struct convolution *c, struct implicit *implicit, enum axis axis) {
    add_digit(implicit, axis, c->x.extents[IMAGE], in_pass(c, (struct move){IMAGE, 1}, stay, (struct move){IMAGE, 1}));
}

// The forward pass sums over the taps, and the filter's gradient over the output's pixels.
static void gather_windows(struct call *call, const struct convolution *c, struct implicit *implicit) {
    enum axis tap_axis = c->pass == FORWARD ? DEPTH : ROWS, pixel_axis = c->pass == FORWARD ? ROWS : DEPTH;
    add_channels(c, implicit, tap_axis, COLUMNS);
    for (unsigned i = c->x.rank - 1; i >= FIRST_SIDE; i--) {
        struct slide slide = c->slides[i - FIRST_SIDE];
        move_start(implicit, (struct moves){.left = {i, -slide.padding}});
        add_digit(implicit, tap_axis, c->w.extents[i],
                  in_pass(c, (struct move){i, slide.dilation}, taps(c, i, 1), stay));
        add_digit(implicit, pixel_axis, c->y.extents[i],
                  in_pass(c, (struct move){i, slide.stride}, stay, (struct move){i, 1}));
    }
    add_images(c, implicit, pixel_axis);
    run(call, c, implicit);
}

// In the data's gradient, pixel `phase + stride * i` of x gets `y[i + shift] * w[tap]` wherever
// `tap * dilation = phase + padding - stride * shift`. So each phase has its own taps.
static void add_phase(const struct convolution *c, struct implicit *implicit, unsigned dimension, int64_t phase) {
    struct slide slide = c->slides[dimension - FIRST_SIDE];
    int64_t window = c->w.extents[dimension], first = 0, gap = 1, reach = phase + slide.padding;
    while (first < window && (reach - first * slide.dilation) % slide.stride) first++;
    while (gap < window && gap * slide.dilation % slide.stride) gap++;
    if (first == window) implicit->blend.alpha = 0;
    move_start(implicit, (struct moves){{dimension, (reach - first * slide.dilation) / slide.stride},
                                        taps(c, dimension, first),
                                        {dimension, phase}});
    add_digit(implicit, DEPTH, MAX((window - first + gap - 1) / gap, 1),
              (struct moves){{dimension, -gap * slide.dilation / slide.stride}, .right = taps(c, dimension, gap)});
    add_digit(implicit, ROWS, (c->x.extents[dimension] - phase - 1) / slide.stride + 1,
              (struct moves){.left = {dimension, 1}, .output = {dimension, slide.stride}});
}

// One launch serves all phases if they are columns, with all of their shifts. A tap past the filter's end is a zero.
static void add_all_phases(const struct convolution *c, struct implicit *implicit, unsigned dimension) {
    struct slide slide = c->slides[dimension - FIRST_SIDE];
    int64_t most_shift = (slide.padding + slide.stride - 1) / slide.stride;
    int64_t first_tap = slide.padding - slide.stride * most_shift;
    move_start(implicit, (struct moves){{dimension, most_shift}, .right = taps(c, dimension, first_tap)});
    add_digit(implicit, DEPTH, (c->w.extents[dimension] - first_tap - 1) / slide.stride + 1,
              (struct moves){{dimension, -1}, .right = taps(c, dimension, slide.stride)});
    add_digit(implicit, COLUMNS, slide.stride,
              (struct moves){.right = taps(c, dimension, 1), .output = {dimension, 1}});
    add_digit(implicit, ROWS, c->x.extents[dimension] / slide.stride,
              (struct moves){.left = {dimension, 1}, .output = {dimension, slide.stride}});
}

// Adds that side, and then those before it.
static void scatter_windows(struct call *call, const struct convolution *c, struct implicit implicit,
                            unsigned dimension) {
    if (dimension < FIRST_SIDE) {
        add_images(c, &implicit, ROWS);
        run(call, c, &implicit);
        return;
    }
    struct slide slide = c->slides[dimension - FIRST_SIDE];
    if (slide.dilation == 1 && c->x.extents[dimension] % slide.stride == 0 && !is_thin(c, &implicit)) {
        add_all_phases(c, &implicit, dimension);
        scatter_windows(call, c, implicit, dimension - 1);
        return;
    }
    for (int64_t phase = 0; phase < MIN(slide.stride, c->x.extents[dimension]) && !call->outcome; phase++) {
        struct implicit own = implicit;
        add_phase(c, &own, dimension, phase);
        scatter_windows(call, c, own, dimension - 1);
    }
}

static double term_count(const struct convolution *convolution) {
    double terms = 1;
    for (unsigned i = 0; i < convolution->y.rank; i++)
        terms *= (double)convolution->y.extents[i] * (double)(i == FILTER_OUTPUT ? 1 : convolution->w.extents[i]);
    return terms;
}

static bool uses_tf32(const struct convolution *convolution) {
    const char *override = getenv("NVIDIA_TF32_OVERRIDE");
    return convolution->allows_tf32 && term_count(convolution) >= LEAST_TF32_TERMS && strcmp(override ?: "", "0") != 0;
}

static void run_pass(struct call *call, struct convolution *convolution) {
    struct implicit implicit = begin(convolution);
    implicit.allows_tf32 = uses_tf32(convolution);
    if (convolution->pass != DATA_GRADIENT) {
        gather_windows(call, convolution, &implicit);
        return;
    }
    add_channels(convolution, &implicit, COLUMNS, DEPTH);
    scatter_windows(call, convolution, implicit, convolution->x.rank - 1);
}

// The input's channels in a group, with the zeros that fill their last vector if those can be added.
static int64_t padded_inputs(const struct convolution *convolution) {
    int64_t inputs = group_inputs(convolution);
    bool can_pad = convolution->groups == 1 && array_span(&convolution->x) <= INT32_MAX / VECTOR_BYTES &&
                   (convolution->pass == FORWARD || (convolution->blend.beta == 0 && !convolution->bias.rank));
    return can_pad ? (int64_t)round_up(inputs, VECTOR_BYTES / number_bytes(convolution->x.type)) : inputs;
}

// With their channels last, the factors are loaded in vectors. A plain product of matrices is so as it stands.
static bool repays_copies(const struct convolution *convolution) {
    bool is_plain = pixel_count(&convolution->w) == 1 && pixel_count(&convolution->x) == pixel_count(&convolution->y);
    return term_count(convolution) >= LEAST_COPYING_TERMS && !is_plain &&
           group_inputs(convolution) * group_outputs(convolution) > THIN_PAIRS &&
           (padded_inputs(convolution) | group_outputs(convolution)) * number_bytes(convolution->x.type) %
                   VECTOR_BYTES ==
               0;
}

static void run_with_channels_last(struct call *call, struct convolution *convolution) {
    struct array *arrays[] = {&convolution->x, &convolution->w, &convolution->y};
    struct array *result = convolution_result(convolution), given_result = *result;
    int64_t zeros = padded_inputs(convolution) - group_inputs(convolution);
    // A tile's stores to a filter would each be a lone number. cuDNN also copies back any result of 16 bits.
    bool moves_result = convolution->pass == FILTER_GRADIENT || number_bytes(result->type) == 2;
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        struct array given = *arrays[i];
        int64_t added = arrays[i] == &convolution->y ? 0 : zeros;
        if (!added && (!can_move_channels(&given) || (arrays[i] == result && !moves_result))) continue;
        *arrays[i] = channels_last_like(call, given, given.extents[CHANNEL] + added);
        if (arrays[i] != result) move_channels(call, &given, arrays[i]);
    }
    run_pass(call, convolution);
    if (result->address != given_result.address) move_channels(call, result, &given_result);
}

void run_convolution(struct call *call, struct convolution convolution) {
    check_convolution(call, &convolution);
    if (!call->outcome) (repays_copies(&convolution) ? run_with_channels_last : run_pass)(call, &convolution);
}
