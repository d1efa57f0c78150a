// Streams, the events recorded in them, and their capture into graphs.
#pragma once

#include "frontend-cuda/graphs/graph.h"

struct stream {
    struct handle handle;
    struct tw_queue *queue;
    uint64_t id;
    bool is_legacy;
    bool blocking; // it and the legacy stream wait for each other
    bool is_busy;  // and so among its device's busy_streams
    LIST_ENTRY(stream) among_busy;
    const struct thread_state *thread; // whose default stream it is, if anyone's
    struct launch_settings settings;   // that its launches start from
    struct capture *capture;
    struct dependencies frontier; // of its next captured work
};

enum { EVENT_BLOCKING_SYNC = 1, EVENT_UNTIMED = 2, EVENT_INTERPROCESS = 4 };

struct event {
    struct handle handle;
    bool timed, is_interprocess;
    struct tw_event *record; // the latest, or NULL
    struct tw_event *port;   // if that was a launch's programmatic event, what kernels wait for instead; or NULL
    uint64_t capture_id;     // not 0 if the latest record was captured instead
    node_list frontier;
    struct edge edge;            // by which captured work leaves those nodes
    struct shared_event *shared; // NULL until another process may have it
    uint64_t known_record;       // the number of the shared record that `record` stands for
};

extern const struct handle_type event_type;

// Resolves the default streams too.
cuda_error find_stream(cuda_handle key, struct stream **stream);
// Captures or queues the work, and takes it over. `event` may be NULL, or gets a reference unless the work is captured.
cuda_error submit(struct stream *stream, struct work *work, struct tw_event **event);
// Adds what the work must wait for because its stream shares a connection to the GPU.
cuda_error join_connection(const struct stream *stream, const struct work *work, event_list *waits);
// Queues a marker behind the stream's work and behind `also`. Either event may be NULL.
cuda_error mark_stream(struct stream *stream, struct tw_event *also, struct tw_event **event);
// Likewise, but the next kernel need not always wait for it: see `lets_pass` in tw_command.
cuda_error mark_stream_loosely(struct stream *stream, struct tw_event *also, struct tw_event **event);
// For a stream whose queue has been given commands, so that those which must wait for it do.
void note_queued(struct stream *stream);

// Under CUDA_LAUNCH_BLOCKING, waits for the kernels that a call has queued in the stream, and gives their error.
cuda_error finish_blocking_launch(struct stream *stream);

// Stands for the stream of a call that has none, and is not asynchronous.
#define SYNCHRONOUS ((cuda_handle)-1)
// Likewise for a copy between devices, which comes after all their earlier work and before all their later work.
#define BETWEEN_PEERS ((cuda_handle)-2)
// These check the work, submit it, and make the host wait as long as hardware would.
cuda_error submit_copy(struct copy_description description, cuda_handle key);
cuda_error submit_fill(struct pitched_pointer memory, uint32_t value, uint32_t element_bytes, struct extent bytes,
                       cuda_handle key);
cuda_error launch_with_attributes(const struct launch_configuration *configuration, const void *function,
                                  void **arguments, void **extra);

struct event *create_event(unsigned flags);
cuda_error check_record(cuda_handle key, const struct stream *stream, unsigned flags);
cuda_error record_event(cuda_handle key, cuda_handle stream_key, unsigned flags);
// Makes `record`, which it takes over, the event's latest.
void set_event_record(struct event *event, struct tw_event *record);

// Fails, and spoils the captures concerned, if this thread must not make a call that could not be replayed.
cuda_error forbid_during_capture(void);
// Likewise if any stream of the device is being captured.
cuda_error forbid_device_capture(const struct device *device);
// Likewise if the legacy stream would depend on a captured one.
cuda_error forbid_implicit_capture(const struct stream *stream);
// Spoils the capture, and gives the error.
cuda_error spoil_capture(struct capture *capture, cuda_error error, const char *mistake);
struct graph *graph_of(const struct capture *capture);
cuda_error capture_work(struct stream *stream, struct work *work);
cuda_error capture_record(struct stream *stream, struct event *event, struct edge edge);
cuda_error capture_wait(struct stream *stream, const struct event *event);
cuda_error forbid_captured_event(const struct event *event);
// For a stream that is being destroyed.
void leave_capture(struct stream *stream);
// For a graph that is being destroyed while it is captured into.
void abandon_capture_into(const struct graph *graph);
// For a node that is being destroyed.
void forget_captured_node(const struct node *node);
