// As much of NVIDIA's management library as JAX needs to start. Only sitecustomize.py loads it, since other programs
// that find the library expect all of it.
#include "base/util.h"

#include <stdio.h>

enum result { SUCCESS = 0, NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7 };

EXPORT enum result nvmlInit_v2(void) { return SUCCESS; }
EXPORT enum result nvmlShutdown(void) { return SUCCESS; }
EXPORT const char *nvmlErrorString(enum result result) { return result ? "twinwarp does not implement it" : "Success"; }

// That of the first driver for CUDA 13.0.
EXPORT enum result nvmlSystemGetDriverVersion(char *version, unsigned size) {
    return (unsigned)snprintf(version, size, "580.65.06") < size ? SUCCESS : INSUFFICIENT_SIZE;
}

// PyTorch, in the same process, insists on these once the library is there.
#define MISSING(name)                                                                                                  \
    EXPORT enum result name(void) { return NOT_SUPPORTED; }
MISSING(nvmlDeviceGetComputeRunningProcesses)
MISSING(nvmlDeviceGetHandleByPciBusId_v2)
MISSING(nvmlDeviceGetNvLinkRemoteDeviceType)
MISSING(nvmlDeviceGetNvLinkRemotePciInfo_v2)
MISSING(nvmlSystemGetCudaDriverVersion_v2)
