// Plans: how they are built, and how their bodies are queued.
#include "device/nested/plans.h"

#include "base/arena.h"
#include "device/code/kernel.h"
#include "device/gpu_state.h"
#include "device/queues/ports.h"
#include "device/queues/timeline.h"

struct plan_step {
    struct tw_command command;
    const struct tw_plan_edge *edges;
    size_t edge_count;
};

typedef ARRAY(struct plan_step) step_list;

struct tw_plan {
    _Atomic unsigned references;
    enum tw_plan_kind kind;
    uint32_t condition;
    struct arena arena; // for parameters and edges
    size_t body_count;
    step_list bodies[];
};

struct tw_plan *tw_plan_create(enum tw_plan_kind kind, uint32_t condition, size_t bodies) {
    struct tw_plan *plan = must_calloc(1, sizeof *plan + bodies * sizeof *plan->bodies);
    plan->references = 1;
    plan->kind = kind;
    plan->condition = condition;
    plan->body_count = bodies;
    return plan;
}

struct tw_plan *plan_retain(struct tw_plan *plan) {
    plan->references++;
    return plan;
}

void tw_plan_add(struct tw_plan *plan, size_t body, const struct tw_command *command, const struct tw_plan_edge *edges,
                 size_t edge_count) {
    struct plan_step step = {*command, NULL, edge_count};
    if (edge_count) step.edges = arena_copy(&plan->arena, edges, edge_count * sizeof *edges);
    if (command->kind == TW_PLAN) plan_retain(command->plan);
    if (command->kind == TW_LAUNCH)
        step.command.launch.parameters =
            arena_copy(&plan->arena, command->launch.parameters, command->launch.kernel->info.parameter_bytes);
    array_push(&plan->bodies[body], step);
}

void tw_plan_release(struct tw_plan *plan) {
    if (!plan || --plan->references) return;
    for (step_list *body = plan->bodies; body < plan->bodies + plan->body_count; body++) {
        array_each (step, body)
            if (step->command.kind == TW_PLAN) tw_plan_release(step->command.plan);
        array_free(body);
    }
    arena_free(&plan->arena);
    free(plan);
}

// A queue has one barrier for cooperative grids, so each of those gets its own.
static struct command *create_step(struct command *head, const struct tw_command *request) {
    bool is_cooperative = request->kind == TW_LAUNCH && request->launch.cooperative;
    struct tw_queue *queue = is_cooperative ? family_queue(head, true) : family_unordered_queue(head);
    struct reason why;
    struct command *command = command_create(queue, request, head, &why);
    if (!command) {
        say_error("a node of a graph cannot run: %s", why.text);
        timeline_spread_fault(queue->gpu, TW_ILLEGAL_ADDRESS);
        command = command_create(queue, &(struct tw_command){.kind = TW_MARKER}, head, &why);
    }
    if (is_cooperative) tw_queue_release(queue);
    command->ready_ps = head->ready_ps;
    return command;
}

// None of them can finish meanwhile, so their events need no references. An empty body is a marker.
static void queue_body(struct command *head, const step_list *body) {
    if (!body->count) return family_add(head, create_step(head, &(struct tw_command){.kind = TW_MARKER}));
    struct tw_event **events = NEW_ARRAY(struct tw_event *, body->count);
    array_each (step, body) {
        struct command *command = create_step(head, &step->command);
        for (const struct tw_plan_edge *edge = step->edges; edge && edge < step->edges + step->edge_count; edge++) {
            struct tw_event *port = port_open(events[edge->from], edge->port);
            command_wait_for(command, port, true);
            tw_event_release(port);
        }
        events[step - body->items] = command->event;
        family_add(head, command);
    }
    free(events);
}

static bool choose_body(struct command *command) {
    const struct tw_plan *plan = command->plan;
    bool is_conditional = plan->kind != TW_PLAN_ONCE;
    uint32_t value = is_conditional ? graph_run_condition(command->run, plan->condition) : 1;
    size_t chosen = plan->kind == TW_PLAN_SWITCH ? value : !value;
    command->family->stage = PLAN_DONE;
    if (chosen >= plan->body_count) return false;
    if (is_conditional) command->family->stage = plan->kind == TW_PLAN_WHILE ? PLAN_TO_TEST : PLAN_TO_LEAVE;
    queue_body(command, &plan->bodies[chosen]);
    return true;
}

// A condition is read at the end of its test in both modes, so that a short kernel that runs beside the node sets it in
// time.
bool plan_take_turn(struct command *command) {
    struct family *family = family_of(command);
    if (command->cancelled || family->stage == PLAN_DONE) return false;
    if (family->stage == PLAN_TO_CHOOSE || command->plan->kind == TW_PLAN_ONCE) return choose_body(command);
    family->stage = family->stage == PLAN_TO_TEST ? PLAN_TO_CHOOSE : PLAN_DONE;
    timeline_pause(command, command->queue->gpu->config->launch_condition_cycles);
    return true;
}
