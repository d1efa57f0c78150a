#include "device/config/config_keys.h"

#include "base/alloc.h"
#include "device/config/text.h"
#include "timing/policy/policy.h"

#include <string.h>

const struct config_key *config_key_at(const char *path, struct reason *why) {
    const struct config_key *key = config_find_key(path);
    if (key) return key;
    struct nearest nearest = {.typed = path};
    for (size_t i = 0; i < config_key_count; i++) nearest_offer(&nearest, config_keys[i].path);
    bool is_our_section =
        !strchr(path, '.') || (nearest.name && !strncasecmp(nearest.name, path, strcspn(path, ".") + 1));
    because(why, "unknown key '%s'; did you mean '%s'? `twinwarp config` lists the keys%s", path, nearest.name,
            is_our_section ? "" : ", and a plug-in's need --plugin");
    return NULL;
}

static bool set_number(void *field, const struct config_key *key, const char *text, struct reason *why) {
    const char *space = *key->unit ? " " : "";
    uint64_t whole = 0;
    double value = 0;
    if (key->kind == CONFIG_REAL) {
        if (!parse_real(text, &value))
            return because(why, "%s is '%s', but takes a plain number such as 1.5, with no unit or comma", key->path,
                           text);
    } else if (parse_whole(text + (*text == '-' || *text == '+'), &whole)) {
        value = *text == '-' ? -(double)whole : (double)whole;
    } else {
        return because(why, "%s is '%s', but takes a whole number%s%s, in digits alone", key->path, text,
                       *key->unit ? " of " : "", key->unit);
    }
    if (!(value >= key->least && value <= key->most))
        return because(why, "%s is %s, which is out of range: it must be from %.15g to %.15g%s%s", key->path, text,
                       key->least, key->most, space, key->unit);
    if (key->kind == CONFIG_REAL) *(double *)field = value;
    if (key->kind == CONFIG_LARGE) *(uint64_t *)field = whole;
    if (key->kind == CONFIG_COUNT) *(uint32_t *)field = whole;
    return true;
}

char *config_choices(const struct config_key *key) {
    char *choices = must_strdup("");
    const char *name = NULL;
    for (size_t i = 0; (name = policy_name(key->policy_kind, i)); i++) {
        char *longer = must_format("%s%s%s", choices, i ? ", " : "", name);
        free(choices);
        choices = longer;
    }
    return choices;
}

static bool set_policy(char *field, const struct config_key *key, const char *text, struct reason *why) {
    struct nearest nearest = {.typed = text};
    const char *name = NULL;
    for (size_t i = 0; (name = policy_name(key->policy_kind, i)); i++) {
        if (!strcasecmp(name, text)) return strncpy(field, name, CONFIG_TEXT_BYTES - 1);
        nearest_offer(&nearest, name);
    }
    char *choices = config_choices(key);
    because(why, "%s is '%s', which is no such policy; did you mean '%s'? The choices without another --plugin are: %s",
            key->path, text, nearest.name, choices);
    free(choices);
    return false;
}

bool config_set(struct gpu_config *config, const struct config_key *key, const char *value, struct reason *why) {
    char *field = (char *)config + key->offset;
    if (!*value) return because(why, "%s has no value; give one, or leave the key out", key->path);
    if (key->kind == CONFIG_POLICY) return set_policy(field, key, value, why);
    if (key->kind != CONFIG_TEXT) return set_number(field, key, value, why);
    if (strlen(value) >= CONFIG_TEXT_BYTES || strpbrk(value, "\r\n"))
        return because(why, "%s must be one line of at most %d bytes", key->path, CONFIG_TEXT_BYTES - 1);
    return strncpy(field, value, CONFIG_TEXT_BYTES - 1);
}

void config_set_plugin_defaults(struct gpu_config *config) {
    struct reason unused; // they were checked when their plug-ins were loaded
    for (const struct config_key *key = config_keys; key < config_keys + config_key_count; key++)
        if (key->plugin_default) config_set(config, key, key->plugin_default, &unused);
}
