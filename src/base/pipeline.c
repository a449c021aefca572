#include "base/pipeline.h"

#include "base/limits.h"
#include "base/status.h"
#include "os/memory.h"
#include "os/thread.h"

enum { MOST_CHORES = 128 };

/* Work on pages that a consumer leaves until it has passed on its turn. */
typedef struct {
    Bytes memory;
    bool is_drop; /* or else they are to be fetched */
} Chore;

/* With these, a thread whose unit must wait for its turn can go on to another. */
enum { SPARE_SLOTS = 2 };

typedef struct {
    Worker worker;
    size_t unit;
    enum { SLOT_FREE, SLOT_BUSY, SLOT_PRODUCED } stage;
} Slot;

typedef struct {
    const Pipeline *pipeline;
    Locale *locale; /* the caller's */
    Slot *slots;
    size_t slot_count;
    Mutex mutex; /* of the rest, and of the slots' units and stages */
    ConditionVariable slot_freed;
    size_t next_unit, turn; /* to produce; to consume */
    Error error;            /* the first that was raised */
} Shared;

typedef struct {
    Shared *shared;
    size_t slot; /* that it has, or had last */
    Thread thread;
    Chore chores[MOST_CHORES];
    size_t chore_count;
} Job;

static _Thread_local Job *consumer; /* if this thread is one just now */

static bool chore_add(Chore chore) {
    bool has_room = consumer && consumer->chore_count < MOST_CHORES;
    if (has_room) consumer->chores[consumer->chore_count++] = chore;
    return has_room;
}

void pipeline_prefault(Bytes memory) { chore_add((Chore){memory}); }

void pipeline_drop_pages(Bytes memory) {
    if (!chore_add((Chore){memory, true})) os_drop_pages(memory.at, memory.size);
}

static bool units_are_left(const Shared *shared) {
    const Pipeline *pipeline = shared->pipeline;
    return shared->next_unit < pipeline->unit_count && !(pipeline->is_over && *pipeline->is_over);
}

/* One to consume, or else one to produce in; its own comes first, for the cache. NULL if there is neither. */
static Slot *slot_find(const Job *job) {
    const Shared *shared = job->shared;
    Slot *free_slot = NULL;
    for (size_t i = 0; i < shared->slot_count; i++) {
        Slot *slot = &shared->slots[(job->slot + i) % shared->slot_count];
        if (slot->stage == SLOT_PRODUCED && slot->unit == shared->turn) return slot;
        if (slot->stage == SLOT_FREE && !free_slot) free_slot = slot;
    }
    return units_are_left(shared) ? free_slot : NULL;
}

/* NULL once the rest can be left to threads that are at work, or one has failed. */
static Slot *slot_take(Job *job, bool *is_produced) {
    Shared *shared = job->shared;
    Slot *slot = NULL;
    os_mutex_lock(&shared->mutex);
    while (shared->error.status == STATUS_OK && !(slot = slot_find(job)) && units_are_left(shared))
        os_condition_wait(&shared->slot_freed, &shared->mutex);
    if (slot) {
        if (!(*is_produced = slot->stage == SLOT_PRODUCED)) slot->unit = shared->next_unit++;
        slot->stage = SLOT_BUSY;
        job->slot = (size_t)(slot - shared->slots);
    }
    os_mutex_unlock(&shared->mutex);
    return slot;
}

static void slot_leave(Shared *shared, Slot *slot, bool is_done) {
    os_mutex_lock(&shared->mutex);
    slot->stage = is_done ? SLOT_FREE : SLOT_PRODUCED;
    shared->turn += is_done;
    os_mutex_unlock(&shared->mutex);
    if (is_done) os_condition_wake_all(&shared->slot_freed);
}

/* These two keep frames of their own, by which a profile tells the parallel work from the rest. */
static __attribute__((noinline)) void slot_produce(const Pipeline *pipeline, Slot *slot) {
    pipeline->produce(pipeline->context, &slot->worker, slot->unit);
    __asm__ volatile(""); /* no tail call */
}

static __attribute__((noinline)) void chores_do(Job *job) {
    while (job->chore_count > 0) {
        Chore chore = job->chores[--job->chore_count];
        if (chore.is_drop)
            os_drop_pages(chore.memory.at, chore.memory.size);
        else
            os_prefault(chore.memory.at, chore.memory.size, true);
    }
}

