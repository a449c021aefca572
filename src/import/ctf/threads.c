/* Whose an event is, and what the kernel tells of processes and threads. */
#include "model/threads.h"
#include "import/ctf/reader.h"
#include "model/modules.h"

/* The process that next had the pid of a thread's own, or NONE. */
static uint32_t process_after(const Trace *trace, uint32_t utid) {
    return trace->processes.links.at[trace->thread.upid[utid]].later;
}

/* `pid` may be NULL_INT. In a container, ids may clash with the machine's, and then go by their process. */
uint32_t threads_find(Reader *reader, int64_t pid, int64_t tid, int64_t ts) {
    Trace *trace = reader->trace;
    if (tid < 0) return NONE;
    if (tid == 0) pid = 0;
    if (pid > UINT32_MAX) return thread_at(trace, process_at(trace, reader->pass->source, pid, ts), tid, ts);
    uint32_t source = reader->pass->source, utid = machine_thread_find(trace, source, tid, ts);
    if (utid != NONE && pid != NULL_INT && process_after(trace, utid) != NONE &&
        trace->process.first_ts[process_after(trace, utid)] <= ts)
        utid = NONE;
    int64_t known_pid = utid == NONE ? NULL_INT : trace->process.pid[trace->thread.upid[utid]];
    if (utid != NONE && (pid == NULL_INT || known_pid == NULL_INT || known_pid == pid)) return utid;
    uint32_t upid = process_at(trace, source, pid, ts);
    if (tid == 0) trace->process.name[upid] = trace_intern(trace, "Idle");
    return utid == NONE ? machine_thread_add(trace, upid, tid, ts) : thread_at(trace, upid, tid, ts);
}

void threads_name(Reader *reader, uint32_t utid, Bytes name) {
    Trace *trace = reader->trace;
    if (utid == NONE || name.size == 0 || !(reader->pass->parts & PART(BASE)) || thread_is_idle(trace, utid)) return;
    if (!bytes_equal(name, strings_bytes(&trace->strings, trace->thread.name[utid])))
        trace->thread.name[utid] = strings_add(&trace->strings, name);
}

void threads_finish(Reader *reader) {
    ProcessTable *processes = &reader->trace->process;
    for (uint32_t upid = 0; upid < processes->table.count; upid++)
        if (processes->source_id[upid] == recording_of(reader->trace, reader->pass->source) &&
            processes->pid[upid] > UINT32_MAX)
            processes->pid[upid] &= UINT32_MAX;
}

/* Where nothing tells the threads apart, analyses take them for one, with no tid. */
static uint32_t thread_without_tid(Reader *reader, const Stream *stream, int64_t ts) {
    const Class *class = stream->class;
    uint32_t running = stream->cpu < reader->cores.count ? reader->cores.at[stream->cpu].utid : NONE;
    if (running != NONE || !class->needs_thread) return running;
    return thread_at(reader->trace, process_at(reader->trace, reader->pass->source, stream_pid(stream), ts), NULL_INT,
                     ts);
}

uint32_t threads_of_event(Reader *reader, Stream *stream) {
    const Class *class = stream->class;
    Trace *trace = reader->trace;
    int64_t ts = stream->ts + reader->offset_ns;
    if (!class->tid_slot) return thread_without_tid(reader, stream, ts);
    uint64_t tid = stream->slots[class->tid_slot], pid = (uint64_t)stream_pid(stream);
    bool changed = stream->utid == NONE || tid != stream->tid || pid != stream->pid;
    if (UNLIKELY(changed)) {
        stream->tid = tid;
        stream->pid = pid;
        stream->utid = threads_find(reader, (int64_t)pid, (int64_t)tid, ts);
    }
    if (class->procname && (reader->pass->parts & PART(BASE))) {
        const uint8_t *name = stream->walk.packet + stream->slots[class->procname->slot] / 8;
        if (UNLIKELY(changed || memcmp(name, stream->procname, sizeof stream->procname) != 0)) {
            memcpy(stream->procname, name, sizeof stream->procname);
            threads_name(reader, stream->utid, stream_bytes(stream, class->procname));
        }
    }
    uint32_t utid = stream->utid;
    if (UNLIKELY(utid != NONE && (process_after(trace, utid) != NONE ||
                                  (utid < trace->machine_threads.links.count && !machine_thread_is_only(trace, utid)))))
        stream->utid = NONE;
    return utid;
}

