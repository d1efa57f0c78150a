// A command from the time it is queued until it finishes, and the queue that holds it.
#pragma once

#include "device/output/launch_log.h"
#include "device/queues/event.h"
#include "device/queues/transfer.h"

#include <sys/queue.h>

TAILQ_HEAD(command_list, command);

struct tw_queue {
    struct tw_gpu *gpu;
    struct tw_queue_options options;
    unsigned number;
    size_t references;              // the frontend's, each unfinished command's and each waiting thread's
    struct command_list unfinished; // oldest first
    struct command *barrier;        // the latest unfinished command that all later ones wait for
    uint64_t grid_sync_address;     // the workspace of cooperative launches, or 0
};

struct command {
    enum tw_command_kind kind;
    struct tw_queue *queue;
    struct tw_event *event;
    uint64_t number; // in the order of queueing, over all queues
    size_t unmet;    // events that it still waits for
    uint64_t ready_ps;
    const struct tw_range *ranges;
    bool after_earlier, cancelled;
    bool has_called_back, is_recorded;
    bool timing_is_paused;

    // It finishes once its own work has ended, and its family and its prerequisites have finished.
    bool has_ended, is_resuming;
    enum tw_status status; // of its own work
    size_t prerequisites, members;

    // See device/queues/ports.h.
    bool lets_pass;
    struct tw_event *port; // a reference, or NULL

    // See device/nested/family.h.
    struct family *family; // or NULL
    struct command *head;  // of the family that it is a member of, or NULL
    struct command *run;   // stands for the launch of a graph that it is part of; or NULL
    bool is_nested, is_tail;
    unsigned depth;      // 0 unless a kernel has queued it, as a launch, copy or fill
    size_t *block_count; // where that kernel's block counts it, or NULL

    TAILQ_ENTRY(command) in_queue, in_api, in_stage;
    union {
        struct {
            struct logged_launch *logged;
            uint64_t stack_bytes;
            struct launch launch;
        };
        struct transfer transfer;
        struct tw_callback callback;
        struct tw_plan *plan; // a reference
    };
    _Alignas(16) char parameters[];
};

static inline struct command *command_of_run(struct tw_run *run) { return (struct command *)run; }

// `number` is its name in records.
struct tw_queue *queue_create(struct tw_gpu *gpu, struct tw_queue_options options, unsigned number);

// A command is made, given its waits, and then submitted. `origin` is the command that it comes from within, or NULL.
// A copy or fill that is not valid, or a lack of memory, gives NULL.
struct command *command_create(struct tw_queue *queue, const struct tw_command *request, const struct command *origin,
                               struct reason *why);
void command_wait_for(struct command *command, struct tw_event *event, bool shares_failure);
// Reads only how the request is ordered in its queue.
void command_submit(struct command *command, const struct tw_command *request);
// The last two steps for a command of the host's, as in tw_enqueue.
void command_enqueue(struct command *command, const struct tw_command *request, struct tw_event *const *waits,
                     size_t wait_count, struct tw_event **event);
// Whether what the GPU does to start and end it is timed.
bool command_takes_time(const struct command *command);

// That those which are now on a list, oldest first, finish.
struct goal commands_finish(const struct command_list *unfinished);
// Takes a finished command off its queue and frees it.
void command_retire(struct command *command);
