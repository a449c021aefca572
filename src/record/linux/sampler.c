#include "record/linux/sampler.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/lines.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/file.h"
#include "record/dotnet.h"
#include "record/linux/rewrite.h"
#include "record/linux/script_runtimes.h"
#include "record/linux/wait_watch.h"

struct Sampler {
    Session *session;
    PerfEvents events;
    Rewriter rewriter;
    WaitWatch *watch;
    int64_t start_ns, fed_ns;
    int64_t swap_ns;     /* when the clocks are next swapped */
    size_t thread_count; /* at the last swap */
    unsigned jitter;
    Bytes last_name; /* of the process, if it lived when the recording stopped */
    pthread_t worker;
    bool has_worker;
    Error failure; /* of the worker */
    Text working;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    Text waiting;
    int64_t stop_ns;
    bool is_ending, has_slowed, is_paused;
};

static Bytes process_name(Arena *arena, int32_t pid) { return bytes_trim(process_file(arena, pid, "comm")); }

static Status worker_work(void *argument) {
    Sampler *sampler = argument;
    rewrite_kernel(&sampler->rewriter);
    if (session_is_attached(sampler->session)) {
        rewrite_existing(&sampler->rewriter, sampler->session->pid);
        rewrite_moment(&sampler->rewriter, sampler->session->pid, sampler->start_ns,
                       process_name(sampler->rewriter.code->arena, sampler->session->pid));
    }
    for (bool is_last = false; !is_last;) {
        Text empty = sampler->working;
        empty.size = 0;
        pthread_mutex_lock(&sampler->lock);
        while (sampler->waiting.size == 0 && !sampler->is_ending) pthread_cond_wait(&sampler->changed, &sampler->lock);
        sampler->working = sampler->waiting;
        sampler->waiting = empty;
        is_last = sampler->is_ending;
        pthread_mutex_unlock(&sampler->lock);
        rewrite_round(&sampler->rewriter, text_bytes(&sampler->working));
    }
    return STATUS_OK;
}

static void *worker_run(void *argument) {
    Sampler *sampler = argument;
    sampler->failure.status = guard_call(&sampler->failure, worker_work, sampler);
    return NULL;
}

