#include "analysis/why/why.h"

#include "analysis/tally.h"
#include "base/units.h"
#include "model/java.h"
#include "model/sched.h"
#include "model/threads.h"

ResultTable *why_subject(const AnalysisContext *context, const Why *why) {
    static const ResultColumn columns[] = {{"what"},
                                           {"name"},
                                           {"number"},
                                           {"slice_id"},
                                           {"ts", UNIT_TS},
                                           {"dur", UNIT_DUR},
                                           NAMED_THREAD_CELLS_DECL,
                                           {"instances", UNIT_COUNT},
                                           {"median_dur", UNIT_DUR}};
    const Trace *trace = context->trace;
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    if (why)
        RESULT_ADD(result, value_text(why->what), trace_str(trace, why->name), value_int(why->number),
                   value_id(why->slice), value_int(why->stretch.span.start_ts), value_int(span_dur(why->stretch.span)),
                   NAMED_THREAD_CELLS(trace, why->stretch.utid), value_int(why->instances), value_int(why->median_dur));
    return result;
}

#define TIME_CELLS_DECL \
    {"dur", UNIT_DUR, .heading = "time"}, {"share", UNIT_SHARE, .heading = "%"}, \
        {"median_dur", UNIT_DUR, .heading = "in median"}, { \
        "extra_dur", UNIT_DUR, .is_change = true \
    }
#define TIME_CELLS(why, dur, usual_dur) \
    value_int(dur), value_ratio(dur, span_dur((why)->stretch.span)), \
        value_int((why)->instances > 1 ? (usual_dur) : NULL_INT), \
        value_int((why)->instances > 1 ? (dur) - (usual_dur) : NULL_INT)

ResultTable *why_causes(const AnalysisContext *context, const Why *why) {
    static const ResultColumn columns[] = {{"cause"}, TIME_CELLS_DECL};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    if (!why) return result;
    IndexVec order = {0};
    for (uint32_t cause = 0; cause < WHY_CAUSE_COUNT; cause++)
        if (why->durs[cause] > 0 || why->median_durs[cause] > 0) *VEC_ADD(context->arena, &order) = cause;
    rows_sort_descending(context->arena, &order, why->durs);
    for (size_t i = 0; i < order.count; i++)
        RESULT_ADD(result, value_text(why_cause_name(order.at[i])),
                   TIME_CELLS(why, why->durs[order.at[i]], why->median_durs[order.at[i]]));
    return result;
}

ResultTable *why_details(const AnalysisContext *context, const Why *why) {
    static const ResultColumn columns[] = {
        TIME_CELLS_DECL, {"other_utid", UNIT_NONE, SHOW_DETAIL}, {"cause"}, {"detail"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; why && i < why->shares.count; i++) {
        const Share *share = &why->shares.at[i];
        RESULT_ADD(result, TIME_CELLS(why, share->dur, why->median_share_durs[i]), value_id(share->other_utid),
                   value_text(why_cause_name(share->cause)), value_text(*share->detail ? share->detail : NULL));
    }
    return result;
}

ResultTable *why_chain(const AnalysisContext *context, const Why *why) {
    static const ResultColumn columns[] = {{"step"},
                                           THREAD_CELLS_DECL,
                                           {"ts", UNIT_TS, .heading = "from"},
                                           {"dur", UNIT_DUR, .heading = "for"},
                                           {"share", UNIT_SHARE, .heading = "%"},
                                           {"cause", .heading = "mostly"},
                                           {"detail"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; why && i < why->chain.count; i++) {
        const Link *link = &why->chain.at[i];
        RESULT_ADD(result, value_int((int64_t)i + 1), THREAD_CELLS(context->trace, link->utid), value_int(link->ts),
                   value_int(link->dur), value_ratio(link->share.dur, link->dur),
                   value_text(why_cause_name(link->share.cause)),
                   value_text(*link->share.detail ? link->share.detail : NULL));
    }
    return result;
}

ResultTable *why_clocks(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"source_id", UNIT_NONE, SHOW_DETAIL},
                                           {"path", UNIT_PATH},
                                           {"clock"},
                                           {"alignment"},
                                           {"clock_offset", UNIT_DUR, .heading = "moved by"},
                                           {"overlaps", UNIT_BOOL}};
    const Trace *trace = context->trace;
    const SourceTable *sources = &trace->source;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t source = 0; source < sources->table.count; source++)
        if (sources->alignment[source] != NULL_U8)
            RESULT_ADD(result, value_id(source), trace_str(trace, sources->path[source]),
                       trace_str(trace, sources->clock[source]), CELL(trace, source, alignment, source),
                       value_int(sources->clock_offset[source]), value_int(recordings_overlap(trace, 0, source)));
    return result;
}

