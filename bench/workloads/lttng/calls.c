/* Built with -finstrument-functions. Calls: main 1, run_thread 2, fib 930, nap 2, outer 2,
 * inner 2. inner leaves by longjmp, so inner and outer have an entry and no exit. */
#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
void nap(void) { usleep(20000); }
void inner(jmp_buf back) { longjmp(back, 1); }
void outer(jmp_buf back) { inner(back); }

void *run_thread(void *arg) {
    jmp_buf back;

    fib(12);
    nap();
    if (!setjmp(back)) outer(back);
    return arg;
}

int main(void) {
    pthread_t threads[2];

    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, run_thread, NULL);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    return 0;
}
