#include "query/catalog.h"

#include "query/functions.h"

static int64_t count_rows(const AnalysisContext *context, TableId id) {
    if (!(context->trace->built & table_decls[id].part & ~(PART(INTERVALS) | PART(WHY)))) return NULL_INT;
    return row_scope_count(context->arena, context->trace, id);
}

ResultTable *catalog_tables(const AnalysisContext *context, const char *pattern) {
    static const ResultColumn columns[] = {{"name"}, {"rows", UNIT_COUNT}, {"help", .heading = "a row is"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (catalog_has_table(id, pattern))
            RESULT_ADD(result, value_text(table_decls[id].name), value_int(count_rows(context, id)),
                       value_text(table_decls[id].help));
    return result;
}

CatalogColumn catalog_column(const Trace *trace, TableId id, uint32_t column) {
    const ColumnDecl *stored = trace_column(trace, trace_table(trace, id), column).decl;
    return (CatalogColumn){
        column_type_name(stored),
        stored->unit == UNIT_TS || stored->unit == UNIT_DUR ? "ns"
        : stored->unit == UNIT_BYTES                        ? "bytes"
                                                            : NULL,
        stored->store == STORE_REF && table_decls[stored->target].help ? table_decls[stored->target].name : NULL};
}

ResultTable *catalog_columns(const AnalysisContext *context, const char *pattern) {
    static const ResultColumn columns[] = {
        {"table"}, {"name", .heading = "column"},          {"type"},
        {"unit"},  {"references", UNIT_NONE, SHOW_DETAIL}, {"help", .heading = "meaning"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const TableDecl *decl = &table_decls[id];
        for (uint32_t i = 0; i < decl->column_count && catalog_has_table(id, pattern); i++) {
            CatalogColumn column = catalog_column(context->trace, id, i);
            if (decl->columns[i].help)
                RESULT_ADD(result, value_text(decl->name), value_text(decl->columns[i].name), value_text(column.type),
                           value_text(column.unit), value_text(column.references), value_text(decl->columns[i].help));
        }
    }
    return result;
}

ResultTable *catalog_functions(const AnalysisContext *context, const char *pattern) {
    static const ResultColumn columns[] = {{"name"}, {"arguments"}, {"help", .heading = "gives"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (const SqlFunction *function = sql_functions; function < sql_functions + sql_function_count; function++)
        if (pattern_matches(pattern, function->name))
            RESULT_ADD(result, value_text(function->name), value_text(function->arguments), value_text(function->help));
    return result;
}
