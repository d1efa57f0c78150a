#include "device/gpgpu_sim/conversion.h"

#include "device/config/config_keys.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

double field_of(struct conversion *c, enum option_id id, unsigned field) {
    c->pending.has[id] = true;
    return c->options.values[id].fields[field];
}

void refuse(struct conversion *c, const char *cause) {
    if (c->has_failed) return;
    c->has_failed = true;
    struct reason places = {0};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct given_option *given = &c->options.known[id];
        struct reason before = places;
        if (c->pending.has[id] && given->name)
            because(&places, "%s%s%s:%u: %s", before.text, *before.text ? ", with " : "", given->file, given->line,
                    given->name);
    }
    because(c->why, "%s: %s", *places.text ? places.text : c->options.path, cause);
}

static const struct config_key *key_at(struct conversion *c, const char *path) {
    struct reason cause;
    const struct config_key *key = config_key_at(path, &cause);
    if (!key) refuse(c, cause.text);
    return c->has_failed ? NULL : key;
}

void put_text(struct conversion *c, const char *key, const char *text) {
    struct reason cause;
    const struct config_key *found = key_at(c, key);
    if (!found) return;
    if (!config_set(c->config, found, text, &cause)) refuse(c, cause.text);
    array_push(&c->sources, {found->path, c->pending});
    c->pending = (struct option_mask){0};
}

void put(struct conversion *c, const char *key, double number) {
    const struct config_key *found = key_at(c, key);
    if (!found) return;
    // Without a decimal point, which the program's locale may write as a comma.
    char text[32];
    if (found->kind == CONFIG_REAL)
        snprintf(text, sizeof text, "%.0fe-4", round(number * 1e4));
    else
        snprintf(text, sizeof text, "%.0f", round(number));
    bool is_far_off = found->kind != CONFIG_REAL && fabs(round(number) - number) > number / 20;
    for (enum option_id id = 0; is_far_off && id < OPTION_COUNT; id++)
        if (c->pending.has[id]) add_caveat(c, id, "%s is %s, the nearest that it can be to %.3g", key, text, number);
    put_text(c, key, text);
}

void put_nearest(struct conversion *c, const char *key, double number, enum option_id id) {
    const struct config_key *found = key_at(c, key);
    if (!found) return;
    double nearest = fmin(fmax(number, found->least), found->most);
    if (nearest != number) add_caveat(c, id, "%s is %g, the nearest that it can be to %g", key, nearest, number);
    put(c, key, nearest);
}

void add_caveat(struct conversion *c, enum option_id id, const char *format, ...) {
    struct reason caveat;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(caveat.text, sizeof caveat.text, format, arguments);
    va_end(arguments);
    char *before = c->caveats[id];
    c->caveats[id] = must_format("%s%s%s", before ?: "", before ? "; " : "", caveat.text);
    free(before);
}
