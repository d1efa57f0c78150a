// cuFFT's handles, and their settings.
#include "libraries/fft/fft.h"
#include "libraries/runtime.h"

#include <pthread.h>

enum { VERSION_MAJOR = 12, VERSION_PARTS = 3 };

static ARRAY(struct fft_plan *) plans; // by handle, less one; NULL once destroyed
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct fft_plan *fft_find_plan(int handle, const char *call) {
    pthread_mutex_lock(&lock);
    struct fft_plan *plan = handle - 1UL < plans.count ? plans.items[handle - 1] : NULL;
    pthread_mutex_unlock(&lock);
    if (!plan) say_error("%s: %d is not a plan", call, handle);
    return plan;
}

struct fft_plan *fft_find_made_plan(int handle, const char *call) {
    struct fft_plan *plan = fft_find_plan(handle, call);
    if (plan && !plan->is_made) say_error("%s: the plan has not been made; see cufftMakePlanMany", call);
    return plan && plan->is_made ? plan : NULL;
}

// Declares `plan`, or returns.
#define FIND_PLAN(find)                                                                                                \
    struct fft_plan *plan = find(handle, __func__);                                                                    \
    if (!plan) return FFT_INVALID_PLAN

EXPORT fft_status cufftCreate(int *handle) {
    if (!handle) return FFT_INVALID_VALUE;
    if (cudaFree(NULL)) return FFT_SETUP_FAILED;
    pthread_mutex_lock(&lock);
    array_push(&plans, NEW(struct fft_plan));
    *handle = (int)plans.count;
    pthread_mutex_unlock(&lock);
    return FFT_OK;
}

static void drop_own_area(struct fft_plan *plan) {
    if (plan->own_area) cudaFree(plan->own_area);
    plan->own_area = NULL;
}

EXPORT fft_status cufftDestroy(int handle) {
    FIND_PLAN(fft_find_plan);
    pthread_mutex_lock(&lock);
    plans.items[handle - 1] = NULL;
    pthread_mutex_unlock(&lock);
    drop_own_area(plan);
    array_each (built, &plan->built) vkfft_free(built->vkfft);
    array_free(&plan->built);
    free(plan);
    return FFT_OK;
}

EXPORT fft_status cufftSetStream(int handle, cuda_handle stream) {
    FIND_PLAN(fft_find_plan);
    plan->stream = stream;
    return FFT_OK;
}

EXPORT fft_status cufftGetSize(int handle, size_t *work_bytes) {
    FIND_PLAN(fft_find_made_plan);
    if (!work_bytes) return FFT_INVALID_VALUE;
    *work_bytes = fft_work_bytes(&plan->job);
    return FFT_OK;
}

EXPORT fft_status cufftSetAutoAllocation(int handle, int allocates) {
    FIND_PLAN(fft_find_plan);
    plan->program_gives_area = !allocates;
    return FFT_OK;
}

EXPORT fft_status cufftSetWorkArea(int handle, void *area) {
    FIND_PLAN(fft_find_plan);
    drop_own_area(plan);
    plan->work_area = area;
    return FFT_OK;
}

EXPORT fft_status cufftXtSetWorkArea(int handle, void **area_of_each_gpu) {
    return area_of_each_gpu ? cufftSetWorkArea(handle, *area_of_each_gpu) : FFT_INVALID_VALUE;
}

// Each plan has one size of work area, which is thus its least. cuFFT has no other policy either.
EXPORT fft_status cufftXtSetWorkAreaPolicy(int handle, unsigned policy) {
    enum { MINIMAL };
    return fft_find_plan(handle, __func__) && policy == MINIMAL ? FFT_OK : FFT_INVALID_PLAN;
}

// The one property that cuFFT has allows it to compile kernels for the plan, as VkFFT always does.
static fft_status check_property(unsigned property) {
    enum { PATIENT_JIT = 1, HOST_THREADS };
    return property == PATIENT_JIT ? FFT_OK : property == HOST_THREADS ? FFT_NOT_SUPPORTED : FFT_INVALID_VALUE;
}

EXPORT fft_status cufftSetPlanPropertyInt64(int handle, unsigned property, long long value) {
    FIND_PLAN(fft_find_plan);
    fft_status status = plan->is_made ? FFT_NOT_SUPPORTED : check_property(property);
    if (!status) plan->is_patient = value;
    return status;
}

EXPORT fft_status cufftResetPlanProperty(int handle, unsigned property) {
    return cufftSetPlanPropertyInt64(handle, property, false);
}

EXPORT fft_status cufftGetPlanPropertyInt64(int handle, unsigned property, long long *value) {
    FIND_PLAN(fft_find_plan);
    fft_status status = value ? check_property(property) : FFT_INVALID_VALUE;
    if (!status) *value = plan->is_patient;
    return status;
}

EXPORT fft_status cufftGetProperty(unsigned part, int *value) {
    if (part >= VERSION_PARTS) return FFT_INVALID_TYPE;
    if (value) *value = part ? 0 : VERSION_MAJOR;
    return value ? FFT_OK : FFT_INVALID_VALUE;
}

EXPORT fft_status cufftGetVersion(int *version) {
    if (version) *version = VERSION_MAJOR * 1000;
    return version ? FFT_OK : FFT_INVALID_VALUE;
}
