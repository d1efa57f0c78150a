// One piece of work for a GPU. The same value goes straight into a stream, or becomes a node of a graph.
#pragma once

#include "device/nested/plan.h"
#include "frontend-cuda/runtime/attribute.h"

typedef void stream_callback(cuda_handle stream, cuda_error status, void *data);

struct conditional {
    enum tw_plan_kind kind;
    uint32_t number; // of its condition
    unsigned body_count;
    struct graph **bodies; // owned
    struct tw_plan *plan;  // only while it is being queued
};

struct work {
    enum node_type type;
    struct device *device;
    struct tw_run *run; // these two are as in tw_command
    bool lets_pass;
    const struct tw_range *captured_in; // those that began during its capture
    union {
        struct {
            struct kernel_description description; // `arguments` is owned, and made when first asked for
            uint8_t *parameters;
            size_t parameter_bytes;
            struct launch_settings settings;
            const char *library, *library_call; // as in tw_launch
            struct function_state *lent;        // stands for the description's function, if CUDA has not loaded it
        } kernel;
        struct {
            struct copy_description description;
            struct tw_copy command;
        } copy;
        struct {
            struct fill_description description;
            struct tw_fill command;
        } fill;
        struct host_call {
            struct host_description description;
            stream_callback *callback; // called instead, if set
            cuda_handle stream;
            struct device *device;
        } host;
        struct graph *child; // owned
        struct conditional conditional;
        cuda_handle event;
        struct block *block; // allocated or freed; a counted reference
    };
};

// Each checks its description and fills `work`, which on failure needs no freeing.
cuda_error make_kernel(const struct kernel_description *description, const struct launch_settings *settings,
                       struct work *work);
cuda_error make_copy(const struct copy_description *copy, struct work *work);
cuda_error make_fill(const struct fill_description *fill, struct work *work);
cuda_error make_fill_3d(struct pitched_pointer memory, uint32_t value, uint32_t element_bytes, struct extent bytes,
                        struct work *work);

static inline bool is_memory_work(const struct work *work) {
    return work->type == NODE_ALLOCATE || work->type == NODE_FREE;
}
static inline bool is_empty_transfer(const struct work *work) {
    return work->type == NODE_COPY ? !work->copy.command.row_bytes
                                   : work->type == NODE_FILL && !work->fill.command.row_bytes;
}

static inline unsigned count_inner_graphs(const struct work *work) {
    return work->type == NODE_CONDITIONAL ? work->conditional.body_count : work->type == NODE_GRAPH;
}
static inline struct graph *const *inner_graphs(const struct work *work) {
    return work->type == NODE_CONDITIONAL ? work->conditional.bodies : &work->child;
}
// Points at a child graph, or at each body in turn.
#define each_inner_graph(inner, work)                                                                                  \
    for (struct graph *const *inner = inner_graphs(work); (inner) < inner_graphs(work) + count_inner_graphs(work);     \
         (inner)++)

struct work work_clone(const struct work *work);
void work_free(struct work *work);
// The command for a kernel, copy, fill or conditional node, and for any other work a marker.
cuda_error describe_work(const struct work *work, struct tw_command *command);
// Queues that, or a host call. Gives a reference to its event.
cuda_error work_enqueue(const struct work *work, struct tw_queue *queue, struct tw_event *const *waits,
                        size_t wait_count, struct tw_event **event);

cuda_error find_kernel_of(const struct work *work, struct function_state **state);
cuda_error describe_launch(const struct work *work, struct tw_launch *launch);
cuda_error check_kernel(const struct work *work);
struct copy_description linear_copy(const void *to, const void *from, size_t bytes, enum direction direction);
cuda_error copy_to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset, enum direction direction,
                          struct copy_description *copy);
cuda_error copy_from_symbol(void *to, const void *symbol, size_t bytes, size_t offset, enum direction direction,
                            struct copy_description *copy);

// Calls the program's own code, which must not call CUDA.
void call_host_function(struct host_description description);

// Adds a new reference, unless `event` is NULL.
void add_event(event_list *events, struct tw_event *event);
void release_events(event_list *events);
