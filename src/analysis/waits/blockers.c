#include "analysis/waits/blockers.h"

#include <stdlib.h>

#include "base/sort.h"
#include "base/units.h"

/* A thread gets a core this soon after it is woken, unless it has to queue. */
enum { WAKE_NS = 300 * NS_PER_US };

/* A stretch in which a thread ran. */
typedef struct {
    Span span;
    uint32_t utid;
    int64_t busy_ts; /* since when it has run or been ready */
    bool is_preempted;
} Stint;

typedef struct {
    int64_t ts;
    uint32_t utid;
} Exit;

typedef struct {
    Trace *trace;
    Arena *arena;
    VEC(Stint) recent;  /* those that are under way, or have just ended */
    Stint *last_stints; /* by process: the last of its others */
    VEC(Exit) exits;    /* of processes, in time order */
    size_t next_exit;
    Exit *last_exits; /* by process: of its child that ended last; its `utid` is 1 more */
    bool only_exits;  /* `recent` has only each thread's last stint */
} Sweep;

static void exits_list(Sweep *sweep) {
    const Trace *trace = sweep->trace;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        uint32_t upid = trace->thread.upid[utid];
        if (trace->process.parent_upid[upid] != NONE && trace->process.end_ts[upid] != NULL_INT &&
            trace->thread.tid[utid] == trace->process.pid[upid])
            *VEC_ADD(sweep->arena, &sweep->exits) = (Exit){trace->process.end_ts[upid], utid};
    }
    sort_records(sweep->arena, sweep->exits.at, sweep->exits.count, sizeof(Exit));
}

static void sweep_advance(Sweep *sweep, int64_t ts) {
    enum { MOST_ENDED = 32 };
    const Trace *trace = sweep->trace;
    size_t kept = 0, ended = 0;
    for (size_t i = sweep->recent.count; i-- > 0;) {
        Stint *stint = &sweep->recent.at[i], *last = &sweep->last_stints[trace->thread.upid[stint->utid]];
        if (stint->span.end_ts >= ts || (stint->span.end_ts >= ts - WAKE_NS && ended++ < MOST_ENDED)) continue;
        if (last->span.end_ts <= stint->span.end_ts || !span_dur(last->span)) *last = *stint;
        stint->utid = NONE;
    }
    VEC_EACH(const Stint, stint, sweep->recent) {
        if (stint->utid != NONE) sweep->recent.at[kept++] = *stint;
    }
    sweep->recent.count = kept;
    for (; sweep->next_exit < sweep->exits.count && sweep->exits.at[sweep->next_exit].ts <= ts; sweep->next_exit++) {
        Exit ended_child = sweep->exits.at[sweep->next_exit];
        sweep->last_exits[trace->process.parent_upid[trace->thread.upid[ended_child.utid]]] =
            (Exit){ended_child.ts, ended_child.utid + 1};
    }
}

/* Where the thread that ends a wait is to be sought. */
typedef struct {
    uint32_t upid; /* NONE for any process */
    bool is_sure;  /* one of that process did end it */
} Suspects;

static bool stint_is_last(const Trace *trace, const Stint *stint) {
    return trace->thread.end_ts[stint->utid] == stint->span.end_ts;
}

static bool stint_may_wake(const Sweep *sweep, const Stint *stint, Span wait, uint32_t waiter) {
    return stint->utid != waiter && stint->span.end_ts > wait.start_ts &&
           (!sweep->only_exits || stint->span.end_ts <= wait.end_ts);
}

/* A waker mostly goes to sleep itself right after, or has woken during the wait. A thread that is busy all the while
 * is suspected only where one of its process must have done it. */
static uint32_t runner_find(const Sweep *sweep, Span wait, uint32_t waiter, Suspects suspects) {
    uint32_t best = NONE;
    int64_t best_distance = INT64_MAX;
    VEC_EACH(const Stint, stint, sweep->recent) {
        int64_t distance = llabs(stint->span.end_ts - wait.end_ts);
        bool is_linked =
            (distance <= WAKE_NS && !stint->is_preempted) || (suspects.upid == NONE && stint->busy_ts > wait.start_ts);
        if (!stint_may_wake(sweep, stint, wait, waiter) || thread_is_idle(sweep->trace, stint->utid) ||
            (suspects.upid != NONE && sweep->trace->thread.upid[stint->utid] != suspects.upid) ||
            !(is_linked || suspects.is_sure))
            continue;
        if (distance < best_distance) best = stint->utid, best_distance = distance;
    }
    const Stint *last = suspects.is_sure && suspects.upid != NONE ? &sweep->last_stints[suspects.upid] : NULL;
    return best == NONE && last && span_dur(last->span) && stint_may_wake(sweep, last, wait, waiter) ? last->utid
                                                                                                     : best;
}

