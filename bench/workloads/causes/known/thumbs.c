#include "work.h"
typedef struct {
    pthread_mutex_t m;
    pthread_cond_t c;
    int n;
} Q;
static Q a = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER},
         b = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
FN void put(Q *q) {
    pthread_mutex_lock(&q->m);
    while (q->n == 4) pthread_cond_wait(&q->c, &q->m);
    q->n++;
    pthread_cond_broadcast(&q->c);
    pthread_mutex_unlock(&q->m);
}
FN void take(Q *q) {
    pthread_mutex_lock(&q->m);
    while (!q->n) pthread_cond_wait(&q->c, &q->m);
    q->n--;
    pthread_cond_broadcast(&q->c);
    pthread_mutex_unlock(&q->m);
}
FN void decode_image(void) { WORK(700); }
FN void resize_image(void) { WORK(4000); }
FN void encode_image(void) { WORK(700); }
enum { N = 330 };
FN void *stage1(void *p) {
    pthread_setname_np(pthread_self(), "decode");
    for (int i = 0; i < N; i++) {
        decode_image();
        put(&a);
    }
    return p;
}
FN void *stage2(void *p) {
    pthread_setname_np(pthread_self(), "resize");
    for (int i = 0; i < N; i++) {
        take(&a);
        resize_image();
        put(&b);
    }
    return p;
}
FN void *stage3(void *p) {
    pthread_setname_np(pthread_self(), "encode");
    for (int i = 0; i < N; i++) {
        take(&b);
        encode_image();
    }
    return p;
}
int main(void) {
    pthread_t t[3];
    pthread_create(t, 0, stage1, 0);
    pthread_create(t + 1, 0, stage2, 0);
    pthread_create(t + 2, 0, stage3, 0);
    for (int i = 0; i < 3; i++) pthread_join(t[i], 0);
}
