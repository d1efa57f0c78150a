// A launch's clusters, which come from its attributes, from those of its kernel, or from the kernel's code.
#pragma once

#include "frontend-cuda/loading/module.h"
#include "frontend-cuda/runtime/attribute.h"

// Gives the launch its clusters. If the kernel's grid counts clusters, also makes it count blocks.
void add_clusters(struct tw_launch *launch, const struct function_state *state, const struct launch_settings *settings);
// What only CUDA demands of them. The device checks the rest.
bool cluster_settings_agree(const struct tw_launch *launch, const struct function_state *state,
                            const struct launch_settings *settings, struct reason *why);
// The function attributes from FUNCTION_CLUSTER_WIDTH on.
cuda_error set_cluster_attribute(struct function_state *state, int attribute, int value);
// The kernel's own, or zeros.
const uint32_t *required_cluster(const struct function_state *state);

// From launch.c: what would be launched, but for its arguments.
cuda_error outline_launch(const struct launch_configuration *configuration, const struct function_state *state,
                          struct launch_settings *settings, struct tw_launch *launch);
