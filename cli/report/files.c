// A statistics file as a whole.
#include "cli/report/parts.h"

#include "cli/analysis/words.h"
#include "cli/gap/answer.h"
#include "device/output/records.h"
#include "device/output/short_names.h"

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

static void add_to(json_t *sums, const char *field, double more) {
    json_object_set_new(sums, field, json_real(fmax(0, record_number(sums, field)) + fmax(0, more)));
}

// Sums by label. The page makes a tree of them.
static json_t *ranges_part(const struct recording *recording) {
    json_t *ranges = json_object();
    array_each (launch, &recording->launches) {
        if (!recording->has_ranges) break;
        json_t *sums = object_within(ranges, launch->range ?: launch->all_ranges);
        add_to(sums, "launches", 1);
        add_to(sums, "ns", launch->elapsed_ns);
        add_to(sums, "instructions", launch->measures.of[M_INSTRUCTIONS]);
    }
    return ranges;
}

static void write_kernels(FILE *out, const struct recording *recording) {
    size_t count = recording->groups.count;
    const char **names = NEW_ARRAY(const char *, count + 1);
    for (size_t i = 0; i < count; i++) names[i] = recording->groups.items[i].kernel;
    struct arena texts = {0};
    shorten_names(names, count, &texts);
    for (size_t i = 0; i < count; i++)
        page_value(out, i, kernel_part(recording, &recording->groups.items[i], names[i]));
    arena_free(&texts);
    free((void *)names);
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
                   json_pack("{ss so so so so so so}", "letter", letter, "answer",
                             sentences_value(answer_on_run(recording)), "ranges", ranges_part(recording), "path",
                             record_text_value(recording->path), "processes", processes, "findings", findings, "queues",
                             queues),
                   "kernels");
    write_kernels(out, recording);
    page_close_list(out);
}
