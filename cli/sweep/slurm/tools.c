#include "cli/sweep/slurm/tools.h"

#include "device/config/text.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPLY_SECONDS = 60, // Slurm's own limit on a message is 10 s by default
    TRIES = 3,
    RETRY_PAUSE_MS = 500,
};

// Reads back, and closes, a file that a child has written.
static char *contents_of(int file) {
    off_t size = MAX(lseek(file, 0, SEEK_END), 0);
    char *text = must_calloc(1, size + 1);
    if (pread(file, text, size, 0) != size) *text = 0;
    close(file);
    return text;
}

static void only_interrupt(int number) { (void)number; }

// Returns whether it ended in time.
static bool await_tool(pid_t child, int *status) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    alarm(REPLY_SECONDS);
    bool is_in_time = waitpid(child, status, 0) == child;
    alarm(0);
    if (is_in_time) return true;
    kill(child, SIGKILL);
    waitpid(child, status, 0);
    return false;
}

struct answer {
    char *output; // even after a failure; the caller frees it
    enum { ANSWERED, NOT_STARTED, COMPLAINED, CUT_OFF } kind;
};

static struct answer run_tool(const char *const *words, const char *folder, struct reason *why) {
    int output = memfd_create("stdout", MFD_CLOEXEC), errors = memfd_create("stderr", MFD_CLOEXEC), status = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    if (folder) posix_spawn_file_actions_addchdir_np(&actions, folder);
    pid_t child = 0;
    int error = posix_spawnp(&child, *words, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    bool is_late = !error && !await_tool(child, &status);
    char *text = contents_of(output), *complaint = contents_of(errors);
    if (error)
        because(why, "cannot run Slurm's %s: %s; use a machine from which jobs can be submitted", *words,
                strerror(error));
    else if (is_late)
        because(why, "%s gave no answer in %d s", *words, REPLY_SECONDS);
    else if (status)
        because(why, "%s failed: %s", *words, *complaint ? trim(complaint) : *text ? trim(text) : "it gave no cause");
    free(complaint);
    return (struct answer){text, error ? NOT_STARTED : WIFSIGNALED(status) ? CUT_OFF : status ? COMPLAINED : ANSWERED};
}

// For a command that changes nothing. Returns its output, for the caller to free, or NULL.
static char *output_of(const char *const *words, unsigned tries, struct reason *why) {
    for (;; usleep(1000 * RETRY_PAUSE_MS)) {
        struct answer answer = run_tool(words, NULL, why);
        if (answer.kind == ANSWERED) return answer.output;
        free(answer.output);
        if (answer.kind != COMPLAINED || !--tries) return NULL;
    }
}

bool slurm_read_limits(struct slurm_limits *limits, struct reason *why) {
    char *config = output_of((const char *[]){"scontrol", "show", "config", NULL}, TRIES, why);
    if (!config) return false;
    *limits = slurm_parse_limits(config);
    free(config);
    return limits->array_tasks || because(why, "this Slurm allows no job arrays: its MaxArraySize is 0");
}

// Slurm expands '%' in all of a log's path, also in a working folder that it adds, and cannot write a backslash there.
static const char *log_option(struct arena *arena, const char *folder) {
    if (strchr(folder, '\\')) return "--output=/dev/null";
    char *escaped = arena_alloc(arena, 2 * strlen(folder) + 1);
    for (char *end = escaped; *folder; *end++ = *folder++)
        if (*folder == '%') *end++ = '%';
    return arena_format(arena, "--output=%s/%%a.log", escaped);
}

static bool may_have_arrived(const char *complaint) {
    static const char *const signs[] = {"timed out", "timeout",    "time out",   "zero bytes", "receive",
                                        "recv",      "connection", "unexpected", "no cause"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(complaint, signs[i])) return true;
    return false;
}

enum slurm_answer slurm_submit(const char *folder, size_t tasks, unsigned cores, const texts *options,
                               struct slurm_job *job, struct reason *why) {
    // The first would make sbatch's status the tasks', and the second would take their messages from their logs.
    unsetenv("SBATCH_WAIT");
    unsetenv("SBATCH_ERROR");
    struct arena arena = {0};
    const char *own[] = {
        "--parsable",
        arena_format(&arena, "--array=0-%zu", tasks - 1),
        arena_format(&arena, "--job-name=%s", basename(folder)),
        log_option(&arena, folder),
        SLURM_SCRIPT,
        NULL,
    };
    const char **words = ARENA_NEW(&arena, const char *, 2 + options->count + COUNT_OF(own)), **end = words;
    *end++ = "sbatch";
    *end++ = arena_format(&arena, "--cpus-per-task=%u", cores);
    array_each (option, options) *end++ = *option;
    memcpy(end, own, sizeof own);
    struct answer answer = run_tool(words, folder, why);
    bool has_job = slurm_find_job(answer.output, job);
    free(answer.output);
    arena_free(&arena);
    if (answer.kind == ANSWERED && has_job) return SLURM_ACCEPTED;
    if (answer.kind == ANSWERED) because(why, "sbatch named no job");
    bool is_refused = answer.kind == NOT_STARTED || (answer.kind == COMPLAINED && !may_have_arrived(why->text));
    return is_refused && !has_job ? SLURM_REFUSED : SLURM_UNSURE;
}

static bool visit_reply(const char *const *words, unsigned tries, task_visitor *visit, void *context,
                        struct reason *why) {
    // A user's standing filters and formats would make running tasks look lost.
    for (char **variable = environ; *variable;) {
        char *name = strndup(*variable, strcspn(*variable, "="));
        bool is_standing = !strncmp(name, "SQUEUE_", strlen("SQUEUE_")) || !strncmp(name, "SACCT_", strlen("SACCT_"));
        variable = is_standing && getenv(name) && !unsetenv(name) ? environ : variable + 1;
        free(name);
    }
    setenv("SLURM_BITSTR_LEN", "0", true); // or long lists of tasks are cut
    char *output = output_of(words, tries, why);
    if (!output) return false;
    slurm_visit_tasks(output, visit, context);
    free(output);
    return true;
}

bool slurm_list_tasks(const char *arrays, const char *cluster, task_visitor *visit, void *context, struct reason *why) {
    const char *words[] = {"squeue",
                           "--noheader",
                           "--all",
                           "--array",
                           "--states=all",
                           "--format=%j %K %T",
                           "--name",
                           arrays,
                           *cluster ? "--clusters" : NULL,
                           cluster,
                           NULL};
    return visit_reply(words, TRIES, visit, context, why);
}

bool slurm_recall_tasks(const struct slurm_job *job, task_visitor *visit, void *context) {
    char number[24];
    snprintf(number, sizeof number, "%lu", job->number);
    const char *words[] = {"sacct",
                           "--noheader",
                           "--parsable2",
                           "--allocations",
                           "--format=JobName,JobID,State",
                           "--jobs",
                           number,
                           *job->cluster ? "--clusters" : NULL,
                           job->cluster,
                           NULL};
    struct reason why;
    return visit_reply(words, 1, visit, context, &why);
}