bool why_is_telling(const Trace *trace, const Why *why) {
    return why && (why->number != NULL_INT || why->slice == NONE ||
                   !pattern_matches(process_is_java(trace, why->stretch.upid) ? "syscall,interrupt,dpc,gc,jit"
                                                                              : "syscall,interrupt,dpc",
                                    trace_text(trace, trace->slice.category[why->slice])));
}

static int64_t dur_without_other(const Why *why, WhyCause cause) {
    int64_t dur = 0;
    for (size_t i = 0; i < why->shares.count; i++)
        if (why->shares.at[i].cause == cause && why->shares.at[i].other_utid == NONE) dur += why->shares.at[i].dur;
    return dur;
}

AdviceVec why_advice_find(const AnalysisContext *context, const Why *why) {
    const Trace *trace = context->trace;
    AdviceVec advice = {0};
    if (!why || why->stretch.span_plus_1) return advice;
    int64_t least_dur = span_dur(why->stretch.span) / 10 + 1;
    if (why->stretch.operation_plus_1 || why->stretch.call_plus_1) {
        if (why->durs[WHY_UNKNOWN] >= least_dur)
            *VEC_ADD(context->arena, &advice) = (Advice){
                WHY_UNKNOWN,
                "Its awaits were not recorded for some of this time. `weft record` takes them (on Windows, with --profile all), and so does the provider System.Threading.Tasks.TplEventSource:0x1C3:5."};
        return advice;
    }
    if (why->stretch.utid == NONE)
        *VEC_ADD(context->arena, &advice) = (Advice){
            WHY_UNKNOWN, "It belongs to no one thread. Ask about one that worked on it, with --thread and --time."};
    else if (process_is_java(trace, why->stretch.upid) && trace->thread_state.table.count == 0) {
        if (why->durs[WHY_UNKNOWN] >= least_dur)
            *VEC_ADD(context->arena, &advice) = (Advice){WHY_UNKNOWN, JAVA_SEES_LITTLE};
    } else if (why->durs[WHY_UNKNOWN] >= least_dur || !why->has_states)
        *VEC_ADD(context->arena, &advice) = (Advice){
            WHY_UNKNOWN,
            why->has_states
                ? "The thread's switches are missing for some of this time: the recording had not begun, had ended, or lost them."
                : "The trace has none of this thread's switches, so it cannot tell for sure when it ran, queued for a core or slept. Record them beside it: "
                  "`weft record` on Linux, perf record -k monotonic -g --switch-events --sample-cpu, PerfView /threadTime, or sched events in ftrace, Perfetto or LTTng."};
    if (why->has_states && trace->wait_sample.table.count == 0 && dur_without_other(why, WHY_BLOCKED) >= least_dur &&
        !trace_has_wakers(trace))
        *VEC_ADD(context->arena, &advice) = (Advice){
            WHY_BLOCKED,
            "The trace has no wake-ups, so this includes any time in a queue for a core after one. Record sched_waking, or DISPATCHER on Windows, to see who ends each wait."};
    if (dur_without_other(why, WHY_RUNNABLE) >= least_dur)
        *VEC_ADD(context->arena, &advice) =
            (Advice){WHY_RUNNABLE, "To see who had the core, record the other processes too."};
    if (why->has_states && why->durs[WHY_RUNNING] >= least_dur && trace->sample.table.count == 0)
        *VEC_ADD(context->arena, &advice) =
            (Advice){WHY_RUNNING, "To see in which functions, record stack samples too."};
    return advice;
}

ResultTable *why_advice(const AnalysisContext *context, const Why *why) {
    static const ResultColumn columns[] = {{"cause"}, {"advice"}};
    AdviceVec all = why_advice_find(context, why);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const Advice, advice, all)
        RESULT_ADD(result, value_text(why_cause_name(advice->cause)), value_text(advice->text));
    return result;
}

const Table *why_tabulate(Explainer *explainer, Arena *arena, Strings *strings, uint32_t slice) {
    WhyTable *rows = ARENA_NEW(arena, WhyTable);
    rows->table = (Table){&table_decls[TABLE_WHY], arena};
    if (slice == NONE) return &rows->table;
    Arena *scratch = arena_new(arena);
    ShareVec shares = explain_with_chains(explainer, scratch, stretch_of_slice(explainer, slice));
    for (size_t i = 0; i < shares.count; i++) {
        uint32_t row = why_add(rows);
        rows->cause[row] = (uint8_t)shares.at[i].cause;
        rows->detail[row] = *shares.at[i].detail ? strings_add_text(strings, shares.at[i].detail) : STR_NULL;
        rows->dur[row] = shares.at[i].dur;
        rows->other_utid[row] = shares.at[i].other_utid;
    }
    arena_free(scratch);
    return &rows->table;
}
