#include "model/scope.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "model/clock.h"
#include "model/threads.h"

enum { MOST_LISTED = 30 };

static bool id_matches(const char *wanted, int64_t id) {
    char *end;
    int64_t number = strtoll(wanted, &end, 10);
    return end != wanted && *end == '\0' && number == id;
}

static size_t stem_size(const char *name) {
    size_t size = strlen(name);
    bool program = size > 4 && (strcasecmp(name + size - 4, ".exe") == 0 || strcasecmp(name + size - 4, ".dll") == 0);
    return program ? size - 4 : size;
}

static bool program_matches(const char *wanted, const char *name) {
    return *name && stem_size(wanted) == stem_size(name) && strncasecmp(wanted, name, stem_size(name)) == 0;
}

/* By name, or by the executable that its command line starts with: `dotnet app.dll` is both. */
static bool process_matches(Arena *scratch, const Trace *trace, uint32_t upid, const char *wanted) {
    const char *cmdline = trace_text(trace, trace->process.cmdline[upid]);
    return id_matches(wanted, trace->process.pid[upid]) ||
           program_matches(wanted, trace_text(trace, trace->process.name[upid])) ||
           program_matches(wanted, text_file_name(cmdline_next_word(scratch, &cmdline)));
}

static bool thread_matches(const Trace *trace, uint32_t utid, const char *wanted) {
    return id_matches(wanted, trace->thread.tid[utid]) ||
           (*wanted && (strcasecmp(wanted, trace_text(trace, trace->thread.name[utid])) == 0 ||
                        strcasecmp(wanted, trace_text(trace, trace->thread.role[utid])) == 0));
}

static void list_add(Text *list, size_t *count, const char *item) {
    if (*count < MOST_LISTED) text_addf(list, "%s%s", *count ? ", " : "", item);
    if (*count == MOST_LISTED) text_add(list, " and more (see `weft info`)");
    ++*count;
}

static Status scope_set_processes(Arena *scratch, Trace *trace, const char *wanted, Error *error) {
    bool *has = ARENA_ARRAY(trace->arena, bool, trace->process.table.count), any = false;
    Text list = {.arena = scratch};
    size_t listed = 0;
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        any |= has[upid] = process_matches(scratch, trace, upid, wanted);
        list_add(&list, &listed, process_label(scratch, trace, upid));
    }
    trace->scope.has_process = has;
    if (any) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "no process matches '%s'; the trace has %s", wanted,
                     listed ? text_string(&list) : "none");
}

static Status scope_set_threads(Arena *scratch, Trace *trace, const char *wanted, Error *error) {
    bool *has = ARENA_ARRAY(trace->arena, bool, trace->thread.table.count), any = false;
    bool *has_process = ARENA_ARRAY(trace->arena, bool, trace->process.table.count);
    Text list = {.arena = scratch};
    size_t listed = 0;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        if (!scope_has_process(&trace->scope, trace->thread.upid[utid])) continue;
        any |= has[utid] = !wanted || thread_matches(trace, utid, wanted);
        has_process[trace->thread.upid[utid]] |= has[utid];
        Str title = thread_title(trace, utid);
        if (listed <= MOST_LISTED)
            list_add(&list, &listed,
                     text_format(scratch, "%" PRId64 "%s%s%s", trace->thread.tid[utid], title ? " (" : "",
                                 trace_text(trace, title), title ? ")" : ""));
    }
    trace->scope.has_thread = has;
    if (!wanted) return STATUS_OK;
    trace->scope.has_process = has_process;
    if (any) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "no thread matches '%s'; the trace has %s", wanted,
                     listed ? text_string(&list) : "none");
}

