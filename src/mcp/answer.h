/* Puts a result into a tool's answer, in a few KB, with what was left out and the call that gets it. Text from a trace
 * is only ever a whole value. */
#pragma once

#include "mcp/server.h"

typedef struct {
    const char *name, *title;
    const ResultTable *result;
} AnswerTable;

typedef VEC(AnswerTable) AnswerTableVec;

/* Adds the tables with as many rows as fit. */
void answer_add_tables(const ToolCall *call, const Report *report, AnswerTableVec tables);

/* Adds the command's other tables, by their titles. */
void answer_add_others(const ToolCall *call, const Report *report, AnswerTableVec shown);

/* Adds the start of the report's trace, its losses and repairs, and the report's warnings. */
void answer_add_losses(const ToolCall *call, const Report *report);

/* Adds what `weft report` prints. */
void answer_add_digest(const ToolCall *call, const Report *report);
