#include "analysis/frames/growth.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"

enum { WORST_FRAMES = 5 };

typedef struct {
    const AnalysisContext *context;
    Map indexes; /* by frame and name, into `times` */
    VEC(NameTime) times;
    Map parts; /* by frame, into `starts` */
    IndexVec starts;
    Map outers; /* of one frame, by track and name: the latest slice that lies in no other of its name */
} FrameTimes;

static NameTime *frame_times_at(FrameTimes *frame_times, uint32_t frame, Str name) {
    uint32_t *index = map_at(&frame_times->indexes, frame, name);
    if (*index == NONE) {
        *index = (uint32_t)frame_times->times.count;
        *VEC_ADD(frame_times->context->arena, &frame_times->times) = (NameTime){name};
    }
    return &frame_times->times.at[*index];
}

static void frame_times_add_frame(FrameTimes *frame_times, uint32_t frame, SliceChoice *choice, IndexVec meeting) {
    const Trace *trace = frame_times->context->trace;
    const SliceTable *slices = &trace->slice;
    Span span = frame_span(trace, frame);
    map_clear(&frame_times->outers);
    for (size_t i = 0; i < meeting.count; i++) {
        uint32_t row = meeting.at[i], parent = slices->parent_id[row];
        int64_t dur = span_overlap(span, slices->ts[row], slices->dur[row]);
        if (dur == 0 || trace->track.upid[slices->track_id[row]] != trace->frame.upid[frame]) continue;
        if (parent != NONE && slice_is_chosen(choice, parent))
            frame_times_at(frame_times, frame, slices->name[parent])->self_dur -= dur;
        if (!slice_is_chosen(choice, row)) continue;
        NameTime *time = frame_times_at(frame_times, frame, slices->name[row]);
        time->count++;
        uint32_t *outer = map_at(&frame_times->outers, slices->track_id[row], slices->name[row]);
        if (*outer == NONE || slices->ts[row] >= slices->ts[*outer] + slices->dur[*outer])
            *outer = row, time->dur += dur;
        time->self_dur += dur;
    }
}

static FrameTimes frame_times_new(const AnalysisContext *context, SliceFilter slices, const RankedFrame *frames,
                                  size_t count) {
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    FrameTimes frame_times = {context, .indexes.arena = arena, .parts.arena = arena, .outers.arena = arena};
    int64_t *rows = ARENA_ARRAY(arena, int64_t, 2 * count);
    for (size_t i = 0; i < count; i++) rows[2 * i] = frames[i].row, rows[2 * i + 1] = frames[i].median;
    sort_ints(arena, rows, 2 * count);
    AnalysisContext whole = *context; /* a frame at the edge of the time range counts in full */
    whole.scope.start_ts = INT64_MIN;
    whole.scope.end_ts = INT64_MAX;
    SliceChoice choice = slice_choice_new(&whole, slices, true);
    SpanCursor spanning = {trace->slice.ts, trace->slice.dur, trace->slice.table.count};
    for (size_t i = 0; i < 2 * count; i++) {
        if (i > 0 && rows[i] == rows[i - 1]) continue;
        *map_at(&frame_times.parts, 0, (uint64_t)rows[i]) = (uint32_t)frame_times.starts.count;
        *VEC_ADD(arena, &frame_times.starts) = (uint32_t)frame_times.times.count;
        spanning_advance(arena, &spanning, frame_span(trace, (uint32_t)rows[i]));
        frame_times_add_frame(&frame_times, (uint32_t)rows[i], &choice, spanning.rows);
    }
    *VEC_ADD(arena, &frame_times.starts) = (uint32_t)frame_times.times.count;
    return frame_times;
}

