// PTX loaded on one GPU, and its kernels. Only the kernels that are asked for are parsed.
#pragma once

#include "device/code/usage.h"
#include "device/gpu.h"

#include <stdio.h>

struct tw_module;
struct tw_kernel;

struct tw_ptx {
    const char *text; // need not end in a NUL; copied
    size_t length;
    const char *name; // for messages, such as the program's file name; may be NULL
};

struct tw_parameter {
    uint32_t offset, bytes;     // within the launch's parameter block
    uint32_t pointee_alignment; // of a pointer that declares one, or 0
};

struct tw_kernel_info {
    const char *name; // as in the PTX
    const struct tw_parameter *parameters;
    uint32_t parameter_count, parameter_bytes;
    uint32_t shared_bytes; // static; dynamic shared memory starts at dynamic_shared_offset
    uint32_t dynamic_shared_offset;
    uint32_t local_bytes, constant_bytes;
    uint32_t registers; // for each thread
    enum tw_usage_source registers_from;
    uint32_t max_block_threads;   // given the device, the registers and .maxntid
    uint32_t required_block[3];   // .reqntid, or zeros
    uint32_t required_cluster[3]; // .reqnctapercluster, or zeros
    uint32_t max_cluster_blocks;  // .maxclusterrank, or 0
    bool needs_cluster;           // .explicitcluster
    bool grid_counts_clusters;    // .blocksareclusters; a tw_launch's counts blocks all the same
    uint32_t ptx_target;          // 90 for sm_90
    uint64_t device_calls;        // a bit for each enum ir_device_call that it makes
    bool has_opted_in;            // for more shared memory than block.shared_bytes
};

// The share of an SM's shared memory that a kernel wants set aside. L1 has the rest.
struct tw_carveout {
    bool is_set;
    uint8_t percent;
};

struct tw_variable {
    uint64_t address, bytes;
};

// Links the units, allocates their variables and initialises them.
EXPORT enum tw_status tw_module_load(struct tw_gpu *gpu, const struct tw_ptx *units, size_t count,
                                     struct tw_module **module, struct reason *why);
// Likewise, but shares the managed variables of `sibling`, a load of the same code, unless that is NULL. They live
// until the last of the modules that share them is unloaded.
EXPORT enum tw_status tw_module_load_beside(const struct tw_module *sibling, struct tw_gpu *gpu,
                                            const struct tw_ptx *units, size_t count, struct tw_module **module,
                                            struct reason *why);
// Tells what a cubin declares, before any kernel is asked for. For other kernels ptxas is asked, if it is installed.
EXPORT void tw_module_declare(struct tw_module *module, const struct tw_usages *usages);
// The text of a file that the PTX names, such as OpenCL C. Both are copied. Call it straight after loading.
EXPORT void tw_module_add_source(struct tw_module *module, const char *name, const char *text, size_t length);
// For twinwarp's own kernels, whose figures must not depend on what is installed.
EXPORT void tw_module_forgo_ptxas(struct tw_module *module);
// Frees its kernels and variables too. The caller first waits for the work that uses them.
EXPORT void tw_module_unload(struct tw_module *module);
EXPORT size_t tw_module_kernel_count(const struct tw_module *module);
EXPORT const char *tw_module_kernel_name(const struct tw_module *module, size_t index);
// Parses and lowers the kernel when first asked. One that is TW_INVALID_PTX leaves the others usable.
EXPORT enum tw_status tw_module_kernel(struct tw_module *module, const char *name, struct tw_kernel **kernel,
                                       struct reason *why);
// A .global or .const variable. One with the managed attribute is in managed memory.
EXPORT bool tw_module_variable(struct tw_module *module, const char *name, struct tw_variable *variable);

EXPORT const struct tw_kernel_info *tw_kernel_info(const struct tw_kernel *kernel);
// Kernels that launch it may ask for more shared memory from now on.
EXPORT void tw_kernel_opt_in(struct tw_kernel *kernel);
// Whether it can have no effect.
EXPORT bool tw_kernel_is_empty(const struct tw_kernel *kernel);
// How many such blocks an SM holds at once; 0 if it cannot hold one.
EXPORT uint32_t tw_kernel_blocks_per_sm(const struct tw_kernel *kernel, uint32_t block_threads,
                                        uint32_t dynamic_shared_bytes, struct tw_carveout carveout);
// The shared memory that an SM then has.
EXPORT uint32_t tw_carveout_bytes(const struct gpu_config *config, struct tw_carveout carveout);
// Writes the lowered IR as text.
EXPORT void tw_kernel_print(const struct tw_kernel *kernel, FILE *out);
