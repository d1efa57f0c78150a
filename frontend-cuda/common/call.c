// The frame around every call, and the errors that calls give.
#include "base/host/lock.h"
#include "base/names.h"
#include "frontend-cuda/common/variables.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_SIMILAR_COMPLAINTS = 10 };

_Thread_local struct thread_state this_thread;
bool is_initialised, launches_block;

static struct lock lock;

static void take_lock(void) { lock_take(&lock); }
static void release_lock(void) { lock_release(&lock); }

static cuda_error start_error;

static void start(void) {
    start_error = find_devices();
    launches_block = strtol(getenv("CUDA_LAUNCH_BLOCKING") ?: "", NULL, 10) == 1;
    // Registered after the device layer's handlers, so that fork takes the two locks in the order that calls do.
    pthread_atfork(take_lock, release_lock, release_lock);
}

cuda_error call_enter(const char *function, enum call_needs needs) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (needs != NEEDS_LOCK) pthread_once(&once, start);
    if (this_thread.depth++ == 0) {
        take_lock();
        const char *name = strstr(function, "cuda");
        this_thread.call = name ? name : function;
    }
    if (needs == NEEDS_LOCK) return CUDA_OK;
    if (start_error) return fail_quietly(start_error);
    is_initialised = true;
    if (needs == NEEDS_DEVICES) return CUDA_OK;
    if (this_thread.in_host_function)
        return fail(CUDA_NOT_PERMITTED, "a stream callback or host function must not call CUDA; signal another thread");
    if (this_thread.driver_caller) return CUDA_OK; // its own frame has looked at the context, if it needs one
    return use_context() ?: device_fault(current_device());
}

void call_leave(const cuda_error *unused) {
    (void)unused;
    if (--this_thread.depth) return;
    release_lock();
    tw_settle();
}

struct thread_state call_suspend(void) {
    struct thread_state suspended = this_thread;
    release_lock();
    this_thread.depth = 0;
    this_thread.driver_caller = NULL;
    return suspended;
}

void call_resume(struct thread_state suspended) {
    this_thread = suspended;
    take_lock();
}

cuda_error device_fault(const struct device *device) {
    enum tw_status fault = tw_gpu_fault(device->gpu);
    return fault == TW_OK ? CUDA_OK : fail_quietly(error_of(fault));
}

cuda_error wait_for_event(struct tw_event *event, const struct device *device) {
    enum tw_status status = TW_OK;
    if (event) {
        UNLOCKED(status = tw_event_wait(event));
        tw_event_release(event);
    }
    TRY(device_fault(device));
    return status == TW_OK ? CUDA_OK : fail_quietly(error_of(status));
}

void wait_for_all_devices(void) {
    for (int i = 0; i < device_count; i++) UNLOCKED(tw_gpu_wait(devices[i].gpu, TW_CUDA));
}

void after_queued_work(const struct device *device, struct tw_callback clean_up) {
    struct tw_event *tail = tw_cuda_tail(device->gpu);
    tw_event_clean_up(tail, clean_up);
    tw_event_release(tail);
}

cuda_error error_of(enum tw_status status) {
    switch (status) {
    case TW_OK: return CUDA_OK;
    case TW_NOT_READY: return CUDA_NOT_READY;
    case TW_BAD_SETTINGS: return CUDA_NO_DEVICE;
    case TW_INVALID_VALUE:
    case TW_BAD_GEOMETRY: return CUDA_INVALID_VALUE;
    case TW_OUT_OF_MEMORY: return CUDA_OUT_OF_MEMORY;
    case TW_NOT_FOUND: return CUDA_SYMBOL_NOT_FOUND;
    case TW_INVALID_PTX: return CUDA_INVALID_PTX;
    case TW_OUT_OF_RESOURCES: return CUDA_OUT_OF_RESOURCES;
    case TW_BAD_CLUSTER: return CUDA_INVALID_CLUSTER;
    case TW_NOT_CORESIDENT: return CUDA_COOPERATIVE_TOO_LARGE;
    case TW_STACK_OVERFLOW: // hardware notices only the access past the stack
    case TW_ILLEGAL_ADDRESS: return CUDA_ILLEGAL_ADDRESS;
    case TW_MISALIGNED_ADDRESS: return CUDA_MISALIGNED_ADDRESS;
    case TW_ILLEGAL_INSTRUCTION: return CUDA_ILLEGAL_INSTRUCTION;
    case TW_ASSERTION: return CUDA_ASSERTION;
    case TW_TIMEOUT:
    case TW_DEADLOCK: return CUDA_LAUNCH_TIMEOUT;
    default: return CUDA_LAUNCH_FAILURE;
    }
}

// Counts an occurrence of `text`, which it takes over.
static uint32_t count_occurrence(char *text) {
    static struct names seen;
    static ARRAY(uint32_t) counts;
    uint32_t index = names_find(&seen, text, strlen(text));
    if (index != NAME_ABSENT) {
        free(text);
        return ++counts.items[index];
    }
    names_set(&seen, text, strlen(text), counts.count);
    array_push(&counts, 1);
    return 1;
}

void complain(const char *format, ...) {
    char text[sizeof(struct reason) + 512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    // Messages that differ only in their numbers are similar.
    char *shape = must_format("%s%s", this_thread.call, text), *end = shape;
    for (const char *from = shape; *from; from++)
        if (!strchr("0123456789abcdef", *from)) *end++ = *from;
    *end = '\0';
    if (count_occurrence(shape) > MAX_SIMILAR_COMPLAINTS) return;
    if (count_occurrence(must_format("%s: %s", this_thread.call, text)) > 1) return;
    say_error("%s: %s", this_thread.call, text);
    log_mistake(this_thread.call, text);
}

API(cudaPeekAtLastError, void) { return this_thread.last_error; }

API(cudaGetLastError, void) {
    cuda_error error = this_thread.last_error;
    this_thread.last_error = CUDA_OK;
    return error;
}
