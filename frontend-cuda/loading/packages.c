#include "frontend-cuda/loading/packages.h"

#include "base/util.h"

#include <string.h>

static const struct package {
    const char *file; // the start of its name
    enum obstacle obstacle;
    const char *advice;
} packages[] = {
    {"libtorch_cuda.so", HAS_NO_PTX,
     "this build of PyTorch has no PTX for this GPU, which twinwarp needs. Install conda-forge's in place of PyPI's: "
     "CONDA_OVERRIDE_CUDA=12.9 micromamba create -n torch -c conda-forge 'pytorch=2.10.0=cuda129*'"},
    {"libtorch_cuda.so", HAS_EMPTY_KERNEL,
     "PyTorch has it only for this kind of GPU, so simulate another, as with --gpu a100, or avoid the operator"},
    {"warp.so", NEEDS_PRIVATE_INTERFACE,
     "this build of NVIDIA Warp has a stripped copy of the CUDA runtime within it, which twinwarp cannot take over"},
    {"libcupti", NEEDS_PRIVATE_INTERFACE,
     "NVIDIA's CUPTI cannot see a simulated GPU, so a profiler such as torch.profiler will list no kernels. Use "
     "`twinwarp run --stats` and NVTX ranges"},
};

const char *advice_on_package(const char *path, enum obstacle obstacle) {
    for (const struct package *package = packages; package < packages + COUNT_OF(packages); package++)
        if (package->obstacle == obstacle && strncmp(basename(path), package->file, strlen(package->file)) == 0)
            return package->advice;
    return NULL;
}
