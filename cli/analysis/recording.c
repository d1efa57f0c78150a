#include "cli/analysis/recording.h"

#include "device/output/records.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_UNPACKED = 256 };

static struct activity activity_of(struct recording *recording, const json_t *record) {
    return (struct activity){process_of(&recording->processes, record), record_count(record, "device"),
                             record_count(record, "queue"), record_number(record, "start_ns"),
                             record_number(record, "end_ns")};
}

static const char *kept(struct recording *recording, const char *text) {
    return text ? arena_string(&recording->texts, text, strlen(text)) : NULL;
}

static uint32_t find_group(struct recording *recording, const json_t *record, const json_t *run) {
    const json_t *config = config_of_device(run, record_count(record, "device"));
    bool timed = !strcmp(record_text(record, "mode", ""), "timing");
    for (unsigned variant = 0;; variant++) {
        char *key = must_format("%u %d %s %s %s", variant, timed, record_text(record, "api", ""),
                                record_text(record, "error", ""), record_text(record, "kernel", ""));
        uint32_t number = names_find(&recording->group_numbers, key, strlen(key));
        if (number == NAME_ABSENT) {
            names_set(&recording->group_numbers, kept(recording, key), strlen(key), recording->groups.count);
            array_push(&recording->groups, {.kernel = kept(recording, record_text(record, "kernel", "?")),
                                            .api = kept(recording, record_text(record, "api", "?")),
                                            .error = kept(recording, record_text(record, "error", NULL)),
                                            .library = kept(recording, record_text(record, "library", NULL)),
                                            .timed = timed,
                                            .config = config,
                                            .options = json_object_get(run, "options"),
                                            .longest.ns = -INFINITY});
        }
        free(key);
        if (number == NAME_ABSENT) return recording->groups.count - 1;
        const json_t *known = recording->groups.items[number].config;
        if (known == config || json_equal(known, config)) return number;
    }
}

static void add_numbers(json_t *sums, json_t *more) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (more, key, value) {
        if (json_is_object(value)) add_numbers(object_within(sums, key), value);
        if (!json_is_number(value)) continue;
        json_object_set_new(sums, key,
                            json_real(json_number_value(json_object_get(sums, key)) + json_number_value(value)));
    }
}

json_t *unpacked(const struct packed_json *packed) {
    return packed->tree ? json_incref(packed->tree) : json_loads(packed->text ?: "{}", 0, NULL);
}

static void pack_lines(struct recording *recording) {
    while (recording->unpacked.count) {
        struct packed_json *lines = &recording->groups.items[array_pop(&recording->unpacked)].lines;
        lines->text = json_dumps(lines->tree, JSON_COMPACT);
        json_decref(lines->tree);
        lines->tree = NULL;
    }
}

static void add_lines(struct recording *recording, struct kernel_group *group, const json_t *profile) {
    const char *listing = record_text(profile, "listing", NULL);
    if (!listing) return;
    if (!group->lines.tree) {
        if (recording->unpacked.count == MOST_UNPACKED) pack_lines(recording);
        array_push(&recording->unpacked, group - recording->groups.items);
        json_t *tree = unpacked(&group->lines);
        free(group->lines.text);
        group->lines = (struct packed_json){.tree = tree};
    }
    add_numbers(object_within(group->lines.tree, listing), json_object_get(profile, "lines"));
}

static void add_profile(struct recording *recording, const struct recorded_launch *launch,
                        const struct record *record) {
    struct kernel_group *group = &recording->groups.items[launch->group];
    add_lines(recording, group, json_object_get(record->fields, "profile"));
    double ns = launch->activity.end_ns - launch->activity.start_ns;
    if (ns <= group->longest.ns) return;
    free(group->longest.series);
    group->longest.series = record->series.length ? strndup(record->series.text, record->series.length) : NULL;
    group->longest.id = launch->id;
    group->longest.ns = ns;
}

static void add_listing(struct recording *recording, const json_t *record) {
    char *files = json_dumps(json_object_get(record, "files"), JSON_COMPACT);
    json_object_set_new(recording->listings, record_text(record, "id", ""), json_string(files));
    free(files);
}

