#include "report/why_sentence.h"

#include <inttypes.h>

#include "analysis/profile/names.h"
#include "analysis/tally.h"
#include "analysis/value_text.h"
#include "base/units.h"

static void subject_add(const AnalysisContext *context, const Why *why, Text *text) {
    const Trace *trace = context->trace;
    Span span = why->stretch.span;
    int64_t origin_ts = trace->trace_bounds.start_ts[0];
    const char *thread =
        why->stretch.utid == NONE ? "" : explainer_thread_name(why->explainer, context->arena, why->stretch.utid);
    if (strcmp(why->what, "range") == 0) {
        text_addf(text, "From %s, %s spent %s", label_seconds(span.start_ts - origin_ts, 3).text, thread,
                  label_dur(span_dur(span)).text);
        return;
    }
    if (strcmp(why->what, "run") == 0) {
        text_addf(text, "The run of %s took %s", why->name ? trace_text(trace, why->name) : thread,
                  label_dur(span_dur(span)).text);
        return;
    }
    if (strcmp(why->what, "request") == 0 || (why->stretch.span_plus_1 && why->name))
        text_add(text, trace_text(trace, why->name));
    else if (why->number != NULL_INT)
        text_addf(text, "%s %" PRId64,
                  trace->frame.kind[why->stretch.frame_plus_1 - 1] == FRAME_GRAPHIC ? "Graphic frame" : "Frame",
                  why->number);
    else
        text_add(text, why->name ? function_short_name(context->arena, trace_text(trace, why->name))
                                 : "A slice with no name");
    if (why->stretch.span_plus_1) text_addf(text, " in %s", trace_text(trace, trace->process.name[why->stretch.upid]));
    text_addf(text, ", at %s%s%s, took %s", label_seconds(span.start_ts - origin_ts, 3).text, *thread ? " on " : "",
              thread, label_dur(span_dur(span)).text);
    if (why->instances > 1) text_addf(text, " against a median of %s", label_dur(why->median_dur).text);
}

/* Workers of one name are one neighbour. */
static Share rivals_alike(const AnalysisContext *context, const Why *why, const Share *first) {
    const Str *names = context->trace->thread.name;
    Share all = *first;
    size_t count = 1;
    for (const Share *share = why->shares.at; share < why->shares.at + why->shares.count; share++)
        if (share != first && share->cause == WHY_RUNNABLE && share->other_utid != NONE && first->other_utid != NONE &&
            names[first->other_utid] && names[share->other_utid] == names[first->other_utid])
            all.dur += share->dur, count++;
    if (count > 1)
        all.detail = text_format(context->arena, "behind %zu threads named %s", count,
                                 trace_text(context->trace, names[first->other_utid]));
    return all;
}

/* The places on a span's path that took most, or that grew most. */
static void span_shares_add(const AnalysisContext *context, const Why *why, bool by_growth, Text *text) {
    enum { MOST_TOLD = 3 };
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, why->shares.count);
    for (size_t i = 0; i < why->shares.count; i++)
        durs[i] = why->shares.at[i].dur - (by_growth ? why->median_share_durs[i] : 0);
    IndexVec order = order_descending(context->arena, durs, why->shares.count);
    bool has_greatest = order.count == 0;
    for (size_t told = 0; told < MIN(order.count, (size_t)MOST_TOLD); told++) {
        const Share *share = &why->shares.at[order.at[told]];
        if (told > 0 && durs[order.at[told]] <= span_dur(why->stretch.span) / 10) break;
        text_addf(text, "%s%s %s", told ? "; " : ": ", label_dur(share->dur).text, share->detail);
        if (share->span_count > 1) text_addf(text, " (%s times)", label_count(share->span_count).text);
        has_greatest |= share == why->shares.at;
    }
    if (!has_greatest && why->shares.at->dur > span_dur(why->stretch.span) / 2)
        text_addf(text, ". Much as in the median, %s is %s", label_dur(why->shares.at->dur).text,
                  why->shares.at->detail);
}

/* Where there is a median, what counts is what grew. A cause is told by its greatest detail. */
const char *why_sentence(const AnalysisContext *context, const Why *why) {
    enum { MOST_CAUSES = 3, MOST_WEIGHED = 200 };
    Text text = {.arena = context->arena};
    subject_add(context, why, &text);
    int64_t whole_dur = span_dur(why->stretch.span), extras[WHY_CAUSE_COUNT];
    bool by_growth = why->instances > 1 && whole_dur - why->median_dur > whole_dur / 5;
    if (why->stretch.span_plus_1) {
        span_shares_add(context, why, by_growth, &text);
        text_add_char(&text, '.');
        return text_string(&text);
    }
    for (WhyCause cause = 0; cause < WHY_CAUSE_COUNT; cause++)
        extras[cause] = why->durs[cause] - (by_growth ? why->median_durs[cause] : 0);
    for (int told = 0; told < MOST_CAUSES; told++) {
        WhyCause cause = 0;
        for (WhyCause other = 1; other < WHY_CAUSE_COUNT; other++)
            cause = extras[other] > extras[cause] ? other : cause;
        if (extras[cause] <= (told ? whole_dur / 10 : 0)) break;
        extras[cause] = 0;
        const Share *best = NULL;
        int64_t best_dur = INT64_MIN;
        for (size_t i = 0, weighed = 0; i < why->shares.count && weighed < MOST_WEIGHED; i++) {
            if (why->shares.at[i].cause != cause) continue;
            int64_t dur = why->shares.at[i].dur - (by_growth ? why->median_share_durs[i] : 0);
            if (dur > best_dur) best = &why->shares.at[i], best_dur = dur;
            weighed++;
        }
        if (!best) break;
        Share rivals = cause == WHY_RUNNABLE ? rivals_alike(context, why, best) : *best;
        best = &rivals;
        bool is_nearly_all = best->dur >= why->durs[cause] - why->durs[cause] / 20;
        text_addf(&text, "%s%s", told ? "; " : ": ",
                  label_dur(is_nearly_all && *best->detail ? best->dur : why->durs[cause]).text);
        if (is_nearly_all)
            text_addf(&text, " %s", share_phrase(context->arena, best));
        else
            text_addf(&text, " %s, %s of it %s%s", why_cause_phrase(cause), label_dur(best->dur).text,
                      cause == WHY_GC || cause == WHY_JIT ? "for " : "",
                      *best->detail ? best->detail : "in no known place");
    }
    int64_t unexplained_dur = why->chain.count ? 0 : why->durs[WHY_BLOCKED] + why->durs[WHY_UNKNOWN];
    if (by_growth && unexplained_dur > whole_dur / 2 && growth_self_dur(&why->grown) > whole_dur / 5)
        text_addf(&text, ". Of the work on all threads, %s grew most, by %s",
                  function_short_name(context->arena, trace_text(context->trace, why->grown.here.name)),
                  label_dur(growth_self_dur(&why->grown)).text);
    text_add_char(&text, '.');
    return text_string(&text);
}
