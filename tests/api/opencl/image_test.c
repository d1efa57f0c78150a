#include "tests/api/opencl/fixture.h"

// clang-format off
static const char sampling[] = OPENCL_C(
constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST | CLK_NORMALIZED_COORDS_FALSE;
constant sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_FALSE;
kernel void test(global float *out, read_only image2d_t image, sampler_t repeat) {
    vstore4(read_imagef(image, border, (int2)(-1, 0)), 0, out);
    out[4] = read_imagef(image, (int2)(1, 1)).x;
    out[5] = read_imagef(image, smooth, (float2)(1, 0.75f)).x;
    out[6] = read_imagef(image, repeat, (float2)(1.75f, -0.75f)).x;
    out[7] = get_image_width(image) + (get_image_channel_order(image) == CLK_R);
});

static const char layers[] = OPENCL_C(
kernel void test(global int *out, read_only image1d_array_t from, write_only image3d_t to) {
    *out = read_imagei(from, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, (float2)(1, 7.4f)).x;
    write_imagef(to, (int4)(0, 0, 1, 0), (float4)(1, 0.5f, -3, 0.2f));
});

static const char writing[] = OPENCL_C(
kernel void test(global int *out, write_only image2d_t to, int kind) {
    int2 at = (int2)(get_global_id(0) - 1, 0);
    if (kind == 0) write_imagef(to, at, (float4)(0.25f, -0.7f, 3, 0.6f));
    if (kind == 1) write_imagei(to, at, (int4)(5, -200, 70000, -3));
    if (kind == 2) write_imageui(to, at, (uint4)(5, 300, 70000, 0));
});
// clang-format on

static cl_mem image_of(cl_image_format format, cl_image_desc desc, const void *texels) {
    return clCreateImage(context, texels ? CL_MEM_COPY_HOST_PTR : 0, &format, &desc, (void *)texels, &error);
}

#define FORMAT(order, type) ((cl_image_format){CL_##order, CL_##type})
#define SHAPE(type, ...) ((cl_image_desc){CL_MEM_OBJECT_##type, .image_width = __VA_ARGS__})

static void assert_texels(cl_mem image, const size_t *region, const void *expected, size_t bytes) {
    OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0), region, 0, 0, text_buffer, NO_EVENTS));
    assert_memory_equal(text_buffer, expected, bytes);
}

TEST(samplers_address_and_filter) {
    cl_kernel kernel = kernel_of(sampling, "");
    float padded[] = {1, 2, -1, 5, 6, -1};
    SET(kernel, 1, cl_mem,
        MADE(image_of(FORMAT(R, FLOAT), SHAPE(IMAGE2D, 2, .image_height = 2, .image_row_pitch = 12), padded)));
    SET(kernel, 2, cl_sampler, MADE(clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &error)));
    assert_holds(run(kernel, 1, 32), float, 0, 0, 0, 1, 6, 2.5F, 2, 3);
    assert_int_equal(clSetKernelArg(kernel, 1, sizeof(cl_mem), (cl_mem[]){buffer_of(NULL, 4)}), CL_INVALID_MEM_OBJECT);
}

TEST(kernels_convert_what_they_read_and_write) {
    cl_kernel kernel = kernel_of(layers, "");
    cl_mem to = MADE(image_of(FORMAT(BGRA, UNORM_INT8), SHAPE(IMAGE3D, 1, .image_height = 1, .image_depth = 2), NULL));
    SET(kernel, 1, cl_mem,
        MADE(
            image_of(FORMAT(R, SIGNED_INT16), SHAPE(IMAGE1D_ARRAY, 2, .image_array_size = 2), (short[]){1, 2, 3, -4})));
    SET(kernel, 2, cl_mem, to);
    assert_holds(run(kernel, 1, 4), int, -4);
    assert_texels(to, SIZES(1, 1, 2), (uint8_t[]){0, 0, 0, 0, 0, 128, 255, 51}, 8);
}

