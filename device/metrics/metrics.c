#include "device/metrics/metrics.h"

#include <string.h>

#define TIMED .needs_timing = true
#define BOTH_MODES .needs_timing = false
#define NO_TOTAL .total = TOTAL_NONE
#define SUM .total = TOTAL_SUM
#define MEAN(id) .total = TOTAL_MEAN, .weight = METRIC_##id

const struct metric_form metric_forms[METRIC_COUNT] = {
#define METRIC(id, name, unit, topic, modes, value, total, label, meaning)                                             \
    {name, unit, meaning, label, TOPIC_##topic, modes, total},
#include "device/metrics/metrics.def"
#undef METRIC
};

const struct topic_form topic_forms[TOPIC_COUNT] = {
#define TOPIC(id, title, introduction) {title, introduction},
#include "device/metrics/topics.def"
#undef TOPIC
};

const struct metric_form *metric_named(const char *name) {
    for (const struct metric_form *form = metric_forms; form < metric_forms + METRIC_COUNT; form++)
        if (!strcmp(form->name, name)) return form;
    return NULL;
}
