// Asks NVIDIA's assembler, if it is installed, how many registers it would give a kernel that has no cubin.
#pragma once

#include "device/code/usage.h"
#include "ir/module.h"
#include "timing/config/config.h"

// `ptx` is the module's only unit. The source is TW_USAGE_ESTIMATED if there is no answer.
struct tw_usage ask_installed_ptxas(const struct ir_module *module, struct ir_text ptx, size_t kernel,
                                    const struct gpu_config *config);
