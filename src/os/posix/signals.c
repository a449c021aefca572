#include "os/signals.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static const char *volatile half_written;
static void (*volatile interrupt_handler)(void *context);
static void *volatile interrupt_context;
static volatile sig_atomic_t interrupted, stop_status_plus_1;

static void on_signal(int number) {
    static const char shrank[] = "weft: an input was cut or became unreadable while it was being read; try a copy\n";
    if (number == SIGINT && interrupt_handler) {
        interrupted = true;
        interrupt_handler(interrupt_context);
        return;
    }
    if (half_written) unlink(half_written);
    if (number == SIGBUS && write(STDERR_FILENO, shrank, sizeof shrank - 1) != 0) _exit(3);
    if (stop_status_plus_1) _exit(stop_status_plus_1 - 1);
    signal(number, SIG_DFL);
    raise(number);
}

/* So that a limit on file size is an error like a full disk. Ignoring it would pass on to a recorded command. */
static void on_file_too_large(int number) { signal(number, on_file_too_large); }

void os_signals_catch(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGBUS};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action = {.sa_handler = on_signal}, before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    if (signal(SIGXFSZ, on_file_too_large) == SIG_IGN) signal(SIGXFSZ, SIG_IGN);
}

void os_signals_remove_on_exit(const char *path) { half_written = path; }

void os_signals_interrupt(void (*handle)(void *context), void *context) {
    if (handle) interrupt_context = context;
    interrupt_handler = handle;
}

bool os_signals_take_interrupt(void) {
    bool was = interrupted;
    interrupted = false;
    return was;
}

/* A shell starts a background job with Ctrl-C ignored, and may still send it to end the job. */
void os_signals_stop_with(int exit_status) {
    stop_status_plus_1 = exit_status + 1;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

void os_signals_pass_on_ctrl_c(void) {
    if (getsid(0) != getpid()) raise(SIGINT);
}

void os_signals_end_if_pipe_closed(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) != 1 || !(output.revents & POLLERR)) return;
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
}
