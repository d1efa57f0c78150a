// A kernel's name, taken apart so that two spellings of it can be recognised.
#pragma once

#include "base/arena.h"
#include "base/words.h"

// For "gmx::pmeSolveKernel_cuda<true, 4>":
struct name_parts {
    struct word scope;          // "gmx::"
    struct word own;            // "pmeSolveKernel_cuda"
    struct word arguments;      // "<true, 4>"
    const char *words;          // "pme solve": in lower case, without an API's name or the word "kernel"
    const char *argument_words; // "true 4"
    size_t word_count;
    bool names_api;
};

struct name_parts take_name_apart(struct arena *arena, const char *name);
