// Setting keys from text.
#pragma once

#include "timing/config/keys.h"

// NULL for an unknown key, and then the reason suggests the nearest.
const struct config_key *config_key_at(const char *path, struct reason *why);
bool config_set(struct gpu_config *config, const struct config_key *key, const char *value, struct reason *why);
void config_set_plugin_defaults(struct gpu_config *config);
// The names that a policy key accepts, separated by commas. The caller frees them.
char *config_choices(const struct config_key *key);
