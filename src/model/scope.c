#include "model/scope.h"

#include "base/pattern.h"
#include "base/sort.h"

const bool *scope_sources_of(Arena *arena, const Trace *trace, const bool *has_process) {
    const SourceTable *sources = &trace->source;
    bool *has = ARENA_ARRAY(arena, bool, sources->table.count);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        has[trace->process.source_id[upid]] |= has_process[upid];
    for (uint32_t source = 0; source < sources->table.count; source++)
        has[source] |= has[sources->recording_id[source]] || (sources->event_count[source] == NULL_INT && has[0]);
    return has;
}

bool thread_times_have(const ThreadTimes *times, int64_t ts) {
    return sort_lower_bound(times->edges.at, times->edges.count, ts + 1) % 2 == 1;
}

bool scope_has_track(const Scope *scope, const Trace *trace, uint32_t track) {
    static const char of_all_threads[] = "GC pauses,Background GC,Benchmark,Markers,Instants";
    if (trace->track.utid[track] != NONE) return scope_has_thread(scope, trace->track.utid[track]);
    return scope_has_process(scope, trace->track.upid[track]) &&
           (!scope->names_threads || pattern_matches(of_all_threads, trace_text(trace, trace->track.name[track])));
}

Span scope_span(const Trace *trace) {
    Span whole = {trace->trace_bounds.start_ts[0], trace->trace_bounds.end_ts[0]};
    Span chosen = SPAN_UNSEEN;
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        if (scope_has_source(&trace->scope, source) &&
            (trace->source.event_count[source] != NULL_INT || trace->source.event_count[0] == NULL_INT))
            chosen = span_join(chosen, (Span){trace->source.start_ts[source], trace->source.end_ts[source]});
    if (trace->scope.has_source && chosen.start_ts <= chosen.end_ts) whole = span_clip(whole, chosen);
    return span_clip(whole, (Span){trace->scope.start_ts, MIN(trace->scope.end_ts, TS_LIMIT) + 1});
}

Span recording_span(const Trace *trace, uint32_t source) {
    Span span = SPAN_UNSEEN;
    for (uint32_t file = source, end = source + recording_size(trace, source); file < end; file++)
        span = span_join(span, (Span){trace->source.start_ts[file], trace->source.end_ts[file]});
    return span;
}

Span scope_process_span(const Trace *trace, uint32_t upid) {
    const ProcessTable *processes = &trace->process;
    Span whole = recording_span(trace, processes->source_id[upid]);
    return span_clip(
        (Span){int_or(processes->start_ts[upid], whole.start_ts), int_or(processes->end_ts[upid], whole.end_ts)},
        scope_span(trace));
}

struct RowScope {
    const Scope *scope;
    Column ts, dur, utid, upid;  /* those that the table has */
    const uint32_t *owner;       /* the column with SCOPE_FOLLOWS */
    const RowScope *owner_scope; /* of the table that it refers to */
    Column request;              /* by which alone --route narrows a table that has it */
    const bool *has_owner;       /* in place of that, by row */
};

static Column column_named(const Trace *trace, const Table *table, const char *name) {
    uint32_t column = table_find_column(table->decl, name);
    if (column == NONE || (table->decl->columns[column].flags & SCOPE_IGNORES)) return (Column){0};
    return trace_column(trace, table, column);
}

static const bool *slice_tracks_in_scope(Arena *arena, const Trace *trace) {
    bool *has_track = ARENA_ARRAY(arena, bool, trace->track.table.count);
    for (uint32_t track = 0; track < trace->track.table.count; track++)
        has_track[track] = scope_has_track(&trace->scope, trace, track);
    return has_track;
}

const RowScope *row_scope_new(Arena *arena, const Trace *trace, const Table *table) {
    if (!scope_is_narrowed(&trace->scope)) return NULL;
    RowScope *rows = ARENA_NEW(arena, RowScope);
    *rows = (RowScope){&trace->scope, column_named(trace, table, "ts"), column_named(trace, table, "dur"),
                       column_named(trace, table, "utid"), column_named(trace, table, "upid")};
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        const ColumnDecl *decl = &table->decl->columns[column];
        if (!(decl->flags & SCOPE_FOLLOWS)) continue;
        rows->owner = table_cells(table, column);
        rows->owner_scope = row_scope_new(arena, trace, trace_table(trace, (TableId)decl->target));
        if (decl->target == TABLE_SOURCE) rows->has_owner = trace->scope.has_source;
    }
    rows->request = column_named(trace, table, table->decl == &table_decls[TABLE_REQUEST] ? "id" : "request_id");
    if (table->decl == &table_decls[TABLE_SLICE]) rows->has_owner = slice_tracks_in_scope(arena, trace);
    return rows->ts.decl || rows->utid.decl || rows->upid.decl || rows->owner ? rows : NULL;
}

static uint32_t id_in(const Column *column, uint32_t row) {
    return column->decl ? (uint32_t)int_or(column_raw(column, row), NONE) : NONE;
}

bool row_scope_has(const RowScope *rows, uint32_t row) {
    if (!rows) return true;
    if (rows->ts.decl &&
        !scope_meets(rows->scope, column_raw(&rows->ts, row), rows->dur.decl ? column_raw(&rows->dur, row) : 0))
        return false;
    if (rows->scope->has_request && rows->request.decl) {
        uint32_t request = id_in(&rows->request, row);
        if (request == NONE || !rows->scope->has_request[request]) return false;
    } else if (rows->scope->times && rows->ts.decl && rows->utid.decl &&
               !scope_has_moment(rows->scope, id_in(&rows->utid, row), column_raw(&rows->ts, row))) {
        return false;
    }
    if (rows->has_owner) return rows->has_owner[rows->owner[row]];
    if (rows->owner)
        return rows->owner[row] == NONE ? !rows->scope->has_thread : row_scope_has(rows->owner_scope, rows->owner[row]);
    uint32_t utid = id_in(&rows->utid, row);
    if (rows->utid.decl && (utid != NONE || !(rows->upid.decl || (rows->utid.decl->flags & SCOPE_KEEPS_NULL))))
        return scope_has_thread(rows->scope, utid);
    return !rows->upid.decl || scope_has_process(rows->scope, id_in(&rows->upid, row));
}

int64_t row_scope_count(Arena *scratch, const Trace *trace, TableId id) {
    const Table *table = trace_table(trace, id);
    const RowScope *scope = row_scope_new(scratch, trace, table);
    int64_t count = scope ? 0 : table->count;
    for (uint32_t row = 0; scope && row < table->count; row++) count += row_scope_has(scope, row);
    return count;
}
