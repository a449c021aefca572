#include "model/sched.h"

#include "base/sort.h"
#include "base/units.h"
#include "model/health.h"
#include "model/threads.h"

/* NULL for an unknown thread, and for the idle one, which is on many cores at once and has no states. */
static SchedThread *thread_of(SchedBuilder *builder, uint32_t utid) {
    return utid == NONE || thread_is_idle(builder->trace, utid) ? NULL
                                                                : VEC_AT(builder->arena, &builder->threads, utid);
}

static uint8_t state_of(const SchedBuilder *builder, const SchedThread *thread) {
    return thread->state_plus_1 ? builder->trace->thread_state.state[thread->state_plus_1 - 1] : NULL_U8;
}

static uint32_t state_open(SchedBuilder *builder, SchedThread *thread, uint32_t utid, int64_t ts, uint8_t state) {
    ThreadStateTable *states = &builder->trace->thread_state;
    uint32_t row = thread_state_add(states);
    states->ts[row] = ts;
    states->utid[row] = utid;
    states->state[row] = state;
    states->home_cpu[row] = (uint16_t)(thread->cpu_plus_1 - 1);
    thread->state_plus_1 = row + 1;
    return row;
}

static void state_close(SchedBuilder *builder, SchedThread *thread, int64_t ts) {
    ThreadStateTable *states = &builder->trace->thread_state;
    uint32_t row = thread->state_plus_1 - 1;
    if (row != NONE) states->dur[row] = MAX(ts - states->ts[row], 0);
    thread->state_plus_1 = 0;
}

static void thread_mark_unknown(SchedBuilder *builder, uint32_t utid) {
    if (utid != NONE) *VEC_AT(builder->arena, &builder->seen_in_part, builder->trace->thread.upid[utid]) = true;
}

static void blind_spot_add(SchedBuilder *builder, uint32_t sched_slice, int64_t end_ts) {
    *VEC_ADD(builder->arena, &builder->blind_spots) = (BlindSpot){builder->trace->sched.ts[sched_slice], end_ts};
}

/* Its thread is known to have left at some unknown time, which leaves its `Running` state without a length. */
static void sched_slice_mark_unknown(SchedBuilder *builder, uint32_t sched_slice) {
    if (builder->trace->sched.contradicted[sched_slice]) return;
    SchedThread *thread = thread_of(builder, builder->trace->sched.utid[sched_slice]);
    if (thread) thread->state_plus_1 = 0;
    thread_mark_unknown(builder, builder->trace->sched.utid[sched_slice]);
    builder->breaks++;
}

/* For a thread that turns up somewhere else. */
static void sched_slice_contradict(SchedBuilder *builder, const SchedThread *thread) {
    if (state_of(builder, thread) != STATE_RUNNING) return;
    uint32_t sched_slice = builder->sched_slices.at[thread->cpu_plus_1 - 1] - 1;
    sched_slice_mark_unknown(builder, sched_slice);
    builder->trace->sched.contradicted[sched_slice] = true;
}

/* A thread can be woken between deciding to sleep and leaving its core. Such a wake-up may also just cancel the sleep,
 * so it counts only for a wait that no other wake-up ends. */
enum { MOST_EARLY_WAKE_NS = NS_PER_MS };

static void early_wake_take(SchedBuilder *builder, const SchedThread *thread) {
    ThreadStateTable *states = &builder->trace->thread_state;
    uint32_t row = thread->state_plus_1 - 1;
    if (!thread->is_woken || row == NONE || states->state[row] <= STATE_STANDBY) return;
    states->state[row] = STATE_READY;
    states->wait_reason[row] = STR_NULL;
    states->waker_utid[row] = thread->waker_utid;
}

static void idle_note(SchedBuilder *builder, uint32_t sched_slice) {
    const SchedTable *sched_slices = &builder->trace->sched;
    if (sched_slices->dur[sched_slice] > MOST_EARLY_WAKE_NS &&
        thread_is_idle(builder->trace, sched_slices->utid[sched_slice]))
        *VEC_AT(builder->arena, &builder->idle_slices_plus_1, sched_slices->cpu[sched_slice]) = sched_slice + 1;
}

