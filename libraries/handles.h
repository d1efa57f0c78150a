// The objects that a library has given the program, so that a stale or wild pointer gets an error and is not followed.
#pragma once

#include "base/array.h"

#include <stdbool.h>

struct handles {
    const char *what; // for messages, such as "a generator"
    ARRAY(const void *) live;
};

void handles_add(struct handles *handles, const void *object);
void handles_remove(struct handles *handles, const void *object);
// Says so if it has not.
bool handles_have(const struct handles *handles, const void *object, const char *call);
