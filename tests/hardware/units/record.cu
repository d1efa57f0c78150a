// Runs the trials on a real GPU, and prints each one's outcome.
extern "C" {
#include "tests/hardware/units/trial.h"
}

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call)                                                                                                       \
    if (cudaError_t error = (call)) return cudaGetErrorName(error)

// A fault spoils the process, so another takes over, and skips the trials that are done.
static unsigned *trials_done, trials_seen;
static bool is_spoiled;

static const char *create_image(const trial_image *image, unsigned long long *handle) {
    const ir_texture &texture = image->descriptor;
    static const cudaChannelFormatKind kinds[] = {cudaChannelFormatKindUnsigned, cudaChannelFormatKindSigned,
                                                  cudaChannelFormatKindUnsigned, cudaChannelFormatKindSigned,
                                                  cudaChannelFormatKindFloat};
    int bits = 8 * texture.channel_bytes, wide_bits = texture.channels > 2 ? bits : 0;
    cudaChannelFormatDesc format = {bits, texture.channels > 1 ? bits : 0, wide_bits, wide_bits, kinds[texture.kind]};
    size_t row = texture.width * texture.channels * texture.channel_bytes;
    cudaResourceDesc resource = {};
    if (!strcmp(image->geometry, "buffer")) {
        resource.resType = cudaResourceTypeLinear;
        resource.res.linear = {nullptr, format, row};
        OK(cudaMalloc(&resource.res.linear.devPtr, row));
        OK(cudaMemcpy(resource.res.linear.devPtr, image->texels, row, cudaMemcpyHostToDevice));
    } else {
        unsigned flags = (image->geometry[0] == 'a' ? cudaArrayLayered : 0) |
                         (strstr(image->geometry, "cube") ? cudaArrayCubemap : 0) |
                         (image->is_surface ? cudaArraySurfaceLoadStore : 0);
        cudaExtent shape = {texture.width, texture.height > 1 ? texture.height : 0, texture.depth > 1 ? texture.depth : 0};
        OK(cudaMalloc3DArray(&resource.res.array.array, &format, shape, flags));
        cudaMemcpy3DParms copy = {};
        copy.extent = {texture.width, texture.height, texture.depth};
        copy.srcPtr = {(void *)image->texels, row, row, texture.height};
        copy.dstArray = resource.res.array.array;
        copy.kind = cudaMemcpyHostToDevice;
        OK(cudaMemcpy3D(&copy));
    }
    cudaTextureDesc sampling = {};
    for (int axis = 0; axis < 3; axis++)
        sampling.addressMode[axis] = (cudaTextureAddressMode)texture.sampler.address_mode[axis];
    sampling.filterMode = (cudaTextureFilterMode)texture.sampler.linear;
    sampling.readMode = (cudaTextureReadMode)(texture.kind == IR_CHANNEL_UNORM || texture.kind == IR_CHANNEL_SNORM);
    sampling.normalizedCoords = texture.sampler.normalized;
    memcpy(sampling.borderColor, texture.border, sizeof texture.border);
    OK(image->is_surface ? cudaCreateSurfaceObject(handle, &resource)
                         : cudaCreateTextureObject(handle, &resource, &sampling, nullptr));
    return nullptr;
}

const char *execute(const trial *trial, const char *ptx, void *outputs) {
    if (trials_seen < *trials_done) return "done";
    size_t input_bytes = trial->threads * trial->input_bytes, output_bytes = trial->threads * trial->output_bytes;
    void *in = nullptr, *out;
    unsigned long long image = 0;
    void *parameters[] = {&in, &out, &image};
    cudaLibrary_t library;
    cudaKernel_t kernel;
    OK(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cudaLibraryGetKernel(&kernel, library, "trial"));
    OK(cudaMalloc(&in, input_bytes));
    OK(cudaMalloc(&out, output_bytes));
    OK(cudaMemcpy(in, trial->inputs, input_bytes, cudaMemcpyHostToDevice));
    OK(cudaMemset(out, 0, output_bytes));
    if (const char *error = trial->image ? create_image(trial->image, &image) : nullptr) return error;
    OK(cudaLaunchKernel(kernel, 1, trial->threads, parameters, 0, nullptr));
    is_spoiled = cudaDeviceSynchronize() != cudaSuccess;
    OK(cudaMemcpy(outputs, out, output_bytes, cudaMemcpyDeviceToHost));
    return nullptr;
}

void conclude(const trial *trial, const char *result) {
    if (trials_seen++ < *trials_done) return;
    printf("%s %s\n", trial->name, result);
    ++*trials_done;
    if (is_spoiled) exit(EXIT_FAILURE);
}

int main() {
    trials_done = (unsigned *)mmap(nullptr, sizeof *trials_done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status;
    while (fork()) {
        wait(&status);
        if (!WIFEXITED(status) || WEXITSTATUS(status) != EXIT_FAILURE) return status != 0;
    }
    matrix_trials();
    texture_trials();
    async_trials();
    warp_group_trials();
}
