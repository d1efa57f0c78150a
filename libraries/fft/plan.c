// The ways to make a plan, or to ask how much work area it would need.
#include "libraries/fft/fft.h"
#include "libraries/runtime.h"

#define MOST_ELEMENTS 0x1p40

// One side's advanced layout, as the program gives it.
struct embedding {
    const long long *sizes;
    long long stride, distance;
};

struct request {
    const struct fft_kind *kind; // NULL if there is no such
    int rank;
    const long long *sizes;
    struct embedding from, to;
    long long batches;
};

static fft_status refuse(fft_status status, const char *mistake) {
    say_error("cuFFT cannot make this plan: %s", mistake);
    return status;
}

static fft_status read_shape(const struct request *request, struct fft_shape *shape) {
    if (request->rank < 1 || request->rank > AXES || !request->sizes)
        return refuse(FFT_INVALID_VALUE, "it needs one to three sizes");
    if (request->batches < 1) return refuse(FFT_INVALID_SIZE, "it needs a batch of at least 1");
    *shape = (struct fft_shape){{1, 1, 1}, request->batches};
    double elements = (double)request->batches;
    for (int i = 0; i < request->rank; i++) {
        long size = shape->sizes[AXES - request->rank + i] = request->sizes[i];
        elements *= (double)size;
        if (size < 1 || elements > MOST_ELEMENTS) return refuse(FFT_INVALID_SIZE, "a size is below 1, or is too large");
        if (size & (size - 1) && (request->kind->precision == HALF || request->kind->precision == BFLOAT16))
            return refuse(FFT_NOT_SUPPORTED, "in 16 bits, each size must be a power of two");
    }
    return FFT_OK;
}

static fft_status read_side(const struct request *request, struct embedding embedding, enum fft_form form,
                            struct fft_side *side) {
    if (embedding.stride < 1 || embedding.distance < 1)
        return refuse(FFT_INVALID_VALUE, "strides and distances must be positive");
    *side = (struct fft_side){form, request->kind->precision, .distance = embedding.distance};
    double step = (double)embedding.stride, span = (double)(request->batches - 1) * (double)embedding.distance;
    for (int i = request->rank; i--;) {
        span += step * (double)(request->sizes[i] - 1);
        if (step < 0 || step > MOST_ELEMENTS || span > MOST_ELEMENTS)
            return refuse(FFT_INVALID_SIZE, "an embedding is negative, or is too large");
        side->steps[AXES - request->rank + i] = (long)step;
        step *= (double)embedding.sizes[i];
    }
    return FFT_OK;
}

static fft_status describe(struct request request, struct fft_job *job, size_t *work_bytes) {
    if (!request.kind) return refuse(FFT_INVALID_TYPE, "it has no transform of this type");
    if (!work_bytes) return refuse(FFT_INVALID_VALUE, "the pointer for the size of its work area is NULL");
    *job = (struct fft_job){*request.kind, .has_layout = request.from.sizes};
    fft_status status = read_shape(&request, &job->shape);
    if (!status && !request.from.sizes != !request.to.sizes)
        return refuse(FFT_INVALID_VALUE, "it needs both inembed and onembed, or neither");
    if (!status && job->has_layout)
        status = read_side(&request, request.from, job->kind.from, &job->from)
                     ?: read_side(&request, request.to, job->kind.to, &job->to);
    if (!status) *work_bytes = fft_work_bytes(job);
    return status;
}

static fft_status estimate(struct request request, size_t *work_bytes) {
    return describe(request, &(struct fft_job){0}, work_bytes);
}

static fft_status make(int handle, struct request request, size_t *work_bytes) {
    struct fft_plan *plan = fft_find_plan(handle, "cufftMakePlan");
    if (!plan) return FFT_INVALID_PLAN;
    if (plan->is_made) return refuse(FFT_INVALID_PLAN, "its handle has a plan already");
    fft_status status = describe(request, &plan->job, work_bytes) ?: fft_prepare(plan);
    if (status) return status;
    if (*work_bytes && !plan->program_gives_area) {
        if (cudaMalloc(&plan->own_area, *work_bytes)) return FFT_ALLOCATION_FAILED;
        plan->work_area = plan->own_area;
    }
    plan->is_made = true;
    return FFT_OK;
}

static fft_status create(int *handle, struct request request) {
    fft_status status = cufftCreate(handle);
    if (!status && (status = make(*handle, request, &(size_t){0}))) cufftDestroy(*handle);
    return status;
}

