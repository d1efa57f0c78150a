#include "cli/sweep/job.h"

#include "cli/command.h"
#include "cli/records/record_reader.h"
#include "cli/sweep/files.h"
#include "cli/sweep/study_file.h"
#include "cli/sweep/totals.h"
#include "device/config/text.h"
#include "device/output/records.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORK_FOLDER "work"

struct attempt {
    const json_t *job;
    struct arena arena;
    const char *draft;
    struct ending ending;
    struct totals totals;
    bool is_given_up;
    const char *failed_command; // the first, from the records
};

const char *own_executable(void) {
    static char path[PATH_MAX];
    return realpath("/proc/self/exe", path) ?: "/proc/self/exe";
}

static char *in_draft(struct attempt *attempt, const char *name) {
    return arena_format(&attempt->arena, "%s/%s", attempt->draft, name);
}

static bool open_draft(struct attempt *attempt, struct reason *why) {
    const char *folder = record_text(attempt->job, "folder", ""), *name = basename(folder);
    attempt->draft = arena_format(&attempt->arena, "%.*s" DRAFTS_FOLDER "/%s.%lx", (int)(name - folder), folder, name,
                                  unique_number());
    return make_folder(in_draft(attempt, WORK_FOLDER), why);
}

// The result will bear the fingerprint of the files as they were when the job was planned.
static bool inputs_are_unchanged(const json_t *job, struct reason *why) {
    size_t i = 0;
    const json_t *input = NULL;
    json_array_foreach (json_object_get(job, "inputs"), i, input) {
        const char *path = record_text(input, "path", "");
        uint64_t now = 0;
        if (!digest_path(path, SIZES_AND_TIMES, &now, why)) return false;
        if (now == strtoull(record_text(input, "stamp", ""), NULL, 16)) continue;
        if (!digest_path(path, CONTENTS, &now, why)) return false;
        if (now != strtoull(record_text(input, "digest", ""), NULL, 16))
            return because(why, "%s changed during the study; if it is the program's output, remove it", path);
    }
    return true;
}

static bool link_inputs(struct attempt *attempt, struct reason *why) {
    size_t i = 0;
    const json_t *input = NULL;
    json_array_foreach (json_object_get(attempt->job, "inputs"), i, input) {
        const char *name = record_text(input, "link", NULL);
        if (!name) continue;
        const char *link = arena_format(&attempt->arena, "%s/" WORK_FOLDER "/%s", attempt->draft, name);
        if (!make_folder(arena_format(&attempt->arena, "%.*s", (int)(basename(link) - link - 1), link), why))
            return false;
        // A folder is linked before the files in it, which then exist.
        if (access(link, F_OK) && symlink(record_text(input, "path", ""), link))
            return because(why, "cannot make the link %s: %m", link);
    }
    return true;
}

static void run_program(struct attempt *attempt) {
    size_t i = 0;
    const json_t *item = NULL;
    json_array_foreach (json_object_get(attempt->job, "variables"), i, item) putenv((char *)json_string_value(item));
    const json_t *command = json_object_get(attempt->job, "command");
    const char *start[] = {own_executable(), "run", "--stats", in_draft(attempt, STATS_FILE), "--"};
    char **words = ARENA_NEW(&attempt->arena, char *, COUNT_OF(start) + json_array_size(command) + 1);
    memcpy(words, start, sizeof start);
    json_array_foreach (command, i, item) words[COUNT_OF(start) + i] = (char *)json_string_value(item);
    attempt->ending = supervise(&(struct child){
        .words = words,
        .folder = in_draft(attempt, WORK_FOLDER),
        .output_paths = {in_draft(attempt, STDOUT_FILE), in_draft(attempt, STDERR_FILE)},
        .timeout_seconds = json_integer_value(json_object_get(attempt->job, "timeout_seconds")),
    });
}

static void add_record(void *context, const struct record *record) {
    struct attempt *attempt = context;
    const char *error = record_text(record->fields, "error", NULL);
    if (error && !attempt->failed_command)
        attempt->failed_command =
            arena_format(&attempt->arena, "%s: %s", record_text(record->fields, "kernel", record->type), error);
    if (!strcmp(record->type, "launch")) totals_add(&attempt->totals, record);
}

// Finds twinwarp's first error on the program's stderr, or else the program's own last line.
static bool said_error(struct attempt *attempt, struct reason *said) {
    static const char error_mark[] = "twinwarp: error: ";
    FILE *file = fopen(in_draft(attempt, STDERR_FILE), "re");
    const char *error = NULL;
    char line[sizeof said->text];
    *said->text = 0;
    for (bool in_summary = false; file && !error && fgets(line, sizeof line, file);) {
        in_summary = !strncmp(line, "twinwarp: ", strlen("twinwarp: ")) || (in_summary && *line == ' ');
        const char *text = trim(line);
        error = strstr(text, error_mark);
        if (error || (*text && !in_summary)) because(said, "%s", error ? error + strlen(error_mark) : text);
    }
    if (file) fclose(file);
    for (char *letter = said->text; *letter; letter++)
        if (iscntrl((unsigned char)*letter)) *letter = ' ';
    return error;
}

