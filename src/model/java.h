/* How the tables say what is particular to Java. */
#pragma once

#include "base/lines.h"
#include "model/trace.h"

/* What `process.runtime` starts with. */
#define JAVA_RUNTIME "Java"

/* What `wait.call` is for a socket. */
#define SOCKET_READ_CALL "a socket read"
#define SOCKET_WRITE_CALL "a socket write"

/* In `gc.generation`. */
enum { JAVA_YOUNG = 0, JAVA_OLD = 2 };

/* `upid` may be NONE. */
static inline bool process_is_java(const Trace *trace, uint32_t upid) {
    return upid != NONE && text_starts_with(trace_text(trace, trace->process.runtime[upid]), JAVA_RUNTIME);
}

/* Whether it has a runtime, and no other than Java. */
static inline bool trace_is_java(const Trace *trace) {
    bool has_java = false;
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        if (trace->process.runtime[upid] && !process_is_java(trace, upid)) return false;
        has_java |= process_is_java(trace, upid);
    }
    return has_java;
}
