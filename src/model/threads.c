#include "model/threads.h"

#include <strings.h>

#include "base/pattern.h"
/* The lifetimes of an id form a chain, in order of their first signs. The search starts where the last one ended,
 * so it takes a step or two however often the id is reused. NONE for a new id. */
static uint32_t lifetime_find(Lifetimes *lifetimes, const int64_t *first_ts, uint32_t scope, int64_t id, int64_t ts) {
    uint32_t *last_found = map_at(&lifetimes->last_found, scope, (uint64_t)id), row = *last_found;
    if (row == NONE) return NONE;
    const LifetimeLinks *links = lifetimes->links.at;
    while (links[row].earlier != NONE && ts < first_ts[row]) row = links[row].earlier;
    while (links[row].later != NONE && ts >= first_ts[links[row].later]) row = links[row].later;
    return *last_found = row;
}

static void lifetime_link(Arena *arena, Lifetimes *lifetimes, uint32_t scope, int64_t id, uint32_t earlier,
                          uint32_t row) {
    LifetimeLinks *link = VEC_AT(arena, &lifetimes->links, row), *links = lifetimes->links.at;
    *link = (LifetimeLinks){earlier, earlier == NONE ? NONE : links[earlier].later};
    if (link->earlier != NONE) links[link->earlier].later = row;
    if (link->later != NONE) links[link->later].earlier = row;
    *map_at(&lifetimes->last_found, scope, (uint64_t)id) = row;
}

/* The lifetime whose first sign is within `span`, or NONE. `*near` is then the one that a new one would lie next to. */
static uint32_t lifetime_within(Lifetimes *lifetimes, const int64_t *first_ts, uint32_t scope, int64_t id, Span span,
                                int64_t ts, uint32_t *near) {
    uint32_t row = *near = lifetime_find(lifetimes, first_ts, scope, id, ts);
    if (row != NONE && first_ts[row] < span.start_ts) row = lifetimes->links.at[row].later;
    return row != NONE && first_ts[row] <= span.end_ts ? row : NONE;
}

/* For a new lifetime that was linked after the first of its chain, and is earlier. */
static void lifetime_put_first(Lifetimes *lifetimes, uint32_t row) {
    LifetimeLinks *links = lifetimes->links.at;
    uint32_t first = links[row].earlier, next = links[row].later;
    links[first] = (LifetimeLinks){row, next};
    links[row] = (LifetimeLinks){NONE, first};
    if (next != NONE) links[next].earlier = first;
}

static uint32_t process_new(Trace *trace, uint32_t source, int64_t pid, int64_t ts, uint32_t earlier) {
    ProcessTable *processes = &trace->process;
    uint32_t upid = process_add(processes);
    source = recording_of(trace, source);
    processes->source_id[upid] = source;
    processes->pid[upid] = pid;
    processes->first_ts[upid] = processes->last_ts[upid] = ts;
    lifetime_link(trace->arena, &trace->processes, source, pid, earlier, upid);
    return upid;
}

uint32_t process_find(Trace *trace, uint32_t source, int64_t pid, int64_t ts) {
    return lifetime_find(&trace->processes, trace->process.first_ts, recording_of(trace, source), pid, ts);
}

uint32_t process_at(Trace *trace, uint32_t source, int64_t pid, int64_t ts) {
    uint32_t upid = process_find(trace, source, pid, ts);
    return upid != NONE ? upid : process_new(trace, source, pid, ts, NONE);
}

uint32_t process_within(Trace *trace, uint32_t source, int64_t pid, Span span, int64_t ts) {
    uint32_t near, upid = lifetime_within(&trace->processes, trace->process.first_ts, recording_of(trace, source), pid,
                                          span, ts, &near);
    if (upid != NONE) return upid;
    upid = process_new(trace, source, pid, ts, near);
    if (near != NONE && ts < trace->process.first_ts[near]) lifetime_put_first(&trace->processes, upid);
    return upid;
}

uint32_t process_begin(Trace *trace, uint32_t source, int64_t pid, int64_t ts) {
    ProcessTable *processes = &trace->process;
    uint32_t upid = process_at(trace, source, pid, ts);
    if (processes->end_ts[upid] != NULL_INT && processes->end_ts[upid] <= ts && processes->first_ts[upid] < ts)
        upid = process_new(trace, source, pid, ts, upid);
    if (processes->start_ts[upid] == NULL_INT) processes->start_ts[upid] = ts;
    return upid;
}

static uint32_t thread_new(Trace *trace, uint32_t upid, int64_t tid, int64_t ts, uint32_t earlier) {
    ThreadTable *threads = &trace->thread;
    uint32_t utid = thread_add(threads);
    threads->upid[utid] = upid;
    threads->tid[utid] = tid;
    threads->first_ts[utid] = threads->last_ts[utid] = ts;
    if (tid > 0 && tid == trace->process.pid[upid]) threads->role[utid] = trace_intern(trace, "main");
    lifetime_link(trace->arena, &trace->threads, upid, tid, earlier, utid);
    return utid;
}

uint32_t thread_find(Trace *trace, uint32_t upid, int64_t tid, int64_t ts) {
    return lifetime_find(&trace->threads, trace->thread.first_ts, upid, tid, ts);
}

