/* The main thread ends, and another then works for a second of CPU time. With an argument, SIGUSR1 starts that. */
#include <pthread.h>
#include <signal.h>
#include <time.h>

static void *work(void *main_thread) {
    pthread_join(*(pthread_t *)main_thread, NULL);
    for (struct timespec used = {0}; used.tv_sec < 1; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        for (volatile int i = 0; i < 100000; i++) continue;
    return NULL;
}

int main(int count, char **words) {
    (void)words;
    static pthread_t main_thread, worker;
    sigset_t start;
    sigemptyset(&start);
    sigaddset(&start, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &start, NULL);
    main_thread = pthread_self();
    pthread_create(&worker, NULL, work, &main_thread);
    if (count > 1) sigwait(&start, &(int){0});
    pthread_exit(NULL);
}
