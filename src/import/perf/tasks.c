/* Forks, names, maps and exits. Each core has its own buffer, so they are put in time order before any sample is read.
 */
#include "base/lines.h"
#include "base/sort.h"
#include "import/perf/reader.h"
#include "model/clock.h"
#include "model/threads.h"

static size_t bytes_of_fields(uint64_t sample_type, uint64_t fields) {
    return 8 * (size_t)__builtin_popcountll(sample_type & fields);
}

Stamp record_stamp(const Reader *reader, const Record *record) {
    Stamp stamp = {NULL_INT, NO_TID, NO_TID, NULL_U16};
    const Attributes *event = reader->events.at;
    const uint8_t *end = record->body.at + record->body.size;
    if (!event->tags_all_records) return stamp;
    if ((event->sample_type & HAS_IDENTIFIER) && record->body.size >= 8)
        event = attributes_of(reader, load_u64(end - 8));
    uint64_t has = event->sample_type;
    size_t size = bytes_of_fields(has, HAS_TID | HAS_TIME | HAS_ID | HAS_STREAM | HAS_CPU | HAS_IDENTIFIER);
    if (size > record->body.size) return stamp;
    Cursor in = cursor_of((Bytes){end - size, size});
    if (has & HAS_TID) stamp.pid = (int32_t)cursor_u32(&in), stamp.tid = (int32_t)cursor_u32(&in);
    uint64_t ns = has & HAS_TIME ? cursor_u64(&in) : 0;
    if (ns - 1 < TS_LIMIT) stamp.ts = clock_shift((int64_t)ns, reader->offset_ns);
    cursor_skip(&in, bytes_of_fields(has, HAS_ID | HAS_STREAM));
    uint32_t cpu = has & HAS_CPU ? cursor_u32(&in) : NONE;
    if (cpu < LIMIT_CORES) stamp.cpu = (uint16_t)cpu;
    return stamp;
}

static uint32_t thread_make(Reader *reader, Stamp stamp, bool starts) {
    Trace *trace = reader->trace;
    uint32_t source = reader->pass->source;
    bool is_timed = stamp.ts != NULL_INT;
    int64_t pid = stamp.pid < 0 ? NULL_INT : stamp.pid;
    bool leads = is_timed && starts && stamp.pid == stamp.tid;
    if (leads) process_within(trace, source, pid, (Span){stamp.ts, INT64_MAX}, stamp.ts);
    uint32_t upid = !is_timed ? process_untimed(trace, source, pid)
                              : (leads ? process_begin : process_at)(trace, source, pid, stamp.ts),
             utid = machine_thread_add(trace, upid, stamp.tid, is_timed ? stamp.ts : INT64_MAX);
    if (!is_timed) trace->thread.last_ts[utid] = NULL_INT;
    if (pid == 0) trace->process.name[upid] = trace_intern(trace, "Idle");
    return utid;
}

/* A thread never changes its process, so then its tid has been reused. */
static bool is_of_other_process(const Trace *trace, uint32_t utid, Stamp stamp) {
    int64_t pid = trace->process.pid[trace->thread.upid[utid]];
    return pid != stamp.pid && pid > 0 && stamp.pid > 0 && stamp.tid > 0;
}

/* For a tid that passed from one process to another with no record of that. */
static uint32_t thread_of_other_process(Reader *reader, uint32_t found, Stamp stamp) {
    Trace *trace = reader->trace;
    uint32_t upid = process_find(trace, reader->pass->source, stamp.pid, stamp.ts),
             utid = upid == NONE ? NONE : thread_find(trace, upid, stamp.tid, stamp.ts);
    if (utid != NONE) return utid;
    if (trace->thread.first_ts[found] == INT64_MAX && stamp.ts != NULL_INT) /* it was there from the start */
        thread_seen(trace, found, stamp.ts - 1, stamp.ts - 1);
    return thread_make(reader, stamp, false);
}

uint32_t thread_of(Reader *reader, Stamp stamp) {
    if (stamp.tid < 0) return NONE;
    uint32_t utid = machine_thread_find(reader->trace, reader->pass->source, stamp.tid, stamp.ts);
    if (UNLIKELY(utid == NONE))
        utid = thread_make(reader, stamp, false);
    else if (UNLIKELY(is_of_other_process(reader->trace, utid, stamp)))
        utid = thread_of_other_process(reader, utid, stamp);
    if (stamp.ts != NULL_INT && (reader->pass->parts & PART(BASE)))
        thread_seen(reader->trace, utid, stamp.ts, stamp.ts);
    return utid;
}

static Ancestry *ancestry_of(Reader *reader, uint32_t upid) {
    return VEC_AT(reader->pass->arena, &reader->ancestries, upid);
}

