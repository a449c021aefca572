#include "cli/sections.h"

#include "analysis/overview.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "cli/chart.h"
#include "model/health.h"
#include "report/cell.h"

enum { USUAL_TEXT_ROWS = 10, ALONE_TEXT_ROWS = 40, SPARKLINE_WIDTH = 60 };

#define EACH_SECTION(section, command) \
    for (const Section *section = (command)->sections; section && section->name; section++)

const char *sections_names(Arena *arena, const Command *command) {
    Text names = {.arena = arena};
    EACH_SECTION(section, command) { text_addf(&names, "%s%s", names.size ? "|" : "", section->name); }
    return text_string(&names);
}

Status sections_check(const Run *run, Error *error) {
    const char *table = run->options.given[OPTION_TABLE];
    unsigned index;
    if (!table) return STATUS_OK;
    if (!run->command->sections)
        return error_set(error, STATUS_USAGE, "%s has no tables to choose from; leave out --table", run->command->name);
    return options_choose("table", sections_names(run->arena, run->command), table, &index, error);
}

static bool section_applies(const Run *run, const Section *section) {
    return !section->applies || section->applies(&run->options);
}

static ResultTable *section_result(const Run *run, const Section *section, Arena *arena, size_t text_rows) {
    AnalysisContext context = run->context;
    context.arena = arena;
    if (run->options.format == FORMAT_TEXT && !run->options.given[OPTION_LIMIT])
        context.limit = text_rows;
    else if ((section->flags & ONLY_LEADERS) && !run->options.given[OPTION_LIMIT] && !run->options.given[OPTION_TABLE])
        context.limit = USUAL_TEXT_ROWS;
    return section->analysis(&context);
}

static void show_result(Run *run, const Section *section, const ResultTable *result) {
    output_result(run->out, section->name, result, section->chart);
    if (run->options.format != FORMAT_TEXT || result->omitted == 0) return;
    output_line(run->out, STYLE_FAINT,
                text_format(result->arena, "… and %s more; --table %s --limit all",
                            label_count((int64_t)result->omitted).text, section->name));
}

static void show_title(Run *run, const Section *section) {
    output_line(run->out, STYLE_PLAIN, "");
    output_line(run->out, STYLE_STRONG, section->title);
}

static bool is_sparkline(const Run *run, const Section *section) {
    return (section->flags & AS_SPARKLINE) && !run->options.given[OPTION_INTERVAL];
}

static AnalysisContext sparkline_context(const Run *run, Arena *arena) {
    AnalysisContext context = run->context;
    context.arena = arena;
    return chart_context(&context, MIN(SPARKLINE_WIDTH, output_prose_width(run->out) / 2));
}

static void show_sparkline(Run *run, const Section *section, const ResultTable *result) {
    Output *out = run->out;
    AnalysisContext context = sparkline_context(run, run->arena);
    if (result->row_count == 0) return;
    size_t row = chart_peak_row(result, section->chart), column = result_column(result, section->chart);
    if (cell_number(result_row(result, row)[column]) <= 0) return;
    show_title(run, section);
    chart_add_sparkline(out, result, section->chart, 0, result->row_count,
                        cell_number(result_row(result, row)[column]));
    text_add(&out->text, "  peak ");
    cell_add_text(&out->text, result_row(result, row)[column], result->columns[column].unit, 0);
    text_addf(&out->text, ", in steps of %s\n", label_dur(context.interval_ns).text);
    chart_add_axis(out, scope_span(context.trace), result->row_count);
    output_line(out, STYLE_FAINT, "  --interval gives a table");
}

/* The parts of a page of text only read the trace, so they are worked out on all cores. */
typedef struct {
    const Section *section; /* NULL for the headline */
    Arena *arena;
    const ResultTable *result;
} PagePart;

typedef struct {
    const Run *run;
    VEC(PagePart) parts;
    const char *headline;
} Page;

static void part_work_out(void *self, size_t index) {
    Page *page = self;
    PagePart *part = &page->parts.at[index];
    const Section *section = part->section;
    AnalysisContext context = page->run->context;
    context.arena = part->arena;
    if (!section) {
        page->headline = page->run->command->headline(&context);
    } else if (is_sparkline(page->run, section)) {
        context = sparkline_context(page->run, part->arena);
        part->result = section->analysis(&context);
    } else {
        size_t usual_rows = section->flags & AS_SPARKLINE ? ALONE_TEXT_ROWS : USUAL_TEXT_ROWS;
        part->result =
            section_result(page->run, section, part->arena, section->text_rows ? section->text_rows : usual_rows);
    }
}

