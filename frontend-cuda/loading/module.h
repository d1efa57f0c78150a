// Device code, and the kernels and variables in it. A module is loaded in a context when it is first used there.
#pragma once

#include "base/arena.h"
#include "frontend-cuda/loading/jit.h"

// What nvcc puts around a fat binary in a program.
struct wrapper {
    uint32_t magic, version;
    const uint8_t *container;
    const uint8_t *const *objects; // from version 2 on: the containers that -rdc linked, up to a NULL
};

enum { WRAPPER_MAGIC = 0x466243b1 };

struct module {
    struct handle handle;          // of one that was loaded at run time
    const struct wrapper *wrapper; // or else:
    struct bytes image;            // owned
    struct arena copies;           // holds the wrapper, if the program may free its own
    struct jit_choices jit;
    char *name;          // for messages; NULL for the file that holds the wrapper
    struct device *home; // the only context that may use it, if it is the driver API's CUmodule
    unsigned runtime_major;
    ARRAY(struct instance *) instances;
    ARRAY(struct function *) functions;
    ARRAY(struct variable *) variables; // those that were registered
    bool is_used;                       // so that queued work may depend on it
    bool host_sees_variables;           // it has managed ones, and their slots point at them
};

struct function {
    struct handle handle;
    struct module *module;
    size_t index; // in its module's list
    const char *name;
    char *display_name; // NULL until first used
};

struct variable {
    struct handle handle;
    struct module *module;
    const char *name;
    size_t bytes;
    void **managed_slot; // through which the host reaches a __managed__ variable
};

// A kernel in one context.
struct function_state {
    struct tw_kernel *kernel;
    const char *name; // demangled
    struct device *device;
    int max_dynamic_shared_bytes, shared_carveout;
    enum cache_preference cache_preference;
    int cluster_policy, allows_large_clusters;
    uint32_t cluster[3];          // the size that the program has made it require, or zeros
    unsigned runtime_major;       // of the toolkit that built it
    unsigned binary_architecture; // of the machine code that hardware would run
};

extern const struct handle_type function_type, variable_type;

// Takes over what `described` owns.
struct module *module_create(struct module described);
// Waits for the work that may use it.
void module_destroy(struct module *module);
// A function with no stub is its own key, and gets a copy of the name.
struct function *module_add_function(struct module *module, const void *key, const char *name);
// Loads it in the context, or in its home if it has one, unless that has been done. `why` is the caller's to report.
cuda_error module_load(struct module *module, struct device *device, struct tw_module **loaded, struct reason *why);
// Likewise in the current context, and reports a failure.
cuda_error module_use(struct module *module, struct tw_module **loaded);
// Forgets what was loaded in the context, so that its variables start afresh.
void reset_modules(struct device *device);
void point_host_at(struct variable *variable, void *memory);

// With all that it points to.
const struct wrapper *copy_wrapper(const struct wrapper *wrapper, struct arena *arena);
// Says where the code is not what hardware would run, once for each name.
void tell_of_other_code(const struct device_code *code, const char *name, const struct device *device);
cuda_error error_of_image(enum fatbin_status status);
// The program or library whose segments hold the address.
const char *file_at(const void *address);

// `key` is the address of the host's stub, or a handle from a library. It also serves as the kernel's cudaKernel_t.
cuda_error find_kernel(const void *key, struct device *device, struct function_state **state);
enum carveout_use { FOR_OCCUPANCY, FOR_RUNNING };
// What comes of a launch's own carve-out, which may be NO_CARVEOUT, and of the kernel's and the context's preferences.
struct tw_carveout carveout_of(const struct function_state *state, int launch_carveout, enum carveout_use use);
// `symbol` is the address of the variable's shadow on the host.
cuda_error find_variable(const void *symbol, struct tw_variable *found);
