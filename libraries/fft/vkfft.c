#include "libraries/fft/vkfft.h"

#include "base/host/stack.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

// The call for which VkFFT is writing kernels. Calls are made one at a time.
static struct call *building;

static char *keep_locale(void) { return NULL; }
static cl_program create_program(const char *text, const void *axis, cl_int *status);
static cl_int build_named(cl_program program, const void *axis);
static cl_kernel create_only_kernel(cl_program program, cl_int *status);
static cl_command_queue create_side_queue(cl_int *status);

// VkFFT is all in its header. Here it leaves the process's locale and output alone, names each kernel after its job,
// and prepares its tables in a queue whose launches are marked as ours.
#define VKFFT_BACKEND 3 // OpenCL
#define setlocale(category, name) keep_locale()
#define printf(...) (void)0
#define clCreateProgramWithSource(context, count, texts, lengths, status) create_program(*(texts), axis, status)
#define clBuildProgram(program, ...) build_named(program, axis)
#define clCreateKernel(program, name, status) create_only_kernel(program, status)
#define clCreateCommandQueue(context, device, properties, status) create_side_queue(status)
#include <vkFFT.h>
#undef clCreateProgramWithSource
#undef clBuildProgram

struct vkfft {
    struct transform core;
    VkFFTApplication application;
    // VkFFT keeps pointers to these.
    cl_context context;
    cl_device_id device;
    cl_mem working, formatted, scratch;
    uint64_t scratch_bytes; // which it does not let be 0
};

// The pass that splits a long real row would load the highest frequency before writing it. It ignores the value, but
// the checkers would report a read of memory that nobody has written.
static cl_program create_program(const char *text, const void *axis, cl_int *status) {
    const char *index = ((const VkFFTAxis *)axis)->specializationConstants.inverse ? NULL : strstr(text, "inoutID2];");
    char *mended = index ? must_format("%.*sid_x == 0 ? inoutID : %s", (int)(index - text), text, index) : NULL;
    cl_program program = clCreateProgramWithSource(building->context, 1, &(const char *){mended ?: text}, NULL, status);
    free(mended);
    return program;
}

// Such as forward_64_real_rows. A long axis takes several passes, each of a factor of its length.
static cl_int build_named(cl_program program, const void *axis) {
    static const char *const axes[] = {"rows", "columns", "across_planes"};
    const VkFFTSpecializationConstantsLayout *pass = &((const VkFFTAxis *)axis)->specializationConstants;
    const char *way = pass->actualInverse ? "inverse" : "forward";
    char *options = must_format("-DVkFFT_main=%s_%lu_%s%s%s -DVkFFT_main_R2C=%s_real_halves", way, pass->fftDim,
                                pass->performR2C && !pass->axis_id ? "real_" : "", axes[pass->axis_id],
                                pass->useBluesteinFFT ? "_bluestein" : "", pass->inverse ? "join" : "split");
    cl_int status = call_build(building, program, options) ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
    free(options);
    return status;
}

static cl_kernel create_only_kernel(cl_program program, cl_int *status) {
    cl_kernel kernel = NULL;
    *status = clCreateKernelsInProgram(program, 1, &kernel, NULL);
    return kernel;
}

static cl_command_queue create_side_queue(cl_int *status) {
    *status = CL_SUCCESS;
    return call_side_queue(building);
}

// VkFFT's axes go from the fastest, and a stride is the step of the next one, or of a batch after the last.
static void set_strides(uint64_t strides[AXES], struct fft_side side, unsigned rank) {
    for (unsigned i = 0; i < AXES; i++) strides[i] = i + 1 < rank ? side.steps[ROW - 1 - i] : side.distance;
}

