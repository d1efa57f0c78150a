// Events, and what waits on them. The caller holds the device lock.
#pragma once

#include "base/array.h"
#include "device/queues/engine_thread.h"
#include "device/queues/queue.h"

struct command;

// A command that cannot start before an event has finished.
struct waiter {
    struct command *command;
    bool shares_failure;
    bool is_for_end; // it can start, but not finish
};

struct open_port {
    struct tw_event *event; // a reference
    enum tw_moment moment;
};

struct notice {
    enum tw_stage stage;
    struct tw_callback callback;
    bool is_clean_up;
};

struct tw_event {
    _Atomic unsigned references;
    enum tw_stage stage;
    enum tw_status status;
    unsigned callback_thread;
    uint64_t queued_ps, start_ps, end_ps;
    ARRAY(struct waiter) waiters;
    ARRAY(struct notice) notices; // for stages not yet reached
    struct command *command;      // whose event it is, until that finishes; or NULL
    ARRAY(struct open_port) ports;
    bool is_port;
    struct tw_event *whole; // for a programmatic port, a reference to its launch's event
};

struct tw_event *event_create(uint64_t time, unsigned callback_thread);
// Moves to a later stage, whose notices become due.
void event_reach(struct tw_event *event, enum tw_stage stage);
struct goal event_finishes(const struct tw_event *event);

// For the engine's thread: runs the oldest clean-up that is due, without the lock, if there is one.
bool event_run_clean_up(void);
// Whether any is due, or under way.
bool event_has_clean_ups(void);
void event_after_fork(void);
