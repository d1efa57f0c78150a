// libcuda.so.1 holds only the driver's names, for linkers. It is an ELF filter: the loader takes each name from the
// runtime's library, which implements both APIs over the same objects, so none of these bodies runs.
#include "base/util.h"
#include "frontend-cuda/common/abi.h"

#define MISSING(symbol)                                                                                                \
    EXPORT cuda_error symbol(void) { return CUDA_STUB_LIBRARY; }
#define CALL(name, suffix, ...) MISSING(name##suffix)
#define STREAM_CALL(name, suffix, twin, ...) MISSING(name##suffix) MISSING(name##suffix##twin)
#include "frontend-cuda/driver/calls.def"
#include "frontend-cuda/driver/unsupported.def"

// NVIDIA's debugger reads and writes these in a stopped process. Zeros say that none is attached.
#define FOR_DEBUGGER(name) EXPORT uint64_t name;
// clang-format off
FOR_DEBUGGER(cudbgApiClientPid) FOR_DEBUGGER(cudbgApiClientRevision) FOR_DEBUGGER(cudbgAttachHandlerAvailable)
FOR_DEBUGGER(cudbgDebuggerCapabilities) FOR_DEBUGGER(cudbgDebuggerInitialized)
FOR_DEBUGGER(cudbgDetachSuspendedDevicesMask) FOR_DEBUGGER(cudbgEnableIntegratedMemcheck)
FOR_DEBUGGER(cudbgEnableLaunchBlocking) FOR_DEBUGGER(cudbgEnablePreemptionDebugging) FOR_DEBUGGER(cudbgIpcFlag)
FOR_DEBUGGER(cudbgReportDriverApiErrorFlags) FOR_DEBUGGER(cudbgReportedDriverApiErrorCode)
FOR_DEBUGGER(cudbgReportedDriverApiErrorFuncNameAddr) FOR_DEBUGGER(cudbgReportedDriverApiErrorFuncNameSize)
FOR_DEBUGGER(cudbgReportedDriverApiErrorNameAddr) FOR_DEBUGGER(cudbgReportedDriverApiErrorNameSize)
FOR_DEBUGGER(cudbgReportedDriverApiErrorSource) FOR_DEBUGGER(cudbgReportedDriverApiErrorStringAddr)
FOR_DEBUGGER(cudbgReportedDriverApiErrorStringSize) FOR_DEBUGGER(cudbgReportedDriverInternalErrorCode)
FOR_DEBUGGER(cudbgResumeForAttachDetach) FOR_DEBUGGER(cudbgRpcEnabled) FOR_DEBUGGER(cudbgSessionId)
FOR_DEBUGGER(cudbgUseExternalDebugger)
EXPORT char cudbgInjectionPath[4096];
// clang-format on
