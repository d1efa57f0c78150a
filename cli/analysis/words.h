// How the analysis says things to people.
#pragma once

#include "cli/analysis/measures.h"
#include "device/output/kernel_table.h"

enum unit { COUNT, RATIO, PERCENT, NANOSECONDS, BYTES, BYTES_PER_NS, WATTS, JOULES };

// Such as "1,024", "12.5%" or "4.19 MB"; "-" for NaN.
struct short_text format_quantity(double value, enum unit unit);
#define QUANTITY(value, unit) (format_quantity(value, unit).text)
// Such as "1.4×", with the digits that it takes not to read as 1.
struct short_text format_factor(double factor);
// B's value as a factor of A's. It is empty if they hardly differ, or if either is unknown or next to nothing.
struct short_text format_change(double a, double b);
// A difference, with its sign.
struct short_text format_gap(double value, enum unit unit);
// Such as "12", or "12 / 24" where the two runs' differ.
struct short_text format_counts(size_t a, size_t b);

extern const char *const resource_words[RESOURCE_COUNT];

// Each API has its own words for the same things.
struct dialect {
    const char *api, *block, *thread, *shared, *local;
};
const struct dialect *dialect_of(const char *api);
