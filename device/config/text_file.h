// The files that users write by hand: configurations, studies and the debugger's commands.
#pragma once

#include "base/diag.h"

// Gives the text of a UTF-8 file for the caller to free, or NULL. Its byte-order marks are gone, and its no-break
// spaces are plain ones unless they stand in quotes. `kind` names the file in a message, as "study".
char *read_text_file(const char *path, const char *kind, struct reason *why);
