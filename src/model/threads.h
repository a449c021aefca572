/* Processes and threads. The operating system reuses ids, so an id is looked up with a time, and each lifetime is a
 * row. The sources of one recording share them. Every call gives the same answer when a later pass over the input
 * repeats it. */
#pragma once

#include "model/scope.h"

/* The process that had this pid at `ts`, made if the pid is new. `pid` may be NULL_INT. */
uint32_t process_at(Trace *trace, uint32_t source, int64_t pid, int64_t ts);
/* Returns the process that had this pid at `ts`, or NONE if the pid is new. */
uint32_t process_find(Trace *trace, uint32_t source, int64_t pid, int64_t ts);
/* As process_at(), for a process that is seen to start. It is a new one if the last holder of the pid has
 * ended. */
uint32_t process_begin(Trace *trace, uint32_t source, int64_t pid, int64_t ts);

/* The thread of the process that had this tid at `ts`, made if the tid is new. */
uint32_t thread_at(Trace *trace, uint32_t upid, int64_t tid, int64_t ts);
/* Returns the thread of the process that had this tid at `ts`, or NONE if the tid is new. */
uint32_t thread_find(Trace *trace, uint32_t upid, int64_t tid, int64_t ts);
/* Starts a new thread that reuses a tid at `ts`, unless another file of the recording says when threads start. */
uint32_t thread_reuse_tid(Trace *trace, uint32_t upid, int64_t tid, int64_t ts);

/* For a reader that knows the `span` in which an id has one meaning, and asks in any order. Each returns the row whose
 * `first_ts` is in the span, and makes it at `ts`, which is in the span too, if there is none. */
uint32_t process_within(Trace *trace, uint32_t source, int64_t pid, Span span, int64_t ts);
uint32_t thread_within(Trace *trace, uint32_t upid, int64_t tid, Span span, int64_t ts);

/* Lets thread_find() find rows that were copied into the table, as from a .weft file. */
void threads_index(Trace *trace, uint32_t first_utid);

/* A kernel names a thread by its tid alone. This finds it among those that machine_thread_add() made in a recording. */
uint32_t machine_thread_find(Trace *trace, uint32_t source, int64_t tid, int64_t ts);
/* A new thread that takes over the tid on its machine at `ts`. A later pass must find it, not add it again. */
uint32_t machine_thread_add(Trace *trace, uint32_t upid, int64_t tid, int64_t ts);

/* Whether no other thread of its machine has had its tid. */
static inline bool machine_thread_is_only(const Trace *trace, uint32_t utid) {
    return trace->machine_threads.links.at[utid].earlier == NONE && trace->machine_threads.links.at[utid].later == NONE;
}

/* Whether its process is the only one of its pid, and it is the only thread of its tid there. */
static inline bool thread_is_only(const Trace *trace, uint32_t utid) {
    LifetimeLinks thread = trace->threads.links.at[utid], process = trace->processes.links.at[trace->thread.upid[utid]];
    return (thread.earlier & thread.later & process.earlier & process.later) == NONE;
}

static inline bool thread_has_role(const Trace *trace, uint32_t utid, const char *role) {
    return strcmp(trace_text(trace, trace->thread.role[utid]), role) == 0;
}

static inline bool thread_is_idle(const Trace *trace, uint32_t utid) {
    return utid != NONE && trace->thread.tid[utid] == 0;
}

/* Widen `first_ts` and `last_ts`; the second, of the thread and of its process. */
void process_seen(Trace *trace, uint32_t upid, int64_t first_ts, int64_t last_ts);
void thread_seen(Trace *trace, uint32_t utid, int64_t first_ts, int64_t last_ts);

/* For a reader that makes threads before it knows their times: `first_ts` and `last_ts` are to be widened from nothing.
 * threads_settle() then gives those that were never seen the source's start. */
uint32_t thread_untimed(Trace *trace, uint32_t upid, int64_t tid);
uint32_t process_untimed(Trace *trace, uint32_t source, int64_t pid);
void threads_settle(Trace *trace, uint32_t source);

/* Adds a time that is not negative to `sampled_dur`, which stops at TS_LIMIT. */
static inline void thread_add_sampled_dur(Trace *trace, uint32_t utid, int64_t dur) {
    int64_t *sum = &trace->thread.sampled_dur[utid];
    *sum = MIN(int_or(*sum, 0) + MIN(dur, TS_LIMIT), TS_LIMIT);
}

static inline uint32_t thread_process(const Trace *trace, uint32_t utid) {
    return utid == NONE ? NONE : trace->thread.upid[utid];
}

/* Names each process of a source that has no name after its main thread, or else its first. */
void processes_name_by_threads(Trace *trace, uint32_t source);

/* Its name, else its process's, as a kernel's scheduler would show it. */
static inline Str thread_command(const Trace *trace, uint32_t utid) {
    return trace->thread.name[utid] ? trace->thread.name[utid] : trace->process.name[trace->thread.upid[utid]];
}

/* Takes the first word, which may be in double quotes, off a command line. "" at its end. */
const char *cmdline_next_word(Arena *arena, const char **cmdline);

/* Compares them in any letter case, with or without `.exe` or `.dll`. */
bool program_names_match(const char *wanted, const char *name);