static void thread_name(Reader *reader, uint32_t utid, Str name) {
    Trace *trace = reader->trace;
    uint32_t upid = trace->thread.upid[utid];
    if (!(reader->pass->parts & PART(BASE)) || !name || thread_is_idle(trace, utid)) return;
    trace->thread.name[utid] = name;
    if (trace->thread.tid[utid] == trace->process.pid[upid]) trace->process.name[upid] = name;
}

/* The exit of a tid's last thread may have been lost. But a fork may be told twice, or a moment after the child's first
 * record, since each core has its own clock. */
static bool fork_starts_thread(const Trace *trace, uint32_t last, Stamp child) {
    enum { MOST_SKEW_NS = 1000000 };
    return last == NONE || trace->thread.end_ts[last] != NULL_INT ||
           trace->thread.first_ts[last] < child.ts - MOST_SKEW_NS;
}

static void fork_take(Reader *reader, Stamp child, Stamp parent) {
    Trace *trace = reader->trace;
    bool is_first = reader->pass->parts & PART(BASE);
    if (child.tid <= 0) return;
    uint32_t from = child.ts == NULL_INT || parent.tid <= 0 ? NONE : thread_of(reader, parent),
             utid = machine_thread_find(trace, reader->pass->source, child.tid, child.ts);
    if (is_first && child.ts != NULL_INT && fork_starts_thread(trace, utid, child)) thread_make(reader, child, true);
    utid = thread_of(reader, child);
    if (from == NONE) return;
    if (is_first) trace->thread.start_ts[utid] = child.ts;
    if (!trace->thread.name[utid]) thread_name(reader, utid, trace->thread.name[from]);
    uint32_t upid = trace->thread.upid[utid], parent_upid = trace->thread.upid[from];
    if (upid == parent_upid) return;
    trace->process.parent_upid[upid] = parent_upid;
    Ancestry *ancestry = ancestry_of(reader, upid);
    *ancestry = (Ancestry){parent_upid + 1, child.ts, INT64_MAX, ancestry->changes};
}

static void exit_take(Reader *reader, Stamp stamp) {
    Trace *trace = reader->trace;
    uint32_t utid = stamp.tid <= 0 || stamp.ts == NULL_INT ? NONE : thread_of(reader, stamp);
    if (utid == NONE) return;
    kernel_add_exit(reader->kernel, (KernelEvent){stamp.ts, .cpu = stamp.cpu}, stamp.tid);
    if (!(reader->pass->parts & PART(BASE))) return;
    trace->thread.end_ts[utid] = stamp.ts;
    if (stamp.tid == stamp.pid) trace->process.end_ts[trace->thread.upid[utid]] = stamp.ts;
}

static void change_take(Reader *reader, const Change *change) {
    Cursor in = cursor_of(change->record.body);
    Stamp stamp = change->stamp, parent = stamp;
    stamp.pid = (int32_t)cursor_u32(&in);
    if (change->record.type == RECORD_FORK || change->record.type == RECORD_EXIT) {
        parent.pid = (int32_t)cursor_u32(&in);
        stamp.tid = (int32_t)cursor_u32(&in);
        parent.tid = (int32_t)cursor_u32(&in);
        if (change->record.type == RECORD_FORK)
            fork_take(reader, stamp, parent);
        else
            exit_take(reader, stamp);
        return;
    }
    stamp.tid = (int32_t)cursor_u32(&in);
    uint32_t utid = stamp.pid < 0 ? NONE : thread_of(reader, stamp), upid = thread_process(reader->trace, utid);
    bool changes_code = change->record.type != RECORD_COMM || (change->record.misc & MISC_FIRST);
    IntVec *changes = utid != NONE && changes_code ? &ancestry_of(reader, upid)->changes : NULL;
    if (changes) *VEC_ADD(reader->pass->arena, changes) = MAX(stamp.ts, -TS_LIMIT);
    if (change->record.type != RECORD_COMM) {
        if (utid != NONE || stamp.pid < 0) mapping_take(reader, change, utid == NONE ? KERNEL_UPID : upid);
    } else if (utid != NONE) {
        thread_name(reader, utid, strings_add(&reader->trace->strings, cursor_utf8z(&in)));
        Ancestry *ancestry = ancestry_of(reader, upid);
        if ((change->record.misc & MISC_FIRST) && stamp.ts != NULL_INT)
            ancestry->exec_ts = MIN(ancestry->exec_ts, stamp.ts);
    }
}

void changes_replay(Reader *reader) {
    for (size_t i = 0; i < reader->changes.count; i++) {
        Change *change = &reader->changes.at[i];
        change->stamp = record_stamp(reader, &change->record);
        change->key = change->stamp.ts;
    }
    sort_records(reader->pass->arena, reader->changes.at, reader->changes.count, sizeof(Change));
    for (size_t i = 0; i < reader->changes.count; i++) change_take(reader, &reader->changes.at[i]);
    arena_release(reader->pass->arena, reader->changes.at);
}
