// The metrics of metrics.def, as a table.
#pragma once

#include "base/util.h"

// What the names of a breakdown's parts share.
#define STALL_PREFIX "smsp__average_warps_issue_stalled_"
#define STALL_SUFFIX "_per_issue_active.ratio"
#define PIPELINE_PREFIX "sm__inst_executed_pipe_"
#define PIPELINE_SUFFIX ".sum"
#define COMPONENT_PREFIX "power_watts."

enum metric_id {
#define METRIC(id, ...) METRIC_##id,
#include "device/metrics/metrics.def"
#undef METRIC
    METRIC_COUNT
};

enum metric_topic {
#define TOPIC(id, ...) TOPIC_##id,
#include "device/metrics/topics.def"
#undef TOPIC
    TOPIC_COUNT
};

// What the values of several launches come to.
enum metric_total { TOTAL_NONE, TOTAL_SUM, TOTAL_MEAN };

struct metric_form {
    const char *name, *unit, *meaning;
    const char *label; // or NULL
    enum metric_topic topic;
    enum metric_total total;
    enum metric_id weight; // of a mean
    bool needs_timing;     // a functional launch lacks it
};

struct topic_form {
    const char *title, *introduction;
};

extern const struct metric_form metric_forms[METRIC_COUNT];
extern const struct topic_form topic_forms[TOPIC_COUNT];

static inline const char *metric_name(enum metric_id id) { return metric_forms[id].name; }
// NULL for the counter of a policy or an observer, and for a metric that only another version writes.
const struct metric_form *metric_named(const char *name);
