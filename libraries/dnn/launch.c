// Prepares the launches of cuDNN's OpenCL kernels: their types, and their walks.
#include "libraries/dnn/dnn.h"

#include <stdio.h>

EMBED_TEXT(bfloat16, "libraries/bfloat16.cl");
EMBED_TEXT(dnn_walk, "libraries/dnn/kernels/walk.h");
EMBED_TEXT(dnn_common, "libraries/dnn/kernels/common.cl");

void use_kernels(struct call *call, struct kernels *kernels, enum number_type number, enum number_type result) {
    static const char *const names[] = {
        [NUMBER_F32] = "float", [NUMBER_F64] = "double", [NUMBER_F16] = "half", [NUMBER_BF16] = "ushort"};
    const char **source = kernels->sources;
    *source++ = bfloat16, *source++ = dnn_walk, *source++ = dnn_common, *source++ = kernels->header,
    *source = kernels->text;
    kernels->stand_in.name = call->stand_in->name;
    kernels->stand_in.sources = kernels->sources;
    call->stand_in = &kernels->stand_in;
    call->is_double = number == NUMBER_F64 || result == NUMBER_F64;
    const char *real = names[call->is_double ? NUMBER_F64 : NUMBER_F32];
    snprintf(kernels->options, sizeof kernels->options,
             "-DGROUP_ITEMS=%d -Dnumber=%s -Dresult=%s -Dreal=%s -Dreal4=%s4", GROUP_ITEMS, names[number],
             names[result], real, real);
    call->options = kernels->options;
}

bool require_narrow(struct call *call, uint64_t elements) {
    return SUPPORT(call, elements <= INT32_MAX, "a tensor may have, and span, fewer than 2^31 elements");
}

void walk_add(struct walk *walk, int64_t extent, struct forms steps) {
    if (extent == 1) return;
    unsigned place = walk->rank++;
    for (; place && abs(walk->steps[place - 1].of[0]) > abs(steps.of[0]); place--) {
        walk->extents[place] = walk->extents[place - 1];
        walk->steps[place] = walk->steps[place - 1];
    }
    walk->extents[place] = extent;
    walk->steps[place] = steps;
    walk->count *= extent;
}

// Joins dimensions that follow on from each other in every form, which saves the kernel a division.
static void shorten(struct walk *walk) {
    unsigned last = 0;
    for (unsigned next = 1; next < walk->rank; next++) {
        bool follows = true;
        for (unsigned i = 0; i < FORMS; i++)
            follows &= walk->steps[next].of[i] == (int64_t)walk->extents[last] * walk->steps[last].of[i];
        if (follows) {
            walk->extents[last] *= walk->extents[next];
        } else {
            walk->extents[++last] = walk->extents[next];
            walk->steps[last] = walk->steps[next];
        }
    }
    walk->rank = last + 1;
}

struct shares walks_over(struct call *call, const int64_t *extents, const int64_t *kept,
                         const int64_t *const strides[FORMS]) {
    struct shares shares = {.kept.count = 1, .summed.count = 1};
    int64_t count = 1, reaches[FORMS] = {0};
    for (unsigned dimension = 0; dimension < MOST_RANK; dimension++) {
        struct forms steps = {0};
        int64_t most = count *= extents[dimension];
        for (unsigned i = 0; i < FORMS; i++) {
            int64_t stride = strides[i] ? strides[i][dimension] : 0;
            reaches[i] += (extents[dimension] - 1) * stride;
            most = MAX(most, reaches[i]);
            steps.of[i] = (int)stride;
        }
        if (!require_narrow(call, most)) break;
        walk_add(kept[dimension] > 1 ? &shares.kept : &shares.summed, extents[dimension], steps);
    }
    shorten(&shares.kept);
    shorten(&shares.summed);
    return shares;
}

void share_out(struct shares *shares, uint64_t items, unsigned most_parts) {
    const unsigned warp = 32;
    const struct walk *kept = &shares->kept, *summed = &shares->summed;
    shares->is_across = kept->count > 1 && abs(kept->steps[0].of[0]) < abs(summed->steps[0].of[0]);
    unsigned least_teams = shares->is_across ? MIN(kept->count, warp) : 1, size = 1;
    while (2 * size * least_teams <= GROUP_ITEMS && size * items < summed->count) size *= 2;
    shares->team_size = size;
    shares->parts = MIN(divide_up(summed->count, size * items), most_parts);
}

size_t share_threads(const struct shares *shares) {
    return round_up((size_t)shares->kept.count * shares->team_size, GROUP_ITEMS) * shares->parts;
}
