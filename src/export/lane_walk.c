/* Goes through the pieces of a lane. */
#include "analysis/profile/sample_dur.h"
#include "base/units.h"
#include "decode/chrome/exported_samples.h"
#include "decode/payload/args.h"
#include "export/lanes.h"
#include "model/clock.h"
#include "model/stacks.h"

Walker *walker_new(Arena *arena, Export *export) {
    Walker *walker = ARENA_NEW(arena, Walker);
    walker->export = export;
    walker->json.arena = arena;
    payload_init(&walker->payload, arena);
    return walker;
}

static inline Piece piece_new(Span window, int64_t ts, int64_t dur, Str name, Str category, uint32_t row) {
    Span span = span_clip((Span){ts, ts + int_or(dur, 0)}, window);
    return (Piece){span.start_ts, MAX(span.start_ts, span.end_ts), name, category, row};
}

static inline void piece_open(Walker *walker, LaneVisitor visitor, Piece piece) {
    *VEC_ADD(walker->json.arena, &walker->open) = piece;
    visitor.open(visitor.self, &piece);
    sink_pause(walker->export->sink);
}

/* Closes all but the outermost `kept`. `end_ts` is for those that have none. */
static inline void pieces_close(Walker *walker, LaneVisitor visitor, size_t kept, int64_t end_ts) {
    while (walker->open.count > kept) {
        Piece *piece = &walker->open.at[--walker->open.count];
        piece->end_ts = int_or(piece->end_ts, end_ts);
        if (visitor.close) visitor.close(visitor.self, piece);
    }
}

static inline Piece piece_of_slice(const SliceTable *slices, Span window, uint32_t row) {
    return piece_new(window, slices->ts[row], slices->dur[row], slices->name[row], slices->category[row], row);
}

/* Whether a slice is drawn inside an earlier one of its lane. --category may skip levels. */
static inline bool slice_lies_in(const SliceTable *slices, Span window, uint32_t row, uint32_t outer) {
    return slices->depth[outer] < slices->depth[row] &&
           piece_of_slice(slices, window, outer).end_ts >= MIN(slices->ts[row] + slices->dur[row], window.end_ts);
}

static void slices_walk(Walker *walker, const Lane *lane, LaneVisitor visitor) {
    const SliceTable *slices = &walker->export->trace->slice;
    Span window = export_window(walker->export);
    for (size_t i = 0; i < lane->rows.count; i++) {
        uint32_t row = lane->rows.at[i];
        size_t kept = walker->open.count;
        while (kept > 0 && !slice_lies_in(slices, window, row, walker->open.at[kept - 1].row)) kept--;
        pieces_close(walker, visitor, kept, 0);
        piece_open(walker, visitor, piece_of_slice(slices, window, row));
    }
    pieces_close(walker, visitor, 0, 0);
}

SliceLinks slice_links_new(const Export *export, LaneVec lanes) {
    Arena *arena = export->context.arena;
    const SliceTable *slices = &export->trace->slice;
    Span window = export_window(export);
    SliceLinks links = {lanes.at, ARENA_ARRAY(arena, uint32_t, export->trace->track.table.count),
                        ARENA_ARRAY(arena, uint32_t, slices->table.count),
                        ARENA_ARRAY(arena, uint32_t, slices->table.count)};
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, lanes.count); /* in each lane's rows */
    for (uint32_t i = 0; i < lanes.count; i++)
        if (subject_table(lanes.at[i].subject) == TABLE_SLICE && lanes.at[i].rows.count > 0)
            links.lanes_plus_1[slices->track_id[lanes.at[i].rows.at[0]]] = i + 1;
    for (uint32_t row = 0; row < slices->table.count; row++) {
        uint32_t lane = links.lanes_plus_1[slices->track_id[row]] - 1;
        links.previous[row] = links.outers[row] = row;
        if (lane == NONE || places[lane] == lanes.at[lane].rows.count || lanes.at[lane].rows.at[places[lane]] != row)
            continue;
        uint32_t outer = links.previous[row] = places[lane] ? lanes.at[lane].rows.at[places[lane] - 1] : NONE;
        places[lane]++;
        while (outer != NONE && !slice_lies_in(slices, window, row, outer)) outer = links.outers[outer];
        links.outers[row] = outer;
    }
    return links;
}

/* Closes a slice and those around it, up to `kept`. */
static inline void slices_close_until(const SliceTable *slices, Span window, const SliceLinks *links, uint32_t row,
                                      uint32_t kept, LaneVisitor visitor) {
    for (; row != kept; row = links->outers[row]) {
        Piece piece = piece_of_slice(slices, window, row);
        visitor.close(visitor.self, &piece);
    }
}

