#include "diagnosis/run_why.h"

#include "analysis/tally.h"
#include "diagnosis/blame_words.h"
#include "model/java.h"

static WhyCause why_cause_of(const Blame *blame) {
    static const WhyCause of_waits[CAUSE_COUNT] = {
        [CAUSE_ALLOC] = WHY_GC,  [CAUSE_FAULTS] = WHY_IO, [CAUSE_JIT] = WHY_JIT,
        [CAUSE_LOCK] = WHY_LOCK, [CAUSE_IO] = WHY_IO,     [CAUSE_NO_CORE] = WHY_RUNNABLE};
    return of_waits[blame->cause] ? of_waits[blame->cause] : WHY_BLOCKED;
}

/* In the forms of analysis/why/wording.c. `who` is NULL where it would only repeat the subject. */
static const char *wait_detail(const AnalysisContext *context, const Blame *blame, const char *who) {
    const Trace *trace = context->trace;
    const char *call = trace_text(trace, blame->call),
               *object = blame->cause == CAUSE_LOCK || blame->object_dur <= blame->waited_dur / 2
                             ? ""
                             : trace_text(trace, blame->object);
    if (blame->cause == CAUSE_NO_CORE)
        return blame->activity == ACTIVITY_IDLE ? "while its core was idle"
               : blame->other_dur > blame->dur / 2
                   ? text_format(context->arena, "behind %s", thread_phrase(context->arena, trace, blame->other_utid))
                   : "behind other programs";
    if (blame->cause == CAUSE_ALLOC)
        return who ? text_format(context->arena, "the collections that %s brings on", who) : "collections";
    if (!who) return *call ? text_format(context->arena, "in %s%s%s", call, *object ? " of " : "", object) : "";
    if (!*call || strstr(call, "futex") || strcmp(call, PARK_CALL) == 0)
        return text_format(context->arena, "%sin %s", blame->cause == CAUSE_SLEEP ? "on a timer " : "", who);
    return text_format(context->arena, "%s%s%s%s under %s", blame->cause == CAUSE_IO ? "" : "in ", call,
                       *object ? " of " : "", object, who);
}

static void share_add(const AnalysisContext *context, Why *why, WhyCause cause, const char *detail, int64_t dur,
                      uint32_t other_utid) {
    if (dur > 0) *VEC_ADD(context->arena, &why->shares) = (Share){cause, detail, strlen(detail), dur, other_utid};
    why->durs[cause] += dur;
}

const Why *run_why(const AnalysisContext *context, const Diagnosis *diagnosis) {
    Arena *arena = context->arena;
    const Workload *workload = &diagnosis->workload;
    Why *why = ARENA_NEW(arena, Why);
    *why = (Why){explainer_new(arena, context->trace),
                 "run",
                 context->trace->process.name[workload->upid],
                 NULL_INT,
                 NONE,
                 {workload->upid, workload->utid, workload->span},
                 .has_states = true,
                 .instances = 1,
                 NULL_INT};
    VEC_EACH(const Blame, blame, diagnosis->run.blames) {
        bool is_subject = !blame->culprit && blame->utid == workload->utid;
        const char *who = is_subject ? NULL : blame_who(context, blame, workload->member_count > 1);
        share_add(context, why, WHY_RUNNING,
                  !who                        ? ""
                  : blame->cause == CAUSE_CPU ? text_format(arena, "in %s", who)
                                              : text_format(arena, "in %s, where it %s", who,
                                                            blame_does(&(Blame){blame->cause, .dur = blame->dur})),
                  blame->dur - blame->waited_dur, NONE);
        share_add(context, why, why_cause_of(blame), wait_detail(context, blame, who), blame->waited_dur,
                  blame->other_utid);
    }
    share_add(context, why, WHY_UNKNOWN, "", diagnosis->run.path.unknown_dur, NONE);
    int64_t *durs = ARENA_ARRAY(arena, int64_t, why->shares.count);
    for (size_t i = 0; i < why->shares.count; i++) durs[i] = why->shares.at[i].dur;
    IndexVec order = order_descending(arena, durs, why->shares.count);
    ShareVec sorted = {0};
    VEC_EACH(const uint32_t, index, order) *VEC_ADD(arena, &sorted) = why->shares.at[*index];
    why->shares = sorted;
    why->median_share_durs = ARENA_ARRAY(arena, int64_t, sorted.count);
    return why;
}

ResultTable *run_why_processes(const AnalysisContext *context, const Diagnosis *diagnosis) {
    static const ResultColumn columns[] = {{"dur", UNIT_DUR, .heading = "time"},
                                           {"share", UNIT_SHARE, .heading = "%"},
                                           {"ts", UNIT_TS, .heading = "from"},
                                           PROCESS_CELLS_DECL,
                                           {"cmdline", UNIT_STACK, .heading = "command"}};
    const Trace *trace = context->trace;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    if (!diagnosis) return result;
    IndexVec order = order_descending(context->arena, diagnosis->on_path, trace->process.table.count);
    VEC_EACH(const uint32_t, upid, order) {
        int64_t dur = diagnosis->on_path[*upid];
        if (dur > 0)
            RESULT_ADD(result, value_int(dur), value_ratio(dur, diagnosis->run.path.dur),
                       value_int(trace->process.first_ts[*upid]), PROCESS_CELLS(trace, *upid),
                       trace_str(trace, trace->process.cmdline[*upid]));
    }
    return result;
}
