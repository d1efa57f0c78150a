// The text that a kernel's instructions came from.
#pragma once

#include "device/code/kernel.h"
#include "ir/source.h"

// The user's own position of an instruction. NULL without line information, and for one that the compiler made up.
const struct ir_source *known_source(const struct exec_op *op);
// Opens PTX_FILE, or a file that the kernel's line information names. NULL if it cannot be read.
FILE *open_kernel_text(const struct tw_kernel *kernel, const char *name);
// Cuts the ending and any byte-order mark off a line of it.
const char *bare_line(char *line);
