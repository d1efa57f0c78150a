// A command's family is the work that starts from within it: what a kernel's threads queue, the body of a conditional
// node, and the graphs that a graph's kernels launch. The command finishes only when they have. The caller holds the
// device lock.
#pragma once

#include "base/table.h"
#include "device/queues/command.h"

struct family {
    struct command_list tails; // each is held until the command's own work and all the others have finished
    struct tw_queue *unordered;
    struct calls *calls;   // what a kernel's threads have made: see caller.c. Or NULL.
    struct graph_run *run; // if the command is one launch of a graph: see plan.c. Or NULL.
    enum { PLAN_TO_TEST, PLAN_TO_CHOOSE, PLAN_TO_LEAVE, PLAN_DONE } stage; // if the command is a plan's
    bool has_drained, has_returned; // it has taken the time to reach its tails, and to reach the host
};

// Makes it if need be.
struct family *family_of(struct command *command);
// A queue that shows in records as the command's own.
struct tw_queue *family_queue(const struct command *head, bool out_of_order);
// One that orders nothing.
struct tw_queue *family_unordered_queue(struct command *head);

// These take over a command from command_create, whose waits are set.
void family_add(struct command *head, struct command *member);
void family_add_tail(struct command *head, struct command *member);

// For a command whose own work and members have finished. Returns whether it has yet more to wait for.
bool family_goes_on(struct command *head);
// For any command that finishes.
void family_leave(struct command *command);
