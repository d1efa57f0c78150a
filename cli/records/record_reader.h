// Reads a statistics file, plain or compressed, one record at a time.
#pragma once

#include "base/diag.h"
#include "cli/records/record.h"
#include "cli/records/record_fields.h"

// `record` is valid only during the call, but the visitor may take a reference to its fields.
typedef void record_visitor(void *context, const struct record *record);

// Warns of lines that are cut or damaged, and goes on. Fails for a file that is unreadable, empty, foreign or newer.
bool read_records(const char *path, record_visitor *visit, void *context, struct reason *why);