static Page page_work_out(const Run *run, bool with_headline) {
    Page page = {run};
    if (with_headline) *VEC_ADD(run->arena, &page.parts) = (PagePart){NULL, arena_new(run->arena)};
    EACH_SECTION(section, run->command) {
        if (!(section->flags & NOT_IN_TEXT) && section_applies(run, section))
            *VEC_ADD(run->arena, &page.parts) = (PagePart){section, arena_new(run->arena)};
    }
    pipeline_each(run->arena, run->context.trace->jobs, page.parts.count, part_work_out, &page);
    return page;
}

static void page_show(Run *run, const Page *page) {
    for (size_t i = 0; i < page->parts.count; i++) {
        const PagePart *part = &page->parts.at[i];
        if (part->section && is_sparkline(run, part->section)) {
            show_sparkline(run, part->section, part->result);
        } else if (part->section && part->result->row_count > 0) {
            show_title(run, part->section);
            show_result(run, part->section, part->result);
        }
        arena_free(part->arena);
    }
}

void sections_show_text(Run *run) {
    Page page = page_work_out(run, false);
    page_show(run, &page);
}

/* What was lost or repaired, right under the figures that it bears on. */
static void show_caveats(Run *run) {
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++) {
        int64_t count = health_total(run->context.trace, &run->context.scope, kind);
        if (!health_bears_on(run->context.trace, &run->context.scope, kind, run->parts)) continue;
        bool bound = health_decls[kind].severity == SEVERITY_LOSS && kind != HEALTH_TRUNCATED;
        output_paragraph(run->out, STYLE_WARNING, 0,
                         text_format(run->arena, "Note: %s%s.", health_clause(run->arena, kind, count),
                                     bound ? ", so totals are lower bounds" : ""));
    }
}

static bool whole_has_any(const Run *run) {
    Trace whole = *run->context.trace;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    AnalysisContext context = context_new(run->arena, &whole);
    context.weigh = run->context.weigh;
    return run->command->headline(&context);
}

static const char *missing_text(const Run *run) {
    static const OptionId narrowing[] = {OPTION_PROCESS, OPTION_THREAD, OPTION_TIME,     OPTION_WITHIN,   OPTION_TYPE,
                                         OPTION_KIND,    OPTION_NAME,   OPTION_CATEGORY, OPTION_PROVIDER, OPTION_EVENT};
    Text given = {.arena = run->arena};
    for (size_t i = 0; i < COUNT_OF(narrowing); i++)
        if (run->options.given[narrowing[i]])
            text_addf(&given, " --%s %s", option_decls[narrowing[i]].name, run->options.given[narrowing[i]]);
    /* These two can choose what the command leaves out by itself. */
    bool widens = run->options.given[OPTION_CATEGORY] || run->options.given[OPTION_KIND];
    if (given.size > 0 && (widens || whole_has_any(run)))
        return text_format(run->arena, "Nothing matches%s", text_string(&given));
    return run->missing ? run->missing : run->command->missing;
}

static void show_prose(Run *run) {
    Page page = page_work_out(run, true);
    const char *headline = page.headline;
    if (headline)
        output_paragraph(run->out, STYLE_STRONG, 0, headline);
    else
        output_paragraph(run->out, STYLE_PLAIN, 0, missing_text(run));
    show_caveats(run);
    if (headline && run->command->picture) run->command->picture(run);
    if (headline) page_show(run, &page);
}

static void show_main(Run *run) {
    const Section *chosen = NULL;
    const ResultTable *result = NULL;
    EACH_SECTION(section, run->command) {
        if (!(section->flags & MAIN_TABLE) || !section_applies(run, section) || (result && result->row_count > 0))
            continue;
        const ResultTable *next = section_result(run, section, run->arena, 0);
        if (!result || next->row_count > 0) chosen = section, result = next;
    }
    if (chosen) show_result(run, chosen, result);
    if (chosen && result->row_count == 0 && run->command->headline && !run->command->headline(&run->context))
        console_print(run->console, run->arena, "note", missing_text(run));
}

Status sections_show(Run *run, Error *error) {
    (void)error;
    const char *table = run->options.given[OPTION_TABLE];
    bool has_health = false;
    if (!table && run->options.format != FORMAT_JSON) {
        (run->options.format == FORMAT_TEXT ? show_prose : show_main)(run);
        return STATUS_OK;
    }
    EACH_SECTION(section, run->command) {
        if (table ? strcmp(table, section->name) != 0 : !section_applies(run, section)) continue;
        Arena *arena = arena_new(run->arena);
        show_result(run, section, section_result(run, section, arena, MAX(section->text_rows, ALONE_TEXT_ROWS)));
        arena_free(arena);
        has_health |= section->analysis == overview_health;
    }
    if (run->options.format == FORMAT_JSON && run->loader && !has_health)
        output_result(run->out, "health", overview_health(&run->context), NULL);
    return STATUS_OK;
}
