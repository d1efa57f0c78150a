// Launch attributes, which a launch, a stream and a graph's kernel node can each have.
#pragma once

#include "frontend-cuda/common/runtime.h"

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5, MAX_WINDOW_BYTES = 1 << 27, SYNC_DOMAINS = 4 };

struct launch_settings {
    struct access_window window;
    int cooperative;
    int priority;        // as asked for, which may be out of range
    int carveout;        // a percentage, or NO_CARVEOUT
    int may_start_early; // once the kernel before it has triggered
    struct dimensions cluster, preferred_cluster;
    int cluster_policy;
    // These cannot matter. The host's way of waiting takes no simulated time, a fence waits for its own warp's stores
    // alone, and no block is placed for the sake of a link.
    int wait_policy, sync_domain, favours_links, is_device_updatable;
    uint8_t sync_domain_map[2];
};

enum attribute_owner { FOR_LAUNCH = 1, FOR_STREAM = 2, FOR_NODE = 4 };

extern const struct launch_settings default_settings;

cuda_error set_attribute(struct launch_settings *settings, enum attribute_owner owner, enum attribute_id id,
                         const union attribute_value *value);
cuda_error get_attribute(const struct launch_settings *settings, enum attribute_owner owner, enum attribute_id id,
                         union attribute_value *value);

static inline bool has_persisting_l2(const struct gpu_config *config) { return config->gpu_compute_major >= 8; }
static inline uint64_t most_persisting_bytes(const struct gpu_config *config) {
    return has_persisting_l2(config) ? MIN(config->l2_bytes, INT32_MAX) * 5 / 8 : 0;
}

static inline int priority_of(const struct launch_settings *settings) {
    return MAX(MIN(settings->priority, LEAST_PRIORITY), GREATEST_PRIORITY);
}
