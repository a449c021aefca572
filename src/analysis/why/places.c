/* In what code a thread's time lay, by its samples or else by its slices. */
#include <math.h>

#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "analysis/why/split.h"
#include "base/units.h"
#include "model/threads.h"

/* A sampler of elapsed time misses a thread only while it is held up itself. */
enum { MOST_SAMPLE_GAP_NS = 200 * NS_PER_MS };

typedef enum { TAKEN_ON_CPU, TAKEN_ANY_TIME } SampleTiming;

static bool kind_is_elapsed(const Trace *trace, Str kind) {
    return sample_meaning(trace_text(trace, kind)).measure == MEASURE_ELAPSED;
}

/* Those taken on a CPU are all of one kind. */
static IndexVec samples_of(const Split *split, SampleTiming timing, Span span) {
    const Trace *trace = split->trace;
    IndexVec rows = split_rows(split, TABLE_SAMPLE, span);
    Str last = STR_NULL, taken = STR_NULL;
    bool fits = false;
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        Str kind = trace->sample.kind[rows.at[i]];
        if (kind != last) {
            fits =
                sample_is_timed(trace, rows.at[i]) && (timing == TAKEN_ANY_TIME ? kind_is_elapsed(trace, kind)
                                                       : taken                  ? kind == taken
                                                               : sample_meaning(trace_text(trace, kind)).follows_cpu);
            last = kind;
        }
        if (fits) taken = kind, rows.at[kept++] = rows.at[i];
    }
    rows.count = kept;
    return rows;
}

static Span span_widened(Span span, int64_t before_ns, int64_t after_ns) {
    return (Span){span.start_ts - before_ns, span.end_ts + after_ns};
}

static Reason reason_at_stack(const Trace *trace, Reason reason, uint32_t stack) {
    if (stack == NONE) return reason;
    uint32_t own = site_in_own_code(trace, stack);
    reason.place = site_label(trace, stack);
    reason.caller = own != stack && site_is_named(trace, own) ? trace->stack.function[own] : STR_NULL;
    return reason;
}

/* In a service, the activities that a thread has begun say nothing of what it does. */
static IndexVec slices_of(const Split *split, Span span) {
    const Trace *trace = split->trace;
    IndexVec rows = split_rows(split, TABLE_SLICE, span);
    Str activity = trace->request.table.count ? strings_find(&trace->strings, bytes_of("activity")) : STR_NULL;
    if (!activity) return rows;
    size_t kept = 0;
    VEC_EACH(const uint32_t, row, rows) {
        if (trace->slice.category[*row] != activity) rows.at[kept++] = *row;
    }
    rows.count = kept;
    return rows;
}

/* The time of some spans by the name of a slice. */
typedef struct {
    SpanVec spans;
    size_t next; /* of those: the first that is not over */
    Tally names;
} SliceTimes;

/* Pieces come in time order. */
static inline void slice_time_add(SliceTimes *times, Str name, Span piece) {
    while (times->next < times->spans.count && times->spans.at[times->next].end_ts <= piece.start_ts) times->next++;
    for (size_t i = times->next; i < times->spans.count && times->spans.at[i].start_ts < piece.end_ts; i++) {
        int64_t dur = span_dur(span_clip(piece, times->spans.at[i]));
        if (dur > 0) tally_add(&times->names, name, dur, 0);
    }
}

/* Each moment goes to the slice that began last among those under way. */
static void book_by_slices(Split *split, SpanVec spans, Reason reason) {
    if (spans.count == 0) return;
    const SliceTable *slices = &split->trace->slice;
    SliceTimes times = {spans, .names = tally_new(split->arena)};
    IndexVec rows = slices_of(split, split->span), open = {0};
    int64_t ts = split->span.start_ts, dur = 0;
    for (size_t i = 0; i <= rows.count; i++) {
        int64_t next_ts = i < rows.count ? MAX(slices->ts[rows.at[i]], ts) : split->span.end_ts;
        while (open.count > 0 && ts < next_ts) {
            uint32_t slice = open.at[open.count - 1];
            int64_t end_ts = slices->ts[slice] + slices->dur[slice];
            slice_time_add(&times, slices->name[slice], (Span){ts, MIN(end_ts, next_ts)});
            ts = MAX(ts, MIN(end_ts, next_ts));
            open.count -= end_ts <= next_ts;
        }
        ts = next_ts;
        if (i < rows.count) *VEC_ADD(split->arena, &open) = rows.at[i];
    }
    TALLY_EACH(name, times.names) {
        Reason in_slice = reason;
        in_slice.place = key_low(name->key);
        split_book(split, in_slice, name->sum, (Span){0});
    }
    VEC_EACH(const Span, span, spans) dur += span_dur(*span);
    split_book(split, reason, dur - times.names.sum, (Span){0});
}

