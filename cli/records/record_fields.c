#include "cli/records/record_fields.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *record_text(const json_t *record, const char *field, const char *absent) {
    return json_string_value(json_object_get(record, field)) ?: absent;
}

double record_number(const json_t *record, const char *field) {
    const json_t *value = json_object_get(record, field);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

// Tools such as pandas write 2 as 2.0.
static json_int_t whole_value(const json_t *value) {
    return fabs(json_real_value(value)) < 0x1p62 ? json_integer_value(value) + (json_int_t)json_real_value(value) : 0;
}

uint64_t record_count(const json_t *record, const char *field) { return whole_value(json_object_get(record, field)); }

static json_int_t host_number(const json_t *record, const char *field) {
    const json_t *value = json_object_get(json_object_get(record, "host"), field);
    return value ? whole_value(value) : -1;
}

void processes_add(struct processes *processes, const json_t *run) {
    // The processes of one job then share one copy of its keys, which also makes them quick to compare.
    json_t *earlier = processes->count ? json_object_get(array_last(processes).run, "config") : NULL;
    if (json_equal(earlier, json_object_get(run, "config"))) json_object_set((json_t *)run, "config", earlier);
    array_push(processes, {json_incref((json_t *)run), host_number(run, "pid"), host_number(run, "rank")});
}

// The latest, since IDs are reused. Ranks tell apart the processes of several machines.
size_t process_of(struct processes *processes, const json_t *record) {
    json_int_t pid = host_number(record, "pid"), rank = host_number(record, "rank");
    for (size_t i = processes->count; i-- > 0;)
        if (pid < 0 || (processes->items[i].pid == pid && processes->items[i].rank == rank)) return i;
    array_push(processes, {NULL, pid, rank});
    return processes->count - 1;
}

char *process_title(const struct processes *processes, size_t number) {
    const struct process *process = &processes->items[number];
    const json_t *words = json_object_get(process->run, "command");
    char *title = NULL;
    size_t length = 0, devices = json_array_size(json_object_get(process->run, "devices"));
    FILE *out = open_memstream(&title, &length);
    if (!json_array_size(words)) fputs("a program ", out);
    for (size_t i = 0; i < json_array_size(words); i++)
        fprintf(out, "%s ", json_string_value(json_array_get(words, i)) ?: "?");
    if (devices > 1)
        fprintf(out, "on %zu GPUs", devices);
    else
        fprintf(out, "on %s", record_text(config_of_device(process->run, 0), "gpu.name", "an unnamed GPU"));
    if (processes->count > 1 && process->rank >= 0) fprintf(out, " (rank %lld)", process->rank);
    if (processes->count > 1 && process->rank < 0 && process->pid >= 0) fprintf(out, " (process %lld)", process->pid);
    fclose(out);
    return title;
}

void processes_free(struct processes *processes) {
    array_each (process, processes) json_decref(process->run);
    array_free(processes);
}

const json_t *config_of_device(const json_t *run, size_t device) {
    return json_array_get(json_object_get(run, "devices"), device) ?: json_object_get(run, "config");
}

bool power_is_estimated(const json_t *config) { return strcmp(record_text(config, "power.source", ""), "measured"); }

void collect_finding(json_t *findings, const char *type, const json_t *record) {
    if (!strcmp(type, "finding")) json_array_append(findings, (json_t *)record);
    if (strcmp(type, "finding_total")) return;
    for (size_t i = json_array_size(findings); i-- > 0;) {
        json_t *finding = json_array_get(findings, i);
        if (record_count(finding, "id") != record_count(record, "id") ||
            host_number(finding, "pid") != host_number(record, "pid") ||
            host_number(finding, "rank") != host_number(record, "rank"))
            continue;
        json_object_set(finding, "count", json_object_get(record, "count"));
        return;
    }
}

char *describe_finding(const json_t *finding) {
    const char *file = record_text(finding, "file", NULL), *kernel = record_text(finding, "kernel", NULL);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fprintf(out, "%s %s", record_text(finding, "check", "?"), record_text(finding, "severity", "error"));
    if (kernel) fprintf(out, " in %s", kernel);
    if (file) fprintf(out, " at %s:%lu", file, record_count(finding, "line"));
    fprintf(out, ": %s", record_text(finding, "message", record_text(finding, "kind", "?")));
    if (record_count(finding, "count") > 1) fprintf(out, " (%lu times)", record_count(finding, "count"));
    fclose(out);
    return text;
}
