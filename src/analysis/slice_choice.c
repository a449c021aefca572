#include "analysis/slice_choice.h"

SliceChoice slice_choice_new(const Inquiry *inquiry, bool all_categories) {
    static const char *const apart[] = {"gc", "jit", "marker"};
    const Trace *trace = inquiry->trace;
    const Scope *scope = &inquiry->scope;
    bool *has_track = ARENA_ARRAY(inquiry->arena, bool, trace->track.table.count);
    for (uint32_t track = 0; track < trace->track.table.count; track++)
        has_track[track] = trace->track.utid[track] == NONE
                               ? !inquiry->only_threads && scope_has_process(scope, trace->track.upid[track])
                               : scope_has_thread(scope, trace->track.utid[track]);
    SliceChoice choice = {&trace->slice,
                          *scope,
                          has_track,
                          scope_is_narrowed(scope) || inquiry->name || inquiry->category,
                          matcher_new(inquiry, inquiry->name),
                          matcher_new(inquiry, inquiry->category)};
    const bool are_ours[] = {trace->gc_pause.table.count + trace->gc.table.count > 0, trace->jit.table.count > 0,
                             true}; /* a trace may use these names too */
    for (size_t i = 0; i < COUNT_OF(apart); i++) {
        Str category = strings_find(&trace->strings, bytes_of(apart[i]));
        choice.left_out[i] = category && are_ours[i] && !all_categories && !inquiry->category ? category : NONE;
    }
    return choice;
}

const int64_t *slices_self_in_scope(const Inquiry *inquiry) {
    const SliceTable *slices = &inquiry->trace->slice;
    if (!scope_is_timed(&inquiry->scope)) return slices->self_dur;
    int64_t *durs = ARENA_ARRAY(inquiry->arena, int64_t, slices->table.count);
    for (uint32_t row = 0; row < slices->table.count; row++) {
        durs[row] = scope_clip(&inquiry->scope, slices->ts[row], slices->dur[row]);
        if (slices->parent_id[row] != NONE) durs[slices->parent_id[row]] -= durs[row];
    }
    return durs;
}