static Status job_work(void *argument) {
    Job *job = argument, *outer = consumer;
    const Pipeline *pipeline = job->shared->pipeline;
    bool is_produced = false;
    for (Slot *slot; (slot = slot_take(job, &is_produced));) {
        consumer = is_produced ? job : outer;
        if (is_produced)
            pipeline->consume(pipeline->context, &slot->worker, slot->unit);
        else
            slot_produce(pipeline, slot);
        slot_leave(job->shared, slot, is_produced || !pipeline->consume);
        chores_do(job);
    }
    return STATUS_OK;
}

static void *job_run(void *argument) {
    Job *job = argument, *outer = consumer;
    Shared *shared = job->shared;
    Error error;
    os_locale_use(shared->locale);
    Status status = guard_call(&error, job_work, job);
    consumer = outer;
    if (status == STATUS_OK) return NULL;
    os_mutex_lock(&shared->mutex);
    if (shared->error.status == STATUS_OK) shared->error = error;
    os_mutex_unlock(&shared->mutex);
    os_condition_wake_all(&shared->slot_freed);
    return NULL;
}

/* A thread holds a few megabytes of units, and those may take a quarter of the cap. */
static size_t usual_jobs(const Arena *arena) {
    enum { CAP_FOR_A_JOB = 16 << 20 };
    return MIN(MIN(os_core_count(), LIMIT_JOBS), MAX(budget_cap_bytes(arena_budget(arena)) / CAP_FOR_A_JOB, 2));
}

void pipeline_run(Arena *scratch, const Pipeline *pipeline) {
    size_t count = pipeline->jobs ? pipeline->jobs : usual_jobs(scratch);
    count = MAX(MIN(count, pipeline->unit_count), 1);
    size_t slot_count = count > 1 && pipeline->consume ? count + SPARE_SLOTS : count;
    Arena *arena = arena_new(scratch);
    Shared shared = {pipeline, os_locale_use(NULL), ARENA_ARRAY(arena, Slot, slot_count), slot_count};
    os_mutex_init(&shared.mutex);
    os_condition_init(&shared.slot_freed);
    for (size_t i = 0; i < slot_count; i++) {
        Arena *own = arena_new(arena);
        shared.slots[i].worker = (Worker){own, arena_alloc(own, 1, pipeline->state_size)};
    }
    Job *jobs = ARENA_ARRAY(arena, Job, count);
    for (size_t i = 0; i < count; i++) jobs[i].shared = &shared, jobs[i].slot = i;
    /* The caller is the first job, so the work gets done even if no thread can be started. */
    size_t started = 1;
    while (started < count && os_thread_start(&jobs[started].thread, job_run, &jobs[started])) started++;
    job_run(&jobs[0]);
    for (size_t i = 1; i < started; i++) os_thread_join(&jobs[i].thread);
    arena_free(arena);
    if (shared.error.status != STATUS_OK) guard_raise(shared.error.status, shared.error.message);
}

typedef struct {
    void (*run)(void *context, size_t index);
    void *context;
} EachCall;

static void each_call_run(const void *context, Worker *worker, size_t unit) {
    const EachCall *call = context;
    (void)worker;
    call->run(call->context, unit);
}

void pipeline_each(Arena *scratch, unsigned jobs, size_t count, void (*run)(void *context, size_t index),
                   void *context) {
    pipeline_run(scratch, &(Pipeline){count, jobs, 0, &(EachCall){run, context}, each_call_run});
}

typedef struct {
    void (*run[2])(void *context);
    void *context;
} BothCall;

/* It keeps a frame of its own too, since what it calls gains nothing from a third core. */
static void half_run(void *context, size_t half) {
    const BothCall *call = context;
    call->run[half](call->context);
    __asm__ volatile("");
}

void pipeline_both(Arena *scratch, unsigned jobs, void (*first)(void *context), void (*second)(void *context),
                   void *context) {
    pipeline_each(scratch, jobs, second ? 2 : 1, half_run, &(BothCall){{first, second}, context});
}

enum { RANGE_ITEMS = 1 << 17 };

typedef struct {
    void (*run)(void *context, size_t start, size_t end);
    void *context;
    size_t count;
} RangeCall;

static void range_call_run(void *context, size_t index) {
    const RangeCall *call = context;
    call->run(call->context, index * RANGE_ITEMS, MIN((index + 1) * RANGE_ITEMS, call->count));
}

void pipeline_ranges(Arena *scratch, unsigned jobs, size_t count, void (*run)(void *context, size_t start, size_t end),
                     void *context) {
    if (count <= RANGE_ITEMS)
        run(context, 0, count);
    else
        pipeline_each(scratch, jobs, (count + RANGE_ITEMS - 1) / RANGE_ITEMS, range_call_run,
                      &(RangeCall){run, context, count});
}