/* Keeps those with a stack that lie in the spans. Returns how many of them have a name. */
static size_t samples_keep_within(const Trace *trace, IndexVec *rows, SpanVec spans) {
    size_t kept = 0, named = 0;
    for (size_t i = 0, next = 0; i < rows->count; i++) {
        uint32_t row = rows->at[i], stack = trace->sample.stack_id[row];
        while (next < spans.count && spans.at[next].end_ts < trace->sample.ts[row]) next++;
        if (next == spans.count || trace->sample.ts[row] < spans.at[next].start_ts || stack == NONE) continue;
        rows->at[kept++] = row;
        named += site_is_named(trace, stack);
    }
    rows->count = kept;
    return named;
}

/* The time is known, and samples only share it out. A profiler outside the runtime may not know jitted code's names. */
void places_book_running(Split *split, SpanVec running) {
    enum { LEAST_SAMPLES = 3 };
    const Trace *trace = split->trace;
    if (running.count == 0) return;
    IndexVec rows = samples_of(split, TAKEN_ON_CPU, split->span),
             others = samples_of(split, TAKEN_ANY_TIME, split->span);
    size_t named = samples_keep_within(trace, &rows, running);
    if (samples_keep_within(trace, &others, running) > 0 && 2 * named <= rows.count) rows = others;
    Reason reason = reason_of(WHY_RUNNING, REASON_IN, STR_NULL);
    int64_t dur = 0, booked_dur = 0;
    double whole = 0, so_far = 0;
    for (size_t i = 0; i < rows.count; i++) whole += (double)trace->sample.weight[rows.at[i]];
    if (rows.count < LEAST_SAMPLES || whole <= 0) {
        book_by_slices(split, running, reason);
        return;
    }
    for (size_t i = 0; i < running.count; i++) dur += span_dur(running.at[i]);
    for (size_t i = 0; i < rows.count; i++) {
        so_far += (double)trace->sample.weight[rows.at[i]];
        int64_t due_dur =
            i + 1 == rows.count ? dur : (int64_t)fmin((double)dur * so_far / whole, nextafter((double)dur, 0));
        split_book(split, reason_at_stack(trace, reason, trace->sample.stack_id[rows.at[i]]), due_dur - booked_dur,
                   (Span){0});
        booked_dur = due_dur;
    }
}

/* The stack of a sample inside the wait, or of one that the switch itself took; else the slice around it. */
Reason places_of_wait(Split *split, Reason reason, Span wait) {
    enum { SWITCH_NS = 50 * NS_PER_US };
    const Trace *trace = split->trace;
    IndexVec rows = split_rows(split, TABLE_SAMPLE, span_widened(wait, SWITCH_NS, 0));
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[(i + rows.count / 2) % rows.count], stack = trace->sample.stack_id[row];
        const char *kind = trace_text(trace, trace->sample.kind[row]);
        if (stack == NONE) continue;
        if (kind_is_elapsed(trace, trace->sample.kind[row]) && trace->sample.ts[row] >= wait.start_ts)
            return reason_at_stack(trace, reason, stack);
        if (!strstr(kind, "switch")) continue;
        while (trace->stack.parent_id[stack] != NONE &&
               text_starts_with(trace_text(trace, trace->stack.module[stack]), "[kernel"))
            stack = trace->stack.parent_id[stack];
        reason = reason_at_stack(trace, reason, stack);
        if (!reason.caller && trace->stack.parent_id[stack] != NONE)
            reason.caller = site_label(trace, trace->stack.parent_id[stack]);
        return reason;
    }
    int64_t middle_ts = wait.start_ts + span_dur(wait) / 2;
    rows = slices_of(split, (Span){middle_ts, middle_ts});
    Str slice = rows.count ? trace->slice.name[rows.at[rows.count - 1]] : STR_NULL;
    if (!reason.place)
        reason.place = slice;
    else if (slice != reason.place)
        reason.caller = slice;
    return reason;
}

static bool sample_is_outside(const Trace *trace, uint32_t row) {
    return strcmp(trace_text(trace, trace->sample.kind[row]), "external") == 0;
}

