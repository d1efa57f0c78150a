// Submits runs as Slurm arrays, as many at a time as the cluster takes.
#include "cli/sweep/files.h"
#include "cli/sweep/job.h"
#include "cli/sweep/slurm/batch.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { SLOWEST_POLL_SECONDS = 30 };

struct submission {
    struct plan *plan;
    const char *folder;
    ARRAY(size_t) runs;
};

static void write_jobs(FILE *out, const void *context) {
    const struct submission *submission = context;
    array_each (run, &submission->runs) {
        json_t *job = plan_start(submission->plan, *run, submission->plan->study.threads ?: 1);
        json_dumpf(job, out, JSON_COMPACT);
        fputc('\n', out);
        json_decref(job);
    }
}

static void write_script(FILE *out, const void *context) {
    const struct submission *submission = context;
    struct arena *arena = &submission->plan->study.arena;
    fprintf(out, "#!/bin/sh\nexec %s sweep --task %s\n", shell_quoted(arena, own_executable()),
            shell_quoted(arena, submission->folder));
}

static bool is_wanted(const struct run *run) { return run->state != RUN_OK && !is_under_way(run) && !run->attempted; }

static size_t count_wanted(const struct plan *plan) {
    size_t count = 0;
    for (size_t run = 0; run < plan->study.run_count; run++) count += is_wanted(&plan->runs[run]);
    return count;
}

static void say_submitted(const struct slurm *slurm, size_t count, uint64_t job) {
    tally_clear(slurm->tally);
    if (job)
        say_note("submitted %zu run%s as the Slurm array %lu", count, count == 1 ? "" : "s", job);
    else
        say_note("submitted %zu run%s, although sbatch did not say so", count, count == 1 ? "" : "s");
}

// Unless sbatch accepts it, the queue decides whether Slurm has the array. If that does not answer either, the array's
// folder stays for the next sweep, since another submission might do its runs twice.
static enum slurm_answer hand_over(struct slurm *slurm, const struct submission *submission, struct reason *why) {
    const struct study *study = &slurm->plan->study;
    struct slurm_job job = {0};
    enum slurm_answer answer =
        slurm_submit(submission->folder, submission->runs.count, study->threads ?: 1, &study->slurm.options, &job, why);
    array_push(&slurm->batches, batch_load(slurm->plan, submission->folder));
    struct batch *batch = &array_last(&slurm->batches);
    batch->job = job;
    batch->is_refused = answer == SLURM_REFUSED;
    batch_note_under_way(batch);
    if (answer == SLURM_ACCEPTED) batch_note_taken(batch);
    struct reason cause;
    size_t doubts = 0;
    if (answer == SLURM_REFUSED && !slurm_refresh(slurm, &doubts, &cause)) {
        batch_free(&array_pop(&slurm->batches));
        return SLURM_REFUSED;
    }
    if (answer == SLURM_UNSURE && !slurm_settle(slurm, &cause)) {
        struct reason said = *why;
        because(why, "%s\n%s\nSlurm may have the runs; run this again to find out", said.text, cause.text);
        return SLURM_UNSURE;
    }
    if (!slurm->plan->runs[submission->runs.items[0]].attempted) return SLURM_REFUSED;
    say_submitted(slurm, submission->runs.count, job.number);
    return SLURM_ACCEPTED;
}

static enum slurm_answer submit(struct slurm *slurm, size_t count, struct reason *why) {
    struct plan *plan = slurm->plan;
    struct study *study = &plan->study;
    const char *folder =
        arena_format(&study->arena, "%s/" BATCHES_FOLDER "/" BATCH_PREFIX "%lx", plan->runs_folder, unique_number());
    struct submission submission = {.plan = plan, .folder = folder};
    for (size_t i = 0; i < study->run_count && submission.runs.count < count; i++)
        if (is_wanted(&plan->runs[plan_nth(plan, i)])) array_push(&submission.runs, plan_nth(plan, i));
    bool ok = make_folder(folder, why) &&
              write_whole(arena_format(&study->arena, "%s/" SLURM_SCRIPT, folder), write_script, &submission, why) &&
              write_whole(arena_format(&study->arena, "%s/" JOBS_FILE, folder), write_jobs, &submission, why);
    enum slurm_answer answer = ok ? hand_over(slurm, &submission, why) : SLURM_REFUSED;
    if (answer == SLURM_REFUSED) {
        remove_tree(folder);
        array_each (run, &submission.runs) {
            plan->runs[*run].attempted = false;
            plan_read_result(plan, *run);
        }
    }
    array_free(&submission.runs);
    return answer;
}

static size_t count_under_way(const struct plan *plan) {
    return plan_count(plan, RUN_QUEUED) + plan_count(plan, RUN_RUNNING);
}

// A refusal while others of our jobs are queued may be a limit on their number, which `room` then remembers.
static bool fill_queue(struct slurm *slurm, size_t array_tasks, size_t *room, struct reason *why) {
    for (size_t count = 0; (count = count_wanted(slurm->plan));) {
        // Half the room, so that the next array is queued before this one has drained.
        size_t queued = count_under_way(slurm->plan);
        if (queued + count > *room) count = MIN(count, MAX(*room / 2, 1));
        count = MIN(count, array_tasks);
        if (queued + count > *room) break;
        struct reason cause;
        enum slurm_answer answer = submit(slurm, count, &cause);
        if (answer == SLURM_ACCEPTED) continue;
        const struct study *study = &slurm->plan->study;
        if (answer == SLURM_UNSURE || (!queued && !study->slurm.line)) return because(why, "%s", cause.text);
        if (!queued) return because(why, "%s:%u: %s", study->path, study->slurm.line, cause.text);
        say_warning("%s\nThe rest will be submitted as jobs end.", cause.text);
        *room = queued;
    }
    return true;
}

static bool await_change(struct slurm *slurm, struct reason *why) {
    for (double since = seconds_now();;) {
        // A short study is noticed soon, and a long one spares the controller.
        double pause = fmin(0.5 + (seconds_now() - slurm->tally->started) / 20, SLOWEST_POLL_SECONDS);
        usleep((useconds_t)(pause * 1e6));
        size_t doubts = 0;
        if (slurm_refresh(slurm, &doubts, why)) return true;
        if (seconds_now() - since > OUTAGE_SECONDS) return false;
    }
}

bool slurm_run(struct slurm *slurm, bool wait, struct reason *why) {
    struct plan *plan = slurm->plan;
    struct tally tally = tally_start(plan->study.run_count - plan_count(plan, RUN_OK));
    struct slurm_limits limits = {0};
    if (!tally.total) return true;
    if (!slurm_read_limits(&limits, why)) return false;
    // MaxJobCount is for all of the cluster's users together.
    size_t room = plan->study.slurm.max_queued ?: MAX(limits.jobs / 2, 1);
    slurm->tally = &tally;
    bool ok = fill_queue(slurm, limits.array_tasks, &room, why);
    if (ok && wait) say_note("waiting for Slurm. The jobs go on if you interrupt; run this again to pick them up");
    while (ok && wait && count_under_way(plan)) {
        if (tally.on_terminal) tally_show(&tally);
        ok = await_change(slurm, why) && fill_queue(slurm, limits.array_tasks, &room, why);
    }
    tally_clear(&tally);
    slurm->tally = NULL;
    return ok;
}
