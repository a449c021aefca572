#include "record/linux/wait_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "model/scope.h"
#include "os/clock.h"
#include "record/linux/wait_objects.h"

typedef struct {
    int32_t pid, tid;
    int64_t switch_ns; /* of its last switch */
    Span reading;      /* in which it was last read */
    uint64_t cpu;
    bool is_asleep, is_queued;
    bool has_stirred; /* during that reading */
} WatchedThread;

struct WaitWatch {
    Session *session;
    Map indexes; /* by tid */
    VEC(WatchedThread) threads;
    IndexVec queue;        /* of threads that have gone to sleep since they were read */
    VEC(Program) programs; /* whose command lines are still to be read */
    Text samples;          /* of the last look */
    WaitObjects objects;
    int64_t start_ns, look_ns, pause_ns, credit_ns;
    int64_t program_ns;        /* when one last started */
    size_t sleeps, busy_looks; /* since the last look; and the looks so far before which there were many */
    size_t program_bytes;
    unsigned jitter;
    bool is_refused;
};

enum { LEAST_PAUSE_NS = 2 * NS_PER_MS, MOST_PAUSE_NS = 16 * NS_PER_MS, MOST_CREDIT_NS = 10 * NS_PER_MS };

static WatchedThread *thread_of(WaitWatch *watch, int32_t pid, int32_t tid) {
    uint32_t *index = map_at(&watch->indexes, 0, (uint32_t)tid);
    if (*index == NONE) *index = (uint32_t)watch->threads.count;
    WatchedThread *thread = VEC_AT(watch->session->arena, &watch->threads, *index);
    thread->pid = pid;
    thread->tid = tid;
    return thread;
}

/* Each core's records come by themselves, so a thread's are in no order. */
static void switch_take(WaitWatch *watch, RecordTail at, bool sleeps) {
    WatchedThread *thread = thread_of(watch, at.pid, at.tid);
    watch->sleeps += sleeps;
    thread->has_stirred |= at.ns >= thread->reading.start_ts && at.ns <= thread->reading.end_ts;
    if (at.ns < thread->switch_ns) return;
    thread->switch_ns = at.ns;
    thread->cpu = at.cpu;
    thread->is_asleep = sleeps;
    if (!sleeps || thread->is_queued) return;
    thread->is_queued = true;
    *VEC_ADD(watch->session->arena, &watch->queue) = (uint32_t)(thread - watch->threads.at);
}

WaitWatch *wait_watch_new(Session *session) {
    Arena *arena = session->arena;
    WaitWatch *watch = ARENA_NEW(arena, WaitWatch);
    int64_t now_ns = os_now_ns();
    *watch = (WaitWatch){session, {arena}, .samples = {arena}, {arena}, now_ns, now_ns, LEAST_PAUSE_NS, MOST_CREDIT_NS};
    *VEC_ADD(arena, &watch->objects.pids) = session->pid;
    IntVec tids = session_is_attached(session) ? process_threads(arena, session->pid) : (IntVec){0};
    VEC_EACH(const int64_t, tid, tids) switch_take(watch, (RecordTail){session->pid, (int32_t)*tid, now_ns}, true);
    return watch;
}

static void process_forget(WaitObjects *objects, int32_t pid) {
    size_t kept = 0;
    VEC_EACH(const int32_t, known, objects->pids) {
        if (*known != pid) objects->pids.at[kept++] = *known;
    }
    objects->pids.count = kept;
}

static void record_take(WaitWatch *watch, const struct perf_event_header *record) {
    enum { PID, PARENT_PID, TID };
    if (record->type == PERF_RECORD_SAMPLE) return;
    Arena *arena = watch->session->arena;
    RecordTail tail = ((const RecordTail *)((const char *)record + record->size))[-1];
    const int32_t *ids = (const int32_t *)(record + 1);
    if (record->type == PERF_RECORD_SWITCH)
        switch_take(watch, tail,
                    (record->misc & (PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)) ==
                        PERF_RECORD_MISC_SWITCH_OUT);
    if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
        *VEC_ADD(arena, &watch->programs) = (Program){ids[PID], tail.ns};
    if (record->type == PERF_RECORD_FORK && ids[PID] != ids[PARENT_PID])
        *VEC_ADD(arena, &watch->objects.pids) = ids[PID];
    if (record->type == PERF_RECORD_EXIT && ids[PID] == ids[TID]) process_forget(&watch->objects, ids[PID]);
}

void wait_watch_take(WaitWatch *watch, Text *records, size_t first) {
    for (const struct perf_event_header *record; first < records->size; first += record->size)
        record_take(watch, record = (const struct perf_event_header *)(records->at + first));
    for (size_t at = 0; at < watch->samples.size;) {
        const SampleHead *sample = (const SampleHead *)(watch->samples.at + at);
        if (!thread_of(watch, sample->pid, sample->tid)->has_stirred)
            text_add_bytes(records, (Bytes){(const uint8_t *)sample, sample->header.size});
        at += sample->header.size;
    }
    watch->samples.size = 0;
}

/* The line is `running`; or the call's number, its arguments unless that is -1, the stack pointer and the program
 * counter. Returns false unless the thread is blocked. */