TEST(a_kernel_writes_what_a_fill_does_in_every_format) {
    cl_image_format formats[128];
    cl_uint count;
    OK(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, COUNT_OF(formats), formats, &count));
    assert_in_range(count, 1, COUNT_OF(formats));
    cl_kernel kernel = kernel_of(writing, "");
    const void *colours[] = {(float[]){0.25F, -0.7F, 3, 0.6F}, (int[]){5, -200, 70000, -3}, (int[]){5, 300, 70000, 0}};
    for (cl_uint i = 0; i < count; i++) {
        cl_channel_type type = formats[i].image_channel_data_type;
        int kind = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? 0 : type < CL_UNSIGNED_INT8 ? 1 : 2;
        cl_mem image = MADE(image_of(formats[i], SHAPE(IMAGE2D, 2, .image_height = 2), NULL));
        size_t bytes = 4 * INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
        SET(kernel, 1, cl_mem, image);
        SET(kernel, 2, int, kind);
        run(kernel, 4, 4); // the first and the last are outside
        char written[64];
        OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0), SIZES(2, 2, 1), 0, 0, written, NO_EVENTS));
        image = MADE(image_of(formats[i], SHAPE(IMAGE2D, 2, .image_height = 2), NULL));
        OK(clEnqueueFillImage(queue, image, colours[kind], SIZES(0), SIZES(2, 1, 1), NO_EVENTS));
        assert_texels(image, SIZES(2, 2, 1), written, bytes);
    }
}

TEST(commands_move_texels) {
    cl_mem flat = MADE(image_of(FORMAT(A, UNSIGNED_INT8), SHAPE(IMAGE2D, 3, .image_height = 2), "abcdef"));
    cl_mem rows = MADE(image_of(FORMAT(A, UNSIGNED_INT8), SHAPE(IMAGE1D_ARRAY, 2, .image_array_size = 3), "......"));
    OK(clEnqueueFillImage(queue, flat, (cl_uint[]){1, 2, 3, 999}, SIZES(2, 1), SIZES(1, 1, 1), NO_EVENTS));
    OK(clEnqueueCopyImage(queue, flat, rows, SIZES(1), SIZES(0, 1), SIZES(2, 2, 1), NO_EVENTS));
    assert_texels(rows, SIZES(2, 3, 1), "..bce\xff", 6);

    size_t pitch;
    char *mapped = MADE(clEnqueueMapImage(queue, flat, CL_TRUE, CL_MAP_WRITE, SIZES(1), SIZES(1, 2, 1), &pitch, NULL,
                                          NO_EVENTS, &error));
    mapped[pitch] = '!';
    OK(clEnqueueUnmapMemObject(queue, flat, mapped, NO_EVENTS));
    cl_mem buffer = buffer_of(NULL, 4);
    OK(clEnqueueCopyImageToBuffer(queue, flat, buffer, SIZES(0), SIZES(2, 2, 1), 0, NO_EVENTS));
    assert_texels(MADE(image_of(FORMAT(RG, UNORM_INT8), SHAPE(IMAGE1D_BUFFER, 2, .buffer = buffer), NULL)),
                  SIZES(2, 1, 1), "abd!", 4);
    assert_int_equal(clEnqueueCopyImageToBuffer(queue, flat, buffer, SIZES(2), SIZES(2, 1, 1), 0, NO_EVENTS),
                     CL_INVALID_VALUE);
}

TEST(creation_checks_its_arguments) {
    REFUSED(image_of(FORMAT(RGB, UNORM_SHORT_565), SHAPE(IMAGE1D, 1), NULL), CL_IMAGE_FORMAT_NOT_SUPPORTED);
    REFUSED(image_of(FORMAT(BGRA, FLOAT), SHAPE(IMAGE1D, 1), NULL), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    REFUSED(image_of(FORMAT(R, FLOAT), SHAPE(IMAGE1D, 1 << 20), NULL), CL_INVALID_IMAGE_SIZE);
    REFUSED(image_of(FORMAT(R, FLOAT), SHAPE(IMAGE2D, 4), NULL), CL_INVALID_IMAGE_DESCRIPTOR);
}

int main(void) {
    return RUN_TESTS(CASE(samplers_address_and_filter), CASE(kernels_convert_what_they_read_and_write),
                     CASE(a_kernel_writes_what_a_fill_does_in_every_format), CASE(commands_move_texels),
                     CASE(creation_checks_its_arguments));
}
