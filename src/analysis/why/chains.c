/* Explains any stretch, and follows its waits to the threads that they are for. */
#include "analysis/why/operation.h"
#include "analysis/why/span.h"

ShareVec explain(Explainer *explainer, Arena *arena, Stretch stretch) {
    if (stretch.span_plus_1) return explain_span(explainer->history.context.trace, arena, stretch.span_plus_1 - 1);
    if (stretch.operation_plus_1 || stretch.call_plus_1) return explain_operation(explainer, arena, stretch);
    return explain_parts(explainer, arena, stretch, &stretch.span, 1);
}

/* The greatest share of the greatest cause, which gets the time of all that cause. */
static Share leading_share(ShareVec shares) {
    int64_t durs[WHY_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < shares.count; i++) durs[shares.at[i].cause] += shares.at[i].dur;
    size_t best = 0;
    for (size_t i = 1; i < shares.count; i++)
        if (durs[shares.at[i].cause] > durs[shares.at[best].cause]) best = i;
    Share share = shares.at[best];
    share.dur = durs[share.cause];
    return share;
}

LinkVec explain_chain(Explainer *explainer, Arena *arena, const Share *first) {
    enum { MOST_LINKS = 8 };
    const Trace *trace = explainer->history.context.trace;
    LinkVec chain = {0};
    for (Share share = *first; chain.count < MOST_LINKS && share.waits.count > 0;) {
        SpanVec waits = share.waits;
        Link link = {share.other_utid, waits.at[0].start_ts};
        for (size_t i = 0; i < waits.count; i++) link.dur += span_dur(waits.at[i]);
        for (size_t i = 0; i < chain.count; i++)
            if (chain.at[i].utid == link.utid && chain.at[i].dur == link.dur) return chain;
        Stretch stretch = {trace->thread.upid[link.utid], link.utid, {link.ts, waits.at[waits.count - 1].end_ts}};
        share = link.share = leading_share(explain_parts(explainer, arena, stretch, waits.at, waits.count));
        *VEC_ADD(arena, &chain) = link;
    }
    return chain;
}

ShareVec explain_with_chains(Explainer *explainer, Arena *arena, Stretch stretch) {
    enum { MOST_CHAINS = 5 };
    ShareVec shares = explain(explainer, arena, stretch);
    for (size_t i = 0, told = 0; i < shares.count && told < MOST_CHAINS; i++) {
        LinkVec chain = explain_chain(explainer, arena, &shares.at[i]);
        told += chain.count > 0;
        for (size_t k = 0; k < chain.count && (chain.at[k].share.cause != WHY_UNKNOWN || *chain.at[k].share.detail);
             k++)
            shares.at[i].detail =
                text_format(arena, "%s, which was %s", shares.at[i].detail, share_phrase(arena, &chain.at[k].share));
    }
    return shares;
}
