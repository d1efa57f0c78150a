// Tensor copies that break a rule. Hardware refuses some, and lets others pass.
#include "trial.h"

#include <functional>

static void try_changed(
    const char *name, const std::string &body, std::function<void(Trial &)> change = [](Trial &) {}) {
    Trial trial = {name, body};
    trial.arguments[9] = 128;
    change(trial);
    run(trial);
}
#define WITH(...) [](Trial &trial) { __VA_ARGS__; }
#define IM2COL trial.tensor.rank = 3, trial.tensor.pixels = 4

void bad_boxes() {
    const std::string load = load_box(2) + await_bytes, store = store_box(2) + await_group;
    try_changed("load:tile+64", load, WITH(trial.arguments[8] = 64));
    try_changed("load:outside", load, WITH(trial.arguments[8] = 65536));
    try_changed("load:coordinate", load, WITH(trial.arguments[0] = 4));
    try_changed("store:coordinate", store, WITH(trial.arguments[0] = 4));
    try_changed("store:negative", store, WITH(trial.arguments[1] = -1));
    try_changed("store:beyond", store, WITH(trial.arguments[1] = 100));
    try_changed("load:far", load, WITH(trial.arguments[0] = INT32_MIN, trial.arguments[1] = INT32_MAX));
    try_changed("load:unmapped", load, WITH(trial.tensor.offset = 1ULL << 36));
    try_changed("im2col:before-corner", load_box(3, true) + await_bytes, WITH(IM2COL, trial.arguments[1] = -1));
    try_changed("im2col:past-corner", load_box(3, true) + await_bytes, WITH(IM2COL, trial.arguments[1] = 9));
    try_changed("im2col:far-offset", load_box(4, true) + await_bytes,
                WITH(IM2COL, trial.tensor.rank = 4, trial.arguments[5] = 257));
    try_changed("im2col:wide-groups", load_box(3, true) + await_bytes, WITH(IM2COL, trial.tensor.interleave = 1));
    const std::string prefetch = "cp.async.bulk.prefetch.tensor.2d.L2.global [%map, {%r0, %r1}];";
    try_changed("prefetch:unmapped", prefetch, WITH(trial.tensor.offset = 1ULL << 36));
    try_changed("prefetch:coordinate", prefetch, WITH(trial.arguments[0] = 4));
    try_changed("im2col:store-padding", store_box(3, true) + await_group, WITH(IM2COL, trial.tensor.lower[0] = -1));
    try_changed("im2col:store-past", store_box(3, true) + await_group, WITH(IM2COL, trial.tensor.upper[0] = 1));
}

// Loads through a copy of the map, so many bytes into the data, after an edit.
static std::string through_copy(int offset, const char *edit = nullptr) {
    std::string body = text("add.u64 %%d1, %%data, %d;\n", offset);
    for (int at = 0; at < 128; at += 8)
        body += text("ld.b64 %%d0, [%%map+%d]; st.global.b64 [%%d1+%d], %%d0;\n", at, at);
    if (edit) body += text("%s;\n", edit);
    return body +
           "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%data], 128;\n" +
           load_box(2, false, "%d1") + await_bytes + "st.global.b64 [%d1], 0;\n";
}
#define REPLACE(field, operands) through_copy(0, "tensormap.replace.tile." field ".global.b1024.b32 [%d1], " operands)

void bad_maps() {
    try_changed("rank:higher", load_box(3) + await_bytes);
    try_changed("rank:lower", load_box(1) + await_bytes);
    try_changed("tiled-as-im2col", load_box(3, true) + await_bytes, WITH(trial.tensor.rank = 3));
    try_changed("im2col-as-tiled", load_box(3) + await_bytes, WITH(IM2COL));
    try_changed("null", "mov.b64 %d1, 0;" + load_box(2, false, "%d1") + await_bytes);
    try_changed("no-map", load_box(2, false, "%data") + await_bytes);
    try_changed("in-shared-memory",
                "cvt.u64.u32 %d1, %tile; cvta.shared.u64 %d1, %d1;" + load_box(2, false, "%d1") + await_bytes);
    try_changed("at+64", through_copy(64));
    try_changed("at+32", through_copy(32));
    try_changed("ragged-box", REPLACE("box_dim", "0, 12"));
    try_changed("box-past-swizzle", REPLACE("box_dim", "0, 32"), WITH(trial.tensor.swizzle = 1));
    try_changed("integer-nan", REPLACE("fill_mode", "1"), WITH(trial.arguments[1] = 6));
    try_changed("misaligned-tensor", through_copy(0, "add.u64 %d2, %data, 1032; st.global.b64 [%d1], %d2"));
}

void bad_reductions() {
    const std::pair<const char *, int> forms[] = {{"add", 0}, {"add", 1}, {"add", 5}, {"min", 7}, {"max", 8},
                                                  {"inc", 3}, {"dec", 4}, {"and", 5}, {"or", 7},  {"xor", 6}};
    for (auto [operation, type] : forms) {
        Trial trial = {text("%s:type%d", operation, type), store_box(2, false, operation) + await_group};
        trial.tensor.type = type;
        run(trial);
    }
}