/* Whether a thread's last core has had room for it since it left, which shows that it was not ready. */
static bool core_had_room(SchedBuilder *builder, const SchedThread *thread) {
    uint32_t sched_slice = *VEC_AT(builder->arena, &builder->idle_slices_plus_1, thread->cpu_plus_1 - 1) - 1;
    return sched_slice != NONE &&
           builder->trace->sched.ts[sched_slice] >= builder->trace->thread_state.ts[thread->state_plus_1 - 1];
}

static void thread_leave(SchedBuilder *builder, const Switch *at, bool chained) {
    SchedThread *thread = thread_of(builder, at->from_utid);
    if (!thread) return;
    if (!chained && thread->cpu_plus_1) thread_mark_unknown(builder, at->from_utid);
    if (chained)
        state_close(builder, thread, at->ts);
    else
        sched_slice_contradict(builder, thread);
    bool is_woken =
        thread->is_woken && at->ts - thread->wake_ts <= MOST_EARLY_WAKE_NS && at->from_state > STATE_STANDBY;
    *thread = (SchedThread){.cpu_plus_1 = at->cpu + 1u, .is_woken = is_woken, .waker_utid = thread->waker_utid};
    if (at->from_state == STATE_EXITED || at->from_state == NULL_U8) return;
    uint32_t row = state_open(builder, thread, at->from_utid, at->ts, at->from_state);
    builder->trace->thread_state.wait_reason[row] = at->wait_reason;
}

/* Returns whether it has changed cores. */
static bool thread_arrive(SchedBuilder *builder, const Switch *at) {
    SchedThread *thread = thread_of(builder, at->to_utid);
    if (!thread) return false;
    ThreadStateTable *states = &builder->trace->thread_state;
    sched_slice_contradict(builder, thread);
    early_wake_take(builder, thread);
    if (thread->state_plus_1) states->home_cpu[thread->state_plus_1 - 1] = at->cpu;
    if (thread->wait_plus_1) states->home_cpu[thread->wait_plus_1 - 1] = at->cpu;
    state_close(builder, thread, at->ts);
    bool migrated = thread->cpu_plus_1 != 0 && thread->cpu_plus_1 != at->cpu + 1u;
    *thread = (SchedThread){.cpu_plus_1 = at->cpu + 1u};
    uint32_t row = state_open(builder, thread, at->to_utid, at->ts, STATE_RUNNING);
    states->cpu[row] = at->cpu;
    return migrated;
}

/* Times must not step back, or stays would overlap. */
static int64_t time_advance(SchedBuilder *builder, int64_t ts) {
    if (builder->switches > 0 || builder->threads.count > 0) ts = MAX(ts, builder->last_ts);
    return builder->last_ts = ts;
}

void sched_switch(SchedBuilder *builder, Switch at) {
    if (at.cpu == NULL_U16) return;
    if (UNLIKELY(at.cpu >= LIMIT_CORES)) {
        health_note(builder->trace, builder->source, HEALTH_DAMAGED, 1, "a switch names a core past the limit");
        return;
    }
    SchedTable *sched_slices = &builder->trace->sched;
    at.ts = time_advance(builder, at.ts);
    if (at.from_state == STATE_RUNNING) at.from_state = STATE_READY;
    builder->switches++;
    uint32_t sched_slice = *VEC_AT(builder->arena, &builder->sched_slices, at.cpu) - 1;
    bool chained = sched_slice != NONE && sched_slices->utid[sched_slice] == at.from_utid && at.from_utid != NONE;
    if (chained) {
        sched_slices->dur[sched_slice] = at.ts - sched_slices->ts[sched_slice];
        sched_slices->end_state[sched_slice] =
            thread_is_idle(builder->trace, at.from_utid) ? STATE_READY : at.from_state;
        idle_note(builder, sched_slice);
    } else if (sched_slice != NONE) {
        sched_slice_mark_unknown(builder, sched_slice);
    }
    if (sched_slice != NONE && (!chained || sched_slices->contradicted[sched_slice]))
        blind_spot_add(builder, sched_slice, at.ts);
    thread_leave(builder, &at, chained && !sched_slices->contradicted[sched_slice]);
    bool migrated = thread_arrive(builder, &at);
    builder->sched_slices.at[at.cpu] = 0;
    if (builder->sees_some && at.to_utid == NONE) return;
    sched_slice = sched_add(sched_slices);
    sched_slices->ts[sched_slice] = at.ts;
    sched_slices->cpu[sched_slice] = at.cpu;
    sched_slices->utid[sched_slice] = at.to_utid;
    sched_slices->migrated[sched_slice] = migrated;
    sched_slices->contradicted[sched_slice] = false;
    builder->sched_slices.at[at.cpu] = sched_slice + 1;
}

