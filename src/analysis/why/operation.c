#include "analysis/why/operation.h"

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

/* A collection holds up an await only if that could not end during it. */
static int64_t paused_dur(History *history, Arena *arena, uint32_t upid, Span span) {
    enum { RESUME_NS = NS_PER_MS };
    const GcPauseTable *pauses = &history->context.trace->gc_pause;
    IndexVec rows = history_of_pauses(history, arena, upid, (Span){span.end_ts - RESUME_NS, span.end_ts});
    return rows.count ? span_overlap(span, pauses->ts[rows.at[0]], pauses->dur[rows.at[0]]) : 0;
}

/* `wait` is a row of `task_wait`, or NONE if nothing is known of the time. */
static void await_shares_add(History *history, Arena *arena, uint32_t upid, uint32_t wait, Span span,
                             ShareVec *shares) {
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
    const char *awaited = call != NONE              ? trace_text(trace, trace->request.name[call])
                          : kind == TASK_WAIT_DELAY ? "a delay"
                                                    : "a task";
    *VEC_ADD(arena, shares) =
        kind == TASK_WAIT_QUEUED
            ? share_at(trace, arena, WHY_RUNNABLE, "queued for the pool", site, dur)
            : share_at(trace, arena, WHY_BLOCKED,
                       text_format(arena, "awaiting %s%s", awaited,
                                   trace->task_wait.may_queue[wait] ? " or a free thread of the pool" : ""),
                       site, dur);
}

/* A thread that works on an operation, and is in no wait that the runtime tells of, is running. */
static void thread_parts_add(Explainer *explainer, Arena *arena, Stretch stretch, SpanVec spans, ShareVec *all) {
    stretch.span = (Span){spans.at->start_ts, spans.at[spans.count - 1].end_ts};
    ShareVec shares = explain_parts(explainer, arena, stretch, spans.at, spans.count);
    VEC_EACH(Share, share, shares) {
        if (share->cause == WHY_UNKNOWN) share->cause = WHY_RUNNING, share->detail = "";
        *VEC_ADD(arena, all) = *share;
    }
}

ShareVec explain_operation(Explainer *explainer, Arena *arena, Stretch stretch) {
    const Trace *trace = explainer->history.context.trace;
    const OperationPartTable *parts = &trace->operation_part;
    ShareVec all = {0};
    if (stretch.call_plus_1) {
        const char *doing =
            text_format(arena, "awaiting %s", trace_text(trace, trace->request.name[stretch.call_plus_1 - 1]));
        *VEC_ADD(arena, &all) = share_at(trace, arena, WHY_BLOCKED, doing, NONE, span_dur(stretch.span));
        return all;
    }
    Arena *scratch = arena_new(arena);
    Map indexes = {scratch};
    VEC(SpanVec) spans = {0};
    IndexVec utids = {0};
    uint32_t operation = stretch.operation_plus_1 - 1;
    for (uint32_t part = trace->operation.first_part[operation]; part < trace->operation.end_part[operation]; part++) {
        Span span = {parts->start[part], parts->end[part]};
        if (parts->thread_id[part] == NONE) {
            await_shares_add(&explainer->history, scratch, stretch.upid, parts->task_wait_id[part], span, &all);
            continue;
        }
        uint32_t *index = map_at(&indexes, 0, parts->thread_id[part]);
        if (*index == NONE) *index = (uint32_t)utids.count, *VEC_ADD(scratch, &utids) = parts->thread_id[part];
        SpanVec *own = VEC_AT(scratch, &spans, *index);
        *VEC_ADD(scratch, own) = span;
    }
    for (size_t i = 0; i < utids.count; i++)
        thread_parts_add(explainer, scratch, (Stretch){stretch.upid, utids.at[i], {0}, stretch.operation_plus_1},
                         spans.at[i], &all);
    all = shares_merge(arena, scratch, all);
    arena_free(scratch);
    return all;
}
