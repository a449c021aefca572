#include "analysis/why/explain.h"

#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "analysis/why/split.h"
#include "base/sort.h"
#include "base/units.h"
#include "model/sched.h"
#include "model/threads.h"

Explainer *explainer_new(Arena *arena, const Trace *trace) {
    Explainer *explainer = ARENA_NEW(arena, Explainer);
    *explainer = (Explainer){{context_new(arena, trace), {arena}}, {trace, arena}};
    explainer->history.context.scope = (Scope){INT64_MIN, INT64_MAX};
    return explainer;
}

/* Returns the states of the first thread with the tid that has any. They reach to the end of the last one, since what
 * follows a wait says who ended it. */
static IndexVec states_of(const Split *split) {
    const ThreadStateTable *states = &split->trace->thread_state;
    History *history = &split->explainer->history;
    for (size_t i = 0; i < split->same_tid_threads.count; i++) {
        IndexVec rows =
            history_of_thread(history, split->arena, TABLE_THREAD_STATE, split->same_tid_threads.at[i], split->span);
        if (rows.count == 0) continue;
        uint32_t first = rows.at[0], last = rows.at[rows.count - 1];
        Span reach = {states->ts[first], MAX(split->span.end_ts, states->ts[last] + int_or(states->dur[last], 0))};
        return history_of_thread(history, split->arena, TABLE_THREAD_STATE, split->same_tid_threads.at[i], reach);
    }
    return (IndexVec){0};
}

static bool lasts_through(int64_t ts, int64_t dur, Span span) {
    return dur != NULL_INT && ts < span.start_ts && ts + dur > span.end_ts;
}

/* A collection does not hold up a thread that waits for something else from before it until after it. */
static bool waits_through(Split *split, bool has_states, Span pause) {
    const Trace *trace = split->trace;
    IndexVec locks = split_rows(split, TABLE_CONTENTION, pause), states = split_rows(split, TABLE_THREAD_STATE, pause);
    for (size_t i = 0; i < locks.count; i++)
        if (lasts_through(trace->contention.ts[locks.at[i]], trace->contention.dur[locks.at[i]], pause)) return true;
    for (size_t i = 0; i < states.count; i++)
        if (trace->thread_state.state[states.at[i]] >= STATE_ASLEEP &&
            lasts_through(trace->thread_state.ts[states.at[i]], trace->thread_state.dur[states.at[i]], pause))
            return true;
    return !has_states && places_show_waiting(split, pause);
}

static void collections_claim(Split *split, uint32_t upid, bool has_states) {
    const GcPauseTable *pauses = &split->trace->gc_pause;
    for (size_t i = 1; i < split->same_tid_threads.count && split->trace->process.pid[upid] == NULL_INT; i++)
        upid = split->trace->thread.upid[split->same_tid_threads.at[i]];
    IndexVec rows = history_of_pauses(&split->explainer->history, split->arena, upid, split->span);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        int64_t ts = pauses->ts[row], dur = int_or(pauses->dur[row], 0);
        Reason reason = reason_of(WHY_GC, REASON_OF_COLLECTION, STR_NULL);
        reason.row = pauses->gc_id[row];
        if (!waits_through(split, has_states, (Span){ts, ts + dur})) split_mark(split, ts, dur, reason);
    }
    split_claim(split, &split->unclaimed, NULL);
}

/* A thread that was preempted queues for the core that it lost, and one that was woken for the core that it gets. */
static void ready_claim(Split *split, IndexVec rows) {
    const Trace *trace = split->trace;
    const ThreadStateTable *states = &trace->thread_state;
    Reason reason = reason_of(WHY_RUNNABLE, REASON_IN, STR_NULL);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (!state_is_ready(states->state[row]) || states->dur[row] == NULL_INT) continue;
        bool was_preempted = i > 0 && states->state[rows.at[i - 1]] == STATE_RUNNING;
        Span rest = span_clip((Span){states->ts[row], states->ts[row] + states->dur[row]}, split->span);
        IndexVec sched_slices =
            history_of_core(&split->explainer->history, split->arena, states->utid[row],
                            was_preempted ? states->cpu[rows.at[i - 1]] : states->home_cpu[row], rest);
        for (size_t k = 0; k < sched_slices.count; k++) {
            uint32_t sched_slice = sched_slices.at[k];
            Span held = span_clip((Span){trace->sched.ts[sched_slice],
                                         trace->sched.ts[sched_slice] + sched_known_dur(&trace->sched, sched_slice)},
                                  rest);
            if (span_dur(held) == 0) continue;
            split_mark(split, rest.start_ts, held.start_ts - rest.start_ts, reason);
            Reason by_holder = reason;
            by_holder.other = trace->sched.utid[sched_slice];
            split_mark(split, held.start_ts, span_dur(held), by_holder);
            rest.start_ts = held.end_ts;
        }
        split_mark(split, rest.start_ts, span_dur(rest), reason);
    }
    split_claim(split, &split->unclaimed, NULL);
}

