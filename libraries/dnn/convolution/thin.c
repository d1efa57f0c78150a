// Runs an implicit product with a thread, or a team of them, for each output element.
#include "libraries/dnn/convolution/implicit.h"

KERNELS_FROM(thin);

enum { ENOUGH_THREADS = 1 << 18, THREAD_TERMS = 16, MOST_RUN = 256, MOST_PARTS = 32 };

bool fits_thin(const struct implicit *implicit) {
    bool fits = implicit->activation == NO_ACTIVATION || implicit->activation == RELU;
    for (const struct array *array = implicit->arrays; array < implicit->arrays + OPERANDS; array++) {
        uint64_t count = 1;
        for (unsigned i = 0; i < array->rank; i++) count *= array->extents[i];
        fits &= !array->address ||
                (array->type == implicit->arrays[LEFT].type && MAX(count, array_span(array)) <= INT32_MAX / 2);
    }
    return fits;
}

static struct forms forms_of(const struct digit *digit) {
    struct forms forms;
    for (unsigned i = 0; i < FORMS; i++) forms.of[i] = (int)digit->steps[i];
    return forms;
}

// A thread takes the depth's first digit in one run, which needs no division, unless that would leave few threads.
static struct thin_product thin_product_of(const struct implicit *implicit) {
    struct thin_product product = {{.kept.count = 1, .summed.count = 1},
                                   forms_of(&implicit->start),
                                   .run = 1,
                                   .blend = implicit->blend,
                                   .rectifies = implicit->activation == RELU};
    struct shares *shares = &product.shares;
    for (unsigned side = 0; side < MOST_SIDES; side++)
        product.limits[side] = coordinate_limit(implicit, LEFT_COORDINATES + side);
    walk_add(&shares->kept, implicit->groups.extent, forms_of(&implicit->groups));
    for (enum axis axis = 0; axis < AXES; axis++)
        for (unsigned i = 0; i < implicit->axes[axis].count; i++) {
            const struct digit *digit = &implicit->axes[axis].digits[i];
            if (axis == DEPTH && !i && digit->extent <= MOST_RUN)
                product.run = digit->extent, product.run_steps = forms_of(digit);
            else
                walk_add(axis == DEPTH ? &shares->summed : &shares->kept, digit->extent, forms_of(digit));
        }
    if (implicit->blend.alpha == 0) product.run = 0;
    uint64_t items = (uint64_t)shares->kept.count * shares->summed.count / ENOUGH_THREADS;
    share_out(shares, MAX(items + 1, THREAD_TERMS / MAX(product.run, 1)), MOST_PARTS);
    return product;
}

// Divides a kept dimension along which the right factor stays the same, if one suits and enough threads are left.
static bool form_bundles(struct thin_product *product) {
    struct walk *kept = &product->shares.kept;
    for (unsigned i = kept->rank; i-- && kept->count >= ENOUGH_THREADS;) {
        if (kept->steps[i].of[RIGHT] || kept->extents[i] % BUNDLE) continue;
        kept->extents[i] /= BUNDLE;
        kept->count /= BUNDLE;
        for (unsigned form = 0; form < FORMS; form++)
            product->bundle_steps.of[form] = kept->steps[i].of[form] * (int)kept->extents[i];
        return true;
    }
    return false;
}

void run_thin(struct call *call, const struct implicit *implicit) {
    const struct array *arrays = implicit->arrays;
    struct thin_product product = thin_product_of(implicit);
    const struct shares *shares = &product.shares;
    use_kernels(call, &kernels, arrays[LEFT].type, arrays[LEFT].type);
    if (form_bundles(&product)) {
        LAUNCH(call, "thin_product_in_bundles", shares->kept.count, VALUE(product), BUFFER(arrays[LEFT]),
               BUFFER(arrays[RIGHT]), BUFFER(arrays[ADDEND]), BUFFER(arrays[BIAS]), BUFFER(arrays[OUTPUT]));
        return;
    }
    struct operand parts = {0};
    if (shares->parts > 1) parts = call_scratch(call, (size_t)shares->parts * shares->kept.count);
    LAUNCH(call, "thin_product", share_threads(shares), VALUE(product), BUFFER(arrays[LEFT]), BUFFER(arrays[RIGHT]),
           BUFFER(arrays[ADDEND]), BUFFER(arrays[BIAS]), BUFFER(arrays[OUTPUT]), BUFFER(parts));
    if (parts.buffer)
        LAUNCH(call, "add_thin_parts", shares->kept.count, VALUE(product), BUFFER(arrays[ADDEND]), BUFFER(arrays[BIAS]),
               BUFFER(arrays[OUTPUT]), BUFFER(parts));
}
