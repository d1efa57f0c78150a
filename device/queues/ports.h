// Commands that start before the launch that they depend on has finished. The caller holds the device lock.
#pragma once

#include "device/queues/command.h"

// As tw_event_port.
struct tw_event *port_open(struct tw_event *event, struct tw_port port);
// Finishes the events of the ports that a command has come to: `moments` has a bit for each enum tw_moment.
void ports_pass(struct tw_event *event, unsigned moments, uint64_t time);

// The command may start before the event has finished, but neither pass griddepcontrol.wait nor finish.
void add_prerequisite(struct command *command, struct tw_event *event);
// Makes a launch wait for as little of its in-order queue as it must. It has not joined that yet.
void wait_in_turn(struct command *launch, bool may_start_early);