// All passes work in one buffer, which is the complex side's. The other side has a format of its own.
static VkFFTConfiguration configure(struct vkfft *vkfft) {
    const struct transform *core = &vkfft->core;
    const long *sizes = core->shape.sizes;
    bool is_to_real = core->to.form == REAL;
    VkFFTConfiguration configuration = {
        .FFTdim = sizes[0] > 1   ? 3
                  : sizes[1] > 1 ? 2
                                 : 1,
        .size = {sizes[2], sizes[1], sizes[0]},
        .numberBatches = core->shape.batches,
        .doublePrecision = core->from.precision == DOUBLE,
        .performR2C = core->from.form != COMPLEX,
        // Two real rows can go as one complex row, if they belong to one transform and nothing in either is to be
        // ignored, as the imaginary part at frequency 0 is.
        .disableMergeSequencesR2C = is_to_real || sizes[1] == 1,
        .makeForwardPlanOnly = core->direction == FORWARD,
        .makeInversePlanOnly = core->direction == INVERSE,
        .device = &vkfft->device,
        .context = &vkfft->context,
        .buffer = &vkfft->working,
        .isInputFormatted = true,
        .inputBuffer = &vkfft->formatted,
        .inverseReturnToInputBuffer = is_to_real,
        .userTempBuffer = true,
        .tempBuffer = &vkfft->scratch,
        .tempBufferSize = &vkfft->scratch_bytes,
        .useUint64 = MAX(extent_of_side(core->shape, core->from), extent_of_side(core->shape, core->to)) > 1 << 29,
    };
    set_strides(configuration.bufferStride, is_to_real ? core->from : core->to, configuration.FFTdim);
    set_strides(configuration.inputBufferStride, is_to_real ? core->to : core->from, configuration.FFTdim);
    return configuration;
}

static bool check_vkfft(struct call *call, VkFFTResult result) {
    bool is_too_long = result == VKFFT_ERROR_UNSUPPORTED_FFT_LENGTH;
    return call_check(call, !is_too_long, CALL_FAILED, "VkFFT cannot transform so long an axis") &&
           call_check(call, result == VKFFT_SUCCESS, CALL_FAILED, "VkFFT failed with error %d", result);
}

// It prints numbers into the kernels' text, so it needs a decimal point.
static void initialize(void *context) {
    struct vkfft *vkfft = context;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), usual = uselocale(plain);
    check_vkfft(building, initializeVkFFT(&vkfft->application, configure(vkfft)));
    uselocale(usual);
    freelocale(plain);
}

static VkFFTPlan *plan_of(const VkFFTApplication *application) {
    return application->localFFTPlan ?: application->localFFTPlan_inverse;
}

// A route's scratch memory suits the shared memory of any GPU since Fermi. With less, more axes take several passes.
static bool has_enough_scratch(const struct vkfft *vkfft) {
    const VkFFTApplication *application = &vkfft->application;
    const VkFFTPlan *plan = plan_of(application);
    size_t pair_bytes = application->configuration.doublePrecision ? 2 * sizeof(double) : 2 * sizeof(float);
    for (unsigned axis = 0; axis < AXES; axis++) {
        const uint64_t *sizes = plan->actualFFTSizePerAxis[axis];
        uint64_t pairs = sizes[0] * sizes[1] * sizes[2] * application->configuration.numberBatches;
        if (plan->numAxisUploads[axis] > 1 && pairs * pair_bytes > vkfft->scratch_bytes) return false;
    }
    return true;
}

struct vkfft *vkfft_build(struct call *call, const struct route *route) {
    if (call->outcome) return NULL;
    struct vkfft *vkfft = NEW(struct vkfft);
    *vkfft = (struct vkfft){route->core, .context = call->context, .scratch_bytes = MAX(route->scratch_bytes, 1)};
    clGetContextInfo(call->context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &vkfft->device, NULL);
    building = call;
    on_large_stack(initialize, vkfft);
    building = NULL;
    if (call->outcome) {
        free(vkfft);
        return NULL;
    }
    if (call_check(call, has_enough_scratch(vkfft), CALL_FAILED,
                   "this GPU has too little shared memory for these sizes"))
        return vkfft;
    vkfft_free(vkfft);
    return NULL;
}

void vkfft_run(struct call *call, struct vkfft *vkfft, cl_mem input, cl_mem output, cl_mem scratch) {
    if (call->outcome) return;
    bool is_to_real = vkfft->core.to.form == REAL;
    vkfft->working = is_to_real ? input : output;
    vkfft->formatted = is_to_real ? output : input;
    vkfft->scratch = scratch;
    VkFFTLaunchParams parameters = {.commandQueue = &call->queue};
    check_vkfft(call, VkFFTAppend(&vkfft->application, vkfft->core.direction, &parameters));
}

void vkfft_free(struct vkfft *vkfft) {
    VkFFTApplication *application = &vkfft->application;
    // deleteVkFFT forgets the passes that end a long convolution.
    VkFFTPlan *plan = plan_of(application);
    for (unsigned axis = 0; axis < AXES; axis++)
        for (uint64_t pass = 1; pass < plan->numAxisUploads[axis]; pass++)
            deleteAxis(application, &plan->inverseBluesteinAxes[axis][pass]);
    deleteVkFFT(application);
    free(vkfft);
}
