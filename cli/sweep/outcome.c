#include "cli/sweep/outcome.h"

#include "cli/page/page.h"
#include "cli/records/csv.h"
#include "cli/sweep/files.h"
#include "device/output/records.h"

#include <math.h>
#include <string.h>

EMBED_TEXT(study_script, "cli/sweep/study.js");

static double metric_at(const struct run *run, size_t column) {
    return column < run->metric_count ? run->metrics[column] : NAN;
}

static void write_row(struct csv *csv, const struct plan *plan, size_t number) {
    const struct run *run = &plan->runs[number];
    bool has_result = is_result(run->state);
    array_each (axis, &plan->study.axes)
        if (axis->key && !config_is_text(axis->key))
            csv_number(csv, strtod(axis_value(axis, number), NULL));
        else
            csv_text(csv, axis_value(axis, number));
    csv_text(csv, run_state_names[run->state]);
    csv_number(csv, run_speedup(plan, number));
    csv_number(csv, run->state == RUN_OK ? (double)run->launches : NAN);
    for (size_t column = 0; column < plan->columns.count; column++) csv_number(csv, metric_at(run, column));
    csv_number(csv, has_result ? round(run->seconds * 1e3) / 1e3 : NAN);
    char *folder = must_format("runs/%s", run->name);
    csv_text(csv, folder);
    free(folder);
    csv_text(csv, run->cause);
    csv_end_row(csv);
}

static void write_rows(FILE *out, const void *context) {
    static const char *const before[] = {"status", "speedup", "launches"};
    static const char *const after[] = {"host_seconds", "folder", "cause"};
    const struct plan *plan = context;
    struct csv csv = {.out = out};
    array_each (axis, &plan->study.axes) csv_text(&csv, axis->name);
    for (size_t i = 0; i < COUNT_OF(before); i++) csv_text(&csv, before[i]);
    array_each (name, &plan->columns) csv_text(&csv, *name);
    for (size_t i = 0; i < COUNT_OF(after); i++) csv_text(&csv, after[i]);
    csv_end_row(&csv);
    for (size_t run = 0; run < plan->study.run_count; run++) write_row(&csv, plan, run);
}

bool write_table(const struct plan *plan, const char *path, struct reason *why) {
    return write_whole(path, write_rows, plan, why);
}

static json_t *json_texts(const texts *list) {
    json_t *array = json_array();
    array_each (text, list) json_array_append_new(array, json_string(*text));
    return array;
}

static json_t *number_or_null(double number) {
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_real(number) ?: json_null();
}

static void write_data(FILE *out, const void *context) {
    const struct plan *plan = context;
    json_t *axes = json_array();
    array_each (axis, &plan->study.axes)
        json_array_append_new(
            axes, json_pack("{ss so sI sI sb ss}", "name", axis->name, "values", json_texts(&axis->values), "baseline",
                            (json_int_t)axis->baseline, "stride", (json_int_t)axis->stride, "isNumber",
                            axis->key && !config_is_text(axis->key), "unit", axis->key ? axis->key->unit : ""));
    page_open_list(out, 0, json_pack("{so so}", "axes", axes, "metrics", json_texts(&plan->columns)), "runs");
    for (size_t number = 0; number < plan->study.run_count; number++) {
        const struct run *run = &plan->runs[number];
        json_t *metrics = json_array();
        for (size_t i = 0; i < run->metric_count; i++) json_array_append_new(metrics, number_or_null(run->metrics[i]));
        page_value(out, number,
                   json_pack("{ss so* so so}", "status", run_state_names[run->state], "cause",
                             run->cause ? record_text_value(run->cause) : NULL, "speedup",
                             number_or_null(run_speedup(plan, number)), "metrics", metrics));
    }
    page_close_list(out);
}

bool write_page(const struct plan *plan, const char *path, struct reason *why) {
    return page_write(path, (struct page){basename(plan->study.path), study_script, write_data, plan}, why);
}
