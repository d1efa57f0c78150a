// A sample holds running totals, so dropping every other one halves the resolution and loses no count.
#include "device/observers/profile/profile.h"
#include "timing/chip.h"

#include <string.h>

enum { MOST_INTERVALS = 96, SHORTEST_INTERVAL_CYCLES = 200 };

static const struct {
    enum counter counter;
    const char *name;
} fields[] = {
    {WARP_INSTRUCTIONS, "instructions"}, {THREAD_INSTRUCTIONS, "thread_instructions"},
    {L1_SECTORS, "l1_sectors"},          {L1_HITS, "l1_hits"},
    {L2_SECTORS, "l2_sectors"},          {L2_HITS, "l2_hits"},
};

// A sample is its cycle, the fields, each SM's instructions, and each DRAM channel's busy cycles.
enum { CYCLE, FIRST_FIELD, FIRST_SM = FIRST_FIELD + COUNT_OF(fields) };

struct series {
    size_t first_channel, width; // in words
    size_t count;                // of samples: the launch's start, and then each interval's end
    uint64_t interval_cycles;
    ARRAY(uint64_t) samples;
    uint64_t latest[];
};

static uint64_t *sample_at(const struct series *series, size_t number) {
    return series->samples.items + number * series->width;
}

static void read_counters(struct series *series, const struct observed_launch *launch) {
    const struct chip *chip = launch->chip;
    uint64_t *sample = series->latest;
    memset(sample + FIRST_FIELD, 0, COUNT_OF(fields) * sizeof *sample);
    for (uint32_t i = 0; i < chip->sms_built; i++) {
        const struct residency *residency = chip->sms[i] ? chip->sms[i]->residencies[launch->grid->slot] : NULL;
        const uint64_t *own = residency ? residency->counters : NULL;
        if (!own || !own[WARP_INSTRUCTIONS]) continue;
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            sample[FIRST_FIELD + field] += own[fields[field].counter];
        sample[FIRST_SM + i] = own[WARP_INSTRUCTIONS];
    }
    for (uint32_t i = 0; i < chip->partition_count; i++) {
        const struct partition *partition = &chip->partitions[i];
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            sample[FIRST_FIELD + field] += partition->counters[launch->grid->slot][fields[field].counter];
        for (uint32_t side = 0; side < partition->sides; side++)
            sample[series->first_channel + i * partition->sides + side] =
                partition->channels[side].busy / TICKS_PER_CYCLE;
    }
}

static void keep_latest(struct series *series, uint64_t cycle) {
    size_t bytes = series->width * sizeof *series->latest;
    if (series->count > MOST_INTERVALS) {
        series->count = MOST_INTERVALS / 2 + 1;
        for (size_t i = 1; i < series->count; i++) memcpy(sample_at(series, i), sample_at(series, 2 * i), bytes);
        series->interval_cycles *= 2;
    }
    series->latest[CYCLE] = cycle;
    array_reserve(&series->samples, (series->count + 1) * series->width);
    memcpy(sample_at(series, series->count++), series->latest, bytes);
}

static void keep_if_due(struct series *series, uint64_t cycle) {
    if (cycle >= sample_at(series, series->count - 1)[CYCLE] + series->interval_cycles) keep_latest(series, cycle);
}

struct series *series_start(const struct observed_launch *launch) {
    const struct gpu_config *config = launch->chip->config;
    size_t first_channel = FIRST_SM + config->gpu_sms, width = first_channel + config->dram_channels;
    struct series *series = must_calloc(1, sizeof *series + width * sizeof *series->latest);
    *series = (struct series){first_channel, width, .interval_cycles = SHORTEST_INTERVAL_CYCLES};
    read_counters(series, launch);
    keep_latest(series, launch->start_cycle);
    return series;
}

void series_sample(struct series *series, const struct observed_launch *launch, uint64_t cycle) {
    if (launch->grid->last_figures && cycle > launch->grid->last_figures->cycle) return;
    keep_if_due(series, cycle - MIN(cycle, chip_epoch_cycles(launch->chip->config))); // which ends an idle stretch
    read_counters(series, launch);
    keep_if_due(series, cycle);
}

static json_t *increases(const struct series *series, size_t word) {
    json_t *values = json_array();
    for (size_t i = 1; i < series->count; i++)
        json_array_append_new(values,
                              json_integer((json_int_t)(sample_at(series, i)[word] - sample_at(series, i - 1)[word])));
    return values;
}

// Leaves out the units that did nothing.
static json_t *increases_by_unit(const struct series *series, size_t first, size_t end) {
    json_t *units = json_object();
    for (size_t word = first; word < end; word++) {
        if (series->latest[word] == sample_at(series, 0)[word]) continue;
        char key[24];
        snprintf(key, sizeof key, "%zu", word - first);
        json_object_set_new_nocheck(units, key, increases(series, word));
    }
    return units;
}

json_t *series_finish(struct series *series, const struct observed_launch *launch) {
    while (series->count > 1 && sample_at(series, series->count - 1)[CYCLE] >= launch->end_cycle) series->count--;
    keep_latest(series, launch->end_cycle);
    json_t *value = json_pack("{so}", "cycles", increases(series, CYCLE));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new_nocheck(value, fields[i].name, increases(series, FIRST_FIELD + i));
    json_object_set_new_nocheck(value, "sm_instructions", increases_by_unit(series, FIRST_SM, series->first_channel));
    json_object_set_new_nocheck(value, "dram_busy_cycles",
                                increases_by_unit(series, series->first_channel, series->width));
    array_free(&series->samples);
    free(series);
    return value;
}
