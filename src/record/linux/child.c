#include "record/linux/child.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"

static void process_end(pid_t *pid) {
    if (*pid <= 0) return;
    kill(*pid, SIGKILL);
    waitpid(*pid, NULL, 0);
    *pid = 0;
}

/* A command that is under way is left to run. */
static void child_free(void *handle) {
    Child *child = handle;
    if (child->line && *child->line >= 0) process_end(&child->pid);
    process_end(&child->signal_probe);
    for (struct signalfd_siginfo late; read(*child->signals, &late, sizeof late) > 0;) continue;
    sigaction(SIGCHLD, &child->child_action_before, NULL);
    sigprocmask(SIG_SETMASK, &child->mask_before, NULL);
}

Child *child_new(Arena *arena) {
    static const int numbers[] = {SIGINT,  SIGTERM,  SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD,   SIGPIPE,
                                  SIGABRT, SIGWINCH, SIGURG,  SIGIO,   SIGPWR,  SIGPROF, SIGVTALRM, SIGXCPU};
    Child *child = ARENA_NEW(arena, Child);
    child->signals = descriptor_new(arena);
    void **handle = arena_defer(arena, child_free);
    sigset_t held;
    struct sigaction hang_up;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) sigaddset(&held, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++) sigaddset(&held, number);
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) sigaddset(&held, SIGHUP);
    if ((*child->signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC)) < 0)
        guard_raise(STATUS_MEMORY, text_format(arena, "cannot wait for signals: %s", strerror(errno)));
    sigprocmask(SIG_BLOCK, &held, &child->mask_before);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->child_action_before);
    return *handle = child;
}

/* fork(), with a socket between the two, of which each gets its own end. */
static pid_t fork_with_line(int *line) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return -1;
    pid_t pid = fork();
    *line = ends[pid == 0];
    close(ends[pid != 0]);
    return pid;
}

/* A signal does not say whether it went to one process or to the whole group. This member of the group is asked whether
 * it has had the same one. It hides its command line, so that `pkill -f weft` does not pass for the group. */
static _Noreturn void signal_probe_run(int line, size_t command_line_bytes) {
    memset(program_invocation_name, 0, command_line_bytes);
    prctl(PR_SET_NAME, "signal-witness");
    for (int number; read(line, &number, sizeof number) == sizeof number;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        bool had = sigtimedwait(&wanted, NULL, &(struct timespec){0, 5L * NS_PER_MS}) == number;
        send(line, &had, sizeof had, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool group_has_had(const Child *child, int number) {
    bool had = false;
    return send(*child->signal_probe_line, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           read(*child->signal_probe_line, &had, sizeof had) > 0 && had && getpgid(child->pid) == getpgrp();
}

static _Noreturn void command_run(const Child *child, const char *const *command, PathVec settings) {
    char go;
    for (size_t i = 0; i < settings.count; i++) putenv((char *)settings.at[i]);
    if (read(*child->line, &go, sizeof go) > 0) {
        sigaction(SIGCHLD, &child->child_action_before, NULL);
        sigprocmask(SIG_SETMASK, &child->mask_before, NULL);
        execvp(command[0], (char *const *)command);
        send(*child->line, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(EXIT_NOT_STARTED);
}

Status child_fork(Child *child, Arena *arena, const char *const *command, PathVec settings, Error *error) {
    size_t command_line_bytes = process_file(arena, getpid(), "cmdline").size;
    child->signal_probe_line = descriptor_new(arena);
    child->line = descriptor_new(arena);
    if ((child->signal_probe = fork_with_line(child->signal_probe_line)) == 0)
        signal_probe_run(*child->signal_probe_line, command_line_bytes);
    if ((child->pid = fork_with_line(child->line)) == 0) command_run(child, command, settings);
    if (child->pid > 0) return STATUS_OK;
    child->exit_status = EXIT_NOT_STARTED;
    return error_set(error, STATUS_INPUT, "%s: cannot be started: %s", command[0], strerror(errno));
}

Status child_release(Child *child, const char *program, Error *error) {
    int failure = 0;
    if (send(*child->line, "", 1, MSG_NOSIGNAL) > 0 && read(*child->line, &failure, sizeof failure) < 0) failure = 0;
    descriptor_close(child->line);
    if (!failure) return STATUS_OK;
    process_end(&child->pid);
    child->exit_status = EXIT_NOT_STARTED;
    return error_set(error, STATUS_INPUT, "%s: cannot be started: %s", program,
                     failure == ENOENT && !strchr(program, '/') ? "there is no such program in PATH"
                                                                : strerror(failure));
}

bool child_take_signals(Child *child) {
    enum { BY_SIGNAL = 128 };
    bool asks_stop = false;
    for (struct signalfd_siginfo taken; read(*child->signals, &taken, sizeof taken) > 0;) {
        int number = (int)taken.ssi_signo;
        if (number == SIGCHLD || number == SIGPIPE) continue;
        child->had_ctrl_c |= number == SIGINT && taken.ssi_code == SI_KERNEL;
        asks_stop |= number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
        if (child->pid > 0 && !group_has_had(child, number)) kill(child->pid, number);
    }
    int status;
    if (child->pid > 0 && waitpid(child->pid, &status, WNOHANG) == child->pid) {
        child->exit_status = WIFSIGNALED(status) ? BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
        child->end_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->pid = 0;
    }
    return asks_stop;
}
