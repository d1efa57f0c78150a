// cuFFT's plans. Each transform allocates what it needs, so none asks for a work area.
#include "libraries/fft/fft.h"
#include "libraries/runtime.h"

#include <pthread.h>

enum { VERSION_MAJOR = 12, PROPERTIES = 3, MOST_ELEMENTS_LOG2 = 40 };

static ARRAY(struct fft_plan *) plans; // by handle, less one; NULL once destroyed
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Says so if there is none.
static struct fft_plan *find_plan(int handle, const char *call) {
    pthread_mutex_lock(&lock);
    struct fft_plan *plan = handle - 1UL < plans.count ? plans.items[handle - 1] : NULL;
    pthread_mutex_unlock(&lock);
    if (!plan) say_error("%s: %d is not a plan", call, handle);
    return plan;
}

struct fft_plan *fft_find_made_plan(int handle, const char *call) {
    struct fft_plan *plan = find_plan(handle, call);
    if (plan && !plan->type) say_error("%s: the plan has not been made; see cufftMakePlanMany", call);
    return plan && plan->type ? plan : NULL;
}

EXPORT fft_status cufftCreate(int *handle) {
    if (!handle) return FFT_INVALID_VALUE;
    if (cudaFree(NULL) || !stand_in_load(&fft_stand_in)) return FFT_SETUP_FAILED;
    pthread_mutex_lock(&lock);
    array_push(&plans, NEW(struct fft_plan));
    *handle = plans.count;
    pthread_mutex_unlock(&lock);
    return FFT_OK;
}

EXPORT fft_status cufftDestroy(int handle) {
    struct fft_plan *plan = find_plan(handle, __func__);
    if (!plan) return FFT_INVALID_PLAN;
    pthread_mutex_lock(&lock);
    plans.items[handle - 1] = NULL;
    pthread_mutex_unlock(&lock);
    fft_drop_baked(plan);
    free(plan);
    return FFT_OK;
}

static struct fft_layout layout_of(int rank, const long long *embedding, long step, long distance) {
    struct fft_layout layout = {.distance = distance};
    for (int i = 0; i < rank; step *= embedding[rank - ++i]) layout.steps[AXES - 1 - i] = step;
    return layout;
}

static fft_status refuse(fft_status status, const char *mistake) {
    say_error("cuFFT cannot make this plan: %s", mistake);
    return status;
}

#define MANY_PARAMETERS(type)                                                                                          \
    int rank, const type *n, const type *inembed, type istride, type idist, const type *onembed, type ostride,         \
        type odist, enum fft_type kind, type batch
#define MANY_ARGUMENTS rank, n, inembed, istride, idist, onembed, ostride, odist, kind, batch

EXPORT fft_status cufftMakePlanMany64(int handle, MANY_PARAMETERS(long long), size_t *work_bytes) {
    struct fft_plan *plan = find_plan(handle, "cufftMakePlan");
    if (!plan) return FFT_INVALID_PLAN;
    if (kind != FFT_R2C && kind != FFT_C2R && kind != FFT_C2C && kind != FFT_D2Z && kind != FFT_Z2D && kind != FFT_Z2Z)
        return refuse(FFT_INVALID_TYPE, "its type is not known");
    if (plan->type) return refuse(FFT_INVALID_PLAN, "its handle has a plan already");
    if (rank < 1 || rank > AXES || !n) return refuse(FFT_INVALID_VALUE, "it needs one to three sizes");
    if (batch < 1) return refuse(FFT_INVALID_SIZE, "it needs a batch of at least 1");
    if (!inembed != !onembed) return refuse(FFT_INVALID_VALUE, "it needs both inembed and onembed, or neither");
    struct fft_plan made = {kind, {1, 1, 1}, batch, .stream = plan->stream};
    double elements = (double)batch;
    for (int i = 0; i < rank; i++) {
        made.sizes[AXES - rank + i] = n[i];
        if (n[i] < 1 || (elements *= (double)n[i]) > 1L << MOST_ELEMENTS_LOG2)
            return refuse(FFT_INVALID_SIZE, "a size is below 1, or they are too large");
    }
    if (inembed) {
        if (istride < 1 || ostride < 1 || idist < 1 || odist < 1)
            return refuse(FFT_INVALID_VALUE, "strides and distances must be positive");
        made.in = layout_of(rank, inembed, istride, idist);
        made.out = layout_of(rank, onembed, ostride, odist);
    }
    *plan = made;
    if (work_bytes) *work_bytes = 0;
    return FFT_OK;
}

static const long long *widened(long long wide[AXES], const int *narrow, int rank) {
    for (int i = 0; narrow && i < MIN(rank, AXES); i++) wide[i] = narrow[i];
    return narrow ? wide : NULL;
}

EXPORT fft_status cufftMakePlanMany(int handle, MANY_PARAMETERS(int), size_t *work_bytes) {
    long long wide[3][AXES] = {0};
    return cufftMakePlanMany64(handle, rank, widened(wide[0], n, rank), widened(wide[1], inembed, rank), istride, idist,
                               widened(wide[2], onembed, rank), ostride, odist, kind, batch, work_bytes);
}

