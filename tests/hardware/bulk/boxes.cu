// Tensor copies of random boxes, in random tensors.
#include "trial.h"

static std::string coordinates(unsigned rank) {
    std::string list;
    for (unsigned i = 0; i < rank; i++) list += text("%s%%r%u", i ? ", " : "{", i);
    return list + "}";
}

std::string load_box(unsigned rank, bool is_im2col, const char *map) {
    static const char *const offsets[] = {", {%h0}", ", {%h0, %h1}", ", {%h0, %h1, %h2}"};
    return text("cvt.u16.u32 %%h0, %%r5; cvt.u16.u32 %%h1, %%r6; cvt.u16.u32 %%h2, %%r7; add.u32 %%r10, %%tile, %%r8;\n"
                "cp.async.bulk.tensor.%ud.shared::cluster.global%s.mbarrier::complete_tx::bytes"
                " [%%r10], [%s, %s], [%%barrier]%s;\n",
                rank, is_im2col ? ".im2col" : "", map, coordinates(rank).c_str(), is_im2col ? offsets[rank - 3] : "");
}

std::string store_box(unsigned rank, bool is_im2col, const char *reduction) {
    return text("add.u32 %%r10, %%tile, %%r8;\n"
                "cp%s.async.bulk.tensor.%ud.global.shared::cta%s%s%s.bulk_group [%%map, %s], [%%r10];\n",
                reduction ? ".reduce" : "", rank, reduction ? "." : "", reduction ? reduction : "",
                is_im2col ? ".im2col_no_offs" : ".tile", coordinates(rank).c_str());
}

struct Kind {
    bool stores = false, is_im2col = false;
    int interleave = 0, type = -1;
    const char *reduction = nullptr;
};

static int divide_up(int a, int b) { return (a + b - 1) / b; }

// Returns false if the tensor or the box is too large for the trial.
static bool draw(Trial &trial, Kind kind) {
    Tensor &tensor = trial.tensor = {};
    int *at = trial.arguments;
    tensor.type = kind.type < 0 ? between(0, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16) : kind.type;
    tensor.rank = between(kind.is_im2col || kind.interleave ? 3 : 1, 5);
    tensor.interleave = kind.interleave;
    tensor.swizzle = kind.interleave == 2 ? 1 : between(0, 3);
    tensor.promotion = between(0, 3);
    tensor.fill = tensor.type > CU_TENSOR_MAP_DATA_TYPE_INT64 && between(0, 1);
    int size = tensor.element_bytes(), unit = kind.interleave == 2 ? 32 : 16, width = 16 << tensor.swizzle;
    int row = tensor.swizzle && between(0, 2) ? width : 16 * between(1, tensor.swizzle ? width / 16 : 12);
    tensor.offset = 1024 + unit * between(0, 9);
    tensor.box[0] = row / size;
    tensor.sizes[0] = between(1, 2 * row / size);
    at[0] = 16 / size * between(kind.stores ? 0 : -2, tensor.sizes[0] * size / 32);
    int stride = tensor.sizes[0] * size;
    if (kind.interleave) { // the first axis then counts whole units
        tensor.sizes[0] = between(1, 12);
        tensor.steps[0] = between(0, 2) ? 1 : between(2, 3);
        at[0] = between(kind.stores ? 0 : -2, tensor.sizes[0] / 2);
        stride = tensor.sizes[0] * unit;
        row = divide_up(tensor.box[0], tensor.steps[0]) * unit;
    }
    int rows = 1;
    for (unsigned axis = 1; axis < tensor.rank; axis++) {
        int most = tensor.rank == 2 ? 40 : 7;
        tensor.strides[axis - 1] = unit * (divide_up(stride, unit) + between(0, 2));
        tensor.sizes[axis] = between(1, most);
        tensor.box[axis] = between(1, most);
        tensor.steps[axis] = between(0, 3) ? 1 : between(2, 4);
        at[axis] = between(kind.stores ? 0 : -1, tensor.sizes[axis] / 2);
        stride = tensor.strides[axis - 1] * tensor.sizes[axis];
        if (!kind.interleave || axis != tensor.rank - 2) rows *= divide_up(tensor.box[axis], tensor.steps[axis]);
    }
    if (kind.is_im2col) {
        rows = tensor.pixels = between(1, 60);
        at[tensor.rank - 1] = between(0, tensor.sizes[tensor.rank - 1] / 2);
        for (unsigned i = 0, axis = !kind.interleave; i < tensor.rank - 2; i++, axis++) {
            tensor.lower[i] = kind.stores ? between(0, 1) : between(-2, 1);
            tensor.upper[i] = between(-2, kind.stores ? 0 : 1);
            int last = int(tensor.sizes[axis]) - 1 + tensor.upper[i];
            if (last < tensor.lower[i]) return false;
            at[axis] = between(tensor.lower[i], last);
            at[5 + i] = kind.stores ? 0 : between(0, 2);
        }
        if (kind.interleave) tensor.box[0] = (row = unit) / size;
    }
    at[8] = 128 * between(0, 8);
    at[9] = rows * row;
    return tensor.offset + stride < DATA_BYTES / 2 && rows * std::max(row, width) <= 8192;
}

