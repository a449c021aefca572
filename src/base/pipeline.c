#include "base/pipeline.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/status.h"
#include "base/system.h"

/* Consuming is serial, so more threads than this only hold more memory. */
enum { MOST_DEFAULT_JOBS = 8, MOST_FORESEEN = 64 };

typedef struct {
    const Pipeline *pipeline;
    locale_t locale; /* the caller's */
    atomic_size_t next_unit;
    pthread_mutex_t mutex;
    pthread_cond_t turn_passed;
    atomic_size_t turn; /* the unit to consume next */
    Error error;        /* the first that was raised */
} Shared;

typedef struct {
    Shared *shared;
    Worker worker;
    pthread_t thread;
    Bytes foreseen[MOST_FORESEEN];
    size_t foreseen_count;
} Job;

static _Thread_local Job *consumer; /* if this thread is one just now */

void pipeline_foresee(Bytes memory) {
    if (consumer && consumer->foreseen_count < MOST_FORESEEN) consumer->foreseen[consumer->foreseen_count++] = memory;
}

/* False if another thread has failed. */
static bool turn_await(Shared *shared, size_t unit) {
    enum { MOST_YIELDS = 500 }; /* waking a sleeping core can take as long as consuming a unit */
    for (int i = 0; i < MOST_YIELDS && shared->turn + 1 == unit; i++) sched_yield();
    pthread_mutex_lock(&shared->mutex);
    while (shared->turn != unit && shared->error.status == STATUS_OK)
        pthread_cond_wait(&shared->turn_passed, &shared->mutex);
    bool go_on = shared->error.status == STATUS_OK;
    pthread_mutex_unlock(&shared->mutex);
    return go_on;
}

static void turn_pass(Shared *shared, const Error *error) {
    pthread_mutex_lock(&shared->mutex);
    shared->turn++;
    if (error && shared->error.status == STATUS_OK) shared->error = *error;
    pthread_mutex_unlock(&shared->mutex);
    pthread_cond_broadcast(&shared->turn_passed);
}

static Status job_work(void *argument) {
    Job *job = argument;
    const Pipeline *pipeline = job->shared->pipeline;
    for (size_t unit; (unit = atomic_fetch_add(&job->shared->next_unit, 1)) < pipeline->unit_count;) {
        pipeline->produce(pipeline->context, &job->worker, unit);
        if (!pipeline->consume) continue;
        if (!turn_await(job->shared, unit)) break;
        consumer = job;
        pipeline->consume(pipeline->context, &job->worker, unit);
        consumer = NULL;
        turn_pass(job->shared, NULL);
        while (job->foreseen_count > 0) system_supply_pages(job->foreseen[--job->foreseen_count], true);
    }
    return STATUS_OK;
}

static void *job_run(void *argument) {
    Job *job = argument;
    Error error;
    uselocale(job->shared->locale);
    Job *outer = consumer;
    Status status = guard_call(&error, job_work, job);
    consumer = outer;
    if (status == STATUS_OK) return NULL;
    job->shared->next_unit = job->shared->pipeline->unit_count;
    turn_pass(job->shared, &error);
    return NULL;
}

void pipeline_run(Arena *scratch, const Pipeline *pipeline) {
    size_t count = pipeline->jobs ? pipeline->jobs : MIN(system_core_count(), MOST_DEFAULT_JOBS);
    count = MAX(MIN(count, pipeline->unit_count), 1);
    Arena *arena = arena_new(scratch);
    Shared shared = {pipeline, uselocale(NULL), .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .turn_passed = PTHREAD_COND_INITIALIZER};
    Job *jobs = ARENA_ARRAY(arena, Job, count);
    for (size_t i = 0; i < count; i++) {
        Arena *own = arena_new(arena);
        jobs[i] = (Job){.shared = &shared, .worker = {own, arena_alloc(own, 1, pipeline->state_size)}};
    }
    /* The caller is the first job, so the work gets done even if no thread can be started. */
    size_t started = 1;
    while (started < count && pthread_create(&jobs[started].thread, NULL, job_run, &jobs[started]) == 0) started++;
    job_run(&jobs[0]);
    for (size_t i = 1; i < started; i++) pthread_join(jobs[i].thread, NULL);
    arena_free(arena);
    if (shared.error.status != STATUS_OK) guard_raise(shared.error.status, shared.error.message);
}

typedef struct {
    void (*run)(void *context, size_t index);
    void *context;
} Chore;

static void chore_run(const void *context, Worker *worker, size_t unit) {
    const Chore *chore = context;
    (void)worker;
    chore->run(chore->context, unit);
}

void pipeline_each(Arena *scratch, unsigned jobs, size_t count, void (*run)(void *context, size_t index),
                   void *context) {
    pipeline_run(scratch, &(Pipeline){count, jobs, 0, &(Chore){run, context}, chore_run});
}
