// Runs transforms. Each becomes a complex one, in place on packed numbers.
#include "libraries/fft/fft.h"

#include "base/embed.h"

#include <clFFT.h>
#include <limits.h>

#define CLFFT(name, ...) FUNCTION_OF(&fft_stand_in, name)(__VA_ARGS__)

enum form { COMPLEX, REAL, HALF }; // as in fft.cl
enum { WIDEST_ACCESS = 32 };       // of clFFT's kernels, in bytes

EMBED_TEXT(fft_kernels, "libraries/fft/fft.cl");
struct stand_in fft_stand_in = {"cuFFT", "libclFFT.so.2", "libclfft2", .sources = (const char *[]){fft_kernels, NULL}};

struct data {
    struct operand at;
    struct fft_layout layout;
    enum form form;
};

static struct fft_layout basic_layout(const long *sizes, enum form form, bool is_in_place) {
    long half = sizes[2] / 2 + 1, row = form == HALF ? half : form == REAL && is_in_place ? 2 * half : sizes[2];
    return (struct fft_layout){{sizes[1] * row, row, 1}, sizes[0] * sizes[1] * row};
}

static struct data borrow(struct call *call, const struct fft_plan *plan, const void *pointer, struct fft_layout layout,
                          enum form form, bool is_in_place) {
    if (!layout.steps[2]) layout = basic_layout(plan->sizes, form, is_in_place);
    long last = (plan->batches - 1) * layout.distance;
    for (unsigned axis = 0; axis < AXES; axis++)
        last += (axis == 2 && form == HALF ? plan->sizes[axis] / 2 : plan->sizes[axis] - 1) * layout.steps[axis];
    return (struct data){call_borrow(call, pointer, (last + 1) * (form == REAL ? 1 : 2), WIDEST_ACCESS), layout, form};
}

static bool is_packed(const struct fft_plan *plan, const struct data *data) {
    struct fft_layout packed = basic_layout(plan->sizes, COMPLEX, false);
    bool agrees =
        data->form == COMPLEX && !data->at.offset && (plan->batches == 1 || data->layout.distance == packed.distance);
    for (unsigned axis = 0; axis < AXES; axis++)
        agrees &= plan->sizes[axis] == 1 || data->layout.steps[axis] == packed.steps[axis];
    return agrees;
}

static long element_count(const struct fft_plan *plan) {
    return plan->sizes[0] * plan->sizes[1] * plan->sizes[2] * plan->batches;
}

static void move(struct call *call, const char *way, const struct fft_plan *plan, const struct data *data,
                 struct operand packed) {
    const long *sizes = plan->sizes, *steps = data->layout.steps;
    LAUNCH(call, way, element_count(plan), WHOLE(sizes[0]), WHOLE(sizes[1]), WHOLE(sizes[2]), WHOLE(plan->batches),
           OPERAND(data->at), WHOLE(steps[0]), WHOLE(steps[1]), WHOLE(steps[2]), WHOLE(data->layout.distance),
           WHOLE(data->form), BUFFER(packed));
}

static bool has_small_factors(const struct fft_plan *plan) {
    static const long radices[] = {2, 3, 5, 7, 11, 13};
    long rest = element_count(plan) / plan->batches;
    for (size_t i = 0; i < COUNT_OF(radices); i++)
        while (rest % radices[i] == 0) rest /= radices[i];
    return rest == 1;
}

void fft_drop_baked(struct fft_plan *plan) {
    if (plan->baked) CLFFT(clfftDestroyPlan, &plan->baked);
    plan->baked = 0;
}

// Otherwise clFFT complains at exit.
static void tear_down(void) { FUNCTION_OF(&fft_stand_in, clfftTeardown)(); }

