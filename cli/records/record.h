// One record of a statistics file. Its metrics and series are most of its text, and a tree of them would take most of
// a reader's time and memory, so they are kept out of the tree.
#pragma once

#include "base/array.h"
#include "base/words.h"

#include <jansson.h>

struct recorded_metric {
    const char *name; // lasts as long as the process
    uint32_t number;  // of the name, among all that have been read
    bool is_whole;
    double value;
};

struct record {
    const char *type;
    json_t *fields; // all but these two
    ARRAY(struct recorded_metric) metrics;
    struct word series; // the profile's, as unchecked JSON; it has no length if there is none
    ARRAY(char) rest;   // the text of the fields
    char *series_copy;
};

// Reuses the memory of a zeroed or earlier record. The text must outlast the result, and be followed by a NUL or
// another record. Returns whether it is an object with a type.
bool record_parse(struct record *record, const char *text, size_t length);
void record_free(struct record *record);
// 0 if it is absent.
double record_metric(const struct record *record, const char *name);