void sched_turn(SchedBuilder *builder, int64_t ts, uint32_t utid, SchedState state) {
    SchedThread *thread = thread_of(builder, utid);
    uint8_t turn_plus_1 = (uint8_t)(1 + state);
    if (!thread || thread->turn_plus_1 == turn_plus_1) return;
    if (thread->turn_plus_1) {
        state_open(builder, thread, utid, thread->turn_ts, thread->turn_plus_1 - 1);
        state_close(builder, thread, ts);
    }
    thread->turn_ts = ts;
    thread->turn_plus_1 = turn_plus_1;
}

void sched_wake(SchedBuilder *builder, int64_t ts, uint32_t utid, uint32_t waker_utid) {
    ts = time_advance(builder, ts);
    SchedThread *thread = thread_of(builder, utid);
    if (!thread) return;
    uint8_t state = state_of(builder, thread);
    if (state == STATE_RUNNING || state == NULL_U8) {
        thread->is_woken = !builder->sees_some; /* there, the wake-up that does end the wait may be unseen */
        thread->wake_ts = ts;
        thread->waker_utid = waker_utid;
    }
    if (state <= STATE_STANDBY) return;
    thread->wait_plus_1 = thread->state_plus_1;
    state_close(builder, thread, ts);
    uint32_t row = state_open(builder, thread, utid, ts, STATE_READY);
    builder->trace->thread_state.waker_utid[row] = waker_utid;
}

void sched_explain_wait(SchedBuilder *builder, uint32_t utid, Str reason) {
    const SchedThread *thread = thread_of(builder, utid);
    if (!thread) return;
    uint32_t row = (state_of(builder, thread) > STATE_STANDBY ? thread->state_plus_1 : thread->wait_plus_1) - 1;
    if (row != NONE) builder->trace->thread_state.wait_reason[row] = reason;
}

static uint32_t core_thread(SchedBuilder *builder, uint16_t cpu) {
    uint32_t sched_slice = *VEC_AT(builder->arena, &builder->sched_slices, cpu) - 1;
    return sched_slice == NONE ? NONE : builder->trace->sched.utid[sched_slice];
}

void sched_set_state(SchedBuilder *builder, int64_t ts, uint32_t utid, uint8_t state, uint16_t cpu) {
    SchedTable *sched_slices = &builder->trace->sched;
    SchedThread *thread = thread_of(builder, utid);
    if (thread && state != STATE_RUNNING && state_of(builder, thread) == STATE_RUNNING)
        cpu = (uint16_t)(thread->cpu_plus_1 - 1);
    uint32_t running = core_thread(builder, cpu), sched_slice = builder->sched_slices.at[cpu] - 1;
    if (state == STATE_RUNNING) {
        if (running == utid) return;
        sched_switch(builder, (Switch){ts, running, utid, .cpu = cpu, NULL_U8});
        if ((thread = thread_of(builder, running))) thread->sched_slice_plus_1 = sched_slice + 1;
    } else if (running == utid) {
        sched_switch(builder, (Switch){ts, utid, NONE, .cpu = cpu, state});
    } else if (thread && state_of(builder, thread) != state) {
        ts = time_advance(builder, ts);
        sched_slice = thread->sched_slice_plus_1 - 1; /* the next thread's arrival may be told first */
        if (sched_slice != NONE && sched_slices->ts[sched_slice] + int_or(sched_slices->dur[sched_slice], 0) == ts)
            sched_slices->end_state[sched_slice] = state;
        thread->sched_slice_plus_1 = 0;
        thread->wait_plus_1 = thread->state_plus_1;
        state_close(builder, thread, ts);
        if (state != STATE_EXITED) state_open(builder, thread, utid, ts, state);
    }
}

