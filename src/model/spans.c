#include "model/spans.h"

static Span slice_within(const SliceTable *slices, uint32_t slice, Span window) {
    return span_clip(span_from(slices->ts[slice], MIN(slices->dur[slice], TS_LIMIT)), window);
}

void spans_set_self_durs(Arena *scratch, const Trace *trace, Span window, int64_t *self_durs) {
    const SpanTable *spans = &trace->span;
    const SliceTable *slices = &trace->slice;
    if (spans->table.count == 0) return;
    Arena *arena = arena_new(scratch);
    uint32_t *waiters_plus_1 = ARENA_ARRAY(arena, uint32_t, slices->table.count); /* by slice: a slice */
    int64_t *passed_durs = ARENA_ARRAY(arena, int64_t, slices->table.count);      /* by slice: from its start */
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t slice = spans->slice_id[span], waiter = spans->waiter_id[span];
        self_durs[slice] = span_dur(slice_within(slices, slice, window));
        if (waiter != NONE) waiters_plus_1[slice] = spans->slice_id[waiter] + 1;
    }
    for (uint32_t slice = 0; slice < slices->table.count; slice++) {
        uint32_t waiter = waiters_plus_1[slice] - 1;
        if (waiter == NONE) continue;
        Span rest = slice_within(slices, waiter, window);
        rest.start_ts = MAX(rest.start_ts, slices->ts[waiter] + passed_durs[waiter]);
        Span waited = slice_within(slices, slice, rest);
        if (span_dur(waited) == 0) continue;
        self_durs[waiter] -= span_dur(waited);
        passed_durs[waiter] = waited.end_ts - slices->ts[waiter];
    }
    /* A call also waits, while it lasts, for a server that outlives it and so has a waiter further up. */
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t call = spans->parent_id[span], waiter = spans->waiter_id[span];
        if (waiter == NONE || waiter == call || call == NONE || spans->kind[span] != SPAN_SERVER ||
            spans->kind[call] != SPAN_CLIENT)
            continue;
        uint32_t slice = spans->slice_id[call];
        Span served = slice_within(slices, spans->slice_id[span], slice_within(slices, slice, window));
        self_durs[slice] -= MIN(span_dur(served), self_durs[slice]);
    }
    arena_free(arena);
}