void slice_rows_walk(const Export *export, const SliceLinks *links, size_t start, size_t end, const Lane **lane,
                     LaneVisitor visitor) {
    const SliceTable *slices = &export->trace->slice;
    enum { AHEAD_ROWS = 8 };
    Span window = export_window(export);
    for (uint32_t row = (uint32_t)start; row < end; row++) {
        if (row + AHEAD_ROWS < end) args_prefetch(export->trace, slices->arg_set_id[row + AHEAD_ROWS]);
        if (links->previous[row] == row) continue;
        const Lane *own = *lane = &links->lanes[links->lanes_plus_1[slices->track_id[row]] - 1];
        slices_close_until(slices, window, links, links->previous[row], links->outers[row], visitor);
        Piece piece = piece_of_slice(slices, window, row);
        visitor.open(visitor.self, &piece);
        if (row == own->rows.at[own->rows.count - 1]) slices_close_until(slices, window, links, row, NONE, visitor);
    }
}

/* How long to draw the samples of a lane that stand for no time, such as those of page faults. */
static int64_t usual_gap_of(Walker *walker, const Lane *lane) {
    enum { ENOUGH_GAPS = 1000 };
    const int64_t *ts = walker->export->trace->sample.ts;
    Arena *scratch = arena_new(walker->json.arena);
    IntVec gaps = {0};
    for (size_t i = 1; i < MIN(lane->rows.count, ENOUGH_GAPS); i++)
        *VEC_ADD(scratch, &gaps) = ts[lane->rows.at[i]] - ts[lane->rows.at[i - 1]];
    int64_t gap = period_of_gaps(scratch, gaps);
    arena_free(scratch);
    return gap > 0 ? MIN(gap, NS_PER_SECOND) : NS_PER_MS;
}

static uint32_t stack_drawn(const Walker *walker, uint32_t stack) {
    return walker->keeps_lines ? stack : stack_merged(&walker->export->trace->stack, stack);
}

static void stack_enter(Walker *walker, LaneVisitor visitor, uint32_t stack, int64_t ts, Str category) {
    const StackTable *stacks = &walker->export->trace->stack;
    if (stack == NONE) {
        if (walker->open.count == 1 && walker->open.at[0].row == NONE) return;
        pieces_close(walker, visitor, 0, ts);
        piece_open(walker, visitor,
                   (Piece){ts, NULL_INT, trace_intern(walker->export->trace, EXPORTED_NO_STACK), category, NONE});
        return;
    }
    walker->path.count = 0;
    for (stack = stack_drawn(walker, stack); stack != NONE && (walker->depths[stack] >= walker->open.count ||
                                                               walker->open.at[walker->depths[stack]].row != stack);
         stack = stack_drawn(walker, stacks->parent_id[stack]))
        *VEC_ADD(walker->json.arena, &walker->path) = stack;
    pieces_close(walker, visitor, stack == NONE ? 0 : walker->depths[stack] + 1, ts);
    for (size_t i = walker->path.count; i-- > 0;)
        piece_open(walker, visitor,
                   (Piece){ts, NULL_INT, stacks->function[walker->path.at[i]], category, walker->path.at[i]});
}

/* Each sample is drawn for the time that it stands for, so that totals are those of `weft top`. A timer jitters, so one
 * that is due about where the last ended starts just there. It is cut short only if the lane would else fall far
 * behind.
 */
static void samples_walk(Walker *walker, const Lane *lane, LaneVisitor visitor) {
    enum { MOST_PERIODS_BEHIND = 16 };
    Trace *trace = walker->export->trace;
    const SampleTable *samples = &trace->sample;
    if (!walker->depths) {
        walker->depths = ARENA_ARRAY(walker->json.arena, uint32_t, trace->stack.table.count);
        for (uint32_t stack = 0; stack < trace->stack.table.count; stack++)
            if (trace->stack.parent_id[stack] != NONE)
                walker->depths[stack] = walker->depths[trace->stack.parent_id[stack]] + 1;
    }
    Span window = export_window(walker->export);
    Str category = trace_intern(trace, "sample");
    int64_t end_ts = -TS_LIMIT, usual_gap = 0;
    for (size_t i = 0; i < lane->rows.count; i++) {
        uint32_t row = lane->rows.at[i];
        int64_t ts = samples->ts[row], dur = samples->sampled_dur[row];
        if (dur == NULL_INT) {
            if (usual_gap == 0) usual_gap = usual_gap_of(walker, lane);
            dur = i + 1 < lane->rows.count ? MIN(samples->ts[lane->rows.at[i + 1]] - ts, usual_gap) : usual_gap;
        }
        if (ts < window.start_ts) dur -= window.start_ts - ts, ts = window.start_ts;
        if (i == 0 || ts - end_ts > (samples->lasts_to_next[row] ? 0 : dur / 2)) {
            pieces_close(walker, visitor, 0, end_ts);
            end_ts = ts;
        }
        stack_enter(walker, visitor, samples->stack_id[row], end_ts, category);
        int64_t start_ts = end_ts;
        if (dur > 0 && (end_ts - ts) / MOST_PERIODS_BEHIND <= MAX(dur, NS_PER_MS))
            end_ts = MIN(clock_shift(dur, end_ts), window.end_ts);
        if (visitor.sample) visitor.sample(visitor.self, row, (Span){start_ts, end_ts});
    }
    pieces_close(walker, visitor, 0, end_ts);
}

