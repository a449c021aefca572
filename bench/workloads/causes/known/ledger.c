#include "work.h"
static pthread_mutex_t book = PTHREAD_MUTEX_INITIALIZER;
static long entries;
FN void parse_order(void) { WORK(40); }
FN void update_totals(void) { WORK(400); }
FN void post_entry(void) {
    pthread_mutex_lock(&book);
    update_totals();
    entries++;
    pthread_mutex_unlock(&book);
}
FN void *clerk(void *a) {
    for (int i = 0; i < 500; i++) {
        parse_order();
        post_entry();
    }
    return a;
}
int main(void) {
    pthread_t t[6];
    for (int i = 0; i < 6; i++) pthread_create(&t[i], 0, clerk, 0);
    for (int i = 0; i < 6; i++) pthread_join(t[i], 0);
    printf("%ld\n", entries);
}