static void locks_claim(Split *split) {
    const ContentionTable *waits = &split->trace->contention;
    IndexVec rows = split_rows(split, TABLE_CONTENTION, split->span);
    ThreadSpanVec pieces = {0};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        Reason reason = reason_of(WHY_LOCK, REASON_IN,
                                  site_function(split->trace, site_in_own_code(split->trace, waits->stack_id[row])));
        pieces.count = 0;
        holders_of_contention(&split->explainer->holders, row, span_from(waits->ts[row], waits->dur[row]), split->arena,
                              &pieces);
        VEC_EACH(const ThreadSpan, piece, pieces) {
            reason.other = piece->utid;
            split_mark(split, piece->span.start_ts, span_dur(piece->span), reason);
        }
    }
    split_claim(split, &split->unclaimed, NULL);
}

static void compilations_claim(Split *split) {
    const JitTable *methods = &split->trace->jit;
    IndexVec rows = split_rows(split, TABLE_JIT, split->span);
    for (size_t i = 0; i < rows.count; i++)
        split_mark(split, methods->ts[rows.at[i]], methods->dur[rows.at[i]],
                   reason_of(WHY_JIT, REASON_IN, methods->method[rows.at[i]]));
    split_claim(split, &split->unclaimed, NULL);
}

static void running_claim(Split *split, IndexVec rows) {
    const ThreadStateTable *states = &split->trace->thread_state;
    for (size_t i = 0; i < rows.count; i++)
        if (states->state[rows.at[i]] == STATE_RUNNING)
            split_mark(split, states->ts[rows.at[i]], states->dur[rows.at[i]], (Reason){0});
    SpanVec running = {0};
    split_claim(split, &split->unclaimed, &running);
    places_book_running(split, running);
}

static void operations_claim(Split *split) {
    const Trace *trace = split->trace;
    IndexVec faults = split_rows(split, TABLE_PAGE_FAULT, split->span),
             operations = split_rows(split, TABLE_IO, split->span);
    Reason reason = reason_of(WHY_IO, REASON_OF_OPERATION, STR_NULL);
    for (size_t i = 0; i < faults.count; i++) {
        reason.row = trace->page_fault.path[faults.at[i]];
        split_mark(split, trace->page_fault.ts[faults.at[i]], trace->page_fault.dur[faults.at[i]], reason);
    }
    for (size_t i = 0; i < operations.count; i++) {
        reason.place = trace->io.kind[operations.at[i]];
        reason.row = trace->io.path[operations.at[i]];
        split_mark(split, trace->io.ts[operations.at[i]], trace->io.dur[operations.at[i]], reason);
    }
    split_claim(split, &split->unclaimed, NULL);
}

/* Those of which more is known than their stack. */
static void seen_waits_claim(Split *split) {
    const Trace *trace = split->trace;
    const WaitTable *waits = &trace->wait;
    IndexVec rows = trace->wait_sample.table.count + trace->task_wait.table.count
                        ? split_rows(split, TABLE_WAIT, split->span)
                        : (IndexVec){0};
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t stack = waits->stack_id[*row], own = site_in_own_code(trace, stack);
        if (stack == NONE || waits->awaited[*row] || (waits->kind[*row] == CAUSE_WAIT && !waits->call[*row])) continue;
        Reason reason =
            reason_of(waits->kind[*row] == CAUSE_LOCK ? WHY_LOCK : WHY_BLOCKED, REASON_IN, site_label(trace, own));
        /* A guess at who woke one of a runtime's own threads leads nowhere. */
        if (waits->kind[*row] == CAUSE_LOCK ||
            (waits->kind[*row] == CAUSE_WAIT && (waits->blocker_inferred[*row] != true || site_is_own(trace, own))))
            reason.other = waits->blocker_utid[*row];
        if (waits->kind[*row] == CAUSE_IO && waits->call[*row])
            reason = (Reason){WHY_IO, REASON_OF_OPERATION, waits->call[*row], reason.place, NONE, waits->object[*row]};
        split_mark(split, waits->ts[*row], waits->dur[*row], reason);
    }
    split_claim(split, &split->unclaimed, NULL);
}

