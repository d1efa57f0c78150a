// Reads a command line of nvcc as what to ask of clang.
#pragma once

#include "base/arena.h"
#include "base/array.h"

typedef ARRAY(const char *) word_list;

struct build {
    struct arena texts;
    word_list sources;
    word_list compiling, host, kernels; // options for both sides of a file, and for each alone
    word_list linking;                  // options, and the files that need no compiling, in order
    const char *ptxas;                  // options, as one text
    const char *output;
    const char *language;     // the ending that every source is taken to have, or NULL
    const char *architecture; // as sm_90
    bool only_compiles;
};

// Says what is wrong, if anything. Either way the build must be freed.
bool read_build(struct build *build, char **words);
void build_free(struct build *build);
// Frees the text, and gives a copy that lasts as long as the build.
const char *kept(struct build *build, char *text);