static void parent_set(Reader *reader, uint32_t upid, int64_t parent_pid, int64_t ts) {
    uint32_t parent = parent_pid > 0 ? process_find(reader->trace, reader->pass->source, parent_pid, ts) : NONE;
    if (parent != NONE && parent != upid) reader->trace->process.parent_upid[upid] = parent;
}

static void learn_state(Reader *reader, Stream *stream, const Event *event) {
    enum { TID, PID, PARENT_PID, NAME };
    uint32_t utid = threads_find(reader, stream_int(stream, PID), stream_int(stream, TID), event->ts);
    threads_name(reader, utid, stream_text(stream, NAME));
    if (utid != NONE) parent_set(reader, reader->trace->thread.upid[utid], stream_int(stream, PARENT_PID), event->ts);
}

/* Old tracers do not tell a new thread from a new process. */
static void learn_fork(Reader *reader, Stream *stream, const Event *event) {
    enum { TID, PID, PARENT_PID, NAME };
    Trace *trace = reader->trace;
    int64_t tid = stream_int(stream, TID), pid = stream_int(stream, PID);
    if (tid == NULL_INT) tid = pid, pid = NULL_INT;
    if (tid <= 0) return;
    uint32_t source = reader->pass->source, earlier = machine_thread_find(trace, source, tid, event->ts);
    if (earlier != NONE && trace->thread.first_ts[earlier] >= event->ts) return;
    if (pid == tid) process_within(trace, source, pid, (Span){event->ts, INT64_MAX}, event->ts);
    uint32_t upid = (pid == tid ? process_begin : process_at)(trace, source, pid, event->ts),
             utid = machine_thread_add(trace, upid, tid, event->ts);
    trace->thread.start_ts[utid] = event->ts;
    threads_name(reader, utid, stream_text(stream, NAME));
    if (pid == tid) parent_set(reader, upid, stream_int(stream, PARENT_PID), event->ts);
}

/* The thread that survives an exec has its process's id. */
static void learn_exec(Reader *reader, Stream *stream, const Event *event) {
    enum { TID, PATH };
    Trace *trace = reader->trace;
    int64_t tid = stream_int(stream, TID);
    uint32_t earlier = process_find(trace, reader->pass->source, tid, event->ts);
    if (earlier != NONE && trace->process.end_ts[earlier] != NULL_INT) /* forks were not recorded */
        process_begin(trace, reader->pass->source, tid, event->ts);
    uint32_t utid = threads_find(reader, tid, tid, event->ts);
    Bytes path = stream_text(stream, PATH);
    if (utid == NONE || path.size == 0 || trace->process.pid[trace->thread.upid[utid]] != tid) return;
    uint32_t upid = trace->thread.upid[utid];
    if (trace->process.first_ts[upid] == event->ts) trace->process.start_ts[upid] = event->ts;
    trace->process.cmdline[upid] = strings_add(&trace->strings, path);
    trace->process.name[upid] = path_file_name(trace, trace->process.cmdline[upid]);
}

/* It goes on to run for a little. */
static void take_exit(Reader *reader, Stream *stream, const Event *event) {
    enum { TID, NAME };
    Trace *trace = reader->trace;
    int64_t pid = stream->class->pid_slot ? (int64_t)stream->slots[stream->class->pid_slot] : NULL_INT;
    uint32_t utid = threads_find(reader, pid, stream_int(stream, TID), event->ts);
    if (utid == NONE) return;
    threads_name(reader, utid, stream_text(stream, NAME));
    reader_thread(reader, utid)->is_exiting = true;
    uint32_t upid = trace->thread.upid[utid];
    trace->thread.end_ts[utid] = MAX(trace->thread.end_ts[utid], event->ts);
    if (trace->process.pid[upid] == trace->thread.tid[utid])
        trace->process.end_ts[upid] = MAX(trace->process.end_ts[upid], event->ts);
}

static void learn_exit(Reader *reader, Stream *stream, const Event *event) {
    uint32_t upid = process_find(reader->trace, reader->pass->source, int_or(stream_int(stream, 0), 0), event->ts);
    if (upid != NONE) reader->trace->process.end_ts[upid] = event->ts;
}

/* perf's events call a tid `pid`. */
const Meaning thread_meanings[] = {
    {"lttng_statedump_process_state", {"tid", "pid", "ppid", "name"}, .learn = learn_state},
    {"sched_process_fork", {"child_tid", "child_pid", "parent_pid", "child_comm"}, .learn = learn_fork},
    {"sched_process_exec", {"tid|pid", "filename"}, .learn = learn_exec},
    {"sched_process_exit", {"tid|pid", "comm"}, PARTS_READ, take_exit, learn_exit},
    {0}};