static const struct fft_kind *kind_of(unsigned type) {
#define ROW_OF(name, number, precision, from, to) {number, {precision, from, to}},
    static const struct {
        unsigned type;
        struct fft_kind kind;
    } kinds[] = {FFT_TYPES(ROW_OF)};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].type == type) return &kinds[i].kind;
    return NULL;
}

// From three of CUDA's data types, which must have one precision.
static const struct fft_kind *kind_between(unsigned from, unsigned to, unsigned working, struct fft_kind *kind) {
    static const struct {
        unsigned real, complex;
    } types[] = {[HALF] = {2, 6}, [BFLOAT16] = {14, 15}, [SINGLE] = {0, 4}, [DOUBLE] = {1, 5}};
    for (enum fft_precision precision = 0; precision < COUNT_OF(types); precision++) {
        unsigned real = types[precision].real, complex = types[precision].complex;
        if (working != real && working != complex) continue;
        if (from == complex && to == complex) return *kind = (struct fft_kind){precision, COMPLEX, COMPLEX}, kind;
        if (from == real && to == complex) return *kind = (struct fft_kind){precision, REAL, HALF_SPECTRUM}, kind;
        if (from == complex && to == real) return *kind = (struct fft_kind){precision, HALF_SPECTRUM, REAL}, kind;
    }
    return NULL;
}

static const long long *widen(long long wide[AXES], const int *narrow, int rank) {
    for (int i = 0; narrow && i < MIN(rank, AXES); i++) wide[i] = narrow[i];
    return narrow ? wide : NULL;
}

#define LIST(...) __VA_ARGS__
#define BASIC(count, ...)                                                                                              \
    (struct request) { kind_of(type), COUNT_OF(((int[]){__VA_ARGS__})), (long long[]){__VA_ARGS__}, .batches = (count) }
#define ADVANCED(kind, sizes_of)                                                                                       \
    (struct request) {                                                                                                 \
        kind, rank, sizes_of(n), {sizes_of(inembed), istride, idist}, {sizes_of(onembed), ostride, odist}, batch       \
    }
#define WIDENED(sizes) widen((long long[AXES]){0}, sizes, rank)
#define SIDE(whole, side) const whole *side##nembed, whole side##stride, whole side##dist
#define MANY(whole) int rank, const whole *n, SIDE(whole, i), SIDE(whole, o), unsigned type, whole batch

// Each way to describe a plan has a function that makes it, and one that only gives the size of its work area.
#define WITH_HANDLE(make_name, size_name, parameters, request)                                                         \
    EXPORT fft_status make_name(int handle, LIST parameters) { return make(handle, request, work_bytes); }             \
    EXPORT fft_status size_name(int handle, LIST parameters) {                                                         \
        return fft_find_plan(handle, __func__) ? estimate(request, work_bytes) : FFT_INVALID_PLAN;                     \
    }
// The older ways also have two that take no handle.
#define ALL_FORMS(shape, parameters, request)                                                                          \
    WITH_HANDLE(cufftMakePlan##shape, cufftGetSize##shape, (LIST parameters, size_t * work_bytes), (request))          \
    EXPORT fft_status cufftPlan##shape(int *handle, LIST parameters) { return create(handle, request); }               \
    EXPORT fft_status cufftEstimate##shape(LIST parameters, size_t *work_bytes) {                                      \
        return estimate(request, work_bytes);                                                                          \
    }

ALL_FORMS(1d, (int x, unsigned type, int batch), BASIC(batch, x))
ALL_FORMS(2d, (int x, int y, unsigned type), BASIC(1, x, y))
ALL_FORMS(3d, (int x, int y, int z, unsigned type), BASIC(1, x, y, z))
ALL_FORMS(Many, (MANY(int)), ADVANCED(kind_of(type), WIDENED))
WITH_HANDLE(cufftMakePlanMany64, cufftGetSizeMany64, (MANY(long long), size_t *work_bytes),
            ADVANCED(kind_of(type), LIST))
WITH_HANDLE(cufftXtMakePlanMany, cufftXtGetSizeMany,
            (int rank, const long long *n, SIDE(long long, i), unsigned from, SIDE(long long, o), unsigned to,
             long long batch, size_t *work_bytes, unsigned working),
            ADVANCED(kind_between(from, to, working, &(struct fft_kind){0}), LIST))
