// The bytes of tensor maps, as the driver writes them and as kernels edit them.
#include "trial.h"

#include <cstring>
#include <functional>

constexpr uint64_t BASE = 0x7f1234560000; // the driver does not look at what is there

static void encode(const std::string &name, const Tensor &tensor) {
    CUtensorMap map;
    memset(&map, 0xee, sizeof map);
    conclude(name, tensor.describe(), tensor.encode(&map, BASE), &map, sizeof map);
}

static uint64_t below_power(int most) {
    uint64_t bits = uint64_t(between(0, 1 << 24)) << 24 | between(0, (1 << 24) - 1);
    return bits & ((uint64_t(1) << between(0, most)) - 1);
}

// Mostly valid.
static Tensor any_tensor(bool is_im2col) {
    Tensor tensor;
    tensor.type = between(0, 12);
    tensor.rank = between(is_im2col ? 3 : 1, 5);
    tensor.offset = 32 * below_power(20);
    tensor.interleave = tensor.rank > 2 && !between(0, 2) ? between(1, 2) : 0;
    tensor.swizzle = between(0, 3);
    tensor.promotion = between(0, 3);
    tensor.fill = tensor.type > CU_TENSOR_MAP_DATA_TYPE_INT64 && between(0, 1);
    int largest = between(0, 1) ? 7 : 32, reach = tensor.rank == 3 ? 32768 : tensor.rank == 4 ? 128 : 16;
    for (auto &size : tensor.sizes) size = 1 + below_power(largest);
    for (auto &stride : tensor.strides) stride = 32 * below_power(largest + 3);
    for (auto &side : tensor.box) side = 1 + below_power(between(0, 3) ? 3 : 8);
    for (auto &step : tensor.steps) step = between(0, 2) ? 1 : between(1, 8);
    tensor.box[0] = 16 * between(1, tensor.swizzle ? 1 << tensor.swizzle : 16) / tensor.element_bytes();
    if (!is_im2col) return tensor;
    tensor.pixels = 1 + below_power(10);
    for (int &corner : tensor.lower) corner = between(0, 2) ? between(-3, 1) : between(-reach, reach - 1);
    for (int &corner : tensor.upper) corner = between(0, 2) ? between(-3, 1) : between(-reach, reach - 1);
    return tensor;
}

