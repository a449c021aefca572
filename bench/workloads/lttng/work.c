/* work THREADS JOBS [PAUSE_MS]
 * Each thread runs JOBS jobs. A job emits 7 events (job_begin, 4 x step, io, job_end) and
 * every value is a function of the job number, so totals are known without any reader.
 * With PAUSE_MS, each thread sleeps that long before every 100th job, and every job
 * touches one fresh page (one minor fault). */
#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "work_tp.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_THREADS = 64, PAGE = 4096 };
static long jobs, pause_ms;

static void touch_fresh_page(void) {
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) abort();
    *(volatile char *)page = 1;
    munmap(page, PAGE);
}

static void *run_worker(void *arg) {
    static const char *const names[] = {"parse", "compress-block", "", "r\xc3\xa9sum\xc3\xa9"};
    static const uint32_t words[] = {1, 2, 3, 5, 8, 13, 21, 34};
    int worker = (int)(intptr_t)arg;
    char thread_name[16];

    snprintf(thread_name, sizeof thread_name, "worker-%d", worker % MAX_THREADS);
    pthread_setname_np(pthread_self(), thread_name);
    for (long job = 0; job < jobs; job++) {
        if (pause_ms && job % 100 == 99) usleep(pause_ms * 1000);
        lttng_ust_tracepoint(work, job_begin, job, worker, names[job % 4]);
        for (int i = 0; i < 4; i++) lttng_ust_tracepoint(work, step, i, i - 2, 0x7f0000000000 + job * 64, i * 0.25);
        if (pause_ms) touch_fresh_page();
        lttng_ust_tracepoint(work, io, htons(8080), words, job % 8, "abcdefgh");
        lttng_ust_tracepoint(work, job_end, job, job % 4);
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[MAX_THREADS];
    int count = argc > 2 ? atoi(argv[1]) : 0;

    if (count < 1 || count > MAX_THREADS) {
        fprintf(stderr, "usage: work THREADS JOBS [PAUSE_MS]\n");
        return 2;
    }
    jobs = atol(argv[2]);
    pause_ms = argc > 3 ? atol(argv[3]) : 0;
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_worker, (void *)(intptr_t)i)) abort();
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    return 0;
}
