#include "analysis/slice_choice.h"

#include "base/pipeline.h"
#include "model/slices.h"
#include "model/spans.h"

SliceChoice slice_choice_new(const AnalysisContext *context, SliceFilter filter, bool all_categories) {
    static const char *const apart[] = {"gc", "jit", "marker", CATEGORY_CLANG_TOTAL, "Trace"};
    const Trace *trace = context->trace;
    const Scope *scope = &context->scope;
    bool *has_track = ARENA_ARRAY(context->arena, bool, trace->track.table.count);
    bool are_ours[] = {false, false, true, true, false}; /* a trace may use some of these names for its own work */
    Str pauses = strings_find(&trace->strings, bytes_of("GC pauses")),
        background = strings_find(&trace->strings, bytes_of("Background GC")),
        jit = strings_find(&trace->strings, bytes_of("JIT")),
        spans = strings_find(&trace->strings, bytes_of("Spans")); /* the process of PyTorch's recording itself */
    const bool *is_threads = filter.only_work ? tracks_of_threads(context->arena, trace) : NULL;
    for (uint32_t track = 0; track < trace->track.table.count; track++) {
        Str name = trace->track.name[track];
        has_track[track] = scope_has_track(scope, trace, track) &&
                           !(scope->only_threads && trace->track.utid[track] == NONE) &&
                           (!is_threads || is_threads[track]);
        are_ours[0] |= name && (name == pauses || name == background);
        are_ours[1] |= name && name == jit;
        are_ours[4] |=
            spans && trace->track.upid[track] != NONE && trace->process.name[trace->track.upid[track]] == spans;
    }
    SliceChoice choice = {&trace->slice,
                          *scope,
                          has_track,
                          scope_is_narrowed(scope) || filter.name || filter.category || filter.only_work,
                          matcher_new(context, filter.name),
                          matcher_new(context, filter.category)};
    choice.leaves_repaired_out = filter.only_work;
    choice.is_narrowed_further = scope_is_timed(scope) || filter.name || filter.category;
    for (size_t i = 0; i < COUNT_OF(apart); i++) {
        Str category = strings_find(&trace->strings, bytes_of(apart[i]));
        if (category && are_ours[i] && !all_categories && !filter.category)
            choice.left_out[choice.left_out_count++] = category;
    }
    return choice;
}

bool slice_passes_further(SliceChoice *choice, uint32_t row) {
    const SliceTable *slices = choice->slices;
    return scope_meets(&choice->scope, slices->ts[row], slices->dur[row]) &&
           matcher_has(&choice->names, slices->name[row]) && matcher_has(&choice->categories, slices->category[row]);
}

enum { UNIT_ROWS = 1 << 16 };

typedef struct {
    Arena *arena;
    SliceChoice *choice;
    const uint32_t *marks;
    IndexVec rows;
} NameSearch;

static void unit_search(const void *context, Worker *worker, size_t unit) {
    const NameSearch *search = context;
    const SliceTable *slices = search->choice->slices;
    IndexVec *found = worker->state;
    uint32_t *rows = VEC_RESERVE(worker->arena, found, UNIT_ROWS);
    size_t count = 0;
    for (size_t row = unit * UNIT_ROWS, end = MIN(row + UNIT_ROWS, slices->table.count); row < end; row++)
        rows[count] = (uint32_t)row, count += search->marks[slices->name[row]] != 0;
    found->count = 0;
    for (size_t i = 0; i < count; i++)
        if (slice_is_chosen(search->choice, rows[i])) rows[found->count++] = rows[i];
}

static void unit_keep(void *context, Worker *worker, UNUSED size_t unit) {
    NameSearch *search = context;
    const IndexVec *found = worker->state;
    VEC_RESERVE(search->arena, &search->rows, search->rows.count + found->count);
    memcpy(search->rows.at + search->rows.count, found->at, found->count * sizeof *found->at);
    search->rows.count += found->count;
}

IndexVec slices_of_names(Arena *arena, SliceChoice *choice, const uint32_t *marks) {
    NameSearch search = {arena, choice, marks};
    pipeline_run(arena, &(Pipeline){((size_t)choice->slices->table.count + UNIT_ROWS - 1) / UNIT_ROWS,
                                    slice_choice_jobs(choice), sizeof(IndexVec), &search, unit_search, unit_keep});
    return search.rows;
}

const int64_t *slices_self_in_scope(const AnalysisContext *context) {
    const SliceTable *slices = &context->trace->slice;
    if (!scope_is_timed(&context->scope)) return slices->self_dur;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, slices->table.count);
    for (uint32_t row = 0; row < slices->table.count; row++) {
        durs[row] = scope_clip(&context->scope, slices->ts[row], slices->dur[row]);
        if (slices->parent_id[row] != NONE) durs[slices->parent_id[row]] -= durs[row];
    }
    const Scope *scope = &context->scope;
    spans_set_self_durs(context->arena, context->trace,
                        (Span){scope->start_ts, scope->end_ts + (scope->end_ts < INT64_MAX)}, durs);
    return durs;
}
