// What the checkers find. The first finding at a place is explained at once, and the others there are counted.
#pragma once

#include "device/observers/check/checks.h"

// `twinwarp run` names a file here, which each process with an error among its findings makes longer.
#define FINDINGS_VARIABLE "TWINWARP_FINDINGS_FILE"

struct finding_kind {
    enum check check;
    const char *name; // in the record
    const char *problem, *advice;
    bool is_note; // no error
};

// A thread at an instruction.
struct witness {
    const struct exec_op *op; // NULL for none
    const char *doing;        // such as "read"
    uint64_t block;
    unsigned thread;
};

struct finding {
    const struct finding_kind *kind;
    const struct observed_launch *launch; // NULL for what the host did
    struct witness at, other;
    enum ir_space space; // IR_GENERIC if there is no address
    uint64_t address, bytes;
    const char *detail; // or NULL
    uint64_t count;
    const char *other_kernel; // these two if the other witness is of another launch
    const struct exec_launch *other_exec;
};

void report_finding(const struct finding *finding);
struct witness witness_of(const struct observed_step *step, unsigned lane, const char *doing);
struct witness witness_of_fault(const struct exec_fault *fault, const char *doing);
// Calls back after each new finding of a kernel's has been explained.
void findings_notify(void (*notify)(const struct finding *finding));

// Writes the records and the summary. It must come after the checkers.
extern const struct observer findings_keeper;