static int bake(struct call *call, struct fft_plan *plan) {
    static bool is_set_up;
    if (plan->baked && plan->baked_gpu == call->gpu) return 0;
    fft_drop_baked(plan);
    size_t lengths[AXES], rank = 0;
    for (unsigned axis = AXES; axis--;)
        if (plan->sizes[axis] > 1) lengths[rank++] = plan->sizes[axis];
    int status = is_set_up ? 0 : (int)CLFFT(clfftSetup, NULL);
    if (!is_set_up) atexit(tear_down);
    is_set_up = true;
    plan->baked_gpu = call->gpu;
    status = status ?: (int)CLFFT(clfftCreateDefaultPlan, &plan->baked, call->context, rank, lengths);
    status = status ?: (int)CLFFT(clfftSetPlanPrecision, plan->baked, call->is_double ? CLFFT_DOUBLE : CLFFT_SINGLE);
    status = status ?: (int)CLFFT(clfftSetPlanBatchSize, plan->baked, plan->batches);
    status = status ?: (int)CLFFT(clfftSetPlanScale, plan->baked, CLFFT_BACKWARD, 1);
    return status ?: (int)CLFFT(clfftBakePlan, plan->baked, 1, &call->queue, NULL, NULL);
}

// Returns where the result is.
static struct operand transform(struct call *call, struct fft_plan *plan, struct operand packed, int direction) {
    long count = element_count(plan);
    if (call->outcome || count == plan->batches) return packed;
    if (has_small_factors(plan)) {
        if (!call_check(call, count <= INT_MAX, CALL_FAILED, "twinwarp transforms fewer than 2^31 elements at once"))
            return packed;
        int status =
            bake(call, plan)
                ?: (int)CLFFT(clfftEnqueueTransform, plan->baked, direction == FORWARD ? CLFFT_FORWARD : CLFFT_BACKWARD,
                              1, &call->queue, 0, NULL, NULL, &packed.buffer, NULL, NULL);
        call_check(call, !status, CALL_FAILED, "clFFT failed with error %d", status);
        return packed;
    }
    for (long axis = AXES - 1, step = 1; axis >= 0; step *= plan->sizes[axis--]) {
        if (plan->sizes[axis] == 1) continue;
        struct operand result = call_scratch(call, 2 * count);
        LAUNCH(call, "direct_sum", count, WHOLE(count), WHOLE(plan->sizes[axis]), WHOLE(step), WHOLE(direction),
               BUFFER(packed), BUFFER(result));
        packed = result;
    }
    return packed;
}

static fft_status execute(const char *name, int handle, enum fft_type type, const void *input, void *output,
                          int direction) {
    static const fft_status statuses[] = {[CALL_INVALID] = FFT_INVALID_VALUE, [CALL_FAILED] = FFT_EXECUTION_FAILED};
    struct fft_plan *plan = fft_find_made_plan(handle, name);
    if (!plan) return FFT_INVALID_PLAN;
    bool is_double = type == FFT_Z2Z || type == FFT_D2Z || type == FFT_Z2D;
    struct call call = call_begin(&fft_stand_in, name, plan->stream, is_double);
    call_check(&call, direction == FORWARD || direction == INVERSE, CALL_INVALID, "%d is no direction", direction);
    if (!call_check(&call, plan->type == type, CALL_INVALID, "the plan is not for this type of transform"))
        return statuses[call_end(&call)];
    bool from_real = type == FFT_R2C || type == FFT_D2Z, to_real = type == FFT_C2R || type == FFT_Z2D,
         is_in_place = input == output;
    struct data in = borrow(&call, plan, input, plan->in, from_real ? REAL : to_real ? HALF : COMPLEX, is_in_place);
    struct data out = borrow(&call, plan, output, plan->out, from_real ? HALF : to_real ? REAL : COMPLEX, is_in_place);
    bool works_in_output = is_packed(plan, &out) && (!is_in_place || is_packed(plan, &in));
    struct operand packed = works_in_output ? out.at : call_scratch(&call, 2 * element_count(plan));
    if (!works_in_output || !is_in_place) move(&call, "gather", plan, &in, packed);
    packed = transform(&call, plan, packed, direction);
    if (packed.buffer != out.at.buffer) move(&call, "scatter", plan, &out, packed);
    return statuses[call_end(&call)];
}

#define EXECUTES(type, direction, ...)                                                                                 \
    EXPORT fft_status cufftExec##type(int plan, const void *input, void *output, ##__VA_ARGS__) {                      \
        return execute(__func__, plan, FFT_##type, input, output, direction);                                          \
    }
EXECUTES(C2C, direction, int direction)
EXECUTES(Z2Z, direction, int direction)
EXECUTES(R2C, FORWARD)
EXECUTES(D2Z, FORWARD)
EXECUTES(C2R, INVERSE)
EXECUTES(Z2D, INVERSE)
