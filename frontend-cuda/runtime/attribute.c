#include "frontend-cuda/runtime/attribute.h"

#include <limits.h>

const struct launch_settings default_settings = {.carveout = NO_CARVEOUT, .wait_policy = -1, .sync_domain_map = {0, 1}};

enum { FOR_KERNEL = FOR_LAUNCH | FOR_NODE, FOR_ALL = FOR_KERNEL | FOR_STREAM };

#define FIELD(name) offsetof(struct launch_settings, name), sizeof default_settings.name
#define ANY INT_MIN, INT_MAX
static const struct attribute {
    unsigned owners;
    size_t offset, bytes;
    int least, most; // of its first number
} attributes[] = {
    [ATTRIBUTE_WINDOW] = {FOR_ALL, FIELD(window), ANY},
    [ATTRIBUTE_COOPERATIVE] = {FOR_KERNEL, FIELD(cooperative), ANY},
    [ATTRIBUTE_WAIT_POLICY] = {FOR_STREAM, FIELD(wait_policy), 1, 4},
    [ATTRIBUTE_CLUSTER] = {FOR_KERNEL, FIELD(cluster), ANY},
    [ATTRIBUTE_CLUSTER_POLICY] = {FOR_KERNEL, FIELD(cluster_policy), 0, LAST_CLUSTER_POLICY},
    [ATTRIBUTE_EARLY_START] = {FOR_LAUNCH, FIELD(may_start_early), ANY},
    [ATTRIBUTE_PRIORITY] = {FOR_ALL, FIELD(priority), ANY},
    [ATTRIBUTE_SYNC_DOMAIN_MAP] = {FOR_ALL, FIELD(sync_domain_map), ANY},
    [ATTRIBUTE_SYNC_DOMAIN] = {FOR_ALL, FIELD(sync_domain), 0, 1},
    [ATTRIBUTE_PREFERRED_CLUSTER] = {FOR_LAUNCH, FIELD(preferred_cluster), ANY},
    [ATTRIBUTE_DEVICE_UPDATABLE] = {FOR_KERNEL, FIELD(is_device_updatable), 0, 1},
    [ATTRIBUTE_CARVEOUT] = {FOR_KERNEL, FIELD(carveout), 0, 100},
    [ATTRIBUTE_FAVOURS_LINKS] = {FOR_KERNEL, FIELD(favours_links), 0, 1},
};

static cuda_error check_owner(enum attribute_owner owner, enum attribute_id id, const union attribute_value *value) {
    REQUIRE_POINTER(value);
    REQUIRE(id < COUNT_OF(attributes) && attributes[id].owners & owner, "a %s has no attribute %d",
            owner == FOR_LAUNCH   ? "launch"
            : owner == FOR_STREAM ? "stream"
                                  : "node",
            (int)id);
    return CUDA_OK;
}

static cuda_error check_window(struct access_window window) {
    size_t most = has_persisting_l2(current_device()->config) ? MAX_WINDOW_BYTES : 0;
    REQUIRE(window.bytes <= most, "this GPU's access policy windows have up to %zu bytes, not %zu", most, window.bytes);
    REQUIRE(window.hit_ratio >= 0 && window.hit_ratio <= 1, "the hit ratio must be from 0 to 1");
    REQUIRE(window.miss != ACCESS_PERSISTING, "the misses of a window cannot persist");
    return CUDA_OK;
}

static cuda_error check_value(enum attribute_id id, const union attribute_value *value) {
    REQUIRE(value->number >= attributes[id].least && value->number <= attributes[id].most,
            "the attribute %d goes from %d to %d, and cannot be %d", (int)id, attributes[id].least, attributes[id].most,
            value->number);
    if (id == ATTRIBUTE_WINDOW) return check_window(value->window);
    if (id == ATTRIBUTE_SYNC_DOMAIN_MAP)
        REQUIRE(MAX(value->domains[0], value->domains[1]) < SYNC_DOMAINS, "there are only %d domains", SYNC_DOMAINS);
    if (id == ATTRIBUTE_DEVICE_UPDATABLE && value->number) return unsupported("updating a graph from the device");
    return CUDA_OK;
}

cuda_error set_attribute(struct launch_settings *settings, enum attribute_owner owner, enum attribute_id id,
                         const union attribute_value *value) {
    TRY(check_owner(owner, id, value) ?: check_value(id, value));
    memcpy((char *)settings + attributes[id].offset, value, attributes[id].bytes);
    return CUDA_OK;
}

cuda_error get_attribute(const struct launch_settings *settings, enum attribute_owner owner, enum attribute_id id,
                         union attribute_value *value) {
    TRY(check_owner(owner, id, value));
    struct launch_settings shown = *settings;
    shown.priority = priority_of(settings);
    shown.carveout = MAX(shown.carveout, 0);
    memcpy(value, (const char *)&shown + attributes[id].offset, attributes[id].bytes);
    return CUDA_OK;
}
