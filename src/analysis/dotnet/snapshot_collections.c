#include "analysis/dotnet/snapshot_collections.h"

bool thread_serves_traces(const Trace *trace, uint32_t utid) {
    return utid != NONE && strcmp(trace_text(trace, trace->thread.name[utid]), ".NET EventPipe") == 0;
}

/* The objects may have gone to another trace. */
bool collection_is_for_snapshot(const Trace *trace, uint32_t gc) {
    if (gc == NONE || strcmp(trace_text(trace, trace->gc.reason[gc]), "Induced") != 0) return false;
    return trace->gc.has_dump[gc] == true || thread_serves_traces(trace, trace->gc.trigger_utid[gc]);
}

const Coverage *snapshot_pauses(const Trace *trace, Arena *arena) {
    const GcPauseTable *pauses = &trace->gc_pause;
    Coverage *stops = NULL;
    for (uint32_t row = 0; row < pauses->table.count; row++) {
        if (!collection_is_for_snapshot(trace, pauses->gc_id[row])) continue;
        if (!stops) stops = ARENA_ARRAY(arena, Coverage, trace->process.table.count);
        coverage_add(arena, &stops[pauses->upid[row]], span_from(pauses->ts[row], pauses->dur[row]));
    }
    return stops;
}
