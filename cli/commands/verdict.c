#include "cli/commands/verdict.h"

#include "device/observers/check/findings.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int wait_for(pid_t program, const sigset_t *signals) {
    int status = 0;
    while (waitpid(program, &status, WNOHANG) != program) {
        siginfo_t received;
        int number = sigwaitinfo(signals, &received);
        // What the terminal sends has reached the program already.
        if (number > 0 && number != SIGCHLD && received.si_code != SI_KERNEL) kill(program, number);
    }
    return status;
}

static void die_of(int number) {
    sigset_t none;
    sigemptyset(&none);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(number);
}

void watch_for_findings(void) {
    static const int passed_on[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) sigaddset(&signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);

    int findings = memfd_create("twinwarp-findings", MFD_CLOEXEC);
    char *path = must_format("/proc/%d/fd/%d", getpid(), findings);
    setenv(FINDINGS_VARIABLE, path, true);
    free(path);
    pid_t program = findings < 0 ? -1 : fork();
    if (program < 0) {
        say_error("cannot start the program: %m");
        exit(EXIT_FAILURE);
    }
    if (!program) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }
    int status = wait_for(program, &signals);
    if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
    _exit(WEXITSTATUS(status) ?: lseek(findings, 0, SEEK_END) > 0);
}
