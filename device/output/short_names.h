// Names that fit a table's column, and can still be told apart.
#pragma once

#include "base/arena.h"

enum { NAME_WIDTH = 48 }; // in bytes

// Replaces each name that is longer than that with one from the arena. Names that were the same stay so, and those
// that differed still do. A C++ name loses its namespaces, and then the words that other names have too.
void shorten_names(const char **names, size_t count, struct arena *arena);
