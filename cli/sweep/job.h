// A job is all that one run needs, as JSON, so that a node of a cluster can do it without reading the study again.
// It works in a folder of its own among the drafts, which becomes the run's folder in one rename when it has ended.
#pragma once

#include "base/diag.h"

#include <jansson.h>
#include <signal.h>

enum { RESULT_FORMAT = 1 };
#define RESULT_FILE "result.json"
#define STATS_FILE "stats.jsonl"
#define STDOUT_FILE "stdout.txt"
#define STDERR_FILE "stderr.txt"
// Beside the runs' folders.
#define DRAFTS_FOLDER ".unfinished"

// Takes the process over. Returns its exit status: 0 if it left a result, whether or not the program failed.
int job_run(const json_t *job);
// Whether its folder holds a good result of this very job.
bool job_has_succeeded(const json_t *job);
// Leaves a failed result for a job that ended without one, unless one has come since.
bool job_give_up(const json_t *job, bool timed_out, const char *cause, struct reason *why);

// The path of the running `twinwarp`.
const char *own_executable(void);

// process.c

struct child {
    char **words;
    const char *folder;          // to run in
    const char *output_paths[2]; // for stdout and stderr
    uint64_t timeout_seconds;    // 0 for none
};

struct ending {
    enum { EXITED, TIMED_OUT, INTERRUPTED, NOT_RECORDED } kind;
    int status; // of wait(), or an errno for NOT_RECORDED
    double seconds;
};

// SIGCHLD, and the signals that ask a sweep to stop unless they are ignored. The caller blocks them.
sigset_t awaited_signals(void);
// Nothing of the process's group outlives the call.
struct ending supervise(const struct child *process);
double seconds_now(void);
