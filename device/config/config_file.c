#include "device/config/config_file.h"

#include "base/alloc.h"
#include "device/config/config_keys.h"
#include "device/config/ini_file.h"
#include "device/config/text.h"
#include "device/config/text_file.h"
#include "timing/policy/policy.h"

#include <string.h>
#include <unistd.h>

static bool load_preset(struct gpu_config *config, const struct preset *preset, struct reason *why);

const struct preset *preset_named(const char *name) {
    for (const struct preset *preset = presets; preset->name; preset++)
        if (!strcasecmp(preset->name, name)) return preset;
    return NULL;
}

static bool unknown_gpu(const char *name, struct reason *why) {
    struct nearest nearest = {.typed = name};
    for (const struct preset *preset = presets; preset->name; preset++) nearest_offer(&nearest, preset->name);
    return because(why, "unknown GPU '%s'; did you mean '%s'? `twinwarp gpus` lists the presets", name, nearest.name);
}

// In text, a comment follows a space, and a # inside a word or before one starts none, as in "Prototype #2".
static char *without_comment(char *value, bool is_text) {
    char *end = value + (is_text ? 0 : strcspn(value, ";#"));
    for (; is_text && *end; end++)
        if (strchr(" \t", end[-1]) && (*end == ';' || (*end == '#' && strchr(" \t#", end[1])))) break;
    *end = 0;
    return trim(value);
}

static char *unquote(char *text) {
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text) return text;
    text[length - 1] = 0;
    return text + 1;
}

struct load {
    struct gpu_config *config;
    unsigned keys;    // so far
    unsigned *set_on; // for each key, the line that set it
};

static bool start_from_preset(struct load *load, const char *name, struct reason *why) {
    if (load->keys > 1) return because(why, "'preset' must be the first key of the file");
    const struct preset *preset = preset_named(name);
    return preset ? load_preset(load->config, preset, why) : unknown_gpu(name, why);
}

static bool set_key(struct load *load, const struct entry *entry, struct reason *why) {
    load->keys++;
    bool has_section = *entry->section && !strchr(entry->name, '.');
    if (!has_section && !strcasecmp(entry->name, "preset"))
        return start_from_preset(load, unquote(without_comment(entry->value, true)), why);
    char *path = has_section ? must_format("%s.%s", entry->section, entry->name) : must_strdup(entry->name);
    const struct config_key *key = config_key_at(path, why);
    free(path);
    if (!key) return false;
    unsigned *set_on = &load->set_on[key - config_keys];
    if (*set_on) return because(why, "%s is already set on line %u; keep one of them", key->path, *set_on);
    *set_on = entry->line;
    return config_set(load->config, key, unquote(without_comment(entry->value, key->kind == CONFIG_TEXT)), why);
}

static bool set_keys(struct load *load, const char *name, const entries *all, struct reason *why) {
    struct reason cause;
    array_each (entry, all)
        if (entry->name && !set_key(load, entry, &cause))
            return because(why, "%s:%u: %s", name, entry->line, cause.text);
    return load->keys || because(why, "%s sets no key; `twinwarp config` writes a file to start from", name);
}

static bool load_text(struct gpu_config *config, const char *name, const char *text, bool needs_every_key,
                      struct reason *why) {
    struct arena arena = {0};
    entries all = {0};
    struct load load = {.config = config, .set_on = ARENA_NEW(&arena, unsigned, config_key_count)};
    bool ok = read_ini(name, text, &arena, &all, why) && set_keys(&load, name, &all, why);
    for (size_t i = 0; ok && needs_every_key && i < config_key_count; i++)
        if (!load.set_on[i] && !config_keys[i].plugin_default)
            ok = because(why, "the preset %s has no value for %s", name, config_keys[i].path);
    array_free(&all);
    arena_free(&arena);
    return ok;
}

static bool load_preset(struct gpu_config *config, const struct preset *preset, struct reason *why) {
    const struct preset *base = preset_named(DEFAULT_PRESET);
    *config = (struct gpu_config){0};
    config_set_plugin_defaults(config);
    return load_text(config, base->name, base->text, true, why) &&
           (preset == base || load_text(config, preset->name, preset->text, false, why));
}

bool config_load_job(struct gpu_config *config, struct gpgpu_job *job, const char *name, struct reason *why) {
    *job = (struct gpgpu_job){0};
    const struct preset *preset = preset_named(name);
    if (preset) return load_preset(config, preset, why);
    if (!strpbrk(name, "/.") && access(name, F_OK)) return unknown_gpu(name, why);
    char *text = read_text_file(name, "configuration", why);
    if (!text) return false;
    bool loaded = is_gpgpu_sim_file(name, text) ? gpgpu_job_load(job, config, name, text, why)
                                                : load_preset(config, preset_named(DEFAULT_PRESET), why) &&
                                                      load_text(config, name, text, false, why);
    free(text);
    return loaded;
}

bool config_load(struct gpu_config *config, const char *name, struct reason *why) {
    struct gpgpu_job job;
    bool loaded = config_load_job(config, &job, name, why);
    gpgpu_job_free(&job);
    return loaded;
}

static void print_key(const struct gpu_config *config, const struct config_key *key, FILE *out) {
    enum { COMMENT_COLUMN = 31 };
    int width = config_is_text(key) ? fprintf(out, "%s = %s", key->name, config_text(config, key))
                                    : fprintf(out, "%s = %.15g", key->name, config_number(config, key));
    fprintf(out, "%*s ; %s", MAX(COMMENT_COLUMN - width, 0), "", key->meaning);
    if (key->kind == CONFIG_POLICY) {
        char *choices = config_choices(key);
        fprintf(out, " (%s)", choices);
        free(choices);
    } else if (key->kind != CONFIG_TEXT) {
        fprintf(out, " (%.15g to %.15g%s%s)", key->least, key->most, *key->unit ? " " : "", key->unit);
    }
    fputc('\n', out);
}

static void print_counters(const char *section, const char *policy, const struct tw_counter *list, FILE *out) {
    for (const struct tw_counter *counter = list; counter && counter->name; counter++)
        fprintf(out, "; counter %s.%s%s%s: %s\n", section, policy, *policy ? "." : "", counter->name,
                counter->meaning ?: "");
}

// Those of the chosen policy, and of any plug-in's that the key could choose.
static void print_policy_counters(const struct gpu_config *config, const struct config_key *key, FILE *out) {
    const char *name = NULL;
    for (size_t i = 0; (name = policy_name(key->policy_kind, i)); i++) {
        const struct tw_plugin *from = NULL;
        const struct tw_policy *policy = policy_named(key->policy_kind, name, &from);
        if (from != *plugin_list() || policy == policy_chosen(config, key))
            print_counters(key->section, name, policy->counters, out);
    }
}

void config_print(const struct gpu_config *config, FILE *out) {
    for (size_t i = 0; i < config_key_count; i++) {
        const struct config_key *key = &config_keys[i];
        if (!i || strcmp(key->section, key[-1].section)) fprintf(out, "%s[%s]\n", i ? "\n" : "", key->section);
        print_key(config, key, out);
        if (key->kind == CONFIG_POLICY) print_policy_counters(config, key, out);
    }
    for (const struct tw_plugin *const *plugin = plugin_list(); *plugin; plugin++)
        if ((*plugin)->observer) print_counters((*plugin)->name, "", (*plugin)->observer->counters, out);
}
