// Tells the user's own source from the headers that were inlined into it.
#pragma once

#include "ir/ir.h"

// What stands for the source of code that has no line information: its PTX. One of several units has a number too.
#define PTX_FILE "<ptx>"
const char *ir_unit_name(struct arena *arena, size_t unit, size_t count);

// The innermost position of an instruction that is not in a header of the system, the CUDA toolkit or Triton, or else
// its outermost. NULL without line information.
const struct ir_source *ir_own_source(const struct ir_inst *inst);
