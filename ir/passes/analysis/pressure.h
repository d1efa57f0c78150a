// How many rows are in use at each instruction. It is a tree, so that a long lifetime costs no more than a short one.
#pragma once

#include "base/util.h"

struct pressure {
    size_t leaves; // a power of two
    struct pressure_node {
        int added; // to all instructions below it
        int most;  // among them, leaving out what the nodes above add
    } * nodes;     // the root is at 1, and the children of n at 2 n and 2 n + 1
};

// `changes` holds the difference of each instruction's rows from those of the one before. The caller frees `nodes`.
struct pressure pressure_create(const int *changes, size_t count);
// These take the instructions from `first` up to `end`.
bool pressure_exceeds(const struct pressure *pressure, size_t first, size_t end, int rows);
void pressure_add(struct pressure *pressure, size_t first, size_t end, int rows);
