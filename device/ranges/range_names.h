// A range's name as people know it. PyTorch adds to an operator's what is peculiar to one call, as in
// "aten::mm, seq = 3, op_id = 17".
#pragma once

#include "base/util.h"

#include <regex.h>

// Without such additions.
int range_name_length(const char *name);
// With them or without.
bool range_name_matches(const regex_t *pattern, const char *name);
