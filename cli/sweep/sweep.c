#include "cli/command.h"
#include "cli/sweep/files.h"
#include "cli/sweep/job.h"
#include "cli/sweep/outcome.h"
#include "cli/sweep/runner.h"
#include "device/config/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    OPTION_JOBS,
    OPTION_OUTPUT,
    OPTION_SLURM,
    OPTION_NO_WAIT,
    OPTION_DRY_RUN,
    OPTION_STATUS,
    OPTION_COLLECT,
    OPTION_TASK
};
enum { MAX_JOBS = 4096, MAX_LISTED = 20, EXIT_SIGNALLED = 128 };

static char *beside_runs(struct plan *plan, const char *name) {
    return arena_format(&plan->study.arena, "%s/runs/%s", plan->study.results, name);
}

// Held until this process and its workers have ended. Where a file system has no locks, two sweeps may do a run twice,
// but harm nothing. `is_alone` tells which.
static bool lock_results(struct plan *plan, bool *is_alone, struct reason *why) {
    if (!make_folder(beside_runs(plan, "."), why)) return false;
    int lock = open(beside_runs(plan, ".lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) return because(why, "cannot write in %s: %m; name another folder with --output", plan->study.results);
    *is_alone = !flock(lock, LOCK_EX | LOCK_NB);
    if (*is_alone || errno != EWOULDBLOCK) return true;
    say_note("waiting for another sweep that is using %s", plan->study.results);
    *is_alone = !flock(lock, LOCK_EX);
    return true;
}

// While a sweep holds the lock, each draft is a run in tally.
static void mark_local_runs(struct plan *plan) {
    int lock = open(beside_runs(plan, ".lock"), O_RDONLY | O_CLOEXEC);
    if (lock < 0) return;
    DIR *drafts = flock(lock, LOCK_SH | LOCK_NB) ? opendir(beside_runs(plan, DRAFTS_FOLDER)) : NULL;
    close(lock);
    if (!drafts) return;
    for (const struct dirent *draft = NULL; (draft = readdir(drafts));) {
        const char *name = draft->d_name, *dot = strrchr(name, '.');
        uint32_t run = dot ? names_find(&plan->runs_by_name, name, dot - name) : NAME_ABSENT;
        if (run != NAME_ABSENT && plan->runs[run].state == RUN_MISSING) plan->runs[run].state = RUN_RUNNING;
    }
    closedir(drafts);
}

static void print_counts(const struct plan *plan, FILE *out) {
    const char *separator = ": ";
    fprintf(out, "%zu run%s", plan->study.run_count, plan->study.run_count == 1 ? "" : "s");
    for (enum run_state state = 0; state < RUN_STATE_COUNT; state++) {
        size_t count = plan_count(plan, state);
        if (count) fprintf(out, "%s%zu %s", separator, count, run_state_names[state]);
        if (count) separator = ", ";
    }
    fputc('\n', out);
}

static void print_run(const struct plan *plan, size_t number) {
    const struct run *run = &plan->runs[number];
    char *label = run_label(plan, number);
    printf("%-8s %s%s%s\n", run_state_names[run->state], label, run->cause ? ": " : "", run->cause ?: "");
    free(label);
}

static void print_plan(struct plan *plan) {
    const struct axis *programs = &plan->study.axes.items[AXIS_PROGRAM];
    for (size_t run = 0; run < plan->study.run_count; run++) {
        if (run % programs->stride == 0) {
            printf("# %s =", axis_value(programs, run));
            array_each (word, &plan->study.programs.items[axis_index(programs, run)].words)
                printf(" %s", shell_quoted(&plan->study.arena, *word));
            putchar('\n');
        }
        print_run(plan, run);
    }
    print_counts(plan, stdout);
}

static void print_status(const struct plan *plan) {
    static const enum run_state listed[] = {RUN_FAILED, RUN_TIMEOUT, RUN_RUNNING, RUN_STALE};
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        enum run_state state = listed[i];
        size_t count = 0;
        for (size_t run = 0; run < plan->study.run_count; run++)
            if (plan->runs[run].state == state && count++ < MAX_LISTED) print_run(plan, run);
        if (count > MAX_LISTED) printf("%-8s and %zu more\n", run_state_names[state], count - MAX_LISTED);
    }
    print_counts(plan, stdout);
}

static void say_what_is_stale(const struct plan *plan) {
    for (size_t run = 0; run < plan->study.run_count; run++) {
        if (plan->runs[run].state != RUN_STALE) continue;
        char *label = run_label(plan, run);
        say_note("stale results will be replaced; for %s, %s", label, plan->runs[run].cause);
        free(label);
        return;
    }
}

static int collect(struct plan *plan, struct reason *why) {
    const char *table = arena_format(&plan->study.arena, "%s/" TABLE_FILE, plan->study.results);
    const char *page = arena_format(&plan->study.arena, "%s/" PAGE_FILE, plan->study.results);
    fputs("twinwarp: ", stderr);
    print_counts(plan, stderr);
    if (!write_table(plan, table, why) || !write_page(plan, page, why)) return EXIT_FAILURE;
    say_note("wrote %s and %s", table, basename(page));
    return plan_count(plan, RUN_OK) == plan->study.run_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Each of these returns the exit status, and leaves `why` empty unless there is more to say.

static int run_here(struct plan *plan, unsigned jobs, struct reason *why) {
    size_t in_slurm = plan_count(plan, RUN_QUEUED) + plan_count(plan, RUN_RUNNING);
    if (in_slurm) {
        because(why, "Slurm still has %zu of the runs; wait for them with --slurm, or end them with scancel", in_slurm);
        return EXIT_FAILURE;
    }
    int stopped_by = run_locally(plan, jobs);
    if (stopped_by) say_note("interrupted; run the study again to go on");
    int status = collect(plan, why);
    return stopped_by ? EXIT_SIGNALLED + stopped_by : status;
}

static int run_on_slurm(struct slurm *slurm, bool wait, struct reason *why) {
    struct reason cause;
    if (!slurm_run(slurm, wait, &cause)) {
        *why = cause;
        return EXIT_FAILURE;
    }
    if (wait || plan_count(slurm->plan, RUN_OK) == slurm->plan->study.run_count) return collect(slurm->plan, why);
    fputs("twinwarp: ", stderr);
    print_counts(slurm->plan, stderr);
    say_note("--status tells how far they are, and running this again submits what is missing and collects");
    return EXIT_SUCCESS;
}

static int act(struct plan *plan, const char *const *options, unsigned jobs, struct reason *why) {
    bool runs = !options[OPTION_DRY_RUN] && !options[OPTION_STATUS] && !options[OPTION_COLLECT], is_alone = false;
    if (runs && !lock_results(plan, &is_alone, why)) return EXIT_FAILURE;
    plan_load(plan);
    struct slurm slurm;
    int status = slurm_open(&slurm, plan, runs, why) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!status && runs) {
        if (is_alone && !slurm.batches.count) remove_tree(beside_runs(plan, DRAFTS_FOLDER));
        fputs("twinwarp: ", stderr);
        print_counts(plan, stderr);
        say_what_is_stale(plan);
        status =
            options[OPTION_SLURM] ? run_on_slurm(&slurm, !options[OPTION_NO_WAIT], why) : run_here(plan, jobs, why);
    } else if (!status) {
        mark_local_runs(plan);
        if (options[OPTION_DRY_RUN]) print_plan(plan);
        if (options[OPTION_STATUS]) print_status(plan);
        if (options[OPTION_COLLECT]) status = make_folder(plan->study.results, why) ? collect(plan, why) : EXIT_FAILURE;
    }
    slurm_close(&slurm);
    return status;
}

static bool check_options(const char *const *options, uint64_t *jobs, struct reason *why) {
    if (options[OPTION_JOBS] && !(parse_whole(options[OPTION_JOBS], jobs) && *jobs && *jobs <= MAX_JOBS))
        return because(why, "--jobs is '%s'; use a whole number from 1 to %d", options[OPTION_JOBS], MAX_JOBS);
    if (options[OPTION_JOBS] && options[OPTION_SLURM])
        return because(why, "--jobs is for this machine; with --slurm, set max_queued under [slurm]");
    if (options[OPTION_NO_WAIT] && !options[OPTION_SLURM]) return because(why, "--no-wait needs --slurm");
    return true;
}

static int sweep(const struct arguments *arguments) {
    const char *const *options = arguments->values;
    signal(SIGCHLD, SIG_DFL);
    if (options[OPTION_TASK]) return slurm_task(arguments->operands[0]);
    struct plan plan = {0};
    struct reason why;
    uint64_t jobs = 0;
    int status = EXIT_USAGE;
    if (check_options(options, &jobs, &why) &&
        study_load(&plan.study, arguments->operands[0], options[OPTION_OUTPUT], &why)) {
        *why.text = 0;
        status = act(&plan, options, jobs, &why);
    }
    if (*why.text) say_error("%s", why.text);
    plan_free(&plan);
    return status;
}

const struct cli_command sweep_command = {
    .name = "sweep",
    .summary = "run every combination of programs, GPUs and keys, here or on Slurm",
    .operands = "STUDY",
    .details = "Does the runs of a study that have no good result yet, each in its own folder, and writes results.csv\n"
               "and results.html. The exit status is 1 unless every run is ok. A study is a file such as:\n\n"
               "  [programs]\n"
               "  small = ./app 1000\n"
               "  [keys]\n"
               "  gpu.sms = 16, 32, 64",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        {
            [OPTION_JOBS] = {"jobs", "N", "runs at a time; default, one for each core"},
            [OPTION_OUTPUT] = {"output", "FOLDER", "where the results are; default NAME.results beside NAME.ini"},
            [OPTION_SLURM] = {"slurm", NULL, "submit the runs as Slurm job arrays, and wait for them"},
            [OPTION_NO_WAIT] = {"no-wait", NULL, "with --slurm, return once they are submitted"},
            [OPTION_DRY_RUN] = {"dry-run", NULL, "check the study and list its runs; change nothing"},
            [OPTION_STATUS] = {"status", NULL, "tell how far the runs are, and why any failed; change nothing"},
            [OPTION_COLLECT] = {"collect", NULL, "write the table and the page from the results so far; run nothing"},
            [OPTION_TASK] = {"task", NULL, NULL},
        },
    .short_forms = {[OPTION_OUTPUT] = "-o"},
    .run = sweep,
};
