#include "report/render/page.h"

#include "analysis/health_text.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "report/missing_names.h"
#include "report/render/cell.h"
#include "report/render/chart.h"

enum { SPARKLINE_WIDTH = 60 };

ResultTable *section_result(const Report *report, const Section *section, Arena *arena, size_t text_rows) {
    const SharedOptions *shared = &report->shared;
    AnalysisContext context = report->context;
    context.arena = arena;
    if (shared->format == FORMAT_TEXT && !shared->limit)
        context.limit = text_rows;
    else if ((section->flags & ONLY_LEADERS) && !shared->limit && !shared->table)
        context.limit = DEFAULT_TEXT_ROWS;
    return report_table(report, section, &context);
}

void section_write(TableWriter *writer, const Section *section, const ResultTable *result) {
    table_writer_result(writer, section->name, result, section->chart);
    if (writer->format != FORMAT_TEXT || result->omitted == 0) return;
    output_line(writer->out, STYLE_FAINT,
                text_format(result->arena, "… and %s more; --table %s --limit all",
                            label_count((int64_t)result->omitted).text, section->name));
}

/* The parts of a page only read the trace, so they are made on all cores. */
typedef struct {
    const Section *section; /* NULL for the headline */
    Arena *arena;
    const ResultTable *result;
} PagePart;

typedef struct {
    const Report *report;
    size_t sparkline_width;
    VEC(PagePart) parts;
    const char *headline;
} Page;

static bool is_sparkline(const Report *report, const Section *section) {
    return (section->flags & AS_SPARKLINE) && !report->shared.interval_ns;
}

static void part_make(void *self, size_t index) {
    Page *page = self;
    const Report *report = page->report;
    PagePart *part = &page->parts.at[index];
    const Section *section = part->section;
    AnalysisContext context = context_with_limit(&report->context, SIZE_MAX);
    context.arena = part->arena;
    if (!section) {
        page->headline = report_headline(report, &context);
    } else if (is_sparkline(report, section)) {
        part->result = section->make(&context, report->options, chart_interval_ns(&context, page->sparkline_width));
    } else {
        size_t default_rows = section->flags & AS_SPARKLINE ? ALONE_TEXT_ROWS : DEFAULT_TEXT_ROWS;
        part->result =
            section_result(report, section, part->arena, section->text_rows ? section->text_rows : default_rows);
    }
}

static Page page_make(const Report *report, const Output *out) {
    Arena *arena = report->arena;
    Page page = {report, MIN(SPARKLINE_WIDTH, output_prose_width(out) / 2)};
    *VEC_ADD(arena, &page.parts) = (PagePart){NULL, arena_new(arena)};
    EACH_SECTION(section, report->command) {
        if (!(section->flags & NOT_IN_TEXT) && section_applies(report, section))
            *VEC_ADD(arena, &page.parts) = (PagePart){section, arena_new(arena)};
    }
    pipeline_each(arena, report->context.trace->jobs, page.parts.count, part_make, &page);
    return page;
}

static void sparkline_write(const Page *page, const PagePart *part, Output *out) {
    const AnalysisContext *context = &page->report->context;
    Chart chart = chart_new(part->result, part->section->chart);
    if (value_number(chart.peak) <= 0) return;
    output_title(out, part->section->title);
    chart_add_sparkline(out, &chart);
    text_add(&out->text, "  peak ");
    cell_add_text(&out->text, chart.peak, chart.unit, 0);
    text_addf(&out->text, ", in steps of %s\n", label_dur(chart_interval_ns(context, page->sparkline_width)).text);
    chart_add_axis(out, scope_span(context->trace), part->result->row_count);
    output_line(out, STYLE_FAINT, "  --interval gives a table");
}

static void parts_write(const Page *page, TableWriter *writer) {
    VEC_EACH(const PagePart, part, page->parts) {
        if (part->section && is_sparkline(page->report, part->section)) {
            sparkline_write(page, part, writer->out);
        } else if (part->section && part->result->row_count > 0) {
            output_title(writer->out, part->section->title);
            section_write(writer, part->section, part->result);
        }
        arena_free(part->arena);
    }
}

void page_write_tables(const Report *report, TableWriter *writer) {
    Page page = page_make(report, writer->out);
    parts_write(&page, writer);
}

/* What was lost or repaired, right under the figures that it bears on. */
static void caveats_write(const Report *report, Output *out) {
    const AnalysisContext *context = &report->context;
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++) {
        if (!health_affects(context->trace, &context->scope, kind, report->parts)) continue;
        int64_t count = health_total(context->trace, &context->scope, kind);
        bool bound = health_decls[kind].severity == SEVERITY_LOSS && kind != HEALTH_TRUNCATED;
        output_paragraph(out, STYLE_WARNING, 0,
                         text_format(report->arena, "Note: %s%s.", health_clause(report->arena, kind, count),
                                     bound ? ", so totals are lower bounds" : ""));
    }
    const char *missing = (report->parts & PART(SAMPLES)) && !report->command->explains_names
                              ? missing_names_line(context, &report->shared.load)
                              : NULL;
    if (missing) output_line(out, STYLE_WARNING, missing);
}

void page_write(const Report *report, TableWriter *writer) {
    Output *out = writer->out;
    Page page = page_make(report, out);
    bool has_any = page.headline || !report->command->headline;
    if (page.headline) output_paragraph(out, STYLE_STRONG, 0, page.headline);
    if (!has_any) output_paragraph(out, STYLE_PLAIN, 0, report_missing(report));
    caveats_write(report, out);
    if (has_any && report->command->picture) report->command->picture(report, out);
    if (has_any) parts_write(&page, writer);
}
