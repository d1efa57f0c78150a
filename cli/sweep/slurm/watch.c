// Follows the arrays that Slurm has. One reply proves little: it may be late or empty, a task that seems to have ended
// may be requeued, and its result may not show on this machine yet. So a task without a result is given up only when
// Slurm says that it has ended for good, or after a while of doubt.
#include "cli/sweep/files.h"
#include "cli/sweep/job.h"
#include "cli/sweep/slurm/batch.h"
#include "device/config/text.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

enum {
    DOUBTFUL_REPLIES = 4,
    DOUBT_PAUSE_MS = 300,    // after the first of those, and so much longer after each
    LONGEST_PAUSE_MS = 3000, // likewise
    DOUBT_SECONDS = 20,      // for a busy controller to list an array, or to requeue a task
    FILE_DELAY_SECONDS = 90, // for a network file system to show another machine's files
};

struct reply {
    struct slurm *slurm;
    struct names batches; // by name
    bool is_from_accounts;
};

// A task may be listed several times, and then the state that leaves the most hope counts.
static void note_state(void *context, const char *array, struct slurm_tasks tasks, const char *state) {
    struct reply *reply = context;
    uint32_t number = names_find(&reply->batches, array, strlen(array));
    if (number == NAME_ABSENT) return;
    struct batch *batch = &reply->slurm->batches.items[number];
    enum slurm_phase phase = slurm_phase_of(state);
    batch->is_listed |= !reply->is_from_accounts;
    batch->is_under_way |= !reply->is_from_accounts && phase >= SLURM_QUEUED;
    for (size_t index = tasks.first; index <= tasks.last && index < batch->tasks.count; index += tasks.step) {
        struct task *task = &batch->tasks.items[index];
        if (phase <= task->phase || (task->phase && task->is_from_accounts != reply->is_from_accounts)) continue;
        task->phase = phase;
        task->is_from_accounts = reply->is_from_accounts;
        snprintf(task->state, sizeof task->state, "%s", state);
    }
}

static bool lacks_result(const struct slurm *slurm, const struct task *task) {
    return !task->is_accounted && task->run != NAME_ABSENT && !plan_has_result(slurm->plan, task->run);
}

static bool has_unexplained_task(const struct slurm *slurm, const struct batch *batch) {
    array_each (task, &batch->tasks)
        if (!task->phase && lacks_result(slurm, task)) return true;
    return false;
}

// Asks about this batch and the later ones of its cluster, unless an earlier one has done that.
static bool ask_queue(struct reply *reply, const struct batch *first, struct reason *why) {
    char *names = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&names, &length);
    array_each (batch, &reply->slurm->batches) {
        if (strcmp(batch->job.cluster, first->job.cluster)) continue;
        if (batch < first) break;
        fprintf(out, "%s%s", batch > first ? "," : "", basename(batch->folder));
    }
    fclose(out);
    bool ok = !length || slurm_list_tasks(names, first->job.cluster, note_state, reply, why);
    free(names);
    return ok;
}

static bool ask(struct slurm *slurm, struct reason *why) {
    struct reply reply = {.slurm = slurm};
    array_each (batch, &slurm->batches) {
        const char *name = basename(batch->folder);
        names_set(&reply.batches, name, strlen(name), batch - slurm->batches.items);
        batch->is_listed = batch->is_under_way = false;
        array_each (task, &batch->tasks) task->phase = SLURM_UNLISTED, *task->state = 0;
    }
    bool is_answered = true, needs_answer = false;
    array_each (batch, &slurm->batches) is_answered = is_answered && ask_queue(&reply, batch, why);
    reply.is_from_accounts = true;
    array_each (batch, &slurm->batches) {
        if (!has_unexplained_task(slurm, batch)) continue;
        needs_answer = true;
        if (is_answered && batch->job.number && !slurm->lacks_accounts)
            slurm->lacks_accounts = !slurm_recall_tasks(&batch->job, note_state, &reply);
    }
    names_free(&reply.batches);
    return is_answered || !needs_answer;
}

// A task's log is empty unless the task, or Slurm as it ended the task, had something to say.
static const char *cause_of_loss(struct arena *arena, const struct batch *batch, const struct task *task) {
    FILE *log = fopen(arena_format(arena, "%s/%zu.log", batch->folder, (size_t)(task - batch->tasks.items)), "re");
    struct reason last = {""};
    for (char line[sizeof last.text]; log && fgets(line, sizeof line, log);)
        if (*trim(line)) because(&last, ": %s", trim(line));
    if (log) fclose(log);
    bool has_word = task->phase && task->phase < SLURM_QUEUED;
    return arena_format(arena, "its Slurm job ended%s%s without a result%s", has_word ? " as " : "",
                        has_word ? task->state : "", last.text);
}

static void record_loss(struct slurm *slurm, const struct batch *batch, const struct task *task) {
    struct run *run = &slurm->plan->runs[task->run];
    json_t *job = plan_job(slurm->plan, task->run, 1);
    // The loss of a job for an older program says nothing about this one.
    if (json_equal(task->fingerprint, json_object_get(job, "fingerprint"))) {
        run->cause = cause_of_loss(&slurm->plan->study.arena, batch, task);
        run->state = !strcmp(task->state, "TIMEOUT") || strstr(run->cause, "TIME LIMIT") ? RUN_TIMEOUT : RUN_FAILED;
        struct reason why;
        if (slurm->may_write && !job_give_up(job, run->state == RUN_TIMEOUT, run->cause, &why))
            say_warning("%s", why.text);
        if (slurm->may_write && plan_has_result(slurm->plan, task->run)) plan_read_result(slurm->plan, task->run);
    }
    json_decref(job);
}

