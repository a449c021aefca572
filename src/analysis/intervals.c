#include "analysis/intervals.h"

#include "base/sort.h"
#include "base/units.h"

int64_t round_step(int64_t whole, int most_steps) {
    static const int steps[] = {1, 2, 5};
    for (int64_t power = 1;; power *= 10)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (whole / most_steps < power * steps[i]) return power * steps[i];
}

Intervals intervals_new(const AnalysisContext *context, int64_t interval_ns, int64_t usual_ns) {
    enum { MOST_ROUND_INTERVALS = 25 };
    Span whole = scope_span(context->trace);
    int64_t whole_dur = span_dur(whole), dur = interval_ns;
    if (dur == 0)
        dur = usual_ns > 0 && whole_dur / usual_ns <= LIMIT_USUAL_INTERVALS
                  ? usual_ns
                  : round_step(whole_dur, MOST_ROUND_INTERVALS);
    int64_t count = MAX(whole_dur / dur + (whole_dur % dur != 0), 1);
    if (count > LIMIT_INTERVALS)
        guard_raise(STATUS_USAGE,
                    text_format(context->arena,
                                "intervals of %s would number %s, and the most is %s; use a longer "
                                "--interval, or narrow --time",
                                label_dur(dur).text, label_count(count).text, label_count(LIMIT_INTERVALS).text));
    return (Intervals){whole, dur, (size_t)count};
}

ResultTable *intervals_result(const AnalysisContext *context, int64_t interval_ns, int64_t usual_ns, IndexVec rows,
                              const int64_t *ts, const int64_t *amounts, ResultColumn amount) {
    const ResultColumn columns[] = {
        {"ts", UNIT_TS}, {"dur", UNIT_DUR, SHOW_DETAIL}, {"count", UNIT_COUNT}, {"per_second", UNIT_RATE}, amount};
    Intervals intervals = intervals_new(context, interval_ns, usual_ns);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    IndexVec under_way = {0};
    for (size_t index = 0, next = 0; index < intervals.count && rows.count > 0; index++) {
        Span span = intervals_span(&intervals, index);
        size_t kept = 0;
        int64_t count = 0;
        for (; next < rows.count && (ts[rows.at[next]] < span.end_ts || index + 1 == intervals.count); next++)
            *VEC_ADD(context->arena, &under_way) = rows.at[next], count += ts[rows.at[next]] >= span.start_ts;
        int64_t sum = under_way.count ? NULL_INT : 0;
        for (size_t i = 0; i < under_way.count; i++) {
            uint32_t row = under_way.at[i];
            bool lasts = amount.unit == UNIT_DUR && amounts[row] != NULL_INT;
            int_accumulate(&sum, lasts ? span_overlap(span, ts[row], amounts[row]) : amounts[row]);
            if (lasts && ts[row] + amounts[row] > span.end_ts) under_way.at[kept++] = row;
        }
        under_way.count = kept;
        RESULT_ADD(result, value_int(span.start_ts), value_int(span_dur(span)), value_int(count),
                   value_per_second(count, span_dur(span)), value_int(sum));
    }
    return result;
}

static bool row_reaches(const SpanCursor *spanning, uint32_t row, int64_t ts) {
    return spanning->ts[row] >= ts || (spanning->dur && spanning->ts[row] + int_or(spanning->dur[row], 0) > ts);
}

void spanning_advance(Arena *arena, SpanCursor *spanning, Span span) {
    size_t kept = 0;
    for (size_t i = 0; i < spanning->rows.count; i++)
        if (row_reaches(spanning, spanning->rows.at[i], span.start_ts))
            spanning->rows.at[kept++] = spanning->rows.at[i];
    spanning->rows.count = kept;
    for (; spanning->next < spanning->count && spanning->ts[spanning->next] < span.end_ts; spanning->next++)
        if (row_reaches(spanning, spanning->next, span.start_ts)) *VEC_ADD(arena, &spanning->rows) = spanning->next;
}

void coverage_add(Arena *arena, Coverage *coverage, Span span) {
    size_t count = coverage->starts.count;
    if (span_dur(span) == 0) return;
    if (count > 0 && span.start_ts <= coverage->ends.at[count - 1]) {
        coverage->ends.at[count - 1] = MAX(coverage->ends.at[count - 1], span.end_ts);
        return;
    }
    int64_t before =
        count ? coverage->before.at[count - 1] + coverage->ends.at[count - 1] - coverage->starts.at[count - 1] : 0;
    *VEC_ADD(arena, &coverage->starts) = span.start_ts;
    *VEC_ADD(arena, &coverage->ends) = span.end_ts;
    *VEC_ADD(arena, &coverage->before) = before;
}

Coverage coverage_of(Arena *arena, const Span *spans, size_t count) {
    Coverage coverage = {0};
    if (count == 0) return coverage;
    uint32_t *order = arena_resize(arena, NULL, count, sizeof *order);
    sort_order(arena, (SortKeys){&spans->start_ts, sizeof *spans, (uint32_t)count}, order);
    for (size_t i = 0; i < count; i++) coverage_add(arena, &coverage, spans[order[i]]);
    arena_release(arena, order);
    return coverage;
}

static int64_t covered_before(const Coverage *coverage, int64_t ts) {
    size_t after = sort_lower_bound(coverage->starts.at, coverage->starts.count, ts);
    if (after == 0) return 0;
    return coverage->before.at[after - 1] + MIN(ts, coverage->ends.at[after - 1]) - coverage->starts.at[after - 1];
}

int64_t coverage_within(const Coverage *coverage, Span span) {
    return span_dur(span) == 0 ? 0 : covered_before(coverage, span.end_ts) - covered_before(coverage, span.start_ts);
}
