// Turns options into keys, and notes which came from which. An option that reaches no key is thereby known to be not
// modelled.
#pragma once

#include "device/gpgpu_sim/options.h"
#include "timing/config/config.h"

struct option_mask {
    bool has[OPTION_COUNT];
};

struct key_source {
    const char *key;
    struct option_mask options;
};

struct conversion {
    struct option_set options;
    struct gpu_config *config;
    struct option_mask pending; // read since the last key was put
    ARRAY(struct key_source) sources;
    char *caveats[OPTION_COUNT];
    bool has_failed; // after which nothing is put, and `why` keeps the first reason
    struct reason *why;
};

// A field of an option, which counts as a source of the next key that is put.
double field_of(struct conversion *c, enum option_id id, unsigned field);
static inline double number_of(struct conversion *c, enum option_id id) { return field_of(c, id, 0); }
static inline bool is_given(const struct conversion *c, enum option_id id) { return c->options.known[id].name; }

// Rounds the number to a whole one, unless the key takes fractions. A value that the key refuses fails the conversion.
void put(struct conversion *c, const char *key, double number);
void put_text(struct conversion *c, const char *key, const char *text);
// Brings a number within a key's range first, and says so. For sizes past which little changes.
void put_nearest(struct conversion *c, const char *key, double number, enum option_id id);
// Says what part of an option is lost.
void add_caveat(struct conversion *c, enum option_id id, const char *format, ...) PRINTF_LIKE(3);
// Fails the conversion, and names the pending options with their places.
void refuse(struct conversion *c, const char *cause);

// These set every key that GPGPU-Sim has an option for, in this order.
void convert_cores(struct conversion *c);
void convert_memory(struct conversion *c);
