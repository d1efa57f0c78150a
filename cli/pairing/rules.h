// What the user says on how to pair and group the kernels of two runs.
#pragma once

#include "cli/command.h"
#include "cli/pairing/namesakes.h"

#define STAGE_OPTION                                                                                                   \
    { "stage", "NAME=REGEX", "take the kernels or libraries that match as one stage; repeatable" }

struct stage {
    const char *option; // as it was typed
    char *name;
    regex_t kernels;
};

struct pairing_rules {
    const char *const *renames; // each is "NAME_IN_A=NAME_IN_B"
    size_t rename_count;
    ARRAY(struct stage) stages;
    regex_t kernels; // keeps the pairs in which a name matches
};

// From the values of --pair and --stage, and --kernel's or NULL. It says what is wrong and exits.
void read_rules_or_exit(struct pairing_rules *rules, const option_values *pairs, const option_values *stages,
                        const char *kernels);
void rules_free(struct pairing_rules *rules);
// Whether each rename names a kernel of the first run and of another, and each stage some kernel.
bool check_rules(const struct pairing_rules *rules, const struct recording *runs, size_t count, struct reason *why);

// Finds the kernels that a rename names, if each run has its own.
bool split_rename(const char *text, const struct recording *a, const struct recording *b, struct rename *rename);
// The first stage that takes the group, or NULL. So is it for no group.
const struct stage *stage_of(const struct pairing_rules *rules, const struct kernel_group *group);
