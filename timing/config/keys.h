// The keys of timing/config/config.def and of the plug-ins, as a table.
#pragma once

#include "timing/config/config.h"
#include "timing/policy/plugin.h"

enum config_kind { CONFIG_COUNT, CONFIG_LARGE, CONFIG_REAL, CONFIG_TEXT, CONFIG_POLICY };

struct config_key {
    const char *path, *section, *name; // "l2.bytes", "l2" and "bytes"
    enum config_kind kind;
    size_t offset; // in struct gpu_config
    double least, most;
    const char *unit, *meaning;
    enum tw_policy_kind policy_kind;
    const char *plugin_default; // NULL for a key of our own, whose values are in configs/
};

// Plug-ins add to the end, before any configuration is read.
extern struct config_key config_keys[];
extern size_t config_key_count;

// Gives the key a place in struct gpu_config and in the table. Returns NULL if there is no room.
const struct config_key *config_add_key(struct config_key key);
// NULL for an unknown key.
const struct config_key *config_find_key(const char *path);
// The same, where a name without a dot is in that section.
const struct config_key *config_key_in(const char *section, const char *name);

static inline bool config_is_text(const struct config_key *key) {
    return key->kind == CONFIG_TEXT || key->kind == CONFIG_POLICY;
}
const char *config_text(const struct gpu_config *config, const struct config_key *key);
// Exact, since no range passes 2^53.
double config_number(const struct gpu_config *config, const struct config_key *key);
