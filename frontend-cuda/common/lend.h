// What the stand-ins for NVIDIA's libraries need of the runtime.
#pragma once

#include "device/queues/queue.h"
#include "frontend-cuda/common/abi.h"

// Gives a stream's queue, behind all that its next work must wait for. The caller adds its commands at once, and then
// gives the stream back, holding no lock. `call` is for messages.
EXPORT cuda_error tw_cuda_lend_stream(const char *call, cuda_handle stream, struct tw_gpu **gpu,
                                      struct tw_queue **queue);
EXPORT cuda_error tw_cuda_return_stream(const char *call, cuda_handle stream);