/* A large process takes a while to end, after it has been seen to. */
static uint32_t child_find(const Sweep *sweep, Span wait, uint32_t upid, int64_t most_ns) {
    Exit last = sweep->last_exits[upid];
    return last.utid && last.ts >= wait.start_ts && wait.end_ts - last.ts <= most_ns ? last.utid - 1 : NONE;
}

static uint32_t blocker_find(const Sweep *sweep, uint32_t row, uint32_t sample) {
    enum { EXIT_NS = 20 * NS_PER_MS };
    static const char *const for_children[] = {"wait4", "waitid", "sys_wait*", NULL};
    const Trace *trace = sweep->trace;
    const WaitTable *waits = &trace->wait;
    const WaitSampleTable *samples = &trace->wait_sample;
    Span wait = {waits->ts[row], waits->ts[row] + waits->dur[row]};
    uint32_t utid = waits->utid[row], upid = trace->thread.upid[utid];
    bool is_described = sample != NONE && samples->kind[sample] != CAUSE_NONE;
    if (is_described && samples->peer_is_outside[sample] == true) return NONE;
    if (name_list_has(for_children, trace_text(trace, waits->call[row])))
        return child_find(sweep, wait, upid, INT64_MAX);
    if (waits->address[row] != NULL_INT) {
        uint32_t found = runner_find(sweep, wait, utid, (Suspects){upid, true});
        return found != NONE ? found : runner_find(sweep, wait, utid, (Suspects){NONE}); /* a futex may be shared */
    }
    uint32_t peer = is_described ? samples->peer_upid[sample] : NONE,
             found = peer != NONE ? runner_find(sweep, wait, utid, (Suspects){peer, true})
                                  : child_find(sweep, wait, upid, WAKE_NS);
    bool is_pair = text_starts_with(trace_text(trace, waits->object[row]), "socket:[");
    if (found == NONE) found = runner_find(sweep, wait, utid, (Suspects){is_described ? NONE : upid, is_pair});
    if (found == NONE) found = child_find(sweep, wait, upid, EXIT_NS);
    const Stint *last = &sweep->last_stints[upid];
    bool may_be_join = !is_described && span_dur(last->span) &&
                       last->span.end_ts > MAX(wait.start_ts, wait.end_ts - EXIT_NS) && stint_is_last(trace, last);
    return found == NONE && may_be_join ? last->utid : found;
}

void blockers_infer(Trace *trace, Arena *scratch, const uint32_t *samples, bool has_wakers) {
    const ThreadStateTable *states = &trace->thread_state;
    WaitTable *waits = &trace->wait;
    Sweep sweep = {trace, scratch, .last_stints = ARENA_ARRAY(scratch, Stint, trace->process.table.count),
                   .last_exits = ARENA_ARRAY(scratch, Exit, trace->process.table.count), has_wakers};
    exits_list(&sweep);
    uint32_t *nexts_plus_1 = ARENA_ARRAY(scratch, uint32_t, trace->thread.table.count),
             *open_waits_plus_1 = ARENA_ARRAY(scratch, uint32_t, trace->thread.table.count);
    int64_t *busy_ts = ARENA_ARRAY(scratch, int64_t, trace->thread.table.count);
    bool *is_preempted = ARENA_ARRAY(scratch, bool, states->table.count);
    for (uint32_t row = states->table.count; row-- > 0; nexts_plus_1[states->utid[row]] = row + 1) {
        uint32_t next = nexts_plus_1[states->utid[row]] - 1;
        is_preempted[row] = next != NONE && states->state[next] == STATE_READY;
    }
    for (uint32_t row = 0, next_wait = 0; row < states->table.count; row++) {
        uint32_t utid = states->utid[row], wait = open_waits_plus_1[utid] - 1;
        while (next_wait < waits->table.count &&
               (waits->state_id[next_wait] == NONE || waits->state_id[next_wait] < row))
            next_wait++;
        open_waits_plus_1[utid] =
            next_wait < waits->table.count && waits->state_id[next_wait] == row ? next_wait + 1 : 0;
        if (states->state[row] != STATE_RUNNING || states->dur[row] == NULL_INT) continue;
        if (wait != NONE) busy_ts[utid] = states->ts[row];
        Stint stint = {span_from(states->ts[row], states->dur[row]), utid, busy_ts[utid], is_preempted[row]};
        bool is_sought = wait != NONE && waits->blocker_utid[wait] == NONE &&
                         (waits->kind[wait] == CAUSE_WAIT || waits->kind[wait] == CAUSE_LOCK) &&
                         (!has_wakers || waits->ts[wait] + waits->dur[wait] == stint.span.start_ts),
             is_kept = !has_wakers || stint_is_last(trace, &stint);
        if (is_sought || is_kept) sweep_advance(&sweep, stint.span.start_ts);
        if (is_sought && (waits->blocker_utid[wait] = blocker_find(&sweep, wait, samples[wait])) != NONE)
            waits->blocker_inferred[wait] = true;
        if (is_kept) *VEC_ADD(scratch, &sweep.recent) = stint;
    }
}
