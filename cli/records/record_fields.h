// What the fields of records mean, for all that read them.
#pragma once

#include "base/array.h"

#include <jansson.h>

// A record's text field, or `absent`.
const char *record_text(const json_t *record, const char *field, const char *absent);
// NaN if it is absent.
double record_number(const json_t *record, const char *field);
// 0 if it is absent.
uint64_t record_count(const json_t *record, const char *field);

// Several processes may write to one file, and their records then interleave.
struct process {
    json_t *run;          // NULL if the file has been filtered down to other records
    json_int_t pid, rank; // -1 for none
};
struct processes {
    ARRAY_FIELDS(struct process);
};

void processes_add(struct processes *processes, const json_t *run);
// The position of the process that wrote the record. It adds one that has no run record.
size_t process_of(struct processes *processes, const json_t *record);
// Such as "./app 100 on NVIDIA H100". If there are others, it adds the rank or process ID. The caller frees it.
char *process_title(const struct processes *processes, size_t number);
void processes_free(struct processes *processes);

// The keys of one of a run's GPUs, or NULL.
const json_t *config_of_device(const json_t *run, size_t device);
// Whether its power coefficients were not fitted to hardware.
bool power_is_estimated(const json_t *config);

// Adds a finding to the array, or corrects the count of one that is there. It ignores other types of record.
void collect_finding(json_t *findings, const char *type, const json_t *record);
// One line, with its place and count. The caller frees it.
char *describe_finding(const json_t *finding);
