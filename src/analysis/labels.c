#include "analysis/labels.h"

#include <inttypes.h>

const char *process_label(Arena *arena, const Trace *trace, uint32_t upid) {
    int64_t pid = trace->process.pid[upid];
    Str name = trace->process.name[upid];
    if (pid == NULL_INT) return name ? trace_text(trace, name) : "an unknown process";
    if (!name) return text_format(arena, "pid %" PRId64, pid);
    return text_format(arena, "%s (%" PRId64 ")", trace_text(trace, name), pid);
}

const char *thread_label(Arena *arena, const Trace *trace, uint32_t utid) {
    int64_t tid = trace->thread.tid[utid];
    const char *title = trace_text(trace, thread_title(trace, utid));
    if (tid == NULL_INT) return *title ? text_format(arena, "Thread %s", title) : "A thread of unknown id";
    return text_format(arena, "Thread %" PRId64 "%s%s%s", tid, *title ? " (" : "", title, *title ? ")" : "");
}

const char *thread_phrase(Arena *arena, const Trace *trace, uint32_t utid) {
    if (thread_title(trace, utid)) return text_format(arena, "thread %s", trace_text(trace, thread_title(trace, utid)));
    return trace->thread.tid[utid] == NULL_INT ? "a thread of unknown id"
                                               : text_format(arena, "thread %" PRId64, trace->thread.tid[utid]);
}

Str thread_title(const Trace *trace, uint32_t utid) {
    if (utid == NONE) return STR_NULL;
    return trace->thread.name[utid] ? trace->thread.name[utid] : trace->thread.role[utid];
}
