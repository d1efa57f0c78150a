// What every part of the CUDA runtime shares: the frame of a call, errors, handles and devices.
//
// One lock guards all of the runtime's objects. ENTER takes it for the rest of the call, and only the waits release it,
// so no pointer to an object may be kept across one. An error becomes the thread's last error where it arises.
#pragma once

#include "base/array.h"
#include "base/diag.h"
#include "device/memory/memory.h"
#include "device/nested/caller.h"
#include "device/queues/queue.h"
#include "frontend-cuda/common/calls.h"
#include "frontend-cuda/common/exports.h"

#include <inttypes.h>
#include <string.h>
#include <sys/queue.h>

enum { MAX_DEVICES = 64, UUID_BYTES = 16 };

// Each item is a reference.
typedef ARRAY(struct tw_event *) event_list;

// A GPU as one context sees it. `devices` holds the primary contexts, which the runtime uses; the driver API makes
// more.
struct device {
    int index; // among the visible GPUs
    struct tw_gpu *gpu;
    const struct gpu_config *config;
    uint64_t id;
    unsigned references; // that the program holds through the driver API
    // A reset zeroes the rest.
    bool is_active, is_held_by_runtime;
    ARRAY(struct stream *) default_streams;
    // What the legacy stream's next work must wait for: the blocking streams that were given work since its last, and
    // the last work of those among them that were destroyed.
    LIST_HEAD(, stream) busy_streams;
    event_list orphans;
    struct tw_event *fence; // a peer copy that all later work waits for, or NULL
    struct pool *default_pool, *current_pool, *graph_pool;
    uint64_t peers, pool_peers; // a bit for each device whose memory it may use, and whose pools have let it in
    unsigned flags, cache_preference;
    size_t printf_bytes; // a limit that is only read back; 0 until set
};

struct thread_state {
    const char *call; // the outermost call in progress
    unsigned depth;
    cuda_error last_error;
    struct device *context;    // the current one, or NULL
    int device;                // whose primary context the runtime uses if there is none
    const void *driver_caller; // the return address, while the outermost call is one of the driver API
    bool has_own_default_stream, in_host_function;
    enum capture_mode capture_mode;
    const char *library, *library_call; // while it runs one of our libraries
};

extern _Thread_local struct thread_state this_thread;

// Calls.

enum call_needs { NEEDS_LOCK, NEEDS_DEVICES, NEEDS_WORKING_DEVICE };
cuda_error call_enter(const char *function, enum call_needs needs);
void call_leave(const cuda_error *unused);

#define LOCK(needs) __attribute__((cleanup(call_leave), unused)) const cuda_error entered = call_enter(__func__, needs)
// Begins a call, which fails if a kernel on the current device has.
#define ENTER()                                                                                                        \
    LOCK(NEEDS_WORKING_DEVICE);                                                                                        \
    if (entered) return entered
// Begins a call that still works after a kernel has failed.
#define ENTER_DESPITE_FAULT()                                                                                          \
    LOCK(NEEDS_DEVICES);                                                                                               \
    if (entered) return entered

// Runs a statement that may block, or that may run the program's own functions, without the lock.
#define UNLOCKED(statement)                                                                                            \
    do {                                                                                                               \
        struct thread_state suspended = call_suspend();                                                                \
        statement;                                                                                                     \
        call_resume(suspended);                                                                                        \
    } while (0)
struct thread_state call_suspend(void);
void call_resume(struct thread_state suspended);

// Errors.

// Says what is wrong, after the name of the call in progress. Repeats are left out.
void complain(const char *format, ...) PRINTF_LIKE(1);
// For an outcome that programs count on and that is no mistake.
static inline cuda_error fail_quietly(cuda_error error) { return this_thread.last_error = error; }
#define fail(error, ...) (complain(__VA_ARGS__), fail_quietly(error))
#define unsupported(feature) fail(CUDA_NOT_SUPPORTED, "twinwarp does not implement %s", feature)
// All that an entry point does which is not implemented.
cuda_error refuse_call(const char *call, const char *feature);

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        cuda_error tried = (call);                                                                                     \
        if (tried) return tried;                                                                                       \
    } while (0)
#define REQUIRE(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition)) return fail(CUDA_INVALID_VALUE, __VA_ARGS__);                                                \
    } while (0)
#define REQUIRE_POINTER(pointer) REQUIRE(pointer, "the argument that gives or receives the %s is NULL", #pointer)
#define REQUIRE_FLAGS(flags, known) REQUIRE(!((flags) & ~(known)), "the flags %#x are not valid", (unsigned)(flags))

