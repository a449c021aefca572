#include "analysis/dotnet/runtime_slices.h"

#include "model/java.h"
#include "model/threads.h"
#include <stdio.h>

static Str collection_name(Trace *trace, uint32_t gc, bool pause) {
    char name[sizeof "GC gen 2 background pause"];
    if (gc == NONE || !generation_name(trace, gc)) return trace_intern(trace, "GC");
    bool is_background = trace->gc.kind[gc] == GC_BACKGROUND;
    snprintf(name, sizeof name, "GC %s%s%s", generation_name(trace, gc),
             !is_background            ? ""
             : trace->gc.collector[gc] ? " concurrent"
                                       : " background",
             is_background && pause ? " pause" : "");
    return trace_intern(trace, name);
}

static bool has_them(const Trace *trace, uint32_t upid) {
    return source_is_saved(trace, trace->process.source_id[upid]);
}

void runtime_slices_add(SliceBuilder *builder) {
    Trace *trace = builder->trace;
    const GcPauseTable *pauses = &trace->gc_pause;
    for (uint32_t row = 0; row < pauses->table.count; row++) {
        if (has_them(trace, pauses->upid[row])) continue;
        uint32_t track = slices_track(builder, pauses->upid[row], NONE, trace_intern(trace, "GC pauses"));
        SliceLabel label = {trace_intern(trace, "gc"), collection_name(trace, pauses->gc_id[row], true), NONE};
        slices_complete(builder, track, pauses->ts[row], pauses->dur[row], label);
    }
    const GcTable *gcs = &trace->gc;
    for (uint32_t row = 0; row < gcs->table.count; row++) {
        if (gcs->kind[row] != GC_BACKGROUND || gcs->dur[row] == NULL_INT || has_them(trace, gcs->upid[row])) continue;
        uint32_t track = slices_track(builder, gcs->upid[row], NONE, trace_intern(trace, "Background GC"));
        SliceLabel label = {trace_intern(trace, "gc"), collection_name(trace, row, false), NONE};
        slices_complete(builder, track, gcs->ts[row], gcs->dur[row], label);
    }
    const JitTable *jit = &trace->jit;
    for (uint32_t row = 0; row < jit->table.count; row++) {
        uint32_t utid = jit->utid[row];
        if (jit->dur[row] == NULL_INT || has_them(trace, thread_process(trace, utid))) continue;
        uint32_t track = slices_track(builder, thread_process(trace, utid), utid, trace_intern(trace, "JIT"));
        slices_complete(builder, track, jit->ts[row], jit->dur[row],
                        (SliceLabel){trace_intern(trace, "jit"), jit->method[row], NONE});
    }
}
