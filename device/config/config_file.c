#include "device/config/config_file.h"

#include "base/alloc.h"
#include "device/config/config_keys.h"
#include "device/config/text.h"
#include "device/output/file_uses.h"
#include "timing/policy/policy.h"

#include <errno.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 1 << 20 };

struct parse {
    struct gpu_config *config;
    const char *rest; // the text not yet read
    unsigned line, keys;
    unsigned *set_on; // for each key, the line that set it
    unsigned failed_on;
    struct reason why;
};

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

// A comment starts a line or follows a space. A # inside a word or before one is text, as in "Prototype #2".
static size_t length_before_comment(const char *line, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bool after_space = !i || strchr(" \t", line[i - 1]);
        if (after_space && (line[i] == ';' || (line[i] == '#' && (!i || strchr(" \t\r\n#", line[i + 1]))))) return i;
    }
    return length;
}

// Hands inih a line without its indentation, which it would take for a continued value, and without its comment,
// which may be longer than its buffer.
static char *next_line(char *buffer, int size, void *context) {
    struct parse *parse = context;
    if (!*parse->rest || parse->failed_on) return NULL;
    const char *line = parse->rest + strspn(parse->rest, " \t");
    size_t length = strcspn(line, "\r\n");
    parse->rest = line + length + (line[length] != 0) + !strncmp(line + length, "\r\n", 2);
    parse->line++;
    length = length_before_comment(line, length);
    while (length && strchr(" \t", line[length - 1])) length--;
    if (length >= (size_t)size) {
        parse->failed_on = parse->line;
        because(&parse->why, "the line is longer than %d bytes", size - 1);
        return NULL;
    }
    snprintf(buffer, size, "%.*s", (int)length, line);
    return buffer;
}

static char *unquote(char *text) {
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text) return text;
    text[length - 1] = 0;
    return text + 1;
}

static bool start_from_preset(struct parse *parse, const char *name) {
    if (parse->keys > 1) return because(&parse->why, "'preset' must be the first key of the file");
    const struct preset *preset = preset_named(name);
    return preset ? load_preset(parse->config, preset, &parse->why) : unknown_gpu(name, &parse->why);
}

static bool set_key(struct parse *parse, const char *path, char *value) {
    parse->keys++;
    if (!strcasecmp(path, "preset")) return start_from_preset(parse, unquote(value));
    const struct config_key *key = config_key_at(path, &parse->why);
    if (!key) return false;
    unsigned *set_on = &parse->set_on[key - config_keys];
    if (*set_on) return because(&parse->why, "%s is already set on line %u; keep one of them", key->path, *set_on);
    *set_on = parse->line;
    if (key->kind != CONFIG_TEXT) value[strcspn(value, ";#")] = 0;
    return config_set(parse->config, key, unquote(trim(value)), &parse->why);
}

static int on_key(void *context, const char *section, const char *name, const char *value) {
    struct parse *parse = context;
    char *heading = must_strdup(section), *copy = must_strdup(value);
    char *path = *section && !strchr(name, '.') ? must_format("%s.%s", trim(heading), name) : must_strdup(name);
    if (!set_key(parse, path, copy)) parse->failed_on = parse->line;
    free(path);
    free(copy);
    free(heading);
    return !parse->failed_on;
}

static bool load_text(struct gpu_config *config, const char *name, const char *text, bool needs_every_key,
                      struct reason *why) {
    struct parse parse = {.config = config, .rest = text, .set_on = NEW_ARRAY(unsigned, config_key_count)};
    unsigned bad_line = ini_parse_stream(next_line, &parse, on_key, &parse);
    size_t unset = 0;
    while (unset < config_key_count && (parse.set_on[unset] || config_keys[unset].plugin_default)) unset++;
    free(parse.set_on);
    if (bad_line && bad_line != parse.failed_on)
        return because(why, "%s:%u: expected '[section]', 'key = value' or a comment after ';'", name, bad_line);
    if (parse.failed_on) return because(why, "%s:%u: %s", name, parse.failed_on, parse.why.text);
    if (!parse.keys) return because(why, "%s sets no key; `twinwarp config` writes a file to start from", name);
    if (needs_every_key && unset < config_key_count)
        return because(why, "the preset %s has no value for %s", name, config_keys[unset].path);
    return true;
}

static bool load_preset(struct gpu_config *config, const struct preset *preset, struct reason *why) {
    const struct preset *base = preset_named(DEFAULT_PRESET);
    *config = (struct gpu_config){0};
    config_set_plugin_defaults(config);
    return load_text(config, base->name, base->text, true, why) &&
           (preset == base || load_text(config, preset->name, preset->text, false, why));
}

static char *read_file(const char *path, struct reason *why) {
    struct stat status;
    if (!stat(path, &status) && (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)) {
        because(why, "%s is not a configuration, which is a regular file of at most %d bytes", path, MAX_FILE_BYTES);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        if (errno == ENOENT && !strpbrk(path, "/."))
            unknown_gpu(path, why);
        else
            because(why, "cannot read the configuration %s: %m; give a file, or a preset from `twinwarp gpus`", path);
        return NULL;
    }
    char *text = must_calloc(1, MAX_FILE_BYTES + 1);
    size_t length = fread(text, 1, MAX_FILE_BYTES, file);
    fclose(file);
    if (strlen(text) == length) return text;
    because(why, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8 text", path);
    free(text);
    return NULL;
}

// Text that was pasted from a web page has no-break spaces, which look like any other. Files that were joined with
// cat can have a byte-order mark at each joint.
static void make_plain(char *text) {
    static const char no_break[] = "\xC2\xA0", byte_order_mark[] = "\xEF\xBB\xBF";
    char *to = text;
    for (const char *from = text; *from;) {
        if (!strncmp(from, byte_order_mark, strlen(byte_order_mark))) {
            from += strlen(byte_order_mark);
        } else if (!strncmp(from, no_break, strlen(no_break))) {
            from += strlen(no_break);
            *to++ = ' ';
        } else {
            *to++ = *from++;
        }
    }
    *to = 0;
}

char *config_read_text(const char *path, struct reason *why) {
    char *text = read_file(path, why);
    if (!text) return NULL;
    note_input("the input", path);
    make_plain(text);
    return text;
}

bool config_load_job(struct gpu_config *config, struct gpgpu_job *job, const char *name, struct reason *why) {
    *job = (struct gpgpu_job){0};
    const struct preset *preset = preset_named(name);
    if (preset) return load_preset(config, preset, why);
    char *text = config_read_text(name, why);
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
