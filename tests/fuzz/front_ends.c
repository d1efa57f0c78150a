// The parsers behind the CUDA and OpenCL APIs.
#include "frontend-cuda/common/variables.h"
#include "frontend-opencl/program/options.h"
#include "tests/fuzz/fuzz.h"

#include <CL/cl.h>
#include <string.h>
#include <zlib.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuLinkCreate_v2(unsigned count, unsigned *keys, void **values, void **link);
int cuLinkAddData_v2(void *link, int type, const void *data, size_t size, const char *name, unsigned count,
                     unsigned *keys, void **values);
int cuLinkDestroy(void *link);

PARSER(cuda_archive) {
    enum { CU_JIT_INPUT_LIBRARY = 4 };
    static void *context;
    void *link = NULL;
    if (!context && (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context))) abort();
    if (cuLinkCreate_v2(0, NULL, NULL, &link)) abort();
    int error = cuLinkAddData_v2(link, CU_JIT_INPUT_LIBRARY, input->bytes, input->size, "input", 0, NULL, NULL);
    cuLinkDestroy(link);
    return !error;
}

PARSER(cuda_visible_devices) {
    setenv("TWINWARP_GPU", "fx5800,fx5800,fx5800", true);
    setenv("CUDA_VISIBLE_DEVICES", input->text, true);
    struct tw_gpu *visible[MAX_DEVICES];
    unsigned count = 0;
    return read_cuda_variables(visible, &count) == CUDA_OK;
}

PARSER(opencl_options) {
    bool is_read = false;
    for (int for_link = 0; for_link < 2; for_link++) {
        struct options options;
        struct reason why;
        is_read |= options_parse(input->text, for_link, &options, &why);
        free(options_add_to_ptx(&options, "", 0));
        options_free(&options);
    }
    return is_read;
}

// The checksum is mended, or no changed input would get past it.
PARSER(opencl_binary) {
    enum { CHECKSUM_AT = 12, HEADER_BYTES = 16 };
    static cl_device_id device;
    static cl_context context;
    if (!context) {
        cl_platform_id platform = NULL;
        clGetPlatformIDs(1, &platform, NULL);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
        context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    }
    if (input->size < HEADER_BYTES) return false;
    uint32_t checksum = crc32_z(0, input->bytes + HEADER_BYTES, input->size - HEADER_BYTES);
    const unsigned char *binary = (unsigned char *)input->text;
    memcpy(input->text + CHECKSUM_AT, &checksum, sizeof checksum);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &input->size, &binary, NULL, NULL);
    if (!program) return false;
    cl_kernel kernels[4];
    cl_uint count = 0;
    bool is_built = !clBuildProgram(program, 0, NULL, "", NULL, NULL) &&
                    !clCreateKernelsInProgram(program, COUNT_OF(kernels), kernels, &count);
    for (cl_uint i = 0; is_built && i < count; i++) clReleaseKernel(kernels[i]);
    clReleaseProgram(program);
    return is_built;
}
