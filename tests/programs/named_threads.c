/* Threads with names that look like the fields of `perf script`, and a child. Each runs, faults and sleeps a little. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

static inline __attribute__((always_inline)) void inner(void) {
    for (long i = 0; i < 2000000; i++) sink += i;
}

/* These two names are also numbers in hexadecimal. */
__attribute__((noinline)) static void add(void) { inner(); }

__attribute__((noinline)) static void face(void) {
    volatile char *pages = malloc(1 << 20);
    for (long i = 0; pages && i < 20; i++) pages[i * 4096] = 1;
    add();
    usleep(1000);
    add();
    free((void *)pages);
}

static void *run(void *name) {
    pthread_setname_np(pthread_self(), name);
    face();
    return NULL;
}

int main(void) {
    static char names[][16] = {"pool 2 of 3", "12345", "a: 1.5: [3]", "tmux: server", "dd", "pool-7", "K", "#5 io/1"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run, names[i]) == 0) pthread_join(thread, NULL);
    }
    pid_t child = fork();
    face();
    if (child > 0) waitpid(child, NULL, 0);
    return 0;
}