static GrowthVec growth_of_frame(const FrameTimes *frame_times, RankedFrame frame) {
    Arena *arena = frame_times->context->arena;
    const uint32_t *start = &frame_times->starts.at[map_get(&frame_times->parts, 0, frame.row)];
    GrowthVec found = {0}, ranked = {0};
    IndexVec order = {0};
    IntVec gains = {0};
    for (uint32_t i = start[0]; i < start[1]; i++) {
        uint32_t usual = map_get(&frame_times->indexes, frame.median, frame_times->times.at[i].name);
        Growth growth = {frame_times->times.at[i], usual == NONE ? (NameTime){0} : frame_times->times.at[usual]};
        if (growth.here.dur <= growth.usual.dur && growth_self_dur(&growth) <= 0) continue;
        *VEC_ADD(arena, &order) = (uint32_t)found.count;
        *VEC_ADD(arena, &gains) = growth_self_dur(&growth);
        *VEC_ADD(arena, &found) = growth;
    }
    rows_sort_descending(arena, &order, gains.at);
    for (size_t i = 0; i < found.count; i++) *VEC_ADD(arena, &ranked) = found.at[order.at[i]];
    return ranked;
}

const GrowthVec *growth_find(const AnalysisContext *context, SliceFilter slices, const RankedFrame *frames,
                             size_t count) {
    FrameTimes frame_times = frame_times_new(context, slices, frames, count);
    GrowthVec *all = ARENA_ARRAY(context->arena, GrowthVec, count);
    for (size_t i = 0; i < count; i++) all[i] = growth_of_frame(&frame_times, frames[i]);
    return all;
}

GrowthRows growth_in_worst_frames(const AnalysisContext *context, FrameFilter frames, SliceFilter slices) {
    enum { LEAST_ROWS_EACH = 3 };
    const int64_t *durs = context->trace->frame.dur;
    RankedVec worst = series_worst(context, frames);
    size_t count = 0;
    while (count < MIN(worst.count, WORST_FRAMES) &&
           (frames.number_plus_1 || durs[worst.at[count].row] > durs[worst.at[count].median]))
        count++;
    const GrowthVec *all = growth_find(context, slices, worst.at, count);
    GrowthRows grown = {0};
    for (size_t i = 0; i < count; i++) {
        size_t kept =
            MIN(MIN(all[i].count, MAX(context->limit / count, LEAST_ROWS_EACH)), context->limit - grown.rows.count);
        grown.omitted += all[i].count - kept;
        for (size_t k = 0; k < kept; k++)
            *VEC_ADD(context->arena, &grown.rows) = (GrowthRow){worst.at[i], all[i].at[k]};
    }
    return grown;
}

ResultTable *growth_stats(const AnalysisContext *context, FrameFilter frames, SliceFilter slices) {
    static const ResultColumn columns[] = {{"frame_id", UNIT_NONE, SHOW_DETAIL},
                                           {"number", .heading = "frame"},
                                           {"median_frame_id", UNIT_NONE, SHOW_DETAIL},
                                           {"extra_self_dur", UNIT_DUR},
                                           {"extra_share", UNIT_SHARE, SHOW_DETAIL},
                                           {"self_dur", UNIT_DUR},
                                           {"median_self_dur", UNIT_DUR, .heading = "in median"},
                                           {"total_dur", UNIT_DUR},
                                           {"median_total_dur", UNIT_DUR, .heading = "in median"},
                                           {"count", UNIT_COUNT},
                                           {"median_count", UNIT_COUNT, .heading = "in median"},
                                           {"name", UNIT_FUNCTION}};
    const Trace *trace = context->trace;
    GrowthRows grown = growth_in_worst_frames(context, frames, slices);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    result->omitted = grown.omitted;
    VEC_EACH(const GrowthRow, at, grown.rows) {
        const Growth *growth = &at->growth;
        uint32_t row = at->frame.row;
        RESULT_ADD(result, value_id(row), value_int(trace->frame.number[row]), value_id(at->frame.median),
                   value_int(growth_self_dur(growth)), value_ratio(growth_self_dur(growth), trace->frame.dur[row]),
                   value_int(growth->here.self_dur), value_int(growth->usual.self_dur), value_int(growth->here.dur),
                   value_int(growth->usual.dur), value_int(growth->here.count), value_int(growth->usual.count),
                   trace_str(trace, growth->here.name));
    }
    return result;
}
