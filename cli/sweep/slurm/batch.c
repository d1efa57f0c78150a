#include "cli/sweep/slurm/batch.h"

#include "cli/records/record_fields.h"
#include "cli/sweep/job.h"
#include "device/config/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define TAKEN_FILE "taken"         // what sbatch answered, if it did
#define ACCOUNTED_FILE "accounted" // the tasks that no longer speak for their runs, which a later array may have
#define STARTED_FILE "started"     // each task that runs locks the byte at its index

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const char *folder, const char *name) {
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

// Returns whether to go on.
typedef bool line_taker(void *context, size_t index, const char *line);

// Returns whether there is such a file.
static bool read_lines(const char *folder, const char *name, line_taker *take, void *context) {
    FILE *file = fopen(path_in(folder, name).text, "re");
    if (!file) return false;
    char *line = NULL;
    for (size_t index = 0, size = 0; getline(&line, &size, file) > 0 && take(context, index, line);) index++;
    free(line);
    fclose(file);
    return true;
}

struct loading {
    const struct plan *plan;
    struct batch batch;
};

static bool take_task(void *context, size_t index, const char *line) {
    (void)index;
    struct loading *loading = context;
    json_t *job = json_loads(line, 0, NULL);
    const char *name = basename(record_text(job, "folder", ""));
    array_push(&loading->batch.tasks, {.run = names_find(&loading->plan->runs_by_name, name, strlen(name)),
                                       .fingerprint = json_incref(json_object_get(job, "fingerprint"))});
    json_decref(job);
    return true;
}

static bool take_accounted(void *context, size_t index, const char *line) {
    (void)index;
    struct batch *batch = context;
    char *end = NULL;
    size_t task = strtoull(line, &end, 10);
    if (end > line && *end == '\n' && task < batch->tasks.count) batch->tasks.items[task].is_accounted = true;
    return true;
}

static bool take_job(void *job, size_t index, const char *line) {
    (void)index;
    return !slurm_parse_job(line, job);
}

struct batch batch_load(const struct plan *plan, const char *folder) {
    struct loading loading = {plan, {.folder = folder}};
    read_lines(folder, JOBS_FILE, take_task, &loading);
    read_lines(folder, ACCOUNTED_FILE, take_accounted, &loading.batch);
    loading.batch.is_taken = read_lines(folder, TAKEN_FILE, take_job, &loading.batch.job);
    return loading.batch;
}

void batch_free(struct batch *batch) {
    array_each (task, &batch->tasks) json_decref(task->fingerprint);
    array_free(&batch->tasks);
}

static void add_line(const struct batch *batch, const char *name, uint64_t number, const char *cluster) {
    FILE *file = fopen(path_in(batch->folder, name).text, "ae");
    if (file) fprintf(file, "%lu%s%s\n", number, *cluster ? ";" : "", cluster);
    if (!file || fclose(file)) say_warning("cannot write to %s/%s: %m", batch->folder, name);
}

void batch_note_taken(struct batch *batch) {
    batch->is_taken = true;
    add_line(batch, TAKEN_FILE, batch->job.number, batch->job.cluster);
}

void batch_note_accounted(const struct batch *batch, size_t task) { add_line(batch, ACCOUNTED_FILE, task, ""); }

void batch_note_under_way(const struct batch *batch) {
    utimensat(AT_FDCWD, path_in(batch->folder, JOBS_FILE).text, NULL, 0);
}

double batch_seconds_unseen(const struct batch *batch) {
    struct stat status;
    return stat(path_in(batch->folder, JOBS_FILE).text, &status) ? 0 : difftime(time(NULL), status.st_mtime);
}

bool batch_has_started(const struct batch *batch) { return !access(path_in(batch->folder, STARTED_FILE).text, F_OK); }

static struct flock lock_of(size_t task) {
    return (struct flock){.l_type = F_WRLCK, .l_start = (off_t)task, .l_len = 1};
}

bool batch_task_is_running(const struct batch *batch, size_t task) {
    int file = open(path_in(batch->folder, STARTED_FILE).text, O_RDONLY | O_CLOEXEC);
    struct flock lock = lock_of(task);
    bool is_held = file >= 0 && !fcntl(file, F_GETLK, &lock) && lock.l_type != F_UNLCK;
    if (file >= 0) close(file);
    return is_held;
}

struct wanted_job {
    uint64_t index;
    json_t *job;
};

static bool take_wanted(void *context, size_t index, const char *line) {
    struct wanted_job *wanted = context;
    if (index == wanted->index) wanted->job = json_loads(line, 0, NULL);
    return index < wanted->index;
}

// An sbatch that sent its request twice makes two arrays. The lock of a task that was requeued is a dead node's.
static bool is_done_elsewhere(const char *folder, struct wanted_job wanted) {
    int file = open(path_in(folder, STARTED_FILE).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666); // open until the end
    struct flock lock = lock_of(wanted.index);
    bool is_running = file >= 0 && fcntl(file, F_SETLK, &lock) && (errno == EAGAIN || errno == EACCES);
    return (is_running && !strtol(getenv("SLURM_RESTART_COUNT") ?: "", NULL, 10)) || job_has_succeeded(wanted.job);
}

int slurm_task(const char *batch_folder) {
    struct wanted_job wanted = {0};
    if (parse_whole(getenv("SLURM_ARRAY_TASK_ID") ?: "", &wanted.index))
        read_lines(batch_folder, JOBS_FILE, take_wanted, &wanted);
    if (!wanted.job) {
        say_error("%s has no job for this task; the results must be on a shared file system", batch_folder);
        return EXIT_FAILURE;
    }
    int status = is_done_elsewhere(batch_folder, wanted) ? EXIT_SUCCESS : job_run(wanted.job);
    json_decref(wanted.job);
    return status;
}
