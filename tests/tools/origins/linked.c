// Runs an OpenCL kernel that was made in one way: linked WAY, where that is link, library, save or load. The last two
// pass an object's binary through the file "object". It needs on_disk.h in the working folder, except to load.
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_context context;
static cl_device_id device;

static void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
}

static cl_program compile(const char *source) {
    const char *header = "\nstatic int given(int x) { return x * x; } // in the given header\n",
               *name = "parts/given.h";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_program given = clCreateProgramWithSource(context, 1, &header, NULL, NULL);
    check(clCompileProgram(program, 0, NULL, "", 1, &given, &name, NULL, NULL));
    clReleaseProgram(given);
    return program;
}

static cl_program link_all(const char *options, cl_uint count, const cl_program *inputs) {
    cl_int status;
    cl_program program = clLinkProgram(context, 0, NULL, options, count, inputs, NULL, NULL, &status);
    check(status);
    for (cl_uint i = 0; i < count; i++) clReleaseProgram(inputs[i]);
    return program;
}

static cl_program make_helper(const char *way) {
    static unsigned char binary[1 << 16];
    size_t size = 0;
    FILE *file = fopen("object", strcmp(way, "load") ? "w" : "r");
    if (!file) check(CL_INVALID_VALUE);
    cl_program helper = NULL;
    if (!strcmp(way, "load")) {
        size = fread(binary, 1, sizeof binary, file);
        helper = clCreateProgramWithBinary(context, 1, &device, &size, &(const unsigned char *){binary}, NULL, NULL);
    } else {
        helper = compile("#include \"on_disk.h\"\nint helper(int x) { return on_disk(x) / 7; } // in the helper\n");
        check(clGetProgramInfo(helper, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        check(size <= sizeof binary ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY);
        check(clGetProgramInfo(helper, CL_PROGRAM_BINARIES, sizeof(void *), &(unsigned char *){binary}, NULL));
        fwrite(binary, 1, size, file);
    }
    fclose(file);
    return strcmp(way, "library") ? helper : link_all("-create-library", 1, &helper);
}

int main(int count, char **words) {
    check(count == 2 ? CL_SUCCESS : CL_INVALID_VALUE);
    cl_platform_id platform;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program parts[] = {compile("#include \"parts/given.h\"\nint helper(int);\nkernel void k(global int *p) {\n"
                                  "*p = helper(given(*p)); // in the kernel\n}\n"),
                          make_helper(words[1])};
    cl_program program = link_all("", 2, parts);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, sizeof(int), NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    check(clFinish(queue));
    clReleaseCommandQueue(queue);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    return clReleaseContext(context);
}