void sched_stop_core(SchedBuilder *builder, uint16_t cpu, int64_t end_ts) {
    uint32_t sched_slice = cpu < builder->sched_slices.count ? builder->sched_slices.at[cpu] - 1 : NONE;
    if (sched_slice == NONE) return;
    SchedThread *thread = thread_of(builder, builder->trace->sched.utid[sched_slice]);
    if (thread && !builder->trace->sched.contradicted[sched_slice]) thread->state_plus_1 = 0;
    blind_spot_add(builder, sched_slice, end_ts);
    builder->sched_slices.at[cpu] = 0;
}

/* In a trace that was cut down to some processes, those that were kept have all their switches. */
static void ready_states_mark_unknown(SchedBuilder *builder, bool filtered) {
    Trace *trace = builder->trace;
    ThreadStateTable *states = &trace->thread_state;
    BlindSpot *spots = builder->blind_spots.at;
    size_t count = builder->blind_spots.count;
    if (count == 0) return;
    sort_records(builder->arena, spots, count, sizeof *spots);
    int64_t *starts = ARENA_ARRAY(builder->arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        starts[i] = spots[i].start_ts;
        if (i > 0) spots[i].end_ts = MAX(spots[i].end_ts, spots[i - 1].end_ts);
    }
    for (uint32_t row = 0; row < states->table.count; row++) {
        uint32_t upid = trace->thread.upid[states->utid[row]];
        if (!state_is_ready(states->state[row]) || states->dur[row] == NULL_INT ||
            trace->process.source_id[upid] != builder->source ||
            (filtered && !*VEC_AT(builder->arena, &builder->seen_in_part, upid)))
            continue;
        size_t before = sort_lower_bound(starts, count, states->ts[row] + states->dur[row]);
        if (before > 0 && spots[before - 1].end_ts > states->ts[row]) states->dur[row] = NULL_INT;
    }
}

static bool source_is_cut(const SchedBuilder *builder) {
    for (uint32_t i = 0; i < recording_size(builder->trace, builder->source); i++)
        if (health_count(builder->trace, builder->source + i, HEALTH_TRUNCATED) > 0) return true;
    return false;
}

static void open_rows_close(SchedBuilder *builder, int64_t end_ts) {
    Trace *trace = builder->trace;
    bool cut = source_is_cut(builder);
    for (size_t cpu = 0; cpu < builder->sched_slices.count; cpu++) {
        uint32_t sched_slice = builder->sched_slices.at[cpu] - 1;
        if (sched_slice == NONE) continue;
        if (!cut && trace->sched.utid[sched_slice] != NONE && !trace->sched.contradicted[sched_slice])
            trace->sched.dur[sched_slice] = end_ts - trace->sched.ts[sched_slice];
        else
            blind_spot_add(builder, sched_slice, end_ts);
        idle_note(builder, sched_slice);
    }
    for (uint32_t utid = 0; utid < builder->threads.count && (builder->switches > 0 || builder->sees_some); utid++) {
        SchedThread *thread = &builder->threads.at[utid];
        bool running = state_of(builder, thread) == STATE_RUNNING;
        if (running && cut) continue;
        if (thread->state_plus_1 && thread->cpu_plus_1 && !core_had_room(builder, thread))
            early_wake_take(builder, thread);
        state_close(builder, thread, running ? end_ts : MIN(end_ts, int_or(trace->thread.end_ts[utid], end_ts)));
    }
}

void sched_pause(SchedBuilder *builder, int64_t ts) {
    open_rows_close(builder, time_advance(builder, ts));
    VEC_EACH(uint32_t, sched_slice_plus_1, builder->sched_slices) *sched_slice_plus_1 = 0;
    VEC_EACH(SchedThread, thread, builder->threads) *thread = (SchedThread){0};
}

void sched_finish(SchedBuilder *builder, int64_t end_ts) {
    health_note(builder->trace, builder->source, HEALTH_BROKEN_CHAIN, builder->breaks, NULL);
    bool filtered = sched_is_filtered(builder->breaks, builder->switches);
    if (!filtered) open_rows_close(builder, MAX(end_ts, builder->last_ts));
    ready_states_mark_unknown(builder, filtered);
}