/* A frame's thread is taken to wait for the tasks on the frame's critical path if it wakes soon after one ends. */
static void tasks_claim(Split *split, Stretch stretch, IndexVec rows) {
    enum { WAKING_NS = 100 * NS_PER_US };
    const ThreadStateTable *states = &split->trace->thread_state;
    const TaskTable *tasks = &split->trace->task;
    IndexVec path = explainer_frame_tasks(split->explainer, split->arena, stretch.frame_plus_1 - 1);
    size_t first = 0;
    VEC_EACH(const uint32_t, row, rows) {
        if (states->state[*row] != STATE_ASLEEP) continue;
        Span wait = span_from(states->ts[*row], states->dur[*row]);
        size_t end = first; /* of those that end before the wait does */
        while (end < path.count && tasks->ts[path.at[end]] + tasks->dur[path.at[end]] <= wait.end_ts) end++;
        bool is_for_them = end > first && wait.end_ts - tasks->ts[path.at[end - 1]] - tasks->dur[path.at[end - 1]] <=
                                              MAX(WAKING_NS, span_dur(wait) / 10);
        for (; first < end; first++) {
            uint32_t task = path.at[first];
            Span part = span_clip(span_from(tasks->ts[task], tasks->dur[task]), wait);
            Reason reason = reason_of(WHY_BLOCKED, REASON_OF_TASK, tasks->name[task]);
            reason.other = tasks->utid[task];
            if (is_for_them && reason.other != stretch.utid) split_mark(split, part.start_ts, span_dur(part), reason);
        }
    }
    split_claim(split, &split->unclaimed, NULL);
}

static void waits_claim(Split *split, IndexVec rows) {
    const ThreadStateTable *states = &split->trace->thread_state;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        uint8_t state = states->state[row];
        if (state < STATE_ASLEEP || states->dur[row] == NULL_INT) continue;
        Reason reason = reason_of(state == STATE_BLOCKED ? WHY_IO : WHY_BLOCKED,
                                  state == STATE_BLOCKED   ? REASON_OF_DISK_WAIT
                                  : state == STATE_STOPPED ? REASON_OF_STOP
                                                           : REASON_IN,
                                  states->wait_reason[row]);
        if (i + 1 < rows.count) reason.other = states->waker_utid[rows.at[i + 1]];
        split_mark(split, states->ts[row], states->dur[row],
                   places_of_wait(split, reason, (Span){states->ts[row], states->ts[row] + states->dur[row]}));
    }
    split_claim(split, &split->unclaimed, NULL);
}

ShareVec shares_merge(Arena *arena, Arena *scratch, ShareVec shares) {
    Interner texts = {scratch};
    ShareVec merged = {0}, sorted = {0};
    VEC_EACH(const Share, given, shares) {
        Share share = *given;
        uint32_t index =
            intern_add(&texts, bytes_of(text_format(scratch, "%d %u %s", share.cause,
                                                    share.waits.count ? share.other_utid : NONE, share.detail)));
        Share *same = VEC_AT(scratch, &merged, index);
        share.dur += same->dur;
        SpanVec waits = same->waits;
        for (size_t k = 0; k < share.waits.count; k++) *VEC_ADD(arena, &waits) = share.waits.at[k];
        share.waits = waits;
        *same = share;
    }
    int64_t *durs = ARENA_ARRAY(scratch, int64_t, merged.count);
    for (uint32_t i = 0; i < merged.count; i++) durs[i] = merged.at[i].dur;
    IndexVec order = order_descending(scratch, durs, merged.count);
    for (size_t i = 0; i < order.count; i++) {
        Share *share = VEC_ADD(arena, &sorted);
        *share = merged.at[order.at[i]];
        share->detail = arena_copy(arena, bytes_of(share->detail));
        share->own_size = strlen(share->detail);
        sort_records(scratch, share->waits.at, share->waits.count, sizeof(Span));
    }
    return sorted;
}

static ShareVec shares_gather(Split *split, Arena *arena) {
    for (size_t i = 0; i < split->shares.count; i++) {
        Reason reason;
        memcpy(&reason, split->reasons.items.at[i].at, sizeof reason);
        split->shares.at[i].detail = reason_text(split, reason);
    }
    return shares_merge(arena, split->arena, split->shares);
}

ShareVec explain_parts(Explainer *explainer, Arena *arena, Stretch stretch, const Span *parts, size_t count) {
    Arena *scratch = arena_new(arena);
    Split split = {explainer,
                   scratch,
                   explainer->history.context.trace,
                   stretch.span,
                   history_same_tid_threads(&explainer->history, scratch, stretch.utid),
                   .reasons.arena = scratch};
    for (size_t i = 0; i < count; i++)
        if (span_dur(parts[i]) > 0) *VEC_ADD(scratch, &split.unclaimed) = parts[i];
    for (size_t i = 0; i < count && stretch.operation_plus_1; i++) *VEC_ADD(scratch, &split.own_parts) = parts[i];
    IndexVec states = states_of(&split);
    collections_claim(&split, stretch.upid, states.count > 0);
    ready_claim(&split, states);
    locks_claim(&split);
    compilations_claim(&split);
    running_claim(&split, states);
    operations_claim(&split);
    if (stretch.frame_plus_1) tasks_claim(&split, stretch, states);
    seen_waits_claim(&split);
    waits_claim(&split, states);
    places_book_rest(&split);
    ShareVec shares = shares_gather(&split, arena);
    arena_free(scratch);
    return shares;
}
