// A program for the command's tests to run. Each argument is one step, from the table at the end.
#include "tests/unit/device/rig.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOG_BYTES = 1 << 20, NO_GPU = 3, WILD = 0x100000 };

static struct rig_queue stream, other_stream;
static uint64_t log_address;
static bool launches_late;

static void append(void) { tw_event_release(launch(stream, APPEND, log_address, 1, 1, NULL)); }

static void append_many(void) {
    for (int i = 0; i < 5000; i++) append();
}

static void append_slowly(void) { tw_event_release(launch(other_stream, APPEND, log_address, 2, 300, NULL)); }

static void append_endlessly(void) { tw_event_release(launch(stream, APPEND, log_address, 3, INT32_MAX, NULL)); }

static void append_in_a_crowd(void) {
    struct rig_parameters parameters = {log_address, 5, 3};
    struct tw_command command = launch_of(stream, APPEND, &parameters);
    command.launch.grid[0] = 16;
    command.launch.block[0] = 256;
    tw_event_release(submit(stream, command, NULL));
}

static void stray(void) { tw_event_release(launch(stream, APPEND, WILD, 0, 1, NULL)); }

static void await_flag(enum tw_memory_kind kind) {
    tw_event_release(launch(stream, AWAIT, allocate(stream.gpu, kind, 4), 0, 0, NULL));
}

static void deadlock(void) { await_flag(TW_MEMORY_DEVICE); }

static void await_host(void) { await_flag(TW_MEMORY_PINNED); }

static void hold_back(void) {
    static struct tw_event *never;
    never = tw_user_event_create();
    tw_event_release(launch(other_stream, APPEND, log_address, 4, 1, never));
}

static void clear(void) { tw_event_release(submit(stream, fill_of(log_address, 0, LOG_BYTES), NULL)); }

static void wait_for_all(void) { tw_gpu_wait(stream.gpu, TW_CUDA); }

static void print_count(void) {
    int count = 0;
    outcome(submit(stream, copy_of((uintptr_t)&count, log_address, sizeof count), NULL));
    printf("%d\n", count);
}

static void pause_timing(void) { tw_pause_timing(true); }

static void resume_timing(void) { tw_pause_timing(false); }

static void print_gpus(void) {
    for (unsigned i = 0; i < tw_gpu_count(); i++) printf("%u\n", tw_gpu_config(tw_gpu_at(i))->gpu_sms);
}

static void run_child(bool launches) {
    if (fork()) {
        wait(NULL);
        return;
    }
    if (launches) append();
    exit(0);
}

static void fork_idle(void) { run_child(false); }

static void fork_busy(void) { run_child(true); }

// Every descriptor from this one on then leads to an empty file of the program's.
static void take_over_from(int first) {
    enum { DESCRIPTORS = 128 };
    int own = open("own", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    for (int descriptor = first; descriptor < DESCRIPTORS; descriptor++) dup2(own, descriptor);
}

static void take_over_descriptors(void) { take_over_from(STDERR_FILENO + 1); }

static void take_over_streams(void) { take_over_from(STDIN_FILENO); }

static void be_killed(void) { raise(SIGKILL); }

static void launch_late(void) { launches_late = true; }

__attribute__((destructor)) static void finish_late(void) {
    if (launches_late) append();
}

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"append", append},
    {"many", append_many},
    {"slow", append_slowly},
    {"endless", append_endlessly},
    {"stray", stray},
    {"deadlock", deadlock},
    {"await-host", await_host},
    {"hold", hold_back},
    {"clear", clear},
    {"wait", wait_for_all},
    {"count", print_count},
    {"pause", pause_timing},
    {"resume", resume_timing},
    {"gpus", print_gpus},
    {"fork", fork_idle},
    {"fork-busy", fork_busy},
    {"kill", be_killed},
    {"late", launch_late},
    {"crowd", append_in_a_crowd},
    {"take-over", take_over_descriptors},
    {"take-streams", take_over_streams},
};

int main(int count, char **words) {
    // Paths in the settings must survive a change of folder.
    bool stays = count > 1 && !strcmp(words[1], "stay");
    if ((!stays && chdir("/")) || !tw_gpu_count()) return NO_GPU;
    stream = open_queue(0, (struct tw_queue_options){.api = TW_CUDA});
    other_stream = open_queue(0, (struct tw_queue_options){.api = TW_CUDA});
    log_address = allocate(stream.gpu, TW_MEMORY_DEVICE, LOG_BYTES);
    for (int i = 1; i < count; i++)
        for (size_t step = 0; step < COUNT_OF(steps); step++)
            if (!strcmp(words[i], steps[step].name)) steps[step].run();
    return 0;
}
