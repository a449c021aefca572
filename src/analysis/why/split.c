#include "analysis/why/split.h"

#include "base/sort.h"

void split_book(Split *split, Reason reason, int64_t dur, Span stretch) {
    if (dur <= 0) return;
    uint32_t index = intern_add(&split->reasons, (Bytes){(const uint8_t *)&reason, sizeof reason});
    Share *share = VEC_AT(split->arena, &split->shares, index);
    if (share->dur == 0) *share = (Share){reason.cause, .other_utid = reason.other, reason.place, reason.caller};
    share->dur += dur;
    if (reason.other != NONE && reason.cause != WHY_RUNNABLE && span_dur(stretch) > 0)
        *VEC_ADD(split->arena, &share->waits) = stretch;
}

void split_claim(Split *split, SpanVec *from, SpanVec *taken) {
    const Mark *marks = split->marks.at;
    size_t count = split->marks.count, next = 0;
    if (count == 0) return;
    sort_records(split->arena, split->marks.at, count, sizeof(Mark));
    SpanVec left = {0};
    for (size_t i = 0; i < from->count; i++) {
        Span rest = from->at[i];
        for (; next < count && marks[next].span.start_ts < rest.end_ts; next++) {
            Span piece = span_clip(marks[next].span, rest);
            if (span_dur(piece) == 0) continue;
            if (piece.start_ts > rest.start_ts) *VEC_ADD(split->arena, &left) = (Span){rest.start_ts, piece.start_ts};
            if (taken)
                *VEC_ADD(split->arena, taken) = piece;
            else
                split_book(split, marks[next].reason, span_dur(piece), piece);
            rest.start_ts = piece.end_ts;
            if (marks[next].span.end_ts > rest.end_ts) break;
        }
        if (span_dur(rest) > 0) *VEC_ADD(split->arena, &left) = rest;
    }
    *from = left;
    split->marks.count = 0;
}

IndexVec split_rows(const Split *split, TableId table, Span span) {
    IndexVec all = {0};
    for (size_t i = 0; i < split->same_tid_threads.count; i++) {
        IndexVec rows =
            history_of_thread(&split->explainer->history, split->arena, table, split->same_tid_threads.at[i], span);
        if (split->same_tid_threads.count == 1) return rows;
        for (size_t k = 0; k < rows.count; k++) *VEC_ADD(split->arena, &all) = rows.at[k];
    }
    const Table *rows = trace_table(split->trace, table);
    if (all.count > 1) sort_indexes(split->arena, table_cells_named(rows, "ts"), all.at, all.count);
    return all;
}
