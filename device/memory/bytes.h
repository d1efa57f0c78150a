// Moves and clears bytes so that memory which holds only zeros takes none of the host's.
#pragma once

#include "base/util.h"

// A place that is `discardable` is ours to give back to the host: see memory_discard.
void clear_bytes(char *to, uint64_t bytes, bool discardable);
// The two may overlap.
void move_bytes(char *to, const char *from, uint64_t bytes, bool discardable);
// Writes no page that has those bytes already, so that it may be read-only.
void update_bytes(char *to, const char *from, uint64_t bytes);
