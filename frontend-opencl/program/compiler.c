#include "frontend-opencl/program/compiler.h"

#include "base/diag.h"
#include "base/host/stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TIME_LIMIT_VARIABLE "TWINWARP_OPENCL_BUILD_SECONDS"
enum { DEFAULT_SECONDS = 120, MAX_SECONDS = 86400, MAX_LOG_BYTES = 1 << 20, LOADER_FAILED = 127 };

static char *compiler_path, *builtins_path;

// Now, since the name that loaded us may be relative to a directory that the program will leave.
__attribute__((constructor)) static void find_compiler(void) {
    Dl_info library;
    char *folder = dladdr(&compiler_path, &library) ? realpath(library.dli_fname, NULL) : NULL;
    if (folder) *strrchr(folder, '/') = 0;
    compiler_path = must_format("%s/twinwarp-clc", folder ? folder : ".");
    builtins_path = must_format("%s/opencl/builtins.bc", folder ? folder : ".");
    free(folder);
}

uint64_t number_from_environment(const char *variable, uint64_t otherwise, uint64_t most) {
    const char *text = getenv(variable);
    if (!text || !*text) return otherwise;
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (!*end && number <= most) return number;
    static const char *_Atomic last_warned;
    if (atomic_exchange(&last_warned, variable) != variable)
        say_warning("%s is '%s' and not a whole number up to %" PRIu64 "; using %" PRIu64, variable, text, most,
                    otherwise);
    return otherwise;
}

// The compiler gets the three standard files and none of the program's preloaded libraries. It is deaf to the
// signals that a terminal or a batch system sends to the whole group, which the program may survive; it ends with that.
static int spawn_compiler(const int files[3], pid_t *child) {
    ARRAY(char *) environment = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) array_push(&environment, *entry);
    array_push(&environment, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) posix_spawn_file_actions_adddup2(&actions, files[i], i);
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    char *arguments[] = {compiler_path, "--serve", NULL};
    int error = posix_spawn(child, compiler_path, &actions, &attributes, arguments, environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    array_free(&environment);
    return error;
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Returns whether the pipe closed in time. A limit of zero is none.
static bool read_log(int pipe, uint64_t seconds, FILE *log) {
    int64_t deadline = now_ms() + (int64_t)seconds * 1000;
    for (;;) {
        int left = seconds ? (int)(deadline - now_ms()) : -1;
        if (seconds && left <= 0) return false;
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, left) <= 0) continue;
        char text[4096];
        ssize_t size = read(pipe, text, sizeof text);
        if (!size || (size < 0 && errno != EINTR)) return true;
        if (size > 0 && ftell(log) < MAX_LOG_BYTES) fwrite(text, 1, size, log);
    }
}

// Also on stderr, since few programs print the log.
static void explain_missing_llvm(FILE *log) {
    static const char message[] = "building OpenCL C needs LLVM's libraries; install the package " CLANG_PACKAGE;
    fprintf(log, "error: %s\n", message);
    say_error("%s", message);
}

// The reply decides, and not the exit status: the program may ignore SIGCHLD or collect every child itself.
static bool await_reply(pid_t child, int log_pipe, int reply_file, struct bundle *reply, FILE *log) {
    uint64_t seconds = number_from_environment(TIME_LIMIT_VARIABLE, DEFAULT_SECONDS, MAX_SECONDS);
    bool in_time = read_log(log_pipe, seconds, log);
    if (!in_time) kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (bundle_read(reply, reply_file)) return true;
    if (!in_time)
        fprintf(log, "error: the compiler was stopped after %" PRIu64 " s; " TIME_LIMIT_VARIABLE " sets this limit\n",
                seconds);
    else if (WIFEXITED(status) && WEXITSTATUS(status) == LOADER_FAILED)
        explain_missing_llvm(log);
    else
        fprintf(log, "error: the compiler crashed (%s); try simpler source or -cl-opt-disable\n",
                WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no result");
    return false;
}

static bool ask_compiler(const struct bundle *request, struct bundle *reply, FILE *log) {
    int request_file = memfd_create("request", MFD_CLOEXEC), reply_file = memfd_create("reply", MFD_CLOEXEC);
    int log_pipe[2] = {-1, -1};
    pid_t child = 0;
    bool ready = reply_file >= 0 && bundle_write(request, request_file) && !pipe2(log_pipe, O_CLOEXEC);
    int error = ready ? spawn_compiler((int[]){request_file, reply_file, log_pipe[1]}, &child) : errno;
    if (ready) close(log_pipe[1]);
    if (error == ENOENT) {
        char *message =
            must_format("the OpenCL compiler %s is missing; install " COMPILER_PACKAGES ", then build twinwarp again",
                        compiler_path);
        fprintf(log, "error: %s\n", message);
        say_error("%s", message);
        free(message);
    } else if (!child) {
        fprintf(log, "error: cannot start %s: %s\n", compiler_path, strerror(error));
    }
    bool answered = child && !error && await_reply(child, log_pipe[0], reply_file, reply, log);
    if (ready) close(log_pipe[0]);
    if (request_file >= 0) close(request_file);
    if (reply_file >= 0) close(reply_file);
    return answered;
}

static struct bundle cache_key(const struct bundle *request) {
    const char *tools[] = {compiler_path, builtins_path,
#ifdef LLVM_LIBRARIES
                           LLVM_LIBRARIES
#endif
    };
    struct bundle key = {0};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        struct stat status = {0};
        stat(tools[i], &status);
        int64_t stamp[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        bundle_add(&key, tools[i], stamp, sizeof stamp);
    }
    bundle_add_bundle(&key, "request", request);
    return key;
}

struct job {
    const struct bundle *request;
    struct bundle *reply;
    char *log;
};

static void run_job(void *context) {
    struct job *job = context;
    struct bundle key = cache_key(job->request), *reply = job->reply;
    job->log = cache_find(&key, reply);
    if (!job->log) {
        size_t size;
        FILE *log = open_memstream(&job->log, &size);
        if (!ask_compiler(job->request, reply, log)) bundle_add_text(reply, PART_OUTCOME, OUTCOME_FAILED);
        fclose(log);
        if (bundle_says(reply, PART_OUTCOME, OUTCOME_DONE) && !bundle_find(reply, PART_UNREPEATABLE).name)
            cache_store(&key, reply, job->log);
    }
    bundle_free(&key);
}

char *compiler_run(const struct bundle *request, struct bundle *reply) {
    struct job job = {request, reply, NULL};
    on_large_stack(run_job, &job);
    return job.log;
}