static void try_boxes(const std::string &name, int count, Kind kind, Contents contents = COUNTING) {
    for (int i = 0; i < count; i++) {
        Trial trial = {text("%s:%d", name.c_str(), i)};
        seed_with(trial.name);
        while (!draw(trial, kind)) {
        }
        unsigned rank = trial.tensor.rank;
        trial.body = kind.stores ? store_box(rank, kind.is_im2col, kind.reduction) + await_group
                                 : load_box(rank, kind.is_im2col) + await_bytes;
        trial.contents = contents;
        run(trial);
    }
}

static void try_first_step(bool stores) {
    for (int step : {2, 3}) {
        Trial trial = {text("first-step:%d", step), stores ? store_box(2) + await_group : load_box(2) + await_bytes};
        trial.tensor.box[0] = 48;
        trial.tensor.steps[0] = step;
        trial.arguments[9] = 4 * 96 / step;
        run(trial);
    }
}

void tiled_loads() {
    try_boxes("load", 150, {});
    try_first_step(false);
}

void tiled_stores() {
    try_boxes("store", 100, {.stores = true});
    try_first_step(true);
}

void element_types() {
    for (int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16; type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ; type++) {
        try_boxes(text("load:type%d", type), 5, {.type = type}, RANDOM);
        try_boxes(text("store:type%d", type), 3, {.stores = true, .type = type}, RANDOM);
    }
}

void reductions() {
    const std::pair<const char *, std::vector<int>> forms[] = {{"add", {2, 3, 4, 6, 7, 8, 9, 10, 11, 12}},
                                                               {"min", {2, 3, 4, 5, 6, 9}},
                                                               {"max", {2, 3, 4, 5, 6, 9}},
                                                               {"inc", {2}},
                                                               {"dec", {2}},
                                                               {"and", {2, 3, 4}},
                                                               {"or", {2, 3, 4}},
                                                               {"xor", {2, 3, 4}}};
    for (const auto &[operation, types] : forms)
        for (int type : types) {
            Trial trial = {text("%s:type%d", operation, type), store_box(2, false, operation) + await_group};
            trial.tensor.type = type;
            trial.tensor.sizes[0] = trial.tensor.box[0] = 128 / trial.tensor.element_bytes();
            trial.tensor.sizes[1] = trial.tensor.box[1] = 64;
            trial.contents = RANDOM;
            run(trial);
        }
    try_boxes("add", 20, {.stores = true, .type = CU_TENSOR_MAP_DATA_TYPE_UINT32, .reduction = "add"});
}

void interleaved() {
    for (int interleave : {1, 2}) try_boxes(text("load:%d", interleave), 25, {.interleave = interleave});
    for (int interleave : {1, 2})
        try_boxes(text("store:%d", interleave), 10, {.stores = true, .interleave = interleave});
    for (int interleave : {1, 2})
        try_boxes(text("im2col:%d", interleave), 10, {.is_im2col = true, .interleave = interleave});
}

void im2col_loads() { try_boxes("load", 100, {.is_im2col = true}); }

void im2col_stores() {
    try_boxes("store", 40, {.stores = true, .is_im2col = true});
    try_boxes("add", 5,
              {.stores = true, .is_im2col = true, .type = CU_TENSOR_MAP_DATA_TYPE_UINT32, .reduction = "add"});
}
