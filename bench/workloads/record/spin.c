/* A fixed amount of computing under 20 calls, on as many threads as the argument says. Prints the seconds that it took.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void descend(int depth) {
    unsigned long hash = 1;
    if (depth > 0) descend(depth - 1);
    for (long i = 0; depth == 0 && i < 1000000000; i++) hash = hash * 6364136223846793005ul + (unsigned long)i;
    sink = hash;
}

static void *work(void *unused) {
    descend(20);
    return unused;
}

int main(int count, char **words) {
    int threads = count > 1 ? atoi(words[1]) : 1;
    pthread_t *all = calloc((size_t)threads, sizeof *all);
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < threads; i++) pthread_create(&all[i], NULL, work, NULL);
    for (int i = 0; i < threads; i++) pthread_join(all[i], NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
    return 0;
}
