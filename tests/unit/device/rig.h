// A few kernels, and shorthands that queue work through the public interface. Whatever fails here aborts.
#pragma once

#include "device/memory/memory.h"
#include "device/queues/queue.h"

#include <stdlib.h>
#include <string.h>

// append(log, value, delay) loads `delay` times, then adds `value` to the log: a count, followed by the values.
#define APPEND "_ZN4demo6appendIiEEvPT_ii"
// await(flag) spins until the flag is set.
#define AWAIT "await"

static const char rig_ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                              ".visible .entry " APPEND "(.param .u64 log, .param .u32 value, .param .u32 delay) {\n"
                              "  .reg .b32 %r<4>; .reg .b64 %rd<3>; .reg .pred %p;\n"
                              "  ld.param.u64 %rd0, [log]; ld.param.u32 %r0, [value]; ld.param.u32 %r1, [delay];\n"
                              "again:\n"
                              "  ld.volatile.global.u32 %r2, [%rd0];\n"
                              "  shr.u32 %r2, %r2, 31; sub.s32 %r1, %r1, %r2; sub.s32 %r1, %r1, 1;\n"
                              "  setp.gt.s32 %p, %r1, 0; @%p bra again;\n"
                              "  atom.global.add.u32 %r3, [%rd0], 1;\n"
                              "  mul.wide.u32 %rd1, %r3, 4; add.s64 %rd2, %rd0, %rd1; st.global.u32 [%rd2+4], %r0;\n"
                              "  ret;\n}\n"
                              ".visible .entry " AWAIT "(.param .u64 flag) {\n"
                              "  .reg .b32 %r; .reg .b64 %rd; .reg .pred %p;\n"
                              "  ld.param.u64 %rd, [flag];\n"
                              "again:\n"
                              "  ld.volatile.global.u32 %r, [%rd]; setp.eq.u32 %p, %r, 0; @%p bra again;\n"
                              "  ret;\n}\n";

struct rig_queue {
    struct tw_gpu *gpu;
    struct tw_queue *queue;
};

static inline void insist(enum tw_status status, const struct reason *why) {
    if (status == TW_OK) return;
    say_error("status %d: %s", status, why ? why->text : "");
    abort();
}

static inline struct rig_queue open_queue(unsigned gpu, struct tw_queue_options options) {
    return (struct rig_queue){tw_gpu_at(gpu), tw_queue_create(tw_gpu_at(gpu), options)};
}

static inline uint64_t allocate(struct tw_gpu *gpu, enum tw_memory_kind kind, uint64_t bytes) {
    uint64_t address = 0;
    insist(tw_allocate(gpu, kind, bytes, 0, &address), NULL);
    return address;
}

static inline void *backing_of(uint64_t address) {
    struct tw_allocation found;
    if (!tw_find_allocation(address, &found)) abort();
    return (char *)found.backing + (address - found.address);
}

// Queues the command behind `wait`, which may be NULL, and returns its event.
static inline struct tw_event *submit(struct rig_queue on, struct tw_command command, struct tw_event *wait) {
    struct tw_event *event = NULL;
    struct reason why;
    insist(tw_enqueue(on.queue, &command, &wait, wait != NULL, &event, &why), &why);
    return event;
}

static inline struct tw_command launch_of(struct rig_queue on, const char *name, const void *parameters) {
    static struct tw_module *modules[2];
    struct tw_module **module = &modules[tw_gpu_index(on.gpu)];
    struct reason why;
    if (!*module)
        insist(tw_module_load(on.gpu, &(struct tw_ptx){rig_ptx, strlen(rig_ptx), "rig"}, 1, module, &why), &why);
    struct tw_command command = {.kind = TW_LAUNCH,
                                 .launch = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .parameters = parameters}};
    insist(tw_module_kernel(*module, name, &command.launch.kernel, &why), &why);
    return command;
}

struct rig_parameters {
    uint64_t address;
    int value, delay;
};

static inline struct tw_event *launch(struct rig_queue on, const char *name, uint64_t address, int value, int delay,
                                      struct tw_event *wait) {
    return submit(on, launch_of(on, name, &(struct rig_parameters){address, value, delay}), wait);
}

static inline struct tw_command copy_of(uint64_t to, uint64_t from, uint64_t bytes) {
    return (struct tw_command){
        .kind = TW_COPY, .copy = {.to.address = to, .from.address = from, .row_bytes = bytes, .rows = 1, .slices = 1}};
}

static inline struct tw_command fill_of(uint64_t to, uint8_t value, uint64_t bytes) {
    return (struct tw_command){
        .kind = TW_FILL,
        .fill = {.to.address = to, .row_bytes = bytes, .rows = 1, .slices = 1, .pattern = {value}, .pattern_bytes = 1}};
}

// Waits for the event and releases it.
static inline struct tw_event_state outcome(struct tw_event *event) {
    tw_event_wait(event);
    struct tw_event_state state = tw_event_peek(event);
    tw_event_release(event);
    return state;
}