/* `names` is the subject's name column, or NULL. */
static Str row_name(Trace *trace, Subject subject, const Str *names, uint32_t row) {
    static const char *const states[] = {"Running", "Ready", "Standby", "Asleep", "Blocked", "Stopped", "Exited"};
    if (subject == SUBJECT_FRAMES)
        return trace_intern(trace, trace->frame.kind[row] == FRAME_ENGINE ? "Engine frame" : "Graphic frame");
    if (subject == SUBJECT_STATES) return trace_intern(trace, states[trace->thread_state.state[row]]);
    Str name = subject == SUBJECT_SCHED ? thread_command(trace, trace->sched.utid[row]) : names ? names[row] : STR_NULL;
    return name ? name : trace_intern(trace, subject_decls[subject].name);
}

static void rows_walk(Walker *walker, const Lane *lane, LaneVisitor visitor) {
    Trace *trace = walker->export->trace;
    const Table *table = trace_table(trace, subject_table(lane->subject));
    const int64_t *ts = table_cells_named(table, "ts"), *dur = table_cells_named(table, "dur");
    const char *name_column = subject_decls[lane->subject].name_column;
    const Str *names = name_column ? table_cells_named(table, name_column) : NULL;
    Str category = trace_intern(trace, table->decl->name);
    for (size_t i = 0; i < lane->rows.count; i++) {
        uint32_t row = lane->rows.at[i];
        piece_open(walker, visitor,
                   piece_new(export_window(walker->export), ts[row], dur[row],
                             row_name(trace, lane->subject, names, row), category, row));
        pieces_close(walker, visitor, 0, 0);
    }
}

void lane_walk(Walker *walker, const Lane *lane, LaneVisitor visitor) {
    TableId table = subject_table(lane->subject);
    (table == TABLE_SLICE ? slices_walk : table == TABLE_SAMPLE ? samples_walk : rows_walk)(walker, lane, visitor);
}

typedef struct {
    Text *json;
    DetailVisitor *visit;
    void *self;
} ArgRelay;

static void arg_relay(void *context, const PayloadItem *item) {
    const ArgRelay *relay = context;
    Value value = item->value;
    if (item->shape != ITEM_VALUE) {
        relay->json->size = 0;
        payload_write_json(item, relay->json);
        value = (Value){VALUE_JSON, (uint32_t)relay->json->size, .text = text_string(relay->json)};
    }
    if (value.kind != VALUE_NULL) relay->visit(relay->self, item->name, value);
}

static void columns_visit(const Trace *trace, TableId id, uint32_t row, DetailVisitor *visit, void *self) {
    const TableDecl *decl = &table_decls[id];
    for (uint32_t column = 0; column < decl->column_count; column++) {
        if (!(decl->columns[column].flags & EXPORTED)) continue;
        Value value = trace_cell(trace, trace_table(trace, id), column, row);
        if (value.kind != VALUE_NULL) visit(self, decl->columns[column].name, value);
    }
}

void piece_details(Walker *walker, const Lane *lane, const Piece *piece, DetailVisitor *visit, void *self) {
    const Trace *trace = walker->export->trace;
    TableId table = subject_table(lane->subject);
    if (table == TABLE_SLICE) {
        if (trace->slice.repaired[piece->row]) visit(self, "weft.repaired", value_int(true));
        args_each(&walker->payload, trace, trace->slice.arg_set_id[piece->row], arg_relay,
                  &(ArgRelay){&walker->json, visit, self});
    } else if (table == TABLE_SCHED) {
        columns_visit(trace, TABLE_THREAD, trace->sched.utid[piece->row], visit, self);
    } else {
        columns_visit(trace, table, piece->row, visit, self);
    }
}