// Many programs ignore the errors of their GPU calls, so an exit status of 0 proves little.
static bool succeeded(struct attempt *attempt, struct reason *why) {
    int status = attempt->ending.status;
    if (attempt->ending.kind == NOT_RECORDED) return because(why, "cannot keep its output: %s", strerror(status));
    if (attempt->ending.kind == TIMED_OUT)
        return because(why, "it ran past timeout_seconds = %lld",
                       json_integer_value(json_object_get(attempt->job, "timeout_seconds")));
    struct reason said;
    bool has_error = said_error(attempt, &said);
    const char *colon = *said.text ? ": " : "";
    if (WIFSIGNALED(status))
        return because(why, "killed by signal %d (%s)%s%s", WTERMSIG(status), strsignal(WTERMSIG(status)), colon,
                       said.text);
    if (status) return because(why, "exit status %d%s%s", WEXITSTATUS(status), colon, said.text);
    if (has_error) return because(why, "%s", said.text);
    if (!read_records(in_draft(attempt, STATS_FILE), add_record, attempt, &said) || !attempt->totals.launches)
        return because(why, "the program launched no kernel");
    if (attempt->failed_command) return because(why, "%s", attempt->failed_command);
    return inputs_are_unchanged(attempt->job, why);
}

static void write_json(FILE *out, const void *value) {
    json_dumpf(value, out, JSON_COMPACT);
    fputc('\n', out);
}

// The cause is NULL for a run that succeeded.
static bool publish(struct attempt *attempt, const char *cause, struct reason *why) {
    const char *folder = record_text(attempt->job, "folder", "");
    const char *status = !cause ? "ok" : attempt->ending.kind == TIMED_OUT ? "timeout" : "failed";
    json_t *result = json_pack(
        "{si ss so* sO sO sO sI so* s{sf}}", "format", RESULT_FORMAT, "status", status, "cause",
        cause ? record_text_value(cause) : NULL, "fingerprint", json_object_get(attempt->job, "fingerprint"), "command",
        json_object_get(attempt->job, "command"), "variables", json_object_get(attempt->job, "variables"), "launches",
        (json_int_t)attempt->totals.launches, "metrics", cause ? NULL : totals_metrics(&attempt->totals), "host",
        "seconds", attempt->ending.seconds);
    rmdir(in_draft(attempt, WORK_FOLDER));
    bool ok = write_whole(in_draft(attempt, RESULT_FILE), write_json, result, why);
    json_decref(result);
    if (!ok || !rename(attempt->draft, folder)) return ok;
    // Where the file system has no locks, another sweep may have come first. One whole result replaces the other.
    if (errno == ENOTEMPTY || errno == EEXIST) {
        if (attempt->is_given_up && !access(arena_format(&attempt->arena, "%s/" RESULT_FILE, folder), F_OK))
            return true;
        const char *old = arena_format(&attempt->arena, "%s.old", attempt->draft);
        ok = !rename(folder, old) && !rename(attempt->draft, folder);
        remove_tree(old);
        if (ok) return true;
    }
    return because(why, "cannot make the folder %s: %m", folder);
}

static void close_attempt(struct attempt *attempt) {
    remove_tree(attempt->draft);
    totals_free(&attempt->totals);
    arena_free(&attempt->arena);
}

int job_run(const json_t *job) {
    sigset_t signals = awaited_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    struct attempt attempt = {.job = job};
    struct reason cause, why;
    bool has_result = open_draft(&attempt, &why);
    bool ok = has_result && inputs_are_unchanged(job, &cause) && link_inputs(&attempt, &cause);
    if (ok) run_program(&attempt);
    bool interrupted = attempt.ending.kind == INTERRUPTED;
    if (has_result && !interrupted)
        has_result = publish(&attempt, ok && succeeded(&attempt, &cause) ? NULL : cause.text, &why);
    if (!has_result) say_error("%s", why.text);
    close_attempt(&attempt);
    return has_result && !interrupted ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool job_has_succeeded(const json_t *job) {
    char *path = must_format("%s/" RESULT_FILE, record_text(job, "folder", ""));
    json_t *result = json_load_file(path, 0, NULL);
    bool is_good = !strcmp(record_text(result, "status", ""), "ok") &&
                   json_equal(json_object_get(result, "fingerprint"), json_object_get(job, "fingerprint"));
    json_decref(result);
    free(path);
    return is_good;
}

bool job_give_up(const json_t *job, bool timed_out, const char *cause, struct reason *why) {
    struct attempt attempt = {.job = job, .ending.kind = timed_out ? TIMED_OUT : EXITED, .is_given_up = true};
    bool ok = open_draft(&attempt, why) && publish(&attempt, cause, why);
    close_attempt(&attempt);
    return ok;
}