static void add_launch(struct recording *recording, const struct record *whole) {
    const json_t *record = whole->fields;
    struct activity activity = activity_of(recording, record);
    const json_t *run = recording->processes.items[activity.process].run, *profile = json_object_get(record, "profile");
    struct recorded_launch *launch = array_add(&recording->launches);
    *launch = (struct recorded_launch){
        .activity = activity,
        .id = json_object_get(record, "id") ? record_count(record, "id") : recording->launches.count - 1,
        .group = find_group(recording, record, run),
        .rank = recording->processes.items[activity.process].rank,
        .results = json_incref(json_object_get(profile, "results")),
    };
    launch->metrics_hash = measure_launch(&launch->measures, whole, group_of(recording, launch)->config);
    if (recording->keeps_profiles) add_profile(recording, launch, whole);
}

static void add_transfer(struct recording *recording, const json_t *record, bool is_fill) {
    static const char *const directions[] = {"host-to-device", "device-to-host", "device-to-device", "peer-to-peer",
                                             "host-to-host"};
    const char *kind = is_fill ? "fill" : "copy";
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (!strcmp(record_text(record, "direction", ""), directions[i])) kind = directions[i];
    array_push(&recording->transfers, {activity_of(recording, record), kind, record_number(record, "bytes")});
}

static void add_record(void *context, const struct record *whole) {
    struct recording *recording = context;
    const char *type = whole->type;
    const json_t *record = whole->fields;
    if (!strcmp(type, "run")) processes_add(&recording->processes, record);
    if (!strcmp(type, "launch")) add_launch(recording, whole);
    if (!strcmp(type, "copy") || !strcmp(type, "fill")) add_transfer(recording, record, !strcmp(type, "fill"));
    if (!strcmp(type, "listing") && recording->keeps_profiles) add_listing(recording, record);
    collect_finding(recording->findings, type, record);
}

static int by_process_and_id(const void *left, const void *right) {
    const struct recorded_launch *a = left, *b = right;
    return COMPARE(a->rank, b->rank) ?: COMPARE(a->activity.process, b->activity.process) ?: COMPARE(a->id, b->id);
}

struct edge {
    struct recorded_launch *launch;
    double time;
    int step; // 1 at its start, -1 at its end
};

static int by_gpu_and_time(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    const struct activity *first = &a->launch->activity, *second = &b->launch->activity;
    return COMPARE(first->process, second->process) ?: COMPARE(first->device, second->device) ?: COMPARE(a->time, b->time);
}

// Sweeps each GPU's timeline with a clock that runs only while several launches do.
static void find_overlaps(struct recording *recording) {
    ARRAY(struct edge) edges = {0};
    array_each (launch, &recording->launches) {
        if (!group_of(recording, launch)->timed || !(launch->activity.end_ns > launch->activity.start_ns)) continue;
        array_push(&edges, {launch, launch->activity.start_ns, 1});
        array_push(&edges, {launch, launch->activity.end_ns, -1});
    }
    if (edges.count) qsort(edges.items, edges.count, sizeof *edges.items, by_gpu_and_time);
    double shared_ns = 0;
    int running = 0;
    array_each (edge, &edges) {
        if (running > 1) shared_ns += edge->time - edge[-1].time;
        edge->launch->measures.of[M_OVERLAP_NS] -= edge->step * shared_ns;
        running += edge->step;
    }
    array_free(&edges);
}

bool recording_load(struct recording *recording, const char *path, bool keeps_profiles, struct reason *why) {
    *recording = (struct recording){
        .path = path, .findings = json_array(), .listings = json_object(), .keeps_profiles = keeps_profiles};
    if (!read_records(path, add_record, recording, why)) return false;
    if (recording->launches.count)
        qsort(recording->launches.items, recording->launches.count, sizeof(struct recorded_launch), by_process_and_id);
    find_overlaps(recording);
    array_each (launch, &recording->launches)
        measures_add(&recording->groups.items[launch->group].total, &launch->measures);
    return true;
}

const char *caveat_of(const struct kernel_group *group) {
    if (group->library)
        return "This kernel is twinwarp's stand-in for a closed library, whose own would run differently.";
    bool has_power = isfinite(group->total.of[M_JOULES]);
    return has_power && power_is_estimated(group->config) ? "This GPU's power model was not fitted to hardware." : "";
}

void recording_free(struct recording *recording) {
    array_each (group, &recording->groups) {
        free(group->longest.series);
        free(group->lines.text);
        json_decref(group->lines.tree);
    }
    array_each (launch, &recording->launches) json_decref(launch->results);
    processes_free(&recording->processes);
    array_free(&recording->groups);
    array_free(&recording->launches);
    array_free(&recording->transfers);
    json_decref(recording->findings);
    json_decref(recording->listings);
    array_free(&recording->unpacked);
    arena_free(&recording->texts);
    names_free(&recording->group_numbers);
}
