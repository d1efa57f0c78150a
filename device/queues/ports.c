#include "device/queues/ports.h"

#include "device/host/lock.h"
#include "device/queues/timeline.h"

enum { MOST_OVERLAPPING = 8 }; // launches of one queue, on an H100

struct tw_event *port_open(struct tw_event *event, struct tw_port port) {
    struct command *command = event->command;
    if (port.moment == TW_AT_END || !command || command->kind != TW_LAUNCH) {
        tw_event_retain(event);
        return event;
    }
    struct tw_event *early = event_create(timeline_now(), event->callback_thread);
    early->is_port = true;
    if (port.is_programmatic) tw_event_retain(early->whole = event);
    tw_event_retain(early);
    array_push(&event->ports, {early, port.moment});
    command->launch.awaited_moments |= 1U << port.moment;
    if (command->has_ended) ports_pass(event, ~0U, command->ready_ps);
    return early;
}

struct tw_event *tw_event_port(struct tw_event *event, struct tw_port port) {
    WITH_DEVICE_LOCK;
    return port_open(event, port);
}

void ports_pass(struct tw_event *event, unsigned moments, uint64_t time) {
    size_t kept = 0;
    array_each (port, &event->ports) {
        if (!(moments >> port->moment & 1)) {
            event->ports.items[kept++] = *port;
            continue;
        }
        timeline_finish_event(port->event, TW_OK, time, time);
        tw_event_release(port->event);
    }
    event->ports.count = kept;
}

void add_prerequisite(struct command *command, struct tw_event *event) {
    if (event->stage == TW_FINISHED) return;
    array_push(&event->waiters, {command, .is_for_end = true});
    command->prerequisites++;
    if (command->kind == TW_LAUNCH && event->command && event->command->kind == TW_LAUNCH)
        launch_overlaps(&command->launch, &event->command->launch);
}

static struct command *before(const struct command *command) { return TAILQ_PREV(command, command_list, in_queue); }

static void bound_overlap(struct command *launch, struct command *earlier) {
    for (unsigned launches = 1; earlier && (earlier->kind == TW_LAUNCH || earlier->lets_pass);
         earlier = before(earlier))
        if (earlier->kind == TW_LAUNCH && launches++ == MOST_OVERLAPPING)
            return command_wait_for(launch, earlier->event, false);
}

void wait_in_turn(struct command *launch, bool may_start_early) {
    struct command *last = TAILQ_LAST(&launch->queue->unfinished, command_list), *earlier = last;
    for (; earlier && (earlier->port || (earlier->lets_pass && may_start_early)); earlier = before(earlier))
        if (earlier->port) command_wait_for(launch, earlier->port, false);
    if (earlier != last) add_prerequisite(launch, last->event);
    if (!earlier) return;
    if (!may_start_early) return command_wait_for(launch, earlier->event, false);
    struct tw_event *trigger = port_open(earlier->event, (struct tw_port){TW_AT_TRIGGER, true});
    command_wait_for(launch, trigger, false);
    tw_event_release(trigger);
    bound_overlap(launch, earlier);
}
