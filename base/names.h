// A hash table from names to numbers. It keeps the callers' key pointers and copies no text. A zeroed table is empty.
#pragma once

#include "base/util.h"

#define NAME_ABSENT UINT32_MAX

struct names {
    struct name_slot *slots;
    size_t count, capacity;
};

uint64_t names_hash(const char *key, size_t length);
uint32_t names_find(const struct names *names, const char *key, size_t length);
// Adds the name or replaces its number. NAME_ABSENT hides it again.
void names_set(struct names *names, const char *key, size_t length, uint32_t number);
void names_free(struct names *names);
