/* Five named threads and a child process with known behaviour, for perf to record. The argument is the number of
 * rounds. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { PAGE_BYTES = 4096, THREADS = 5 };

static int rounds, to_pong[2], to_ping[2];
static volatile unsigned long sink;

NOINLINE static void mix(int steps) {
    unsigned long hash = 1;
    for (int i = 0; i < steps; i++) hash = hash * 6364136223846793005ul + i;
    sink = hash;
}

NOINLINE static void descend(int depth, int steps) {
    if (depth)
        descend(depth - 1, steps);
    else
        mix(steps);
    sink++;
}

NOINLINE static void touch_pages(size_t count) {
    char *pages = mmap(NULL, count * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < count; i++) pages[i * PAGE_BYTES] = 1;
    munmap(pages, count * PAGE_BYTES);
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

NOINLINE static void sort_numbers(size_t count) {
    int *numbers = malloc(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) numbers[i] = rand() % 9999;
    qsort(numbers, count, sizeof *numbers, compare);
    free(numbers);
}

static void *compute(void *unused) {
    pthread_setname_np(pthread_self(), "compute");
    for (int i = 0; i < rounds; i++) descend(i % 12, 1500000);
    return unused;
}

static void *faulter(void *unused) {
    pthread_setname_np(pthread_self(), "faulter");
    for (int i = 0; i < rounds; i++) {
        touch_pages(32);
        usleep(500);
    }
    return unused;
}

static void *sorter(void *unused) {
    pthread_setname_np(pthread_self(), "sorter");
    for (int i = 0; i < rounds; i++) {
        sort_numbers(8000);
        usleep(1000);
    }
    return unused;
}

static void *ping(void *unused) {
    char ball = 0;
    pthread_setname_np(pthread_self(), "ping");
    for (int i = 0; i < rounds * 4; i++) {
        mix(40000);
        if (write(to_pong[1], &ball, 1) != 1 || read(to_ping[0], &ball, 1) != 1) abort();
    }
    return unused;
}

static void *pong(void *unused) {
    char ball;
    pthread_setname_np(pthread_self(), "pong");
    for (int i = 0; i < rounds * 4; i++) {
        if (read(to_pong[0], &ball, 1) != 1) abort();
        mix(20000);
        if (write(to_ping[1], &ball, 1) != 1) abort();
    }
    return unused;
}

int main(int count, char **words) {
    void *(*const jobs[THREADS])(void *) = {compute, faulter, sorter, ping, pong};
    pthread_t threads[THREADS];
    rounds = count > 1 ? atoi(words[1]) : 100;
    if (pipe(to_pong) != 0 || pipe(to_ping) != 0) return 1;
    pid_t child = fork();
    for (int i = 0; child == 0 && i < rounds / 10; i++) {
        descend(3, 1000000);
        touch_pages(8);
    }
    if (child == 0) _exit(0);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, jobs[i], NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    waitpid(child, NULL, 0);
    return 0;
}
