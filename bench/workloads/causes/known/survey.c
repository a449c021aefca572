#include "work.h"
#define STEP(f) \
    FN void f(void) { \
        WORK(1000); \
        __asm__ volatile("# " #f); \
    }
STEP(read_form)
STEP(check_form)
STEP(weigh_form)
STEP(group_form) STEP(count_form) STEP(rank_form) STEP(chart_form) STEP(file_form) FN void *worker(void *p) {
    for (int i = 0; i < 130; i++) {
        read_form();
        check_form();
        weigh_form();
        group_form();
        count_form();
        rank_form();
        chart_form();
        file_form();
    }
    return p;
}
int main(void) {
    pthread_t t;
    pthread_create(&t, 0, worker, 0);
    worker(0);
    pthread_join(t, 0);
}
