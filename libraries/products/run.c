// Plans a product, finds or writes its kernels, and queues them.
#include "libraries/products/writer.h"

#include "base/names.h"
#include "device/config/settings.h"
#include "device/memory/memory.h"
#include "frontend-cuda/common/lend.h"
#include "libraries/runtime.h"

#include <string.h>

// For each GPU, by the bytes of their variants. The lock of the call guards them.
static struct {
    struct names places;
    ARRAY(struct tw_kernel *) kernels;
    struct arena variants;
} written[MAX_GPUS];

static struct tw_kernel *load_kernel(struct call *call, const struct variant *variant) {
    char *name = kernel_name(variant), *text = kernel_ptx(variant, name);
    struct tw_ptx unit = {text, strlen(text), call->stand_in->name};
    struct tw_module *module = NULL;
    struct tw_kernel *kernel = NULL;
    struct reason why;
    if (tw_module_load(tw_gpu_at(call->gpu), &unit, 1, &module, &why) == TW_OK) {
        tw_module_forgo_ptxas(module);
        tw_module_kernel(module, name, &kernel, &why);
    }
    if (!kernel) call_check(call, false, CALL_FAILED, "a fault in twinwarp's kernel %s: %s", name, why.text);
    free(text);
    free(name);
    return kernel;
}

static struct tw_kernel *find_kernel(struct call *call, const struct variant *variant) {
    __typeof__(*written) *own = &written[call->gpu];
    uint32_t place = names_find(&own->places, (const char *)variant, sizeof *variant);
    if (place != NAME_ABSENT) return own->kernels.items[place];
    struct tw_kernel *kernel = load_kernel(call, variant);
    if (!kernel) return NULL;
    names_set(&own->places, arena_copy(&own->variants, variant, sizeof *variant), sizeof *variant, own->kernels.count);
    array_push(&own->kernels, kernel);
    return kernel;
}

// Its axes are the lines' own, the one across them, and the batches.
static bool encode_map(struct plan *plan, const struct product *product, enum axis side) {
    enum { BYTES, HALVES, ROUNDED_FLOATS = 11, SWIZZLE_128_BYTES = 3 };
    const struct variant *variant = &plan->variant;
    const struct factor_form *form = &variant->factors[side];
    const struct tensor *values = &plan->arguments.factors[side].values;
    enum axis along = form->lies_across ? side : DEPTH, across = form->lies_across ? DEPTH : side;
    uint64_t sizes[] = {product->axes[along].extents[0], product->axes[across].extents[0],
                        form->is_batched ? product->batches : 1};
    uint64_t strides[] = {values->strides[across][0], form->is_batched ? values->batch_stride : CHUNK_BYTES};
    uint32_t box[] = {step_depth(variant), form->lies_across ? ACROSS_SIDE : variant->tile.sides[side], 1};
    unsigned type = form->stored_type == NUMBER_TF32 ? ROUNDED_FLOATS : number_bytes(form->type) == 2 ? HALVES : BYTES;
    return cuTensorMapEncodeTiled(plan->arguments.maps[side], type, COUNT_OF(sizes), values->address, sizes, strides,
                                  box, (uint32_t[]){1, 1, 1}, 0, SWIZZLE_128_BYTES, 0, 0) == CUDA_OK;
}

static void free_scratch(void *scratch, enum tw_status status) {
    (void)status;
    if (scratch) tw_free((uintptr_t)scratch);
}

// `scratch` is freed once the launch can run no more.
static void launch(struct call *call, const struct plan *plan, uint64_t scratch) {
    struct tw_command command = {
        TW_LAUNCH,
        .launch = {.kernel = call->outcome ? NULL : find_kernel(call, &plan->variant),
                   .grid = {plan->tiles, plan->parts, 1},
                   .block = {block_threads(&plan->variant), 1, 1},
                   .dynamic_shared_bytes = plan->variant.multiplier == BY_NONE ? 0 : shared_bytes(&plan->variant),
                   .parameters = &plan->arguments}};
    call_submit(call, command, (struct tw_callback){free_scratch, (void *)(uintptr_t)scratch});
}

#define EXCHANGE(pair)                                                                                                 \
    do {                                                                                                               \
        char first[sizeof((pair)[ROWS])];                                                                              \
        memcpy(first, &(pair)[ROWS], sizeof first);                                                                    \
        memcpy(&(pair)[ROWS], &(pair)[COLUMNS], sizeof first);                                                         \
        memcpy(&(pair)[COLUMNS], first, sizeof first);                                                                 \
    } while (0)

// Kernels write along the columns, so those are made the axis along which the output lies.
static struct product turned(struct product product) {
    const struct tensor *output = &product.terms[TERM_OUTPUT];
    bool is_along_columns = labs(output->strides[COLUMNS][0]) <= labs(output->strides[ROWS][0]);
    if (index_count(&product.axes[ROWS]) == 1 || (is_along_columns && index_count(&product.axes[COLUMNS]) > 1))
        return product;
    EXCHANGE(product.axes);
    EXCHANGE(product.factors);
    for (struct factor *factor = product.factors; factor < product.factors + 2; factor++) {
        EXCHANGE(factor->values.strides);
        for (unsigned i = 0; i < factor->window_count; i++) EXCHANGE(factor->windows[i].steps);
    }
    for (enum term term = 0; term < TERMS; term++) EXCHANGE(product.terms[term].strides);
    return product;
}

// The depth's first digit may be padded to a chunk of 16 elements, and a last tile or step runs past the end.
static bool is_within_limits(struct call *call, const struct product *product) {
    const double most = INT32_MAX - 1024;
    double blocks = product->batches;
    bool fits = true;
    for (enum axis axis = 0; axis < AXES; axis++) {
        const struct digits *digits = &product->axes[axis];
        double count = (double)round_up(digits->extents[0], axis == DEPTH ? CHUNK_BYTES : 1);
        for (unsigned i = 1; i < digits->count; i++) count *= digits->extents[i];
        fits &= count <= most;
        if (axis != DEPTH) blocks *= __builtin_ceil(count / 16);
    }
    return call_check(call, fits && blocks <= most, CALL_FAILED,
                      "twinwarp's products have under 2^31 rows, columns, terms in a sum, and tiles of 16 by 16");
}

void product_run(struct call *call, const struct product *product) {
    if (!is_within_limits(call, product)) return;
    if (!product->batches || !index_count(&product->axes[ROWS]) || !index_count(&product->axes[COLUMNS])) return;
    struct product own = turned(*product);
    if (own.alpha == 0) {
        own.axes[DEPTH] = (struct digits){1, {0}};
        for (enum term term = TERM_ALPHA; term <= TERM_RIGHT_SCALE; term++) own.terms[term].address = 0;
    }
    struct tw_gpu *gpu = tw_gpu_at(call->gpu);
    struct plan plan, finish;
    plan_product(&plan, &own, tw_gpu_config(gpu));
    for (enum axis side = ROWS; side <= COLUMNS && plan.variant.uses_tma; side++)
        call_check(call, encode_map(&plan, &own, side), CALL_FAILED, "a matrix cannot be described to TMA");
    if (plan.parts == 1) {
        launch(call, &plan, 0);
        return;
    }
    uint64_t scratch = 0;
    if (!call_check(call, tw_allocate_uncharged(gpu, scratch_bytes(&plan), &scratch) == TW_OK, CALL_FAILED,
                    "there is no room for its partial sums"))
        return;
    tw_describe(scratch, (struct tw_purpose){.is_runtimes = true});
    plan_parts(&plan, &finish, &own, scratch);
    launch(call, &plan, 0);
    launch(call, &finish, scratch);
}
