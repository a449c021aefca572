#include "query/catalog.h"

#include "query/functions.h"

static bool table_is_chosen(const Inquiry *inquiry, TableId id) {
    return table_decls[id].help && pattern_matches(inquiry->name, table_decls[id].name);
}

static int64_t count_rows(const Inquiry *inquiry, TableId id) {
    if (!(inquiry->trace->built & table_decls[id].part & ~(Parts)(PART_INTERVALS | PART_WHY))) return NULL_INT;
    return row_scope_count(inquiry->arena, inquiry->trace, id);
}

Sheet *catalog_tables(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"name"}, {"rows", UNIT_COUNT}, {"help", .heading = "a row is"}};
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_is_chosen(inquiry, id))
            SHEET_ADD(sheet, value_text(table_decls[id].name), value_int(count_rows(inquiry, id)),
                      value_text(table_decls[id].help));
    return sheet;
}

static const char *base_unit_name(Unit unit) {
    return unit == UNIT_TS || unit == UNIT_DUR ? "ns" : unit == UNIT_BYTES ? "bytes" : NULL;
}

Sheet *catalog_columns(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        {"table"}, {"name", .heading = "column"},          {"type"},
        {"unit"},  {"references", UNIT_NONE, SHOW_DETAIL}, {"help", .heading = "meaning"}};
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const Table *table = trace_table(inquiry->trace, id);
        for (uint32_t column = 0; column < table->decl->column_count && table_is_chosen(inquiry, id); column++) {
            const ColumnDecl *own = &table->decl->columns[column];
            const ColumnDecl *stored = trace_column(inquiry->trace, table, column).decl;
            bool refers = stored->store == STORE_REF && table_decls[stored->target].help;
            if (own->help)
                SHEET_ADD(sheet, value_text(table->decl->name), value_text(own->name),
                          value_text(column_type_name(stored)), value_text(base_unit_name(stored->unit)),
                          value_text(refers ? table_decls[stored->target].name : NULL), value_text(own->help));
        }
    }
    return sheet;
}

Sheet *catalog_functions(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"name"}, {"arguments"}, {"help", .heading = "gives"}};
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (const SqlFunction *function = sql_functions; function < sql_functions + sql_function_count; function++)
        if (pattern_matches(inquiry->name, function->name))
            SHEET_ADD(sheet, value_text(function->name), value_text(function->arguments), value_text(function->help));
    return sheet;
}
