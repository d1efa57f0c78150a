// The side of plan.h that the rest of the device layer sees. The caller holds the device lock.
#pragma once

#include "device/nested/family.h"
#include "device/nested/plan.h"

struct tw_plan *plan_retain(struct tw_plan *plan);
// For a command of the kind TW_PLAN, whenever it has nothing to wait for. Returns whether it now has.
bool plan_take_turn(struct command *command);

// These take the command that stands for one launch of a graph.
uint32_t graph_run_condition(const struct command *run, uint32_t condition);
// Its graph's handle if kernels can launch that, or else 0.
uint64_t graph_run_handle(const struct command *run);
void graph_run_free(struct graph_run *run);
