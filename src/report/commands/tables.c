#include "query/catalog.h"
#include "query/functions.h"
#include "report/render/render.h"

enum { NAME_WIDTH = 24, TYPE_WIDTH = 16 };

typedef struct {
    const char *name;
} Options;

static const Option option_list[] = {NAME_OPTION(name), {0}};

static Status tables_prepare(Report *report, Error *error) {
    const char *pattern = ((const Options *)report->options)->name;
    bool has_function = false;
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (catalog_has_table(id, pattern)) report->parts |= table_decls[id].part;
    for (size_t i = 0; i < sql_function_count; i++) has_function |= pattern_matches(pattern, sql_functions[i].name);
    if (report->parts || has_function) return STATUS_OK;
    return error_set(error, STATUS_USAGE, "no table matches '%s'; `weft tables` lists them", pattern);
}

static void table_write(const Trace *trace, TableId id, Output *out) {
    const TableDecl *decl = &table_decls[id];
    output_add(out, STYLE_STRONG, decl->name);
    output_line(out, STYLE_PLAIN, text_format(out->arena, ": %s", decl->help));
    for (uint32_t i = 0; i < decl->column_count; i++) {
        if (!decl->columns[i].help) continue;
        CatalogColumn column = catalog_column(trace, id, i);
        const char *type = column.unit ? text_format(out->arena, "%s, %s", column.type, column.unit) : column.type;
        text_addf(&out->text, "  %-*s", NAME_WIDTH - 2, decl->columns[i].name);
        output_add(out, STYLE_FAINT, text_format(out->arena, "%-*s", TYPE_WIDTH, type));
        output_paragraph(out, STYLE_PLAIN, NAME_WIDTH + TYPE_WIDTH, decl->columns[i].help);
    }
}

static Status tables_render(Report *report, TableWriter *writer, Error *error) {
    if (!report_wants_prose(report)) return render_sections(report, writer, error);
    const char *pattern = ((const Options *)report->options)->name;
    Output *out = writer->out;
    const ResultTable *tables = catalog_tables(&report->context, pattern);
    if (tables->row_count > 1) table_writer_result(writer, "tables", tables, NULL);
    for (TableId id = 0, written = 0; id < TABLE_COUNT && written < tables->row_count; id++) {
        if (!catalog_has_table(id, pattern)) continue;
        if (tables->row_count > 1) output_line(out, STYLE_PLAIN, "");
        table_write(report->context.trace, id, out);
        written++;
    }
    for (const SqlFunction *function = sql_functions; function < sql_functions + sql_function_count; function++) {
        if (!pattern_matches(pattern, function->name)) continue;
        output_title(out, text_format(report->arena, "%s(%s)", function->name, function->arguments));
        output_pad(out, 2);
        output_paragraph(out, STYLE_PLAIN, 2, function->help);
    }
    return STATUS_OK;
}

// clang-format off
#define SECTIONS(S) \
    S(tables, catalog_tables(context, options->name), "Tables", .text_rows = SIZE_MAX) \
    S(columns, catalog_columns(context, options->name), "Columns", MAIN_TABLE, .text_rows = SIZE_MAX) \
    S(functions, catalog_functions(context, options->name), "Functions")
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_tables = {
    "tables",
    "The tables, columns and functions that SQL can use",
    .about = "With a trace, it also counts each table's rows.",
    .example = "weft tables --name 'gc*'",
    .options = {option_list, sizeof(Options)},
    .trace_optional = true,
    .prepare = tables_prepare,
    .sections = sections,
    .render = tables_render,
};
