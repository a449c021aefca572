/* How the tables say what is particular to Java. */
#pragma once

#include "base/lines.h"
#include "model/trace.h"

/* What `process.runtime` starts with. */
#define JAVA_RUNTIME "Java"

/* What `wait.call` may be. */
#define SOCKET_READ_CALL "Socket.read"
#define SOCKET_WRITE_CALL "Socket.write"
#define PARK_CALL "LockSupport.park"

#define JAVA_SEES_LITTLE "Java records only long waits, and samples few threads. `weft record` on Linux sees all."

/* In `gc.generation`. */
enum { JAVA_YOUNG = 0, JAVA_OLD = 2 };

/* "gen 0" to "gen 2", or Java's "young", "old" and "full". NULL if it is not known. */
static inline const char *generation_name(const Trace *trace, uint32_t gc) {
    static const char *const of_dotnet[] = {"gen 0", "gen 1", "gen 2"};
    const GcTable *gcs = &trace->gc;
    return gcs->generation[gc] == NULL_U8      ? NULL
           : !gcs->collector[gc]               ? of_dotnet[gcs->generation[gc]]
           : gcs->generation[gc] == JAVA_YOUNG ? "young"
           : gcs->kind[gc] == GC_BACKGROUND    ? "old"
                                               : "full";
}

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

/* The flight recording that `weft record` asks for takes a JVM many times as long to start as all else does. It begins
 * just before `main`. INT64_MIN if the process has none. */
static inline int64_t flight_recording_start(const Trace *trace, uint32_t upid) {
    uint32_t recording = trace->process.source_id[upid];
    int64_t ts = INT64_MAX;
    for (uint32_t i = 0; i < recording_size(trace, recording) && process_is_java(trace, upid); i++)
        if (strcmp(trace_text(trace, trace->source.format[recording + i]), "jfr") == 0)
            ts = MIN(ts, trace->source.start_ts[recording + i]);
    return ts == INT64_MAX ? INT64_MIN : ts;
}
