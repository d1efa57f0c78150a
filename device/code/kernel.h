// What the engine needs of a loaded kernel.
#pragma once

#include "device/code/module.h"
#include "ir/kernel.h"
#include "timing/cost/cost.h"
#include "timing/sm/occupancy.h"

// A list of what a module was made from: its units of PTX, and any sources.
struct named_text {
    const struct named_text *next;
    const char *name;
    struct ir_text text;
};

struct tw_kernel {
    const struct gpu_config *config;
    struct tw_module *module;
    struct ir_kernel *ir;
    struct kernel_costs costs;
    struct tw_kernel_info info;
    struct tw_parameter *parameters;
    const struct named_text *texts;
    const char *const *_Atomic declared_types; // by parameter, or NULL
    uint64_t serial;                           // no other kernel of the process has had it
    uint64_t digest;                           // 0 until it is asked for
    bool has_strayed;                          // and been warned about
};

// Builds a kernel of a parsed module. The reason gives the PTX line.
struct tw_kernel *kernel_build(struct ir_module *module, size_t index, struct tw_usage usage,
                               const struct gpu_config *config, struct reason *why);
void kernel_free(struct tw_kernel *kernel);
// As tw_module_kernel, for a pointer that the module's own code holds.
enum tw_status module_kernel_at(struct tw_module *module, uint64_t pointer, struct tw_kernel **kernel,
                                struct reason *why);

// Of its instructions, so the same in any run of that code. The caller holds the device lock.
uint64_t kernel_digest(struct tw_kernel *kernel);
// Static and dynamic together.
uint64_t kernel_shared_bytes(const struct tw_kernel *kernel, uint32_t dynamic_shared_bytes);
// A count that no cubin gave is lowered to what lets the block run, since a driver's may well be that low.
uint32_t kernel_registers(const struct tw_kernel *kernel, uint32_t block_threads);
struct tw_launch;
struct resources launch_block_needs(const struct tw_launch *launch);
