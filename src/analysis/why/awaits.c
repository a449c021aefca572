#include "analysis/why/awaits.h"

#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/requests/parts.h"
#include "base/units.h"

static Share share_at(const Trace *trace, Arena *arena, WhyCause cause, const char *doing, uint32_t site, int64_t dur) {
    Str place = site == NONE ? STR_NULL : site_label(trace, site);
    const char *detail =
        place ? text_format(arena, "%s in %s", doing, function_short_name(arena, trace_text(trace, place))) : doing;
    return (Share){cause, detail, strlen(detail), dur, NONE, place};
}

Share call_share(const Trace *trace, Arena *arena, uint32_t call, uint32_t site, int64_t dur) {
    return share_at(trace, arena, WHY_BLOCKED,
                    text_format(arena, "awaiting %s", trace_text(trace, trace->request.name[call])), site, dur);
}

/* A collection holds up an await only if that could not end during it. */
static int64_t paused_dur(History *history, Arena *arena, uint32_t upid, Span span) {
    enum { RESUME_NS = NS_PER_MS };
    const GcPauseTable *pauses = &history->context.trace->gc_pause;
    IndexVec rows = history_of_pauses(history, arena, upid, (Span){span.end_ts - RESUME_NS, span.end_ts});
    return rows.count ? span_overlap(span, pauses->ts[rows.at[0]], pauses->dur[rows.at[0]]) : 0;
}

void await_shares_add(History *history, Arena *arena, uint32_t upid, uint32_t wait, Span span, ShareVec *shares) {
    const Trace *trace = history->context.trace;
    if (wait == NONE) {
        *VEC_ADD(arena, shares) = share_at(trace, arena, WHY_UNKNOWN, "", NONE, span_dur(span));
        return;
    }
    int64_t paused = paused_dur(history, arena, upid, span), dur = span_dur(span) - paused;
    uint32_t site = task_wait_site(trace, wait), call = task_wait_call(trace, wait);
    uint8_t kind = trace->task_wait.kind[wait];
    if (paused > 0) *VEC_ADD(arena, shares) = share_at(trace, arena, WHY_GC, "a collection", NONE, paused);
    if (dur == 0) return;
    *VEC_ADD(arena, shares) =
        kind == TASK_WAIT_QUEUED ? share_at(trace, arena, WHY_RUNNABLE, "queued for the pool", site, dur)
        : call != NONE
            ? call_share(trace, arena, call, site, dur)
            : share_at(trace, arena, WHY_BLOCKED, kind == TASK_WAIT_DELAY ? "awaiting a delay" : "awaiting", site, dur);
}
