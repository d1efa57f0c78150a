#include "device/nested/family.h"

#include "device/gpu_state.h"
#include "device/nested/calls.h"
#include "device/nested/plans.h"
#include "device/queues/timeline.h"

struct family *family_of(struct command *command) {
    if (command->family) return command->family;
    command->family = NEW(struct family);
    TAILQ_INIT(&command->family->tails);
    return command->family;
}

struct tw_queue *family_queue(const struct command *head, bool out_of_order) {
    struct tw_queue_options options = head->queue->options;
    options.out_of_order = out_of_order;
    return queue_create(head->queue->gpu, options, head->queue->number);
}

struct tw_queue *family_unordered_queue(struct command *head) {
    struct family *family = family_of(head);
    return family->unordered ?: (family->unordered = family_queue(head, true));
}

static void count_in(struct command *head, struct command *member) {
    member->head = head;
    head->members++;
}

static void submit(const struct command *head, struct command *member) {
    member->cancelled |= head->cancelled;
    command_submit(member, &(struct tw_command){0});
}

void family_add(struct command *head, struct command *member) {
    count_in(head, member);
    submit(head, member);
}

void family_add_tail(struct command *head, struct command *member) {
    member->is_tail = true;
    member->unmet++;
    TAILQ_INSERT_TAIL(&family_of(head)->tails, member, in_stage);
    submit(head, member);
}

static void start_next_tail(struct command *head) {
    struct command *tail = TAILQ_FIRST(&head->family->tails);
    TAILQ_REMOVE(&head->family->tails, tail, in_stage);
    count_in(head, tail);
    timeline_release(tail, head->ready_ps);
}

// Each step of a hand-over takes its time once, and functional work takes none. Returns whether it now does.
static bool takes_time(struct command *head, bool *has_taken, uint32_t cycles) {
    if (*has_taken || !command_takes_time(head)) return false;
    timeline_pause(head, cycles);
    return *has_taken = true;
}

bool family_goes_on(struct command *head) {
    if (head->kind == TW_PLAN && plan_take_turn(head)) return true;
    struct family *family = head->family;
    if (!family) return false;
    const struct gpu_config *config = head->queue->gpu->config;
    bool has_tails = !TAILQ_EMPTY(&family->tails);
    bool returns_to_host = !head->depth && family->calls && calls_have_queued(family->calls);
    if ((has_tails || returns_to_host) && takes_time(head, &family->has_drained, config->child_tail_cycles))
        return true;
    if (head->is_tail) { // its own tails take its place, so that a kernel can relaunch itself for ever
        TAILQ_CONCAT(&family->tails, &head->head->family->tails, in_stage);
        TAILQ_CONCAT(&head->head->family->tails, &family->tails, in_stage);
    } else if (has_tails) {
        start_next_tail(head);
        return true;
    }
    return returns_to_host && takes_time(head, &family->has_returned, config->child_return_cycles);
}

void family_leave(struct command *command) {
    calls_note_finish(command);
    struct family *family = command->family;
    if (family) {
        if (family->unordered) tw_queue_release(family->unordered);
        calls_free(family->calls);
        graph_run_free(family->run);
        free(family);
    }
    struct command *head = command->head;
    if (!head) return;
    head->members--;
    timeline_resume(head, command->ready_ps);
}
