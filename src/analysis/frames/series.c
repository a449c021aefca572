#include "analysis/frames/series.h"

#include <inttypes.h>

#include "analysis/tally.h"
#include "base/sort.h"

static void series_add_kind(const AnalysisContext *context, FrameKind kind, SeriesVec *all) {
    Arena *arena = context->arena;
    const FrameTable *frames = &context->trace->frame;
    uint32_t *indexes_plus_1 = ARENA_ARRAY(arena, uint32_t, context->trace->process.table.count);
    for (uint32_t row = 0; row < frames->table.count; row++) {
        uint32_t upid = frames->upid[row];
        if (frames->kind[row] != kind || !scope_has_process(&context->scope, upid) ||
            !scope_meets(&context->scope, frames->ts[row], frames->dur[row]))
            continue;
        if (indexes_plus_1[upid] == 0) {
            *VEC_ADD(arena, all) = (Series){upid};
            indexes_plus_1[upid] = (uint32_t)all->count;
        }
        Series *series = &all->at[indexes_plus_1[upid] - 1];
        *VEC_ADD(arena, &series->rows) = row;
        *VEC_ADD(arena, &series->longest) = row;
    }
}

static SeriesVec series_find(const AnalysisContext *context, const char *kind, bool every_kind) {
    SeriesVec all = {0};
    if (pattern_matches(kind, "engine")) series_add_kind(context, FRAME_ENGINE, &all);
    if (pattern_matches(kind, "graphic") && (every_kind || all.count == 0))
        series_add_kind(context, FRAME_GRAPHIC, &all);
    for (size_t i = 0; i < all.count; i++) {
        rows_sort_descending(context->arena, &all.at[i].longest, context->trace->frame.dur);
        all.at[i].median = all.at[i].longest.at[all.at[i].longest.count / 2];
    }
    return all;
}

SeriesVec series_all(const AnalysisContext *context, const char *kind) { return series_find(context, kind, true); }

SeriesVec series_leading(const AnalysisContext *context, const char *kind) { return series_find(context, kind, false); }

RankedVec series_worst(const AnalysisContext *context, FrameFilter filter) {
    Arena *arena = context->arena;
    const FrameTable *frames = &context->trace->frame;
    if (filter.row_plus_1) filter.kind = frames->kind[filter.row_plus_1 - 1] == FRAME_GRAPHIC ? "graphic" : "engine";
    SeriesVec leading = series_leading(context, filter.kind);
    uint32_t *medians = ARENA_ARRAY(arena, uint32_t, context->trace->process.table.count);
    int64_t least = INT64_MAX, most = 0;
    IndexVec rows = {0};
    for (size_t i = 0; i < leading.count; i++) {
        const Series *series = &leading.at[i];
        medians[series->upid] = series->median;
        for (size_t k = 0; k < series->longest.count; k++) {
            int64_t number = frames->number[series->longest.at[k]];
            least = MIN(least, number);
            most = MAX(most, number);
            if (filter.row_plus_1 ? series->longest.at[k] == filter.row_plus_1 - 1
                                  : !filter.number_plus_1 || number == filter.number_plus_1 - 1)
                *VEC_ADD(arena, &rows) = series->longest.at[k];
        }
    }
    if (leading.count > 0 && rows.count == 0 && !filter.row_plus_1)
        guard_raise(STATUS_INPUT,
                    text_format(arena, "no frame has the number %" PRId64 "; they run from %" PRId64 " to %" PRId64,
                                filter.number_plus_1 - 1, least, most));
    rows_sort_descending(arena, &rows, frames->dur);
    RankedVec worst = {ARENA_ARRAY(arena, RankedFrame, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) worst.at[i] = (RankedFrame){rows.at[i], medians[frames->upid[rows.at[i]]]};
    return worst;
}
