#include "timing/config/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define KEY(section_, name_, kind_)                                                                                    \
    .path = #section_ "." #name_, .section = #section_, .name = #name_, .kind = kind_,                                 \
    .offset = offsetof(struct gpu_config, section_##_##name_)
#define NUMBER(section, name, kind, least_, most_, unit_, meaning_)                                                    \
    {KEY(section, name, kind), .least = (least_), .most = (most_), .unit = unit_, .meaning = meaning_},
#define COUNT(section, name, ...) NUMBER(section, name, CONFIG_COUNT, __VA_ARGS__)
#define LARGE(section, name, ...) NUMBER(section, name, CONFIG_LARGE, __VA_ARGS__)
#define REAL(section, name, ...) NUMBER(section, name, CONFIG_REAL, __VA_ARGS__)
#define TEXT(section, name, meaning_) {KEY(section, name, CONFIG_TEXT), .unit = "", .meaning = meaning_},
#define POLICY(section, name, of, meaning_)                                                                            \
    {KEY(section, name, CONFIG_POLICY), .unit = "", .meaning = meaning_, .policy_kind = TW_##of},

enum { MAX_KEYS = 512 };

struct config_key config_keys[MAX_KEYS] = {
#include "timing/config/config.def"
};

#undef KEY
#undef NUMBER
#undef TEXT
#undef POLICY
#define NUMBER(section, name, ...) KEY_##section##_##name,
#define TEXT NUMBER
#define POLICY NUMBER
enum {
#include "timing/config/config.def"
    OWN_KEYS
};
_Static_assert(OWN_KEYS + MAX_PLUGIN_KEYS <= MAX_KEYS, "the table has room for the plug-ins' keys");
size_t config_key_count = OWN_KEYS;

const struct config_key *config_add_key(struct config_key key) {
    if (config_key_count == OWN_KEYS + MAX_PLUGIN_KEYS) return NULL;
    key.offset = offsetof(struct gpu_config, plugin_values) + (config_key_count - OWN_KEYS) * CONFIG_TEXT_BYTES;
    config_keys[config_key_count] = key;
    return &config_keys[config_key_count++];
}

const struct config_key *config_find_key(const char *path) {
    int first = tolower((unsigned char)*path); // every start looks up every key
    for (size_t i = 0; i < config_key_count; i++)
        if (*config_keys[i].path == first && !strcasecmp(config_keys[i].path, path)) return &config_keys[i];
    return NULL;
}

const struct config_key *config_key_in(const char *section, const char *name) {
    char path[CONFIG_TEXT_BYTES];
    snprintf(path, sizeof path, "%s.%s", section, name);
    return config_find_key(strchr(name, '.') ? name : path);
}

const char *config_text(const struct gpu_config *config, const struct config_key *key) {
    return (const char *)config + key->offset;
}

double config_number(const struct gpu_config *config, const struct config_key *key) {
    const void *field = (const char *)config + key->offset;
    if (key->kind == CONFIG_REAL) return *(const double *)field;
    return key->kind == CONFIG_LARGE ? (double)*(const uint64_t *)field : *(const uint32_t *)field;
}