uint32_t thread_at(Trace *trace, uint32_t upid, int64_t tid, int64_t ts) {
    uint32_t utid = thread_find(trace, upid, tid, ts);
    return utid != NONE ? utid : thread_new(trace, upid, tid, ts, NONE);
}

uint32_t thread_within(Trace *trace, uint32_t upid, int64_t tid, Span span, int64_t ts) {
    uint32_t near, utid = lifetime_within(&trace->threads, trace->thread.first_ts, upid, tid, span, ts, &near);
    if (utid != NONE) return utid;
    utid = thread_new(trace, upid, tid, ts, near);
    if (near != NONE && ts < trace->thread.first_ts[near]) lifetime_put_first(&trace->threads, utid);
    return utid;
}

uint32_t thread_reuse_tid(Trace *trace, uint32_t upid, int64_t tid, int64_t ts) {
    uint32_t utid = thread_at(trace, upid, tid, ts);
    return trace->thread.first_ts[utid] < ts && trace->thread.start_ts[utid] == NULL_INT
               ? thread_new(trace, upid, tid, ts, utid)
               : utid;
}

void threads_index(Trace *trace, uint32_t first_utid) {
    const ThreadTable *threads = &trace->thread;
    for (uint32_t utid = first_utid; utid < threads->table.count; utid++)
        lifetime_link(trace->arena, &trace->threads, threads->upid[utid], threads->tid[utid],
                      thread_find(trace, threads->upid[utid], threads->tid[utid], threads->first_ts[utid]), utid);
}

uint32_t machine_thread_find(Trace *trace, uint32_t source, int64_t tid, int64_t ts) {
    return lifetime_find(&trace->machine_threads, trace->thread.first_ts, source, tid, ts);
}

uint32_t machine_thread_add(Trace *trace, uint32_t upid, int64_t tid, int64_t ts) {
    uint32_t source = trace->process.source_id[upid], earlier = machine_thread_find(trace, source, tid, ts);
    uint32_t utid = thread_new(trace, upid, tid, ts, thread_find(trace, upid, tid, ts));
    lifetime_link(trace->arena, &trace->machine_threads, source, tid, earlier, utid);
    if (earlier != NONE && ts < trace->thread.first_ts[earlier]) lifetime_put_first(&trace->machine_threads, utid);
    return utid;
}

void process_seen(Trace *trace, uint32_t upid, int64_t first_ts, int64_t last_ts) {
    trace->process.first_ts[upid] = MIN(trace->process.first_ts[upid], first_ts);
    trace->process.last_ts[upid] = MAX(trace->process.last_ts[upid], last_ts);
}

void thread_seen(Trace *trace, uint32_t utid, int64_t first_ts, int64_t last_ts) {
    trace->thread.first_ts[utid] = MIN(trace->thread.first_ts[utid], first_ts);
    trace->thread.last_ts[utid] = MAX(trace->thread.last_ts[utid], last_ts);
    process_seen(trace, trace->thread.upid[utid], first_ts, last_ts);
}

uint32_t process_untimed(Trace *trace, uint32_t source, int64_t pid) {
    uint32_t upid = process_at(trace, source, pid, INT64_MAX);
    if (trace->process.last_ts[upid] == INT64_MAX) trace->process.last_ts[upid] = NULL_INT;
    return upid;
}

uint32_t thread_untimed(Trace *trace, uint32_t upid, int64_t tid) {
    uint32_t utid = thread_at(trace, upid, tid, INT64_MAX);
    if (trace->thread.last_ts[utid] == INT64_MAX) trace->thread.last_ts[utid] = NULL_INT;
    return utid;
}

void threads_settle(Trace *trace, uint32_t source) {
    int64_t start_ts = trace->source.start_ts[source];
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        if (trace->process.last_ts[upid] == NULL_INT)
            trace->process.first_ts[upid] = trace->process.last_ts[upid] = start_ts;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        if (trace->thread.last_ts[utid] == NULL_INT)
            trace->thread.first_ts[utid] = trace->thread.last_ts[utid] =
                trace->process.first_ts[trace->thread.upid[utid]];
}

void processes_name_by_threads(Trace *trace, uint32_t source) {
    for (int any = false; any <= true; any++)
        for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
            uint32_t upid = trace->thread.upid[utid];
            int64_t pid = trace->process.pid[upid];
            if (trace->process.source_id[upid] == source && !trace->process.name[upid] && pid != NULL_INT &&
                (any || trace->thread.tid[utid] == pid))
                trace->process.name[upid] = trace->thread.name[utid];
        }
}

const char *cmdline_next_word(Arena *arena, const char **cmdline) {
    const char *start = *cmdline + strspn(*cmdline, " ");
    bool quoted = *start == '"';
    start += quoted;
    size_t size = strcspn(start, quoted ? "\"" : " ");
    *cmdline = start + size + (start[size] != '\0');
    return arena_copy(arena, (Bytes){(const uint8_t *)start, size});
}

static size_t stem_size(const char *name) {
    size_t size = strlen(name);
    bool program = size > 4 && (strcasecmp(name + size - 4, ".exe") == 0 || strcasecmp(name + size - 4, ".dll") == 0);
    return program ? size - 4 : size;
}

bool program_names_match(const char *wanted, const char *name) {
    return *name &&
           caseless_skip(wanted, (Bytes){(const uint8_t *)name, stem_size(name)}) == wanted + stem_size(wanted);
}
