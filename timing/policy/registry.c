// Finds policies by name.
#include "timing/policy/policy.h"

#include <string.h>

#define POLICY(name, meaning) extern const struct tw_policy name;
#include "timing/policy/builtin/policies.def"
#undef POLICY

static const struct tw_policy *const built_in_policies[] = {
#define POLICY(name, meaning) &(name),
#include "timing/policy/builtin/policies.def"
#undef POLICY
    NULL};

static const struct tw_plugin built_in = {
    .version = TW_PLUGIN_VERSION, .name = "twinwarp", .policies = built_in_policies};
static const struct tw_plugin *plugins[1 + MAX_PLUGINS + 1] = {&built_in};

const struct tw_plugin *const *plugin_list(void) { return plugins; }

bool plugin_register(const struct tw_plugin *plugin) {
    for (size_t i = 1; i <= MAX_PLUGINS; i++)
        if (!plugins[i]) return (plugins[i] = plugin) != NULL;
    return false;
}

static const struct tw_policy *policy_at(enum tw_policy_kind kind, size_t index, const struct tw_plugin **from) {
    for (const struct tw_plugin *const *plugin = plugins; *plugin; plugin++)
        for (const struct tw_policy *const *policy = (*plugin)->policies; policy && *policy; policy++) {
            if ((*policy)->kind != kind || index--) continue;
            if (from) *from = *plugin;
            return *policy;
        }
    return NULL;
}

const char *policy_name(enum tw_policy_kind kind, size_t index) {
    const struct tw_policy *policy = policy_at(kind, index, NULL);
    return policy ? policy->name : NULL;
}

const struct tw_policy *policy_named(enum tw_policy_kind kind, const char *name, const struct tw_plugin **from) {
    const struct tw_policy *policy = NULL;
    for (size_t i = 0; (policy = policy_at(kind, i, from)) && strcmp(policy->name, name);) i++;
    return policy;
}

const struct tw_policy *policy_chosen(const struct gpu_config *config, const struct config_key *key) {
    return policy_named(key->policy_kind, config_text(config, key), NULL);
}

size_t count_counters(const struct tw_counter *list) {
    size_t count = 0;
    while (list && list[count].name) count++;
    return count;
}

bool policy_counters_fit(const struct gpu_config *config, struct reason *why) {
    size_t count = 0;
    for (const struct config_key *key = config_keys; key < config_keys + config_key_count; key++)
        if (key->kind == CONFIG_POLICY) count += count_counters(policy_chosen(config, key)->counters);
    return count <= MAX_POLICY_COUNTERS ||
           because(why, "the chosen policies have %zu counters together, and the most is %d", count,
                   MAX_POLICY_COUNTERS);
}
