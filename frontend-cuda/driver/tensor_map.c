// Tensor maps.
#include "device/memory/tensor_map.h"
#include "frontend-cuda/driver/driver.h"

static cuda_error encode(void *map, const struct tw_tensor *tensor) {
    const struct gpu_config *config = current_device()->config;
    struct reason why;
    if (config->gpu_compute_major < 9) return fail(CUDA_NOT_SUPPORTED, "tensor maps need compute capability 9.0");
    REQUIRE_POINTER(map);
    REQUIRE(tensor->sizes && tensor->box && tensor->steps && (tensor->strides || tensor->rank == 1),
            "the arrays of sizes and strides must not be NULL");
    REQUIRE(tw_encode_tensor_map(config, tensor, map, &why), "%s", why.text);
    return CUDA_OK;
}

DRIVER(cuTensorMapEncodeTiled, void *map, unsigned type, unsigned rank, uint64_t address, const uint64_t *sizes,
       const uint64_t *strides, const uint32_t *box, const uint32_t *steps, unsigned interleave, unsigned swizzle,
       unsigned promotion, unsigned fill) {
    return encode(map, &(struct tw_tensor){type, rank, address, sizes, strides, box, steps, interleave, swizzle,
                                           promotion, fill, .is_im2col = false});
}

DRIVER(cuTensorMapEncodeIm2col, void *map, unsigned type, unsigned rank, uint64_t address, const uint64_t *sizes,
       const uint64_t *strides, const int *lower, const int *upper, uint32_t channels, unsigned pixels,
       const uint32_t *steps, unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill) {
    REQUIRE(lower && upper, "the corners must not be NULL");
    return encode(map, &(struct tw_tensor){type, rank, address, sizes, strides, &channels, steps, interleave, swizzle,
                                           promotion, fill, true, pixels, lower, upper});
}

DRIVER(cuTensorMapReplaceAddress, void *map, uint64_t address) {
    struct reason why;
    REQUIRE_POINTER(map);
    REQUIRE(tw_replace_tensor_address(map, address, &why), "%s", why.text);
    return CUDA_OK;
}
