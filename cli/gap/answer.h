// What the first screen says of two runs, in the terminal and in the report alike.
#pragma once

#include "cli/gap/overview.h"

// Each is the list's own.
typedef ARRAY(char *) sentences;
void sentences_free(sentences *list);
// Frees them.
json_t *sentences_value(sentences list);

// The verdict, and then what qualifies it.
sentences answer_of(const struct overview *overview);
// Likewise of one run alone.
sentences answer_on_run(const struct recording *run);
