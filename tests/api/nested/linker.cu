// Links tree.ptx with the device runtime's library, as a program does after NVRTC. The toolkit's nvcc is on the PATH.
#include "../cuda/check.cuh"

#include <cuda.h>

static const char *find_library() {
    static char path[4096];
    FILE *found = popen("ls \"$(dirname \"$(realpath \"$(command -v nvcc)\")\")\"/../lib*/libcudadevrt.a", "r");
    HOLDS(fscanf(found, "%4095[^\n]", path) == 1);
    pclose(found);
    return path;
}

CASE(linked_at_run_time) {
    int *nodes = device_array<int>(1), levels = 5;
    void *image, *arguments[] = {&nodes, &levels};
    size_t bytes;
    CUlinkState link;
    CUmodule module;
    CUfunction grow;
    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_LIBRARY, find_library(), 0, nullptr, nullptr));
    OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, "tree.ptx", 0, nullptr, nullptr));
    OK(cuLinkComplete(link, &image, &bytes));
    OK(cuModuleLoadData(&module, image));
    OK(cuModuleGetFunction(&grow, module, "grow"));
    OK(cuLaunchKernel(grow, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    EQUAL(fetch(nodes), 31);
}