static fft_status make_basic(int handle, int rank, const int *n, enum fft_type kind, int batch, size_t *work_bytes) {
    return cufftMakePlanMany(handle, rank, n, NULL, 1, 0, NULL, 1, 0, kind, batch, work_bytes);
}

EXPORT fft_status cufftMakePlan1d(int handle, int x, enum fft_type kind, int batch, size_t *work_bytes) {
    return make_basic(handle, 1, &x, kind, batch, work_bytes);
}

EXPORT fft_status cufftMakePlan2d(int handle, int x, int y, enum fft_type kind, size_t *work_bytes) {
    return make_basic(handle, 2, (int[]){x, y}, kind, 1, work_bytes);
}

EXPORT fft_status cufftMakePlan3d(int handle, int x, int y, int z, enum fft_type kind, size_t *work_bytes) {
    return make_basic(handle, 3, (int[]){x, y, z}, kind, 1, work_bytes);
}

// Each way to make a plan also has a form that creates it, and two that only ask about its work area.
#define LIST(...) __VA_ARGS__
#define OTHER_FORMS(shape, parameters, arguments)                                                                      \
    EXPORT fft_status cufftPlan##shape(int *handle, LIST parameters) {                                                 \
        fft_status status = cufftCreate(handle);                                                                       \
        if (!status && (status = cufftMakePlan##shape(*handle, LIST arguments, NULL))) cufftDestroy(*handle);          \
        return status;                                                                                                 \
    }                                                                                                                  \
    EXPORT fft_status cufftEstimate##shape(LIST parameters, size_t *work_bytes) {                                      \
        int handle = 0;                                                                                                \
        fft_status status = cufftCreate(&handle) ?: cufftMakePlan##shape(handle, LIST arguments, work_bytes);          \
        if (handle) cufftDestroy(handle);                                                                              \
        return status;                                                                                                 \
    }                                                                                                                  \
    EXPORT fft_status cufftGetSize##shape(int handle, LIST parameters, size_t *work_bytes) {                           \
        return find_plan(handle, __func__) ? cufftEstimate##shape(LIST arguments, work_bytes) : FFT_INVALID_PLAN;      \
    }
OTHER_FORMS(1d, (int x, enum fft_type kind, int batch), (x, kind, batch))
OTHER_FORMS(2d, (int x, int y, enum fft_type kind), (x, y, kind))
OTHER_FORMS(3d, (int x, int y, int z, enum fft_type kind), (x, y, z, kind))
OTHER_FORMS(Many, (MANY_PARAMETERS(int)), (MANY_ARGUMENTS))
OTHER_FORMS(Many64, (MANY_PARAMETERS(long long)), (MANY_ARGUMENTS))

EXPORT fft_status cufftGetSize(int handle, size_t *work_bytes) {
    if (work_bytes) *work_bytes = 0;
    return fft_find_made_plan(handle, __func__) ? FFT_OK : FFT_INVALID_PLAN;
}

EXPORT fft_status cufftSetWorkArea(int handle) { return find_plan(handle, __func__) ? FFT_OK : FFT_INVALID_PLAN; }

EXPORT fft_status cufftSetAutoAllocation(int handle) { return find_plan(handle, __func__) ? FFT_OK : FFT_INVALID_PLAN; }

EXPORT fft_status cufftSetStream(int handle, cuda_handle stream) {
    struct fft_plan *plan = find_plan(handle, __func__);
    if (plan) plan->stream = stream;
    return plan ? FFT_OK : FFT_INVALID_PLAN;
}

EXPORT fft_status cufftGetProperty(unsigned which, int *value) {
    if (which >= PROPERTIES) return FFT_INVALID_TYPE;
    if (value) *value = which ? 0 : VERSION_MAJOR;
    return value ? FFT_OK : FFT_INVALID_VALUE;
}

EXPORT fft_status cufftGetVersion(int *version) {
    if (version) *version = VERSION_MAJOR * 1000;
    return version ? FFT_OK : FFT_INVALID_VALUE;
}

#define MISSING(name)                                                                                                  \
    EXPORT fft_status cufft##name(void) {                                                                              \
        say_error("twinwarp does not implement %s; use cufftPlanMany and cufftExec on one GPU", __func__);             \
        return FFT_NOT_SUPPORTED;                                                                                      \
    }
// clang-format off
MISSING(GetPlanPropertyInt64) MISSING(ResetPlanProperty) MISSING(SetPlanPropertyInt64) MISSING(XtClearCallback)
MISSING(XtExec) MISSING(XtExecDescriptor) MISSING(XtExecDescriptorC2C) MISSING(XtExecDescriptorC2R)
MISSING(XtExecDescriptorD2Z) MISSING(XtExecDescriptorR2C) MISSING(XtExecDescriptorZ2D) MISSING(XtExecDescriptorZ2Z)
MISSING(XtFree) MISSING(XtGetSizeMany) MISSING(XtMakePlanGuru64) MISSING(XtMakePlanMany) MISSING(XtMalloc)
MISSING(XtMemcpy) MISSING(XtQueryPlan) MISSING(XtSetCallback) MISSING(XtSetCallbackSharedSize) MISSING(XtSetGPUs)
MISSING(XtSetJITCallback) MISSING(XtSetWorkArea) MISSING(XtSetWorkAreaPolicy)
    // clang-format on
