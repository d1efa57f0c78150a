// What the readers of fat binaries, cubins and images share.
#pragma once

#include "device/code/fatbin/fatbin.h"

// Code up to this architecture is run on an older GPU too, for which a current nvcc may be unable to compile.
enum { NEWEST_IMPLEMENTED_ARCHITECTURE = 90 };

// unit.c
// Takes over the text.
void add_unit(struct device_code *code, char *text);
// Gives the last unit more options for ptxas, which beat those that it has.
void add_options(struct device_code *code, struct bytes options);
// Does to the last unit what the driver does to PTX that it compiles.
enum fatbin_status compile_just_in_time(struct device_code *code, struct target target, struct reason *why);

// cubin.c
struct cubin {
    struct elf elf;
    unsigned architecture, source_architecture; // the second is that of the PTX that it was made from, or 0
};

bool cubin_open(struct cubin *cubin, struct bytes file);
// The names stay in the cubin.
void cubin_read_usages(const struct cubin *cubin, struct tw_usages *usages);
// What ptxas was given, if it made the cubin from one file and is of CUDA 13 or later; else nothing.
struct bytes cubin_options(const struct cubin *cubin);
// Adds the PTX that it has kept, and tells whether there was any.
bool cubin_read_ptx(const struct cubin *cubin, struct device_code *code);
