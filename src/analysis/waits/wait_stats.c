#include "analysis/waits/wait_stats.h"
#include "model/java.h"

Tally file_waits_tally(const AnalysisContext *context) {
    const WaitTable *waits = &context->trace->wait;
    IndexVec rows = rows_in_scope(context, waits->utid, waits->ts, waits->dur, waits->table.count);
    Tally tally = tally_new(context->arena);
    VEC_EACH(const uint32_t, row, rows) {
        bool awaits_debugger = strstr(trace_text(context->trace, waits->object[*row]),
                                      "/clr-debug-pipe-"); /* as every .NET process does */
        if (!awaits_debugger && waits->kind[*row] == CAUSE_IO && waits->stack_id[*row] != NONE && waits->call[*row])
            tally_add(&tally, pair_key(waits->object[*row], waits->call[*row]),
                      scope_clip(&context->scope, waits->ts[*row], waits->dur[*row]), *row);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

ResultTable *wait_stats_files(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"waits", UNIT_COUNT},
                                           {"wait_dur", UNIT_DUR, .heading = "waited"},
                                           {"mean_dur", UNIT_DUR},
                                           {"max_dur", UNIT_DUR},
                                           {"call"},
                                           {"path", UNIT_PATH}};
    Tally tally = file_waits_tally(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, value_int(group->count), value_int(group->sum), group_mean(group), value_int(group->max),
                   trace_str(context->trace, key_low(group->key)), trace_str(context->trace, key_high(group->key)));
    }
    return result;
}

IndexVec socket_waits_chosen(const AnalysisContext *context, Callees *callees) {
    const WaitSampleTable *waits = &context->trace->wait_sample;
    IndexVec rows = rows_in_scope(context, waits->utid, waits->ts, waits->dur, waits->table.count);
    rows_keep_matching(context, &rows, waits->call, SOCKET_READ_CALL "," SOCKET_WRITE_CALL);
    size_t kept = 0;
    VEC_EACH(const uint32_t, row, rows) {
        if (callees_of(callees, waits->stack_id[*row]).own != NONE) rows.at[kept++] = *row;
    }
    rows.count = kept;
    return rows;
}
