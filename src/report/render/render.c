#include "report/render/render.h"

#include "analysis/overview.h"
#include "report/render/page.h"

static void main_table_write(Report *report, TableWriter *writer) {
    const Section *chosen = NULL;
    const ResultTable *result = NULL;
    EACH_SECTION(section, report->command) {
        if (!(section->flags & MAIN_TABLE) || !section_applies(report, section) || (result && result->row_count > 0))
            continue;
        const ResultTable *next = section_result(report, section, report->arena, 0);
        if (!result || next->row_count > 0) chosen = section, result = next;
    }
    if (chosen) section_write(writer, chosen, result);
    if (chosen && result->row_count == 0 && report->command->headline && !report_headline(report, &report->context))
        report_warn(report, "note", report_missing(report));
}

static void tables_write(const Report *report, TableWriter *writer) {
    const char *table = report->shared.table;
    bool has_health = false;
    EACH_SECTION(section, report->command) {
        if (table ? strcmp(table, section->name) != 0 : !section_applies(report, section)) continue;
        Arena *arena = arena_new(report->arena);
        section_write(writer, section,
                      section_result(report, section, arena, MAX(section->text_rows, ALONE_TEXT_ROWS)));
        arena_free(arena);
        has_health |= strcmp(section->name, "health") == 0;
    }
    if (writer->format == FORMAT_JSON && report->context.trace->source.table.count > 0 && !has_health)
        table_writer_result(writer, "health", overview_health(&report->context), NULL);
}

Status render_sections(Report *report, TableWriter *writer, UNUSED Error *error) {
    if (report->shared.table || writer->format == FORMAT_JSON)
        tables_write(report, writer);
    else if (writer->format == FORMAT_TEXT)
        page_write(report, writer);
    else
        main_table_write(report, writer);
    return STATUS_OK;
}

Status render_report(Report *report, TableWriter *writer, Error *error) {
    const Trace *trace = report->context.trace;
    if (trace->trace_bounds.table.count > 0) writer->out->origin_ts = trace->trace_bounds.start_ts[0];
    writer->out->several_processes = trace->process.table.count > 1;
    return (report->command->render ? report->command->render : render_sections)(report, writer, error);
}
