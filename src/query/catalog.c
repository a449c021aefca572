#include "query/catalog.h"

#include "query/functions.h"

static bool table_is_chosen(const AnalysisContext *context, TableId id) {
    return table_decls[id].help && pattern_matches(context->name, table_decls[id].name);
}

static int64_t count_rows(const AnalysisContext *context, TableId id) {
    if (!(context->trace->built & table_decls[id].part & ~(Parts)(PART_INTERVALS | PART_WHY))) return NULL_INT;
    return row_scope_count(context->arena, context->trace, id);
}

ResultTable *catalog_tables(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"name"}, {"rows", UNIT_COUNT}, {"help", .heading = "a row is"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_is_chosen(context, id))
            RESULT_ADD(result, value_text(table_decls[id].name), value_int(count_rows(context, id)),
                       value_text(table_decls[id].help));
    return result;
}

static const char *base_unit_name(Unit unit) {
    return unit == UNIT_TS || unit == UNIT_DUR ? "ns" : unit == UNIT_BYTES ? "bytes" : NULL;
}

ResultTable *catalog_columns(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        {"table"}, {"name", .heading = "column"},          {"type"},
        {"unit"},  {"references", UNIT_NONE, SHOW_DETAIL}, {"help", .heading = "meaning"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const Table *table = trace_table(context->trace, id);
        for (uint32_t column = 0; column < table->decl->column_count && table_is_chosen(context, id); column++) {
            const ColumnDecl *own = &table->decl->columns[column];
            const ColumnDecl *stored = trace_column(context->trace, table, column).decl;
            bool refers = stored->store == STORE_REF && table_decls[stored->target].help;
            if (own->help)
                RESULT_ADD(result, value_text(table->decl->name), value_text(own->name),
                           value_text(column_type_name(stored)), value_text(base_unit_name(stored->unit)),
                           value_text(refers ? table_decls[stored->target].name : NULL), value_text(own->help));
        }
    }
    return result;
}

ResultTable *catalog_functions(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"name"}, {"arguments"}, {"help", .heading = "gives"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (const SqlFunction *function = sql_functions; function < sql_functions + sql_function_count; function++)
        if (pattern_matches(context->name, function->name))
            RESULT_ADD(result, value_text(function->name), value_text(function->arguments), value_text(function->help));
    return result;
}
