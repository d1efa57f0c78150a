// What a front end knows of a kernel's source, and the PTX does not say.
#pragma once

#include "device/code/module.h"

// The type of each parameter, such as "float4*". The list must last as long as the kernel.
EXPORT void tw_kernel_declare_types(struct tw_kernel *kernel, const char *const *types);

// Keeps a text that is in no file, for this run and later ones. It gives a name that no other text has, for the code's
// line information to use, and for the caller to free.
EXPORT char *tw_keep_source(const char *name, const char *text);
// Turns each such name in a message back into the one that was given.
EXPORT void tw_restore_source_names(char *message);
// NULL unless it is such a name, and its text is still there.
FILE *open_kept_source(const char *name);