static bool call_read(WaitWatch *watch, BlockedCall *call, WaitSample *sample) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%" PRId32 "/task/%" PRId32 "/syscall", call->pid, call->tid);
    int file = open(line, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : read(file, line, sizeof line - 1);
    if (size < 0 && (errno == EPERM || errno == EACCES) && call->pid == watch->session->pid && !watch->is_refused &&
        process_file(watch->session->arena, call->pid, "cmdline").size > 0) /* one that is ending belongs to root */
        watch->is_refused = true,
        session_lack(
            watch->session,
            "no stacks of waits: the process may not be read; start it with `weft record --`, or record as root");
    if (file >= 0) close(file);
    if (size <= 0 || *line == 'r') return false;
    line[size] = '\0';
    char *at;
    call->number = strtoll(line, &at, 10);
    for (size_t i = 0; i < COUNT_OF(call->arguments) && call->number >= 0; i++)
        call->arguments[i] = strtoull(at, &at, 16);
    sample->stack_pointer = strtoull(at, &at, 16);
    sample->head.ip = strtoull(at, &at, 16);
    return sample->head.ip != 0;
}

static void thread_read(WaitWatch *watch, Arena *scratch, WatchedThread *thread) {
    BlockedCall call = {thread->pid, thread->tid, .since_ns = thread->switch_ns};
    WaitSample sample = {{{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER}, WAIT_EVENT_ID, 0, call.pid, call.tid},
                         thread->cpu};
    int64_t start_ns = os_now_ns();
    if (!call_read(watch, &call, &sample)) return;
    sample.first_argument = call.arguments[0];
    WaitRecord wait = wait_describe(&watch->objects, scratch, &call);
    Text *to = &watch->samples;
    size_t start = to->size, most = watch->session->request->stack_bytes;
    text_add_bytes(to, (Bytes){(const uint8_t *)&sample, sizeof sample});
    wait_record_write(to, &wait);
    sample.raw_bytes = (uint32_t)(to->size - start - sizeof sample);
    sample.stack_bytes =
        (uint32_t)process_memory_read(call.tid, sample.stack_pointer, text_reserve(to, most), most) / 8 * 8;
    to->size += sample.stack_bytes;
    sample.head.header.size = (uint16_t)(to->size - start);
    sample.head.ns = os_now_ns();
    memcpy(to->at + start, &sample, sizeof sample);
    thread->reading = (Span){thread->switch_ns + 1, sample.head.ns};
    thread->has_stirred = false;
    watch->credit_ns -= sample.head.ns - start_ns;
}

/* The kernel tells of a new program before that has its arguments, so one that has none is tried again. */
static void programs_read(WaitWatch *watch, Arena *scratch) {
    enum { MOST_BYTES = 4096, MOST_BYTES_IN_ALL = 16 << 20, PATIENCE_NS = 50 * NS_PER_MS };
    Session *session = watch->session;
    size_t kept = 0;
    VEC_EACH(Program, program, watch->programs) {
        Bytes words =
            watch->program_bytes < MOST_BYTES_IN_ALL ? process_file(scratch, program->pid, "cmdline") : (Bytes){0};
        if (words.size == 0 && watch->look_ns - program->ns < PATIENCE_NS) watch->programs.at[kept++] = *program;
        if (words.size == 0) continue;
        words.size = MIN(words.size, MOST_BYTES);
        program->words = (Bytes){(const uint8_t *)arena_copy(session->arena, words), words.size};
        watch->program_bytes += sizeof *program + words.size;
        *VEC_ADD(session->arena, &session->programs) = *program;
    }
    watch->programs.count = kept;
}

size_t wait_watch_thread_count(const WaitWatch *watch) { return watch->threads.count; }

bool wait_watch_is_busy(const WaitWatch *watch) {
    enum { ENOUGH_LOOKS = 48 };
    return watch->busy_looks > ENOUGH_LOOKS;
}

/* Where threads sleep very often, few looks see enough of them, and each look slows the program. But a new program's
 * command line must be read before it ends. */
static int64_t least_pause_ns(WaitWatch *watch, int64_t now_ns) {
    enum { BUSY_PAUSE_NS = 12 * NS_PER_MS, PROGRAMS_NS = 100 * NS_PER_MS };
    bool is_busy = (int64_t)watch->sleeps * NS_PER_MS > now_ns - watch->look_ns;
    watch->sleeps = 0;
    watch->busy_looks += is_busy;
    if (watch->programs.count > 0) watch->program_ns = now_ns;
    if (is_busy && wait_watch_is_busy(watch) && now_ns - watch->program_ns > PROGRAMS_NS) return BUSY_PAUSE_NS;
    return now_ns - watch->start_ns < EARLY_NS ? LEAST_PAUSE_NS : 2 * LEAST_PAUSE_NS;
}

/* Looks are rarer while no thread sleeps, and uneven, so that they cannot keep step with the program. */
int64_t wait_watch_look(WaitWatch *watch) {
    enum { SHARE_OF_CORE = 50 };
    int64_t now_ns = os_now_ns(), least_ns = least_pause_ns(watch, now_ns);
    watch->credit_ns = MIN(watch->credit_ns + (now_ns - watch->look_ns) / SHARE_OF_CORE, MOST_CREDIT_NS);
    watch->look_ns = now_ns;
    bool is_quiet = watch->queue.count == 0 && watch->programs.count == 0;
    watch->pause_ns = is_quiet ? MIN(watch->pause_ns + watch->pause_ns / 8, MOST_PAUSE_NS) : least_ns;
    Arena *scratch = arena_new(watch->session->arena);
    programs_read(watch, scratch);
    size_t done = 0;
    for (; done < watch->queue.count && watch->credit_ns > 0; done++) {
        WatchedThread *thread = &watch->threads.at[watch->queue.at[done]];
        thread->is_queued = false;
        if (thread->is_asleep) thread_read(watch, scratch, thread);
    }
    if (done > 0)
        memmove(watch->queue.at, watch->queue.at + done, (watch->queue.count -= done) * sizeof *watch->queue.at);
    arena_free(scratch);
    return watch->pause_ns * 3 / 4 + rand_r(&watch->jitter) % (watch->pause_ns / 2);
}
