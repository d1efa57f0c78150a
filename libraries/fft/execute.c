// Runs a plan's transforms.
#include "libraries/fft/fft.h"

#include "base/embed.h"

#include <string.h>

EMBED_TEXT(bfloat16, "libraries/bfloat16.cl");
EMBED_TEXT(fft_layout, "libraries/fft/layout.h");
EMBED_TEXT(fft_rearrange, "libraries/fft/rearrange.cl");
static struct stand_in stand_in = {"cuFFT", .sources = (const char *[]){bfloat16, fft_layout, fft_rearrange, NULL}};

static const fft_status statuses[] = {[CALL_INVALID] = FFT_INVALID_VALUE, [CALL_FAILED] = FFT_EXECUTION_FAILED};

// A real transform has its own direction.
static struct transform transform_of(const struct fft_job *job, bool is_in_place, int direction) {
    struct fft_kind kind = job->kind;
    return (struct transform){
        job->shape,
        job->has_layout ? job->from : basic_side(job->shape, kind.from, kind.precision, is_in_place),
        job->has_layout ? job->to : basic_side(job->shape, kind.to, kind.precision, is_in_place),
        kind.from == REAL ? FORWARD
        : kind.to == REAL ? INVERSE
                          : direction,
    };
}

static struct route route_for(const struct fft_job *job, bool is_in_place, int direction) {
    return route_of(transform_of(job, is_in_place, direction), is_in_place);
}

size_t fft_work_bytes(const struct fft_job *job) {
    struct route apart = route_for(job, false, FORWARD), in_place = route_for(job, true, FORWARD);
    return MAX(apart.staging_bytes + apart.scratch_bytes, in_place.staging_bytes + in_place.scratch_bytes);
}

static struct call begin(const struct fft_plan *plan, const char *name) {
    return call_begin(&stand_in, name, plan->stream, plan->job.kind.precision == DOUBLE);
}

static struct vkfft *kernels_for(struct call *call, struct fft_plan *plan, const struct route *route) {
    array_each (built, &plan->built)
        if (built->gpu == call->gpu && same_transform(&built->core, &route->core)) return built->vkfft;
    struct vkfft *vkfft = vkfft_build(call, route);
    if (vkfft) array_push(&plan->built, {route->core, call->gpu, vkfft});
    return vkfft;
}

fft_status fft_prepare(struct fft_plan *plan) {
    const long *sizes = plan->job.shape.sizes;
    if (!has_large_prime(sizes[0] * sizes[1] * sizes[2])) return FFT_OK;
    struct call call = begin(plan, "cufftMakePlan");
    for (int direction = FORWARD; direction <= INVERSE; direction += INVERSE - FORWARD) {
        struct route route = route_for(&plan->job, false, direction);
        kernels_for(&call, plan, &route);
    }
    return call_end(&call) ? FFT_SETUP_FAILED : FFT_OK;
}

static cl_mem borrow(struct call *call, const void *pointer, struct fft_shape shape, struct fft_side side) {
    return call_borrow_array(call, pointer, extent_of_side(shape, side), element_bytes(side));
}

static void rearrange(struct call *call, struct fft_shape shape, const void *input, struct fft_side from, void *output,
                      struct fft_side to) {
    LAUNCH(call, "rearrange", element_count(shape, to.form), ARGUMENT(struct fft_shape, shape),
           ARGUMENT(cl_mem, borrow(call, input, shape, from)), ARGUMENT(struct fft_side, from),
           ARGUMENT(cl_mem, borrow(call, output, shape, to)), ARGUMENT(struct fft_side, to));
}

static void run_core(struct call *call, struct fft_plan *plan, const struct route *route, const char *input,
                     char *output) {
    const struct transform *core = &route->core;
    if (element_count(core->shape, COMPLEX) == core->shape.batches) return;
    size_t pair_bytes = 2 * real_bytes(call);
    call_check(call, !route->reads_pairs || ((uintptr_t)input | (uintptr_t)output) % pair_bytes == 0, CALL_INVALID,
               "its real numbers must be aligned like complex ones");
    cl_mem scratch = route->scratch_bytes ? call_borrow_array(call, plan->work_area + route->staging_bytes,
                                                              route->scratch_bytes / pair_bytes, pair_bytes)
                                          : NULL;
    struct vkfft *vkfft = kernels_for(call, plan, route);
    for (long round = 0; round < route->rounds; round++)
        vkfft_run(call, vkfft, borrow(call, input + round * route->input_bytes, core->shape, core->from),
                  borrow(call, output + round * route->output_bytes, core->shape, core->to), scratch);
}

static void run_staged(struct call *call, struct fft_plan *plan, const struct transform *transform,
                       const struct route *route, const void *input, void *output) {
    struct fft_shape shape = transform->shape;
    borrow(call, output, shape, transform->to); // so that a mistake is found before any launch
    rearrange(call, shape, input, transform->from, plan->work_area, route->staged.from);
    run_core(call, plan, route, plan->work_area, plan->work_area);
    rearrange(call, shape, plan->work_area, route->staged.to, output, transform->to);
}

static fft_status execute(const char *name, struct fft_plan *plan, const void *input, void *output, int direction) {
    struct transform transform = transform_of(&plan->job, input == output, direction);
    struct route route = route_of(transform, input == output);
    if (route.staging_bytes + route.scratch_bytes && !plan->work_area) {
        say_error("%s: the plan needs a work area; see cufftGetSize and cufftSetWorkArea", name);
        return FFT_NO_WORK_AREA;
    }
    struct call call = begin(plan, name);
    call_check(&call, transform.direction == FORWARD || transform.direction == INVERSE, CALL_INVALID,
               "%d is no direction", direction);
    if (route.staging_bytes)
        run_staged(&call, plan, &transform, &route, input, output);
    else
        run_core(&call, plan, &route, input, output);
    return statuses[call_end(&call)];
}

EXPORT fft_status cufftXtExec(int handle, const void *input, void *output, int direction) {
    struct fft_plan *plan = fft_find_made_plan(handle, __func__);
    return plan ? execute(__func__, plan, input, output, direction) : FFT_INVALID_PLAN;
}

// cuFFT runs the plan's own transform, whichever function is called.
static fft_status execute_as(const char *name, struct fft_kind kind, int handle, const void *input, void *output,
                             int direction) {
    struct fft_plan *plan = fft_find_made_plan(handle, name);
    if (!plan) return FFT_INVALID_PLAN;
    if (memcmp(&kind, &plan->job.kind, sizeof kind) != 0)
        say_warning("%s: the plan is for another type of transform, and that one is run", name);
    return execute(name, plan, input, output, direction);
}

// Only the complex functions have a direction.
#define PARAMETERS_COMPLEX void *output, int direction
#define PARAMETERS_REAL void *output
#define PARAMETERS_HALF_SPECTRUM void *output
#define DIRECTION_COMPLEX direction
#define DIRECTION_REAL FORWARD
#define DIRECTION_HALF_SPECTRUM INVERSE
#define EXECUTES(name, number, precision, from, to)                                                                    \
    EXPORT fft_status cufftExec##name(int handle, const void *input, PARAMETERS_##from) {                              \
        return execute_as(__func__, (struct fft_kind){precision, from, to}, handle, input, output, DIRECTION_##from);  \
    }
FFT_TYPES(EXECUTES)
