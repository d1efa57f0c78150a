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
    TAILQ_ENTRY(command) in_queue, in_api, in_stage;
    union {
        struct {
            struct logged_launch *logged;
            uint64_t stack_bytes;
            struct launch launch;
        };
        struct transfer transfer;
        struct tw_callback callback;
    };
    _Alignas(16) char parameters[];
};

// That those which are now on a list, oldest first, finish.
struct goal commands_finish(const struct command_list *unfinished);
// Takes a finished command off its queue and frees it.
void command_retire(struct command *command);