// Each value of a field at and around its limits, in each kind of map.
static void try_limits(const char *field, std::vector<int64_t> values, std::function<void(Tensor &, int64_t)> set) {
    for (const char *kind : {"tiled", "im2col", "interleaved16", "interleaved32"})
        for (int64_t value : values) {
            Tensor tensor;
            tensor.rank = 4;
            tensor.pixels = strcmp(kind, "im2col") ? 0 : 8;
            tensor.interleave = strstr(kind, "16") ? 1 : strstr(kind, "32") ? 2 : 0;
            tensor.swizzle = tensor.interleave == 2;
            set(tensor, value);
            encode(text("%s:%s:%ld", kind, field, value), tensor);
        }
}
#define LIMITS(field, ...)                                                                                             \
    try_limits(#field, {__VA_ARGS__}, [](Tensor &tensor, int64_t value) { tensor.field = value; })

void encodings() {
    for (int i = 0; i < 300; i++) {
        seed_with(text("encoding:%d", i));
        encode(text("random:%d", i), any_tensor(i % 3 == 2));
    }
    const int64_t ONE = 1;
    LIMITS(type, 0, 12, 13, 14, 15, 16);
    LIMITS(rank, 0, 1, 2, 3, 5, 6);
    LIMITS(offset, 8, 16, 32, -int64_t(BASE), ONE << 48, ONE << 56, ONE << 57);
    LIMITS(sizes[0], 0, 1, ONE << 32, (ONE << 32) + 1);
    LIMITS(sizes[3], 0, 31, 32, 33, 127, 128, 129, ONE << 32, (ONE << 32) + 1);
    LIMITS(strides[0], 0, 8, 16, 48, (ONE << 40) - 32, ONE << 40);
    LIMITS(strides[2], 0, 65504, 65536, 131072);
    LIMITS(box[0], 0, 1, 4, 8, 12, 24, 256, 264);
    LIMITS(box[1], 0, 256, 257);
    LIMITS(steps[0], 0, 2, 8, 9);
    LIMITS(steps[3], 0, 8, 9);
    LIMITS(interleave, 1, 2, 3);
    LIMITS(swizzle, 0, 2, 3, 4, 6, 7);
    LIMITS(promotion, 3, 4);
    LIMITS(fill, 1, 2);
    LIMITS(pixels, 1, 1024, 1025);
    LIMITS(lower[0], -129, -128, 7, 8, 127, 128);
    LIMITS(upper[1], -129, -3, -2, -1, 127, 128);
    try_limits("swizzled-box", {16, 24, 32, 64},
               [](Tensor &tensor, int64_t value) { tensor.swizzle = 1, tensor.box[0] = value; });
    try_limits("box-bytes", {113, 114, 115, 116, 117, 128, 256}, [](Tensor &tensor, int64_t value) {
        tensor.box[0] = 256, tensor.box[1] = 4, tensor.box[2] = value;
        if (tensor.pixels) tensor.pixels = 4 * value;
    });
    for (int64_t offset : {int64_t(0x7770), int64_t(8), -int64_t(BASE)})
        for (int interleave : {0, 2}) {
            Tensor tensor;
            tensor.rank = 3, tensor.interleave = interleave, tensor.swizzle = 1;
            CUtensorMap map;
            tensor.encode(&map, BASE);
            conclude(text("new-address:%ld:%d", offset, interleave), "",
                     cuTensorMapReplaceAddress(&map, reinterpret_cast<void *>(BASE + offset)), &map, sizeof map);
        }
}

// Each edit gets maps of its own in the tile, one of zeros and one of ones.
static void replace(const std::string &field, const char *type, const std::vector<std::string> &operands) {
    Trial trial = {"replace:" + field};
    trial.body = text("mov.u32 %%r10, 0; clear: add.u32 %%r11, %%tile, %%r10; bfe.s32 %%r12, %%r10, 7, 1;\n"
                      "st.shared.b32 [%%r11], %%r12; add.u32 %%r10, %%r10, 4; setp.lt.u32 %%p0, %%r10, %zu;\n"
                      "@%%p0 bra clear; mov.b64 %%d0, 0xfedcba9876543210; mov.b32 %%r0, 0x87654321;\n",
                      256 * operands.size());
    for (size_t i = 0; i < 2 * operands.size(); i++)
        trial.body += text("tensormap.replace.tile.%s.shared::cta.b1024.%s [%%tile+%zu], %s;\n", field.c_str(), type,
                           128 * i, operands[i / 2].c_str());
    run(trial);
}

// As Triton does: from zeros in shared memory, then copied to global memory and used from there.
static void build_on_device(int number) {
    Trial trial = {text("built:%d", number)};
    seed_with(trial.name);
    static const int types[][2] = {{0, 1}, {1, 2}, {2, 4},  {4, 8},  {6, 2}, {7, 4},
                                   {8, 4}, {9, 8}, {10, 2}, {11, 4}, {12, 4}};
    int rank = between(1, 4), swizzle = between(0, 3), type = types[number % 11][0], size = types[number % 11][1];
    int bytes = trial.arguments[9] = swizzle ? 16 << swizzle : 48;
    auto set = [&](const char *field, const std::string &operands) {
        trial.body += text("tensormap.replace.tile.%s.shared::cta.b1024.b%d [%%r20], %s;\n", field,
                           strstr(field, "global_a") || strstr(field, "global_s") ? 64 : 32, operands.c_str());
    };
    trial.threads = 32;
    trial.contents = RANDOM;
    trial.body = "add.u32 %r20, %tile, 16384; mad.lo.u32 %r21, %t, 4, %r20; st.shared.b32 [%r21], 0;\n"
                 "bar.warp.sync -1; setp.ne.u32 %p0, %t, 0; @%p0 bra built; add.u64 %d0, %data, 1024;\n";
    set("global_address", "%d0");
    set("rank", text("%d", rank - 1));
    for (int axis = 0, stride = 64; axis < rank; axis++) {
        int side = axis ? between(1, 4) : bytes / size;
        set("box_dim", text("%d, %d", axis, side));
        set("global_dim", text("%d, %d", axis, axis ? 3 : 64 / size - 1));
        set("element_stride", text("%d, 1", axis));
        if (axis) set("global_stride", text("%d, %d", axis - 1, stride *= 4)), trial.arguments[9] *= side;
    }
    set("elemtype", text("%d", type));
    set("interleave_layout", "0");
    set("swizzle_mode", text("%d", swizzle));
    set("fill_mode", type > 5 ? "1" : "0");
    trial.body +=
        "built: bar.warp.sync -1;\n"
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
        " [%data], [%r20], 128;\n"
        "fence.proxy.tensormap::generic.acquire.gpu [%data], 128; @%p0 bra done; prefetch.tensormap [%data];\n" +
        load_box(rank, false, "%data") + await_bytes +
        "st.global.b64 [%data], 0; st.shared.b64 [%r20], 0;\n"; // the address differs from run to run
    run(trial);
}

// As CUTLASS's grouped products do: the driver's map with another address, shape and box.
static void edit_in_global_memory() {
    Trial trial = {"edited"};
    for (int at = 0; at < 128; at += 8)
        trial.body += text("ld.b64 %%d0, [%%map+%d]; st.global.b64 [%%data+%d], %%d0;\n", at, at);
    trial.arguments[9] = 32 * 7;
    trial.body +=
        "add.u64 %d0, %data, 4096; tensormap.replace.tile.global_address.global.b1024.b64 [%data], %d0;\n"
        "tensormap.replace.tile.global_dim.b1024.b32 [%data], 1, 5;\n"
        "tensormap.replace.tile.box_dim.global.b1024.b32 [%data], 1, 7;\n"
        "tensormap.replace.tile.global_stride.global.b1024.b64 [%data], 0, 272;\n"
        "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%data], 128;\n" +
        load_box(2, false, "%data") + await_bytes + "st.global.b64 [%data], 0;\n";
    run(trial);
}

void replacements() {
    replace("global_address", "b64", {"%d0", "0", "0x7f123456789a"});
    replace("rank", "b32", {"0", "1", "4", "%r0"});
    for (const char *field : {"box_dim", "global_dim", "element_stride"})
        replace(field, "b32",
                {"0, 1", "1, 2", "2, 3", "3, 4", "4, 5", "0, 8", "0, 256", "1, 256", "1, %r1", "0, %r0", "2, %r0"});
    replace("global_stride", "b64", {"0, 16", "1, 0xabcdef0120", "2, 48", "3, 0xfffffffff0", "1, %d0", "0, 24"});
    replace("elemtype", "b32", {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"});
    replace("interleave_layout", "b32", {"0", "1", "2"});
    replace("swizzle_mode", "b32", {"0", "1", "2", "3"});
    replace("fill_mode", "b32", {"0", "1"});
    for (int i = 0; i < 11; i++) build_on_device(i);
    edit_in_global_memory();
}