enum prospect { HAS_ENDED, IS_DOUBTFUL, IS_UNDER_WAY };

// For a task that has no result, and that the queue does not have under way.
static enum prospect prospect_of(const struct batch *batch, struct task *task) {
    if (!task->doubts++) task->doubted_since = seconds_now();
    double seconds = seconds_now() - task->doubted_since;
    bool is_unlisted = !task->phase || task->is_from_accounts;
    if (is_unlisted && batch_task_is_running(batch, task - batch->tasks.items)) task->phase = SLURM_RUNNING;
    // The accounts and a lock can both outlast a task.
    if (task->phase >= SLURM_QUEUED) return seconds < OUTAGE_SECONDS ? IS_UNDER_WAY : HAS_ENDED;
    if (task->phase == SLURM_FAILED || (batch->is_refused && !batch->is_taken)) return HAS_ENDED;
    if (task->phase == SLURM_COMPLETED && !is_unlisted) return seconds < FILE_DELAY_SECONDS ? IS_DOUBTFUL : HAS_ENDED;
    if (task->doubts < DOUBTFUL_REPLIES) return IS_DOUBTFUL;
    bool is_forgotten = is_unlisted && batch->is_listed;
    return is_forgotten || MAX(seconds, batch_seconds_unseen(batch)) >= DOUBT_SECONDS ? HAS_ENDED : IS_DOUBTFUL;
}

static void close_account(struct slurm *slurm, const struct batch *batch, const struct task *task) {
    struct run *run = &slurm->plan->runs[task->run];
    plan_read_result(slurm->plan, task->run);
    if (run->state == RUN_MISSING && !batch->is_taken) {
        run->attempted = false;
        return;
    }
    if (run->state == RUN_MISSING) record_loss(slurm, batch, task);
    if (slurm->tally && (run->attempted |= is_result(run->state))) tally_count(slurm->tally, slurm->plan, task->run);
}

static enum prospect account_for(struct slurm *slurm, const struct batch *batch, struct task *task) {
    bool is_queued = task->phase >= SLURM_QUEUED && !task->is_from_accounts;
    if (is_queued) task->doubts = 0;
    if (task->run == NAME_ABSENT) return is_queued ? IS_UNDER_WAY : HAS_ENDED;
    enum prospect prospect = is_queued                   ? IS_UNDER_WAY
                             : lacks_result(slurm, task) ? prospect_of(batch, task)
                                                         : HAS_ENDED;
    if (prospect == HAS_ENDED) {
        close_account(slurm, batch, task);
        if (slurm->may_write) batch_note_accounted(batch, task - batch->tasks.items);
    } else {
        struct run *run = &slurm->plan->runs[task->run];
        run->state = task->phase == SLURM_RUNNING || task->phase == SLURM_COMPLETED ? RUN_RUNNING : RUN_QUEUED;
        run->cause = NULL;
    }
    return prospect;
}

// Returns whether all its tasks have ended.
static bool update_batch(struct slurm *slurm, struct batch *batch, size_t *doubts) {
    if (!batch->is_taken && (batch->is_listed || batch_has_started(batch))) {
        batch->is_taken = true;
        if (slurm->may_write) batch_note_taken(batch);
    }
    if (batch->is_under_way && slurm->may_write) batch_note_under_way(batch);
    bool has_ended = true;
    array_each (task, &batch->tasks) {
        enum prospect prospect = task->is_accounted ? HAS_ENDED : account_for(slurm, batch, task);
        *doubts += prospect == IS_DOUBTFUL;
        has_ended &= task->is_accounted = prospect == HAS_ENDED;
    }
    return has_ended;
}

bool slurm_refresh(struct slurm *slurm, size_t *doubts, struct reason *why) {
    *doubts = 0;
    if (!ask(slurm, why)) return false;
    size_t kept = 0;
    array_each (batch, &slurm->batches) {
        if (!update_batch(slurm, batch, doubts)) {
            slurm->batches.items[kept++] = *batch;
            continue;
        }
        if (slurm->may_write) remove_tree(batch->folder);
        batch_free(batch);
    }
    slurm->batches.count = kept;
    return true;
}

bool slurm_settle(struct slurm *slurm, struct reason *why) {
    size_t doubts = 0;
    for (unsigned replies = 1; slurm_refresh(slurm, &doubts, why); replies++) {
        if (!doubts || (replies == DOUBTFUL_REPLIES && !slurm->may_write)) return true;
        if (replies == DOUBTFUL_REPLIES) say_note("waiting to learn what has become of %zu of Slurm's tasks", doubts);
        usleep(1000 * MIN(replies * DOUBT_PAUSE_MS, LONGEST_PAUSE_MS));
    }
    return false;
}

bool slurm_open(struct slurm *slurm, struct plan *plan, bool may_write, struct reason *why) {
    *slurm = (struct slurm){.plan = plan, .may_write = may_write};
    struct arena *arena = &plan->study.arena;
    const char *path = arena_format(arena, "%s/" BATCHES_FOLDER, plan->runs_folder);
    DIR *folder = opendir(path);
    if (!folder) return true;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (!strncmp(entry->d_name, BATCH_PREFIX, strlen(BATCH_PREFIX)))
            array_push(&slurm->batches, batch_load(plan, arena_format(arena, "%s/%s", path, entry->d_name)));
    closedir(folder);
    struct reason cause;
    return slurm_settle(slurm, &cause) ||
           because(why, "%s\nThe study was given to Slurm. If those jobs are gone, remove %s", cause.text, path);
}

void slurm_close(struct slurm *slurm) {
    array_each (batch, &slurm->batches) batch_free(batch);
    array_free(&slurm->batches);
}
