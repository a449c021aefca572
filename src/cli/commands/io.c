#include "analysis/sched/io_stats.h"
#include "cli/headline.h"

static const char *faults_headline(const AnalysisContext *context) {
    AnalysisContext first = context_with_limit(context, 1);
    Headline line = {context, io_stats_faults(&first), .text.arena = context->arena};
    if (line.summary->row_count == 0) return NULL;
    headline_add_count(&line, "count",
                       text_format(context->arena, "%s page fault", result_text(line.summary, 0, "kind")));
    if (headline_int(&line, "upid") != NULL_INT)
        text_addf(&line.text, " in %s",
                  process_label(context->arena, context->trace, (uint32_t)headline_int(&line, "upid")));
    return headline_end(&line);
}

static const char *io_headline(const AnalysisContext *context) {
    Headline line = {context, io_stats_summary(context), .text.arena = context->arena};
    if (line.summary->row_count == 0) return faults_headline(context);
    headline_add_count(&line, "operations",
                       text_format(context->arena, "%s operation", result_text(line.summary, 0, "of")));
    text_addf(&line.text, " moved %s", label_bytes(int_or(headline_int(&line, "bytes"), 0)).text);
    if (headline_int(&line, "busy_dur") != NULL_INT)
        text_addf(&line.text, " and %s under way for %s, %s of the run; slowest %s",
                  headline_int(&line, "operations") == 1 ? "was" : "were", headline_cell(&line, "busy_dur"),
                  headline_cell(&line, "busy_share"), headline_cell(&line, "max_dur"));
    return headline_end(&line);
}

static const char *file_label(Arena *arena, const ResultTable *files, size_t row) {
    (void)arena;
    return text_file_name(result_text(files, row, "path"));
}

const Command command_io = {
    "io",
    "Disk and file operations, and page faults",
    .about =
        "A file operation may hold disk operations, so the two are never added. Tables that are not by kind are of the disk, "
        "unless --kind says otherwise.",
    .example = "weft io app.etl.zip --kind 'file_*'",
    .options = OPTION_BIT(KIND),
    .kind = {"PATTERN", "Only these kinds of operation or fault, such as disk_*, file_read or hard"},
    .parts = PART_IO,
    .headline = io_headline,
    .missing =
        "The trace has no disk or file operations and no page faults, unless as samples for `weft top --event page-faults`. To record them: weft record (faults only), xperf -on "
        "PROC_THREAD+LOADER+DISK_IO+DISK_IO_INIT+FILE_IO+FILE_IO_INIT+HARD_FAULTS, or lttng enable-event --kernel 'block_rq_*'",
    .sections = (const Section[]){{"summary", "The whole", io_stats_summary, NOT_IN_TEXT},
                                  {"kinds", "By kind", io_stats_kinds},
                                  {"processes", "By process", io_stats_processes, .text_rows = 5},
                                  {"files", "By file", io_stats_files, MAIN_TABLE},
                                  {"intervals", "Bytes, over time", io_stats_intervals, AS_SPARKLINE, .chart = "bytes"},
                                  {"slowest", "Slowest", io_stats_slowest, ONLY_LEADERS, .text_rows = 5},
                                  {"faults", "Page faults", io_stats_faults},
                                  {0}},
    .brief = {"I/O", io_stats_intervals, "count", io_stats_files, "share", file_label},
};
