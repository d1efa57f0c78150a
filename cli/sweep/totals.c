#include "cli/sweep/totals.h"

#include "cli/records/record_reader.h"
#include "device/config/text.h"

#include <string.h>

// A ratio that is weighted by its own denominator comes out as the ratio of the sums.
static const struct {
    const char *ending, *denominator;
} ratios[] = {
    {"l1tex__t_sector_hit_rate.pct", "l1tex__t_sectors.sum"}, {"lts__t_sector_hit_rate.pct", "lts__t_sectors.sum"},
    {"_per_issue_active.ratio", "smsp__inst_executed.sum"},   {"_per_inst_executed.ratio", "smsp__inst_executed.sum"},
    {".per_cycle_active", "sm__cycles_active.sum"},           {"_sustained_active", "sm__cycles_active.sum"},
};

// NULL for a count.
static const char *denominator_of(const char *name, bool is_whole) {
    if (is_whole || ends_with(name, ".sum") || ends_with(name, "__cycles_active.avg")) return NULL;
    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        if (ends_with(name, ratios[i].ending)) return ratios[i].denominator;
    return "gpu__time_duration.sum";
}

static double number_at(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static void add_to(json_t *object, const char *name, double amount) {
    if (json_real_set(json_object_get(object, name), number_at(object, name) + amount))
        json_object_set_new(object, name, json_real(amount));
}

void totals_add(struct totals *totals, const struct record *launch) {
    bool is_timed = !strcmp(record_text(launch->fields, "mode", ""), "timing");
    if (totals->is_timed && !is_timed) return;
    if (!totals->launches || is_timed != totals->is_timed) {
        totals_free(totals);
        *totals = (struct totals){.is_timed = is_timed, .sums = json_object(), .weights = json_object()};
    }
    totals->launches++;
    array_each (metric, &launch->metrics) {
        const char *name = metric->name;
        // The shape of a launch has no total.
        if (!strncmp(name, "launch__", strlen("launch__"))) continue;
        const char *denominator = denominator_of(name, metric->is_whole);
        double weight = denominator ? record_metric(launch, denominator) : 1;
        add_to(totals->sums, name, weight * metric->value);
        if (denominator) add_to(totals->weights, name, weight);
    }
}

json_t *totals_metrics(const struct totals *totals) {
    json_t *metrics = json_object();
    const char *name = NULL;
    const json_t *sum = NULL;
    json_object_foreach (totals->sums, name, sum)
        json_object_set_new(metrics, name, json_real(json_number_value(sum) / (number_at(totals->weights, name) ?: 1)));
    return metrics;
}

void totals_free(struct totals *totals) {
    json_decref(totals->sums);
    json_decref(totals->weights);
}
