#include "cli/sections.h"
#include "query/catalog.h"

enum { NAME_WIDTH = 24, TYPE_WIDTH = 16 };

static Status tables_prepare(Run *run, Error *error) {
    const char *pattern = run->options.context.name;
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_decls[id].help && pattern_matches(pattern, table_decls[id].name)) run->parts |= table_decls[id].part;
    AnalysisContext functions = context_with_limit(&run->options.context, 1);
    if (run->parts || catalog_functions(&functions)->row_count > 0) return STATUS_OK;
    return error_set(error, STATUS_USAGE, "no table matches '%s'; `weft tables` lists them", pattern);
}

static void show_entry(Output *out, const char *name, const char *type, const char *help) {
    text_addf(&out->text, "  %-*s", NAME_WIDTH - 2, name);
    output_add(out, STYLE_FAINT, text_format(out->arena, "%-*s", TYPE_WIDTH, type));
    output_paragraph(out, STYLE_PLAIN, NAME_WIDTH + TYPE_WIDTH, help);
}

static Status tables_show(Run *run, Error *error) {
    if (!run_wants_prose(run)) return sections_show(run, error);
    Output *out = run->out;
    AnalysisContext all = context_with_limit(&run->context, SIZE_MAX);
    const ResultTable *tables = catalog_tables(&run->context), *columns = catalog_columns(&all),
                      *functions = catalog_functions(&all);
    if (tables->row_count > 1) output_result(out, "tables", tables, NULL);
    for (size_t table = 0, row = 0; table < tables->row_count; table++) {
        const char *name = result_text(tables, table, "name");
        if (tables->row_count > 1) output_line(out, STYLE_PLAIN, "");
        output_add(out, STYLE_STRONG, name);
        output_line(out, STYLE_PLAIN, text_format(run->arena, ": %s", result_text(tables, table, "help")));
        for (; row < columns->row_count && strcmp(result_text(columns, row, "table"), name) == 0; row++) {
            const char *unit = result_text(columns, row, "unit");
            show_entry(out, result_text(columns, row, "name"),
                       text_format(run->arena, "%s%s%s", result_text(columns, row, "type"), *unit ? ", " : "", unit),
                       result_text(columns, row, "help"));
        }
    }
    for (size_t row = 0; row < functions->row_count; row++) {
        output_line(out, STYLE_PLAIN, "");
        output_line(out, STYLE_STRONG,
                    text_format(run->arena, "%s(%s)", result_text(functions, row, "name"),
                                result_text(functions, row, "arguments")));
        output_pad(out, 2);
        output_paragraph(out, STYLE_PLAIN, 2, result_text(functions, row, "help"));
    }
    return STATUS_OK;
}

const Command command_tables = {
    "tables",
    "The tables, columns and functions that SQL can use",
    .about = "With a trace, it also counts each table's rows.",
    .example = "weft tables --name 'gc*'",
    .options = OPTION_BIT(NAME),
    .trace_optional = true,
    .prepare = tables_prepare,
    .sections = (const Section[]){{"tables", "Tables", catalog_tables, .text_rows = SIZE_MAX},
                                  {"columns", "Columns", catalog_columns, MAIN_TABLE, .text_rows = SIZE_MAX},
                                  {"functions", "Functions", catalog_functions},
                                  {0}},
    .show = tables_show,
};
