#include "work.h"
#include <semaphore.h>
#include <weft/record.h>
static pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER;
static sem_t request, started;
static volatile int done;
FN void unpack_level(void) { WORK(45000); }
FN void *loader(void *p) {
    WEFT_THREAD_NAME("loader");
    while (!sem_wait(&request) && !done) {
        WEFT_ZONE("stream");
        pthread_mutex_lock(&assets);
        sem_post(&started);
        unpack_level();
        pthread_mutex_unlock(&assets);
    }
    return p;
}
FN void step_world(void) {
    WEFT_ZONE("update");
    WORK(2500);
}
FN void find_texture(void) {
    pthread_mutex_lock(&assets);
    WORK(50);
    pthread_mutex_unlock(&assets);
}
FN void draw_scene(void) {
    WEFT_ZONE("render");
    find_texture();
    WORK(2000);
}
int main(void) {
    pthread_t t;
    sem_init(&request, 0, 0);
    sem_init(&started, 0, 0);
    pthread_create(&t, 0, loader, 0);
    for (int f = 0; f < 300; f++) {
        if (f % 50 == 25) {
            sem_post(&request);
            sem_wait(&started);
        }
        WEFT_FRAME();
        step_world();
        draw_scene();
    }
    done = 1;
    sem_post(&request);
    pthread_join(t, 0);
}
