/* A small game loop with a job system, instrumented with weft/record.h. In one frame, `stream_assets` sleeps as if on a
 * slow disk, and drawing waits for it.
 *
 *     cc -O2 -g -pthread -I include examples/game.c -o game
 *     weft record -- ./game          everything, with stacks and scheduling
 *     ./game stream game.zones       by itself
 *     ./game ring hitch.zones        keeps the latest frames in memory, and writes them when one is slow */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <weft/record.h>

enum { FRAMES = 120, HITCH_FRAME = 70, HITCH_MS = 120, WORKERS = 2 };
enum { PHYSICS, ANIMATION, ASSETS, DRAW, JOBS };

typedef struct {
    const char *name;
    void (*run)(int frame);
    unsigned needs; /* a bit for each job that must be done first */
    WeftTask task;
} Job;

static double now_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void compute_for(double ms) {
    volatile double sum = 0;
    for (double end = now_ms(CLOCK_THREAD_CPUTIME_ID) + ms; now_ms(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 1; i < 5000; i++) sum = sum + 1.0 / i;
}

static void simulate(int frame) {
    WEFT_COUNTER("bodies", 100 + frame);
    for (int step = 0; step < 4; step++) {
        WEFT_ZONE("solve");
        compute_for(0.5);
    }
}

static void animate(int frame) { compute_for(frame % 2 ? 1.0 : 1.2); }

static void stream_assets(int frame) {
    compute_for(0.2);
    if (frame != HITCH_FRAME) return;
    WEFT_MARKER("texture cache miss");
    WEFT_ZONE("load_texture");
    usleep(HITCH_MS * 1000);
}

static void draw(int frame) { compute_for(frame % 3 ? 1.5 : 1.7); }

static Job jobs[JOBS] = {{"physics", simulate, 0, 0},
                         {"animation", animate, 1 << PHYSICS, 0},
                         {"stream_assets", stream_assets, 0, 0},
                         {"draw", draw, 1 << ANIMATION | 1 << ASSETS, 0}};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_ready = PTHREAD_COND_INITIALIZER, all_done = PTHREAD_COND_INITIALIZER;
static unsigned waiting, done; /* a bit for each job */
static int frame_in_hand;

static void job_run(const Job *job, int frame) {
    WEFT_TASK(job->task);
    job->run(frame);
}

static void *work(void *name) {
    WEFT_THREAD_NAME((const char *)name);
    pthread_mutex_lock(&lock);
    while (frame_in_hand < FRAMES) {
        int next = 0, frame = frame_in_hand;
        while (next < JOBS && !((waiting >> next & 1) && !(jobs[next].needs & ~done))) next++;
        if (next == JOBS) {
            pthread_cond_wait(&job_ready, &lock);
            continue;
        }
        waiting &= ~(1u << next);
        pthread_mutex_unlock(&lock);
        job_run(&jobs[next], frame);
        pthread_mutex_lock(&lock);
        done |= 1u << next;
        pthread_cond_signal(next == DRAW ? &all_done : &job_ready);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void frame_play(int frame) {
    WEFT_FRAME();
    WEFT_ZONE_BEGIN("input");
    compute_for(0.3);
    WEFT_ZONE_END();
    for (int i = 0; i < JOBS; i++) {
        jobs[i].task = WEFT_TASK_NEW(jobs[i].name);
        for (int first = 0; first < i; first++)
            if (jobs[i].needs >> first & 1) WEFT_TASK_AFTER(jobs[i].task, jobs[first].task);
    }
    WEFT_ZONE("wait_for_jobs");
    pthread_mutex_lock(&lock);
    frame_in_hand = frame;
    waiting = (1 << JOBS) - 1;
    done = 0;
    pthread_cond_broadcast(&job_ready);
    while (!(done >> DRAW & 1)) pthread_cond_wait(&all_done, &lock);
    pthread_mutex_unlock(&lock);
}

int main(int count, char **words) {
    static char names[WORKERS][16] = {"worker 1", "worker 2"};
    bool streams = count == 3 && strcmp(words[1], "stream") == 0, rings = count == 3 && strcmp(words[1], "ring") == 0;
    if ((streams && weft_record_stream(words[2]) != 0) || (rings && weft_record_ring(1 << 20) != 0)) {
        perror(words[2]);
        return 1;
    }
    WEFT_THREAD_NAME("main loop");
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) pthread_create(&workers[i], NULL, work, names[i]);
    for (int frame = 0; frame < FRAMES; frame++) {
        double start_ms = now_ms(CLOCK_MONOTONIC);
        frame_play(frame);
        if (rings && now_ms(CLOCK_MONOTONIC) - start_ms > 100 && weft_record_dump(words[2]) != 0) perror(words[2]);
    }
    pthread_mutex_lock(&lock);
    frame_in_hand = FRAMES;
    pthread_cond_broadcast(&job_ready);
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
    return 0;
}
