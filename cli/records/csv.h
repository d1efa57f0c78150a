// Writes CSV as in RFC 4180, in which text stays text when a spreadsheet opens it.
#pragma once

#include "base/util.h"

#include <stdio.h>

struct csv {
    FILE *out;
    bool row_has_begun;
};

// Text that a spreadsheet would take for a formula gets a leading apostrophe. NULL is an empty field.
void csv_text(struct csv *csv, const char *text);
// NaN is an empty field.
void csv_number(struct csv *csv, double number);
void csv_end_row(struct csv *csv);