// For a call whose answer is one number.
cuda_error give_number(int *result, int value);
cuda_error error_of(enum tw_status status);

// Handles. Every object that a program can name begins with one.

struct handle_type {
    const char *noun;
    cuda_error error;              // for a key that names no such object
    void (*destroy)(void *object); // removes the handle too
};

struct handle {
    const struct handle_type *type;
    cuda_handle key;
    struct device *device; // whose reset destroys it, or NULL
};

// A key that is already taken keeps its object.
void handle_add(struct handle *handle, const struct handle_type *type, cuda_handle key, struct device *device);
void handle_remove(struct handle *handle);
void *handle_find(const struct handle_type *type, cuda_handle key);
void handle_destroy_all(const struct device *device);

// Gives the `struct kind` of a key, or returns from the caller with an error.
#define FIND(kind, key)                                                                                                \
    ({                                                                                                                 \
        struct kind *found_##kind = handle_find(&kind##_type, key);                                                    \
        if (!found_##kind) {                                                                                           \
            complain("%p is not %s", (const void *)(key), kind##_type.noun);                                           \
            TRY(fail_quietly(kind##_type.error));                                                                      \
            __builtin_unreachable();                                                                                   \
        }                                                                                                              \
        found_##kind;                                                                                                  \
    })

// Devices.

extern struct device devices[MAX_DEVICES];
extern int device_count;
extern bool is_initialised; // by cuInit, or by the runtime
extern bool launches_block; // CUDA_LAUNCH_BLOCKING

// On failure there are none.
cuda_error find_devices(void);
// The number by which the program knows a GPU, or NO_DEVICE_ID if CUDA_VISIBLE_DEVICES hides it.
int device_index_of(const struct tw_gpu *gpu);
void device_uuid(const struct tw_gpu *gpu, uint8_t uuid[UUID_BYTES]);

static inline struct device *current_device(void) { return this_thread.context ?: &devices[this_thread.device]; }
static inline struct device *primary_context(const struct device *device) { return &devices[device->index]; }
// 90 for compute capability 9.0.
static inline unsigned architecture_of(const struct device *device) {
    return 10 * device->config->gpu_compute_major + device->config->gpu_compute_minor;
}
// Kernels can wait for their children only under that version of the device runtime.
static inline bool has_first_device_runtime(const struct device *device) { return architecture_of(device) < 90; }
#define NO_SYNCHRONIZE_IN_KERNELS                                                                                      \
    "a kernel cannot call cudaDeviceSynchronize from sm_90 on; launch what follows it into cudaStreamTailLaunch, or "  \
    "choose an older GPU"
// These two need no lock. The second fails for a limit that the device lacks.
enum { LAST_DEVICE_ATTRIBUTE = 147 };
int attribute_value(int device, int attribute);
bool read_limit(const struct device *device, unsigned limit, size_t *value);
cuda_error check_device(int index);
// The error that a failed kernel has left on the device, if any.
cuda_error device_fault(const struct device *device);
// Waits for the event, if there is one, and releases it.
cuda_error wait_for_event(struct tw_event *event, const struct device *device);
void wait_for_all_devices(void);
// Frees what the work that is now queued on the device may use, once that has finished: see tw_event_clean_up.
void after_queued_work(const struct device *device, struct tw_callback clean_up);

// Kernels.

static inline bool makes_call(const struct tw_kernel *kernel, enum ir_device_call call) {
    return tw_kernel_info(kernel)->device_calls >> call & 1;
}
// Those that the host cannot set.
struct function_attributes attributes_of_code(const struct tw_kernel *kernel, unsigned binary_architecture);
// As tw_check_launch, with CUDA's limits on a grid.
enum tw_status check_grid(const struct tw_launch *launch, struct reason *why);
// The number, within its graph, of a cudaGraphConditionalHandle.
static inline uint32_t condition_number(uint64_t handle) { return (uint32_t)handle - 1; }

// Contexts.

typedef ARRAY(struct device *) context_list;
// Every context, primary or not. None is ever freed, since a destroyed one may still be current to some thread.
extern context_list contexts;

// Gives the runtime a current context, and for the driver API checks that there is one.
cuda_error use_context(void);
cuda_error set_context_flags(struct device *device, unsigned flags);
// Tells the GPU of a change to `peers` or `pool_peers`. Its kernels may use what any of its contexts may.
void update_peers(const struct device *device);
// Waits for all work, and destroys all that was made in the context.
void reset_context(struct device *device);

static inline uint64_t address_of(const void *pointer) { return (uintptr_t)pointer; }
static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