/* Outside managed code a thread may run or wait. It is taken to wait only in a function that is named for that. */
static bool stack_waits(const Trace *trace, uint32_t stack) {
    static const char *const names = "*wait*,*sleep*,*.join(*,*poll*,*select(*,*futex*,*accept(*,*receive(*";
    return stack != NONE && pattern_matches(names, trace_text(trace, trace->stack.function[stack]));
}

bool places_show_waiting(Split *split, Span span) {
    const SampleTable *samples = &split->trace->sample;
    IndexVec rows =
        samples_of(split, TAKEN_ANY_TIME, span_widened(span, MOST_SAMPLE_GAP_NS / 10, MOST_SAMPLE_GAP_NS / 10));
    uint32_t before = NONE, after = NONE;
    for (size_t i = 0; i < rows.count && after == NONE; i++) {
        if (samples->ts[rows.at[i]] <= span.start_ts) before = rows.at[i];
        if (samples->ts[rows.at[i]] >= span.end_ts) after = rows.at[i];
    }
    return before != NONE && after != NONE &&
           stack_merged(&split->trace->stack, samples->stack_id[before]) ==
               stack_merged(&split->trace->stack, samples->stack_id[after]) &&
           sample_is_outside(split->trace, before) && sample_is_outside(split->trace, after) &&
           stack_waits(split->trace, samples->stack_id[before]);
}

/* Each stands for the time before it. Returns whether there are any. */
static bool cpu_samples_claim(Split *split) {
    const Trace *trace = split->trace;
    IndexVec rows = samples_of(split, TAKEN_ON_CPU, span_widened(split->span, 0, MOST_SAMPLE_GAP_NS / 10));
    if (split->own_parts.count > 0) samples_keep_within(trace, &rows, split->own_parts);
    for (size_t i = 0; i < rows.count; i++) {
        int64_t ts = trace->sample.ts[rows.at[i]],
                dur = MIN(int_or(trace->sample.sampled_dur[rows.at[i]], 0), NS_PER_SECOND),
                gap_dur = i > 0 ? ts - trace->sample.ts[rows.at[i - 1]] : INT64_MAX;
        if (gap_dur <= dur + dur / 2) dur = gap_dur;
        split_mark(
            split, ts - dur, dur,
            reason_at_stack(trace, reason_of(WHY_RUNNING, REASON_IN, STR_NULL), trace->sample.stack_id[rows.at[i]]));
    }
    split_claim(split, &split->unclaimed, NULL);
    return rows.count > 0;
}

/* Each stands for the time after it. */
static void elapsed_samples_claim(Split *split) {
    const Trace *trace = split->trace;
    const SampleTable *samples = &trace->sample;
    IndexVec rows =
        samples_of(split, TAKEN_ANY_TIME, span_widened(split->span, MOST_SAMPLE_GAP_NS, MOST_SAMPLE_GAP_NS));
    if (split->own_parts.count > 0) samples_keep_within(trace, &rows, split->own_parts);
    Reason reason = {0};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], stack = samples->stack_id[row];
        if (i == 0 || stack != samples->stack_id[rows.at[i - 1]] ||
            samples->kind[row] != samples->kind[rows.at[i - 1]]) {
            bool runs = strcmp(trace_text(trace, samples->kind[row]), "managed") == 0;
            WhyCause cause = runs ? WHY_RUNNING : stack_waits(trace, stack) ? WHY_BLOCKED : WHY_UNKNOWN;
            reason = reason_at_stack(
                trace,
                reason_of(cause,
                          cause == WHY_UNKNOWN && sample_is_outside(trace, row) ? REASON_OF_NATIVE_CODE : REASON_IN,
                          STR_NULL),
                stack);
        }
        split_mark(split, samples->ts[row], int_or(samples->sampled_dur[row], 0), reason);
    }
    split_claim(split, &split->unclaimed, NULL);
}

void places_book_rest(Split *split) {
    if (split->unclaimed.count == 0) return;
    bool is_sampled = cpu_samples_claim(split);
    elapsed_samples_claim(split);
    book_by_slices(split, split->unclaimed,
                   reason_of(WHY_UNKNOWN,
                             split->same_tid_threads.count == 0 ? REASON_OF_NO_THREAD
                             : is_sampled                       ? REASON_OF_NO_CORE
                                                                : REASON_IN,
                             STR_NULL));
}