static void worker_join(void *handle) {
    Sampler *sampler = handle;
    if (!sampler->has_worker) return;
    pthread_mutex_lock(&sampler->lock);
    sampler->is_ending = true;
    pthread_cond_signal(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    pthread_join(sampler->worker, NULL);
    sampler->has_worker = false;
}

static void arena_close(void *arena) { arena_free(arena); }

/* A child arena would be freed before the worker is joined. */
static Arena *arena_beside(Arena *owner) {
    void **handle = arena_defer(owner, arena_close);
    return *handle = arena_new(NULL);
}

Sampler *sampler_open(Session *session, PollVec *waits) {
    Arena *arena = session->arena;
    Sampler *sampler = ARENA_NEW(arena, Sampler);
    *sampler = (Sampler){session, .working.arena = arena_beside(arena), .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER, .waiting.arena = arena_beside(arena)};
    if (!perf_events_open(session, &sampler->events)) return NULL;
    sampler->start_ns = os_now_ns();
    sampler->rewriter =
        rewriter_new(code_map_new(arena_beside(arena), session), perf_file_open(session, &sampler->events));
    sampler->watch = wait_watch_new(session);
    for (size_t i = 0; i < sampler->events.rings.count; i++)
        *VEC_ADD(arena, waits) = (struct pollfd){sampler->events.rings.at[i].descriptor, POLLIN};
    *arena_defer(arena, worker_join) = sampler;
    if (!(sampler->has_worker = pthread_create(&sampler->worker, NULL, worker_run, sampler) == 0))
        guard_raise(STATUS_MEMORY, "cannot start a thread");
    return sampler;
}

static Status rings_drain(Sampler *sampler, int64_t until_ns) {
    size_t first = sampler->waiting.size;
    for (size_t i = 0; i < sampler->events.rings.count; i++)
        ring_drain(&sampler->events.rings.at[i], until_ns, &sampler->waiting);
    wait_watch_take(sampler->watch, &sampler->waiting, first);
    return STATUS_OK;
}

/* A record is written before anything that follows from it happens, so all that came before this time is there. If the
 * worker is far behind, the kernel's buffers are left to overflow, which it counts. */
static Status round_take(void *argument) {
    enum { MOST_WAITING_BYTES = 256 << 20 };
    Sampler *sampler = argument;
    return sampler->waiting.size < MOST_WAITING_BYTES ? rings_drain(sampler, os_now_ns()) : STATUS_OK;
}

static Status rest_take(void *sampler) { return rings_drain(sampler, INT64_MAX); }

/* Running out of memory must not leave the lock held. */
static void worker_feed(Sampler *sampler, Status (*take)(void *sampler)) {
    enum { ROUND_NS = 25 * NS_PER_MS, ROUND_BYTES = 1 << 20 }; /* waking the worker costs more than a few records do */
    Error error;
    int64_t now_ns = os_now_ns();
    pthread_mutex_lock(&sampler->lock);
    Status status = guard_call(&error, take, sampler);
    if (sampler->waiting.size > (now_ns - sampler->fed_ns < ROUND_NS ? ROUND_BYTES : 0)) {
        pthread_cond_signal(&sampler->changed);
        sampler->fed_ns = now_ns;
    }
    pthread_mutex_unlock(&sampler->lock);
    if (status != STATUS_OK) guard_raise(status, error.message);
}

static int64_t own_cpu_ns(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * NS_PER_SECOND + used.tv_nsec;
}

/* An even clock keeps step with a loop whose length is a multiple of its period, and then sees only parts of it. So two
 * clocks take turns of random length. Turns grow with the run, and with what a swap costs. None ends while threads are
 * being born, since a thread's last part of a period is lost on each clock. Returns how soon to call it again. */
static int64_t clocks_swap(Sampler *sampler) {
    enum { LEAST_TURN_NS = 5 * NS_PER_MS, TURNS_IN_RUN = 200, TURN_TO_COST = 50 };
    if (sampler->is_paused || !rate_changes(&sampler->events)) return INT64_MAX;
    int64_t now_ns = os_now_ns();
    if (now_ns < sampler->swap_ns) return sampler->swap_ns - now_ns;
    size_t thread_count = wait_watch_thread_count(sampler->watch);
    int64_t before_ns = own_cpu_ns();
    if (thread_count == sampler->thread_count) perf_events_swap_clocks(&sampler->events);
    int64_t cost_ns = own_cpu_ns() - before_ns;
    sampler->thread_count = thread_count;
    int64_t turn_ns =
        MAX((int64_t)LEAST_TURN_NS, MAX((now_ns - sampler->start_ns) / TURNS_IN_RUN, cost_ns * TURN_TO_COST));
    turn_ns = turn_ns / 2 + rand_r(&sampler->jitter) % turn_ns;
    sampler->swap_ns = now_ns + turn_ns;
    return turn_ns;
}

/* An event hangs up when its thread ends, though others go on filling its ring. Any of those tells when it is half
 * full. */
int64_t sampler_drain(Sampler *sampler, struct pollfd *waits) {
    for (size_t i = 0; i < sampler->events.rings.count; i++)
        if (waits[i].revents & ~POLLIN) waits[i].fd = ring_take_writer(&sampler->events.rings.at[i]);
    worker_feed(sampler, round_take);
    if (sampler->stop_ns) return INT64_MAX;
    /* A program that switches often already pays much for being recorded. */
    bool slows = os_now_ns() - sampler->start_ns >= EARLY_NS || wait_watch_is_busy(sampler->watch);
    pthread_mutex_lock(&sampler->lock);
    if (slows && !sampler->has_slowed) perf_events_slow_down(&sampler->events);
    sampler->has_slowed |= slows;
    int64_t turn_ns = clocks_swap(sampler);
    pthread_mutex_unlock(&sampler->lock);
    int64_t look_ns = wait_watch_look(sampler->watch);
    return MIN(turn_ns, look_ns);
}

/* The events change one by one, so the mark of a pause comes before the first, and that of its end after the last. */
static Status pause_toggle(void *argument) {
    Sampler *sampler = argument;
    int64_t before_ns = os_now_ns();
    perf_events_pause(&sampler->events, sampler->is_paused = !sampler->is_paused);
    sampler->has_slowed = true;
    rewrite_pause_mark(&sampler->events, sampler->session->pid, sampler->is_paused ? before_ns : os_now_ns(),
                       sampler->is_paused, &sampler->waiting);
    return STATUS_OK;
}

void sampler_pause(Sampler *sampler, bool pauses) {
    pthread_mutex_lock(&sampler->lock);
    if (!sampler->stop_ns && pauses != sampler->is_paused && rate_changes(&sampler->events))
        guard_call(&(Error){0}, pause_toggle, sampler);
    pthread_mutex_unlock(&sampler->lock);
}

void sampler_stop(Sampler *sampler) {
    pthread_mutex_lock(&sampler->lock);
    perf_events_stop(&sampler->events);
    sampler->stop_ns = os_now_ns();
    pthread_mutex_unlock(&sampler->lock);
    sampler->last_name = process_name(sampler->session->arena, sampler->session->pid);
    worker_feed(sampler, rest_take);
}

/* Why the attached process has no trace has been told. */
static void untraced_runtimes_tell(Session *session, const CodeMap *code) {
    size_t count = 0;
    for (const CodeProcess *process = code->processes.at; process < code->processes.at + code->processes.count;
         process++)
        count += process->is_dotnet && !(session_is_attached(session) && process->pid == session->pid) &&
                 !os_is_file(dotnet_trace_path(session->arena, session, process->pid));
    if (count > 0)
        session_lack(session, "no .NET events of %zu of the processes: %s", count,
                     session_is_attached(session)
                         ? "--pid traces one runtime; start the program under `weft record --` for all"
                         : "they lost the DOTNET_ variables, became another user, or have diagnostics turned off");
}

void sampler_finish(Sampler *sampler) {
    Rewriter *rewriter = &sampler->rewriter;
    worker_join(sampler);
    if (sampler->failure.status != STATUS_OK) {
        session_lack(sampler->session, "no further CPU samples: %s", sampler->failure.message);
        return;
    }
    rewrite_moment(rewriter, sampler->session->pid, sampler->stop_ns, sampler->last_name);
    rewrite_last_faults(rewriter);
    rewrite_losses(rewriter, perf_events_lost(&sampler->events));
    perf_file_close(&rewriter->file);
    if (rewriter->file.failure)
        session_lack(sampler->session, "no further CPU samples: %s: %s; set TMPDIR to another folder",
                     sampler->session->folder, strerror(rewriter->file.failure));
    names_store(rewriter->code);
    untraced_runtimes_tell(sampler->session, rewriter->code);
    script_runtimes_finish(sampler->session, rewriter->code);
}
