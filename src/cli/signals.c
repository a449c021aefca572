#include "cli/signals.h"

#include <signal.h>
#include <unistd.h>

static const char *volatile half_written;
static Query *volatile interruptible;
static volatile sig_atomic_t interrupted, stop_is_success;

static void on_signal(int number) {
    static const char shrank[] = "weft: an input was cut or became unreadable while it was being read; try a copy\n";
    if (number == SIGINT && interruptible) {
        interrupted = true;
        query_interrupt(interruptible);
        return;
    }
    if (half_written) unlink(half_written);
    if (number == SIGBUS && write(STDERR_FILENO, shrank, sizeof shrank - 1) != 0) _exit(3);
    if (stop_is_success) _exit(0);
    signal(number, SIG_DFL);
    raise(number);
}

void signals_catch(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGBUS};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action = {.sa_handler = on_signal}, before;
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is an error like a full disk */
}

void signals_remove_on_exit(const char *path) { half_written = path; }

void signals_interrupt(Query *query) { interruptible = query; }

bool signals_take_interrupt(void) {
    bool was = interrupted;
    interrupted = false;
    return was;
}

/* A shell starts a background job with Ctrl-C ignored, and may still send it to end the job. */
void signals_stop_is_success(void) {
    stop_is_success = true;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
}
