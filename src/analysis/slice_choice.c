#include "analysis/slice_choice.h"

#include "model/slices.h"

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
    for (size_t i = 0; i < COUNT_OF(apart); i++) {
        Str category = strings_find(&trace->strings, bytes_of(apart[i]));
        choice.left_out[i] = category && are_ours[i] && !all_categories && !filter.category ? category : NONE;
    }
    return choice;
}

const int64_t *slices_self_in_scope(const AnalysisContext *context) {
    const SliceTable *slices = &context->trace->slice;
    if (!scope_is_timed(&context->scope)) return slices->self_dur;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, slices->table.count);
    for (uint32_t row = 0; row < slices->table.count; row++) {
        durs[row] = scope_clip(&context->scope, slices->ts[row], slices->dur[row]);
        if (slices->parent_id[row] != NONE) durs[slices->parent_id[row]] -= durs[row];
    }
    return durs;
}
