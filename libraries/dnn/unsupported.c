// The parts of cuDNN that are lacking and that a framework can do without. Each is refused at its first call.
#include "libraries/dnn/dnn.h"

#define MISSING(name, what, advice)                                                                                    \
    EXPORT dnn_status cudnn##name(void) {                                                                              \
        say_error("twinwarp does not implement %s, or the rest of cuDNN's " what ". In PyTorch, " advice, __func__);   \
        return DNN_NOT_SUPPORTED;                                                                                      \
    }
#define FOR_RECURRENCE(name)                                                                                           \
    MISSING(                                                                                                           \
        name, "recurrent layers and their dropout",                                                                    \
        "move such a layer to the GPU and call it within `with torch.backends.cudnn.flags(enabled=False):`, or set "   \
        "torch.backends.cudnn.enabled = False")

FOR_RECURRENCE(CreateRNNDescriptor)
FOR_RECURRENCE(CreateRNNDataDescriptor)
FOR_RECURRENCE(CreateDropoutDescriptor)
FOR_RECURRENCE(DropoutGetStatesSize)
MISSING(CreateCTCLossDescriptor, "CTC loss", "give the targets as torch.long, and it uses its own kernels")
