#pragma once

#include "frontend-cuda/loading/patch.h"

// Sends the calls of any of NVIDIA's closed libraries that the object is, or holds, to our stand-ins.
bool take_over_closed_libraries(const struct dl_phdr_info *object, const struct elf *elf, struct reason *why);
