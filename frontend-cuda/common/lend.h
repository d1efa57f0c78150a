// What the stand-ins for NVIDIA's libraries need of the runtime. In each function, `call` is for messages.
#pragma once

#include "device/queues/queue.h"
#include "frontend-cuda/common/abi.h"

// The records of the kernels that this thread launches or captures from now on name this library and call. Both must
// be string literals, or NULL to end that.
EXPORT void tw_cuda_mark_launches(const char *library, const char *library_call);

// Gives a stream's queue, behind all that its next work must wait for. The caller adds its commands at once, and then
// gives the stream back, holding no lock. A stream that is being captured has no queue, and takes tw_cuda_capture.
EXPORT cuda_error tw_cuda_lend_stream(const char *call, cuda_handle stream, struct tw_gpu **gpu,
                                      struct tw_queue **queue);
EXPORT cuda_error tw_cuda_return_stream(const char *call, cuda_handle stream);
// Adds a launch of a kernel that CUDA has not loaded to the stream's graph. Any other command spoils the capture.
// `release` is called once no graph needs the kernel or its memory, also after a failure.
EXPORT cuda_error tw_cuda_capture(const char *call, cuda_handle stream, const struct tw_command *command,
                                  struct tw_callback release);