Status scope_set(Trace *trace, const ScopeRequest *request, Error *error) {
    int64_t start_ts = trace->trace_bounds.start_ts[0], dur = trace->trace_bounds.end_ts[0] - start_ts;
    if (request->from_ns > dur)
        return error_set(error, STATUS_INPUT, "the time range starts at %s, but the trace is only %s long",
                         label_dur(request->from_ns).text, label_dur(dur).text);
    if (request->from_ns != NULL_INT) trace->scope.start_ts = start_ts + request->from_ns;
    if (request->to_ns != NULL_INT && request->to_ns <= dur) trace->scope.end_ts = start_ts + request->to_ns - 1;
    Arena *scratch = arena_new(trace->arena);
    Status status = request->process ? scope_set_processes(scratch, trace, request->process, error) : STATUS_OK;
    if (status == STATUS_OK && (request->process || request->thread))
        status = scope_set_threads(scratch, trace, request->thread, error);
    arena_free(scratch);
    return status;
}

Span scope_span(const Trace *trace) {
    Span whole = {trace->trace_bounds.start_ts[0], trace->trace_bounds.end_ts[0]};
    return span_clip(whole, (Span){trace->scope.start_ts, MIN(trace->scope.end_ts, TS_LIMIT) + 1});
}

Span scope_process_span(const Trace *trace, uint32_t upid) {
    const ProcessTable *processes = &trace->process;
    uint32_t source = processes->source_id[upid];
    Span run = {int_or(processes->start_ts[upid], trace->source.start_ts[source]),
                int_or(processes->end_ts[upid], trace->source.end_ts[source])};
    return span_clip(run, scope_span(trace));
}

struct RowScope {
    const Scope *scope;
    Column ts, utid, upid; /* those that the table has */
    const uint32_t *owner; /* rows of another table that decide for these */
    const RowScope *owner_scope;
};

/* Tables whose rows are details of another's, and the column that says whose. */
static const char *owner_column(TableId table) {
    switch (table) {
    case TABLE_GC_GENERATION: return "gc_id";
    case TABLE_EXCEPTION_HANDLER: return "exception_id";
    case TABLE_SLICE:
    case TABLE_COUNTER: return "track_id";
    default: return NULL;
    }
}

static Column column_named(const Trace *trace, const Table *table, const char *name) {
    uint32_t column = table_find_column(table->decl, name);
    return column == NONE ? (Column){0} : trace_column(trace, table, column);
}

const RowScope *row_scope_new(Arena *arena, const Trace *trace, TableId id) {
    const Scope *scope = &trace->scope;
    if (!scope_is_narrowed(scope) || id == TABLE_LOSS) return NULL;
    const Table *table = trace_table(trace, id);
    RowScope *rows = ARENA_NEW(arena, RowScope);
    rows->scope = scope;
    rows->upid = column_named(trace, table, "upid");
    /* A module stays loaded, and a collection stops every thread. */
    if (id != TABLE_MODULE) rows->ts = column_named(trace, table, "ts");
    if (id != TABLE_GC && id != TABLE_GC_PAUSE) rows->utid = column_named(trace, table, "utid");
    if (owner_column(id)) {
        Column owner = column_named(trace, table, owner_column(id));
        rows->owner = owner.cells;
        rows->owner_scope = row_scope_new(arena, trace, (TableId)owner.decl->target);
    }
    return rows;
}

static uint32_t id_in(const Column *column, uint32_t row) {
    return column->decl ? (uint32_t)int_or(column_raw(column, row), NONE) : NONE;
}

bool row_scope_has(const RowScope *rows, uint32_t row) {
    if (!rows) return true;
    if (rows->ts.decl && !scope_has_time(rows->scope, column_raw(&rows->ts, row))) return false;
    if (rows->owner)
        return rows->owner[row] == NONE ? !rows->scope->has_thread : row_scope_has(rows->owner_scope, rows->owner[row]);
    uint32_t utid = id_in(&rows->utid, row);
    if (rows->utid.decl && (utid != NONE || !rows->upid.decl)) return scope_has_thread(rows->scope, utid);
    return !rows->upid.decl || scope_has_process(rows->scope, id_in(&rows->upid, row));
}
