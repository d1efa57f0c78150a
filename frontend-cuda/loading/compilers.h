// Stands in front of NVIDIA's run-time compiler and linker, NVRTC and nvJitLink.
#pragma once

#include "frontend-cuda/loading/patch.h"

// If the file is one of those, a later search for its functions finds ours. It does not use the heap.
bool stand_before_compiler(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why);
