#include "report/breakdown_tables.h"

#include "model/stacks.h"

static ResultTable *table_begin(Arena *arena, Unit unit) {
    const ResultColumn columns[] = {{"amount", unit,
                                     .heading = unit == UNIT_DUR     ? "time"
                                                : unit == UNIT_BYTES ? "size"
                                                                     : "count"},
                                    {"share", UNIT_SHARE, .heading = "%"},
                                    {"count", UNIT_COUNT},
                                    {"blamed", UNIT_BOOL, SHOW_DETAIL},
                                    {"function", UNIT_FUNCTION, SHOW_DETAIL},
                                    {"module", UNIT_NONE, SHOW_DETAIL},
                                    {"line", UNIT_NONE, SHOW_DETAIL},
                                    {"label", .heading = "what"}};
    return RESULT_NEW(arena, columns, SIZE_MAX);
}

BreakdownTables breakdown_tables(const AnalysisContext *context, uint32_t finding) {
    const Trace *trace = context->trace;
    const FindingItemTable *items = &trace->finding_item;
    BreakdownTables tables = {0};
    ResultTable *result = NULL;
    for (uint32_t row = trace->finding.first_item[finding]; row < trace->finding.end_item[finding]; row++) {
        if (!result || items->title[row] != items->title[row - 1]) {
            result = table_begin(context->arena, items->unit[row]);
            *VEC_ADD(context->arena, &tables) = (BreakdownTable){trace_text(trace, items->title[row]), result};
        }
        uint32_t site = items->site_id[row], line = site == NONE ? 0 : stack_location(trace, &trace->stack, site).line;
        RESULT_ADD(result, value_int(items->unit[row] == UNIT_NONE ? NULL_INT : items->amount[row]),
                   isnan(items->share[row]) ? value_null() : value_real(items->share[row]),
                   value_int(items->count[row]), value_int(items->blamed[row]),
                   trace_str(trace, site == NONE ? STR_NULL : trace->stack.function[site]),
                   trace_str(trace, site == NONE ? STR_NULL : trace->stack.module[site]),
                   line ? value_int(line) : value_null(), trace_str(trace, items->label[row]));
    }
    return tables;
}
