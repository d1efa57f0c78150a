// --profile adds to each launch's record where its time went, how it went over time, and what it wrote.
#pragma once

#include "device/observers/observer.h"

#include <jansson.h>

bool profile_attach(struct reason *why);

// Its parts.

// Where each instruction of a kernel stands in the text that the profile refers to.
struct listing {
    uint64_t kernel; // its serial
    char id[17];     // of the listing's record
    struct position {
        uint32_t file, line; // the first counts the listing's files
    } * positions;           // by program counter
};
// Writes the kernel's listing record when first asked.
const struct listing *listing_of(const struct tw_kernel *kernel);

// The launch's counters for each line that ran, keyed by "FILE:LINE".
json_t *lines_value(const struct observed_launch *launch, const struct listing *listing);

// Counters over the time of a timed launch, in a bounded number of intervals.
struct series *series_start(const struct observed_launch *launch);
void series_sample(struct series *series, const struct observed_launch *launch, uint64_t cycle);
json_t *series_finish(struct series *series, const struct observed_launch *launch);

// What numbers a store writes. Each is a bit, so that a buffer can gather those of its stores.
enum __attribute__((packed)) number_kind {
    ANY_NUMBERS = 0, // the kernel only moves them
    INTEGERS = 1,
    HALVES = 2,
    BFLOATS = 4,
    FLOATS = 8,
    DOUBLES = 16,
};
// By program counter, for the caller to free.
enum number_kind *find_stored_kinds(const struct ir_kernel *kernel);
// The floating-point numbers that a parameter is declared to point to, if that is known.
enum number_kind declared_kind(const struct tw_kernel *kernel, size_t parameter);

// The bytes of global memory that a launch writes. Each host thread notes its own.
struct written *written_start(unsigned workers);
void written_note(struct written *written, unsigned worker, const struct exec_span *span, enum number_kind kind);
// Adds to the profile a digest of those bytes in each allocation, as they are now.
void written_finish(struct written *written, const struct tw_launch *launch, json_t *profile);

struct stretch {
    uint64_t offset, bytes;
};
// Some stretches of an allocation, which were written with numbers of one kind.
struct written_buffer {
    const char *backing;
    ARRAY(struct stretch) stretches;
    uint64_t bytes;
    enum number_kind kind;
};
json_t *buffer_value(const struct written_buffer *buffer);
