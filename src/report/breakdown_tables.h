/* A finding's breakdown as tables, for the viewer and the HTML report. */
#pragma once

#include "analysis/context.h"

typedef struct {
    const char *title;
    ResultTable *result;
} BreakdownTable;

typedef VEC(BreakdownTable) BreakdownTables;

/* Of a row of `finding`. Each has the columns `amount`, `share`, `count`, `label`, and for the row's frame `function`,
 * `module` and `line`. `blamed` marks what the finding is about. */
BreakdownTables breakdown_tables(const AnalysisContext *context, uint32_t finding);
