/* All that is known of one bar of the timeline. */
#include <math.h>

#include "analysis/labels.h"
#include "base/sort.h"
#include "decode/payload/args.h"
#include "report/render/cell.h"
#include "server/table_json.h"
#include "server/viewer.h"

typedef struct {
    const Trace *trace;
    Arena *arena;
    JsonWriter *json;
    size_t count;
} Fields;

static void field_write(Fields *fields, const char *name, Value value, Unit unit) {
    Text shown = {.arena = fields->arena};
    cell_add_text(&shown, value, unit, fields->trace->trace_bounds.start_ts[0]);
    if (shown.size == 0) return;
    fields->count++;
    json_begin_array(fields->json, NULL);
    json_put_text(fields->json, NULL, name);
    json_put_text(fields->json, NULL, text_string(&shown));
    json_end(fields->json);
}

static void thread_write(Fields *fields, const char *name, uint32_t utid) {
    const Trace *trace = fields->trace;
    const char *label = text_format(fields->arena, "%s of %s", thread_label(fields->arena, trace, utid),
                                    process_label(fields->arena, trace, trace->thread.upid[utid]));
    field_write(fields, name, value_text(label), UNIT_NONE);
}

/* Its public columns, with threads by name, but for its times and the ids of other rows. */
static void row_write(Fields *fields, TableId id, uint32_t row) {
    const Trace *trace = fields->trace;
    const TableDecl *table = &table_decls[id];
    for (const ColumnDecl *column = table->columns; row != NONE && column < table->columns + table->column_count;
         column++) {
        if (!column->help || pattern_matches("ts,dur,name,id,upid,depth,*_id,pause_ts", column->name)) continue;
        Value value = trace_cell_named(trace, id, column->name, row);
        if (value.kind == VALUE_INT && text_ends_with(column->name, "utid"))
            thread_write(fields,
                         column->name[0] == 'u'
                             ? "thread"
                             : text_format(fields->arena, "%.*s", (int)strcspn(column->name, "_"), column->name),
                         (uint32_t)value.integer);
        else
            field_write(fields, column->name, value, column->unit);
    }
}

/* The runtime's slices stand for rows that tell more. */
static void origin_write(Fields *fields, const TimelineTrack *track, uint32_t slice) {
    const Trace *trace = fields->trace;
    int64_t ts = trace->slice.ts[slice];
    if (strcmp(track->kind, "jit") == 0)
        for (size_t row = sort_lower_bound(trace->jit.ts, trace->jit.table.count, ts);
             row < trace->jit.table.count && trace->jit.ts[row] == ts; row++)
            if (trace->jit.utid[row] == track->utid) row_write(fields, TABLE_JIT, (uint32_t)row);
    for (uint32_t row = 0; strcmp(track->kind, "gc") == 0 && row < trace->gc.table.count; row++)
        if (trace->gc.upid[row] == track->upid && (trace->gc.pause_ts[row] == ts || trace->gc.ts[row] == ts))
            row_write(fields, TABLE_GC, row);
    if (fields->count == 0) row_write(fields, TABLE_SLICE, slice);
}

/* Returns the row of `wait` that a state is, or NONE. */
static uint32_t wait_of_state(const Trace *trace, uint32_t state) {
    const WaitTable *waits = &trace->wait;
    int64_t ts = trace->thread_state.ts[state];
    for (uint32_t row = 0; row < waits->table.count; row++)
        if (waits->ts[row] == ts && waits->utid[row] == trace->thread_state.utid[state] && !waits->awaited[row])
            return row;
    return NONE;
}

static void wait_write(Fields *fields, uint32_t wait) {
    const Trace *trace = fields->trace;
    const WaitTable *waits = &trace->wait;
    if (waits->kind[wait] != CAUSE_WAIT) field_write(fields, "kind", CELL(trace, wait, kind, wait), UNIT_NONE);
    field_write(fields, "call", trace_str(trace, waits->call[wait]), UNIT_NONE);
    field_write(fields, "object", trace_str(trace, waits->object[wait]), UNIT_NONE);
    if (waits->blocker_utid[wait] != NONE)
        thread_write(fields, waits->blocker_inferred[wait] == true ? "likely blocker" : "blocker",
                     waits->blocker_utid[wait]);
}

static uint32_t stack_of_row(const Trace *trace, TableId table, uint32_t row) {
    if (table == TABLE_STACK) return row;
    Value own = table_find_column(&table_decls[table], "stack_id") != NONE
                    ? trace_cell_named(trace, table, "stack_id", row)
                    : value_null();
    return own.kind == VALUE_INT ? (uint32_t)own.integer : NONE;
}

Status route_bar(Request *request, UNUSED Error *error) {
    const Timeline *timeline = viewer_timeline(request);
    const Trace *trace = timeline->trace;
    BarPlace place = request_place(request, timeline);
    const TimelineTrack *track = &timeline->tracks.at[place.track];
    const Bar *bar = timeline_bar(timeline, place);
    JsonWriter *json = &request->json;
    Fields fields = {trace, request->arena, json};
    json_begin_object(json, NULL);
    json_put_place(json, "place", timeline, place);
    json_begin_array(json, "fields");
    if (track->table == TABLE_COUNTER)
        field_write(&fields, "value", value_real(bar->value),
                    fabs(bar->value) >= 1000 && fabs(bar->value) < 1e18 ? UNIT_RATE : UNIT_NONE);
    else if (track->table == TABLE_SLICE)
        origin_write(&fields, track, bar->row);
    else if (track->table == TABLE_GC_PAUSE)
        row_write(&fields, TABLE_GC, trace->gc_pause.gc_id[bar->row]);
    else
        row_write(&fields, track->table, bar->row);
    uint32_t wait = track->table == TABLE_THREAD_STATE ? wait_of_state(trace, bar->row) : NONE;
    if (wait != NONE) wait_write(&fields, wait);
    json_end(json);
    json_put_stack(json, trace,
                   wait != NONE                    ? trace->wait.stack_id[wait]
                   : track->table == TABLE_COUNTER ? NONE
                                                   : stack_of_row(trace, track->table, bar->row));
    if (wait != NONE) json_put_bool(json, "blocker", trace->wait.blocker_utid[wait] != NONE);
    arrows_write_of(request, timeline, place);
    if (track->table == TABLE_FRAME) {
        json_put_int(json, "frame", trace->frame.number[bar->row]);
        json_put_int(json, "frame_id", bar->row);
    }
    if (track->table == TABLE_SLICE) {
        Payload payload;
        payload_init(&payload, request->arena);
        Value args = args_json(&payload, trace, trace->slice.arg_set_id[bar->row]);
        json_put_int(json, "slice_id", bar->row);
        for (uint32_t row = 0; row < trace->request.table.count; row++)
            if (trace->request.slice_id[row] == bar->row && trace->request.direction[row] == DIRECTION_IN)
                json_put_int(json, "request_id", row);
        json_put_value(json, "args", args.kind == VALUE_NULL ? value_text("{}") : args);
    }
    json_end(json);
    return STATUS_OK;
}
