// A statistics file as a whole, and two of them side by side.
#include "cli/report/parts.h"

#include "cli/analysis/comparison.h"
#include "cli/analysis/words.h"
#include "device/output/records.h"

#include <math.h>

json_t *taken_text(char *text) {
    json_t *value = record_text_value(text);
    free(text);
    return value;
}

// `queues` maps a queue's title to its bars: start, end, and a kernel's position or else what it is.
static void add_activity(json_t *queues, const struct recording *recording, const struct activity *activity,
                         json_t *what) {
    char title[96];
    int length = recording->processes.count > 1 ? sprintf(title, "process %u, ", activity->process + 1) : 0;
    sprintf(title + length, "GPU %u, queue %u", activity->device, activity->queue);
    if (isfinite(activity->end_ns - activity->start_ns)) {
        if (!json_object_get(queues, title)) json_object_set_new(queues, title, json_array());
        json_array_append_new(json_object_get(queues, title),
                              json_pack("[ffO]", activity->start_ns, activity->end_ns, what));
    }
    json_decref(what);
}

void write_file_part(FILE *out, size_t position, const struct recording *recording, const char *letter) {
    json_t *processes = json_array(), *findings = json_array(), *queues = json_object();
    for (size_t i = 0; i < recording->processes.count; i++)
        json_array_append_new(processes, taken_text(process_title(&recording->processes, i)));
    for (size_t i = 0; i < json_array_size(recording->findings); i++)
        json_array_append_new(findings, taken_text(describe_finding(json_array_get(recording->findings, i))));
    array_each (launch, &recording->launches)
        add_activity(queues, recording, &launch->activity, json_integer(launch->group));
    array_each (transfer, &recording->transfers)
        add_activity(queues, recording, &transfer->activity,
                     json_sprintf("%s, %s", transfer->kind, QUANTITY(transfer->bytes, BYTES)));
    page_open_list(out, position,
                   json_pack("{ss so so so so}", "letter", letter, "path", record_text_value(recording->path),
                             "processes", processes, "findings", findings, "queues", queues),
                   "kernels");
    array_each (group, &recording->groups)
        page_value(out, group - recording->groups.items, kernel_part(recording, group));
    page_close_list(out);
}

static json_t *pair_part(const struct kernel_pair *kernel, const char *const letters[2]) {
    struct comparison comparison;
    compare_pairs(&comparison, kernel, kernel->pairs.items, kernel->pairs.count, letters);
    return json_pack("{s[ss] s[ss] s[oo] sI so? so s[ooo]}", "names", kernel->a->kernel, kernel->b->kernel, "labels",
                     comparison.a.label, comparison.b.label, "figures", figures_part(&comparison.a.measures),
                     figures_part(&comparison.b.measures), "launches", (json_int_t)kernel->pairs.count, "ratio",
                     json_real(comparison.time_ratio), "explanation", record_text_value(comparison.explanation),
                     "remarks", record_text_value(comparison.results_text), record_text_value(comparison.spread_text),
                     record_text_value(comparison.caveat));
}

void write_comparison_part(FILE *out, size_t position, const struct recording *a, const struct recording *b,
                           const char *const letters[2], const char *const *renames, size_t rename_count) {
    regex_t all;
    compile_or_exit(&all, "kernel", NULL);
    struct pairing pairing;
    pair_launches(&pairing, a, b, (struct pairing_rules){renames, rename_count, &all});
    size_t pairs = 0, unpaired = 0;
    page_open_list(out, position, json_pack("{s[ss]}", "letters", letters[0], letters[1]), "pairs");
    array_each (kernel, &pairing.kernels)
        if (kernel->a && kernel->b) page_value(out, pairs++, pair_part(kernel, letters));
    page_next_list(out, "unpaired");
    array_each (kernel, &pairing.kernels)
        if (!kernel->a || !kernel->b)
            page_value(out, unpaired++,
                       json_pack("{ss ss sI}", "letter", letters[!kernel->a], "name", (kernel->a ?: kernel->b)->kernel,
                                 "launches", (json_int_t)kernel->pairs.count));
    page_close_list(out);
    pairing_free(&pairing);
    regfree(&all);
}
