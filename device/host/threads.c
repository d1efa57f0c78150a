#include "device/host/threads.h"

#include "base/diag.h"
#include "base/host/stack.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TASKS "/proc/self/task"
#define SIMULATING_NAME "twinwarp-engine"

static atomic_uint own_threads;

int own_thread_start(pthread_t *thread, enum thread_role role, void *(*function)(void *), void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t usual_stack = 0;
    pthread_attr_getstacksize(&attributes, &usual_stack);
    pthread_attr_setstacksize(&attributes, MAX(usual_stack, LARGE_STACK_BYTES));
    // The thread inherits the mask. One among its attributes would be lost in a program built with clang's ASan.
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    int error = pthread_create(thread, &attributes, function, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    if (error) return error;
    own_threads++;
    pthread_setname_np(*thread, role == SIMULATES ? SIMULATING_NAME : "twinwarp-calls");
    return 0;
}

void own_thread_join(pthread_t thread) {
    pthread_join(thread, NULL);
    own_threads--;
}

void own_thread_must_start(enum thread_role role, void *(*function)(void *), void *argument) {
    pthread_t thread;
    int error = own_thread_start(&thread, role, function, argument);
    if (error) {
        say_error("the host cannot give the simulator a thread (%s); check `ulimit -u` and `ulimit -v`",
                  strerror(error));
        abort();
    }
    pthread_detach(thread);
}

void own_threads_after_fork(void) { own_threads = 0; }

// A folder has two links, and one more for each folder in it.
unsigned program_thread_count(void) {
    struct stat tasks;
    return stat(TASKS, &tasks) ? UINT_MAX : (unsigned)tasks.st_nlink - 2 - own_threads;
}

// Empty if it cannot be read.
static void read_task_file(int tasks, const char *task, const char *name, char *text, size_t size) {
    char path[NAME_MAX + sizeof "/syscall"];
    snprintf(path, sizeof path, "%s/%s", task, name);
    int file = openat(tasks, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[MAX(length, 0)] = '\0';
    if (file >= 0) close(file);
}

// `call` is the system call's number and its arguments, or a word if the thread is not in one.
static bool awaits_another_thread(int tasks, char *call) {
    char *end = NULL, joined[32];
    long number = strtol(call, &end, 10);
    if (number == SYS_pause || number == SYS_rt_sigsuspend) return true;
    if (number != SYS_futex) return false;
    struct futex_call {
        unsigned long word, operation, value, timeout;
    } futex;
    futex.word = strtoul(end, &end, 16);
    futex.operation = strtoul(end, &end, 16);
    futex.value = strtoul(end, &end, 16);
    futex.timeout = strtoul(end, &end, 16);
    // pthread_join waits on a futex that is not private, and whose value is the other thread's number.
    snprintf(joined, sizeof joined, "%lu", futex.value);
    return !futex.timeout && (futex.operation & FUTEX_PRIVATE_FLAG || !faccessat(tasks, joined, F_OK, 0));
}

// How often the program's threads have gone to sleep in all, or 0 if one may wake by itself.
static uint64_t count_sleeps(void) {
    static const char label[] = "\nvoluntary_ctxt_switches:";
    DIR *tasks = opendir(TASKS);
    if (!tasks) return 0;
    uint64_t sleeps = 1;
    for (const struct dirent *task; sleeps && (task = readdir(tasks));) {
        if (task->d_name[0] == '.') continue;
        char status[8192], call[256];
        read_task_file(dirfd(tasks), task->d_name, "status", status, sizeof status);
        if (strstr(status, "Name:\t" SIMULATING_NAME "\n") || strstr(status, "State:\tZ")) continue;
        read_task_file(dirfd(tasks), task->d_name, "syscall", call, sizeof call);
        const char *count = strstr(status, label);
        bool is_asleep = count && awaits_another_thread(dirfd(tasks), call);
        sleeps = is_asleep ? sleeps + strtoull(count + strlen(label), NULL, 10) : 0;
    }
    closedir(tasks);
    return sleeps;
}

// The threads are read one by one, so one pass could find each asleep while they wake each other in turn.
bool program_stays_asleep(void) {
    static uint64_t sleeps;
    uint64_t before = sleeps;
    sleeps = count_sleeps();
    return sleeps && sleeps == before;
}

unsigned available_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}
