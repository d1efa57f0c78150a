#include "cli/compare/formats.h"

#include "cli/analysis/figures.h"
#include "device/output/records.h"

#include <string.h>

static size_t pairs_printed;

// The pairs are printed as they come, since a tree of them all would be many times the size of its text.
static void print_value(const char *before, int depth, json_t *value) {
    char *text = json_dumps(value, JSON_INDENT(1) | JSON_REAL_PRECISION(12)), *rest = text;
    printf("%s%s", before, strsep(&rest, "\n"));
    while (rest) printf("\n%*s%s", depth, "", strsep(&rest, "\n"));
    free(text);
    json_decref(value);
}

static json_t *ids_of(const struct launch_pair *const *launches, size_t count, bool in_b) {
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(ids, json_integer((json_int_t)(in_b ? launches[i]->b : launches[i]->a)->id));
    return ids;
}

// json_real makes nothing of a NaN, so a figure that is not known is left out.
static json_t *side_value(const struct comparison *comparison, bool is_b) {
    const struct side *side = is_b ? &comparison->b : &comparison->a;
    struct figures figures;
    list_figures(&figures, &side->measures);
    json_t *values = json_object();
    for (const struct figure *figure = figures.items; figure < figures.items + figures.count; figure++)
        json_object_set_new(values, figure->key, json_real(figure->value));
    return json_pack("{ss ss ss* so so}", "kernel", side->group->kernel, "api", side->group->api, "error",
                     side->group->error, "ids", ids_of(comparison->pairs, comparison->count, is_b), "figures", values);
}

static json_t *file_value(const struct recording *recording, double nanoseconds) {
    return json_pack("{so so?}", "path", record_text_value(recording->path), "time_ns", json_real(nanoseconds));
}

static void begin(const struct pairing *pairing) {
    print_value("{\n \"a\": ", 1, file_value(pairing->a, pairing->a_ns));
    print_value(",\n \"b\": ", 1, file_value(pairing->b, pairing->b_ns));
    fputs(",\n \"pairs\": [", stdout);
}

static void add_comparison(const struct comparison *comparison) {
    print_value(pairs_printed++ ? ",\n  " : "\n  ", 2,
                json_pack("{so so so? ss so ss so}", "a", side_value(comparison, false), "b",
                          side_value(comparison, true), "time_ratio", json_real(comparison->time_ratio), "cause",
                          comparison->cause, "explanation", record_text_value(comparison->explanation), "results",
                          agreement_names[comparison->results.agreement], "settings",
                          differing_settings(comparison->a.group, comparison->b.group)));
}

static void end(const struct pairing *pairing) {
    json_t *unpaired = json_array();
    array_each (kernel, &pairing->kernels) {
        if (kernel->a && kernel->b) continue;
        const struct kernel_group *group = kernel->a ?: kernel->b;
        json_array_append_new(unpaired, json_pack("{ss ss ss so}", "file", kernel->a ? "a" : "b", "kernel",
                                                  group->kernel, "api", group->api, "ids",
                                                  ids_of(kernel->pairs.items, kernel->pairs.count, !kernel->a)));
    }
    fputs(pairs_printed ? "\n ]" : "]", stdout);
    print_value(",\n \"unpaired\": ", 1, unpaired);
    puts("\n}");
}

const struct compare_format json_format = {begin, add_comparison, end};
