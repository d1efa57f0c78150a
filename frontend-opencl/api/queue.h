// Command queues, the commands in them, and events.
#pragma once

#include "frontend-opencl/api/context.h"

#include "frontend-opencl/api/borrow.h"

struct _cl_command_queue {
    struct object object;
    cl_device_id device;
    cl_command_queue_properties flags;
    struct properties properties;
    struct tw_queue *queue;
    struct tw_borrower borrower; // all zeros unless one of our libraries uses it
};

void destroy_queue(void *object);

struct _cl_event {
    struct object object;
    struct tw_event *event;
    cl_command_type type;
    cl_command_queue queue;     // held; NULL for a user event
    _Atomic cl_int user_status; // CL_SUBMITTED until the application sets it
};

// The arguments that every clEnqueue... call has.
struct enqueue {
    cl_command_queue queue;
    cl_command_type type;
    bool blocking;
    cl_uint wait_count;
    const cl_event *waits;
    cl_event *event;
};

// For a function that names its parameters so.
#define ENQUEUE(type, blocking) (&(struct enqueue){queue, CL_COMMAND_##type, blocking, wait_count, waits, event})

// Something that a command needs. The object may be NULL.
struct use {
    void *object;
    enum {
        USE_HOLD,     // it is no memory object
        USE_ANYWHERE, // the command reaches it where it is
        USE_NEARBY,   // it is brought to the queue's device
        USE_HEADER,   // likewise, for an image that is given to a kernel
        USE_AFRESH,   // likewise, but its contents are not needed
    } kind;
    void *address; // where the command or its parameters hold an address in it, if anywhere
};

// Queues a command, which holds the objects that it uses until it ends.
cl_int submit(const struct enqueue *call, struct tw_command *command, const struct use *uses, size_t use_count);

// Counts the unfinished commands and user events behind which the host's memory may yet change.
extern _Atomic size_t pending_host_changes;

void note_fault(cl_command_queue queue, struct tw_event *event);
// For a call that has waited for a queue, which may be NULL: CL_OUT_OF_RESOURCES if it has a failure to tell.
cl_int take_faults(cl_context context, cl_command_queue queue);
// The application has read the failure from the kernel's event.
void note_fault_is_seen(cl_event event);

// Takes over the reference to `done`.
cl_event event_create(cl_context context, cl_command_queue queue, cl_command_type type, struct tw_event *done);
