#include <inttypes.h>

#include "analysis/frames/frame_stats.h"
#include "analysis/frames/growth.h"
#include "analysis/profile/names.h"
#include "analysis/tally.h"
#include "report/headline.h"
#include "report/report.h"

typedef struct {
    FrameFilter frames;
    SliceFilter slices;
    int64_t budget_ns;
} Options;

static const Option option_list[] = {
    NAME_OPTION(slices.name),
    CATEGORY_OPTION(slices.category),
    {AS_CHOICE(frames.kind), "kind", "engine|graphic",
     "Only this kind of frame (default: engine, unless there are none)", OPTION_NARROWS | OPTION_WIDENS},
    {AS_DURATION(budget_ns), "budget", "DURATION", "The time that a frame may take (default: 16.7ms)"},
    FRAME_OPTION(frames.number_plus_1),
    {0}};

static void worst_add(const AnalysisContext *context, const Options *options, uint32_t worst, Text *text) {
    const Trace *trace = context->trace;
    AnalysisContext first = context_with_limit(context, 1);
    GrowthRows grown = growth_in_worst_frames(&first, options->frames, options->slices);
    text_addf(text, " %" PRId64 ", at %s, took %s", trace->frame.number[worst],
              label_seconds(trace->frame.ts[worst] - trace->trace_bounds.start_ts[0], 3).text,
              label_dur(trace->frame.dur[worst]).text);
    const GrowthRow *most = grown.rows.at;
    if (grown.rows.count > 0 && most->frame.row == worst && growth_self_dur(&most->growth) > 0)
        text_addf(text, "; %s grew most in it, by %s",
                  function_short_name(context->arena, trace_text(trace, most->growth.here.name)),
                  label_dur(growth_self_dur(&most->growth)).text);
    text_add_char(text, '.');
}

/* It is about the process and the kind of the worst frame. */
static const char *frames_headline(const AnalysisContext *context, const void *untyped) {
    Options options = *(const Options *)untyped;
    const FrameTable *frames = &context->trace->frame;
    RankedVec ranked = series_worst(context, options.frames);
    if (ranked.count == 0) return NULL;
    uint32_t worst = ranked.at->row;
    AnalysisContext process = context_for_process(context, frames->upid[worst]);
    options.frames.kind = CELL(context->trace, frame, kind, worst).text;
    FrameTotals totals = frame_totals(&process, series_all(&process, options.frames.kind).at, options.budget_ns);
    Label median = label_dur(percentile_of(totals.durs, 50));
    Text text = headline_begin(context, frames->upid[worst]);
    if (options.frames.number_plus_1) {
        text_add(&text, "Frame");
        worst_add(&process, &options, worst, &text);
        text_addf(&text, " The median is %s.", median.text);
        return text_string(&text);
    }
    headline_add_count(&text, (int64_t)totals.durs.count,
                       frames->kind[worst] == FRAME_GRAPHIC ? "graphic frame" : "frame");
    if (value_number(totals.fps) > 0)
        text_addf(&text, " at %s a second, 1%% low %s", label_real(totals.fps.real).text,
                  label_real(value_number(totals.slowest_fps)).text);
    text_addf(&text, "; median %s, %s over the budget of %s. The worst, frame", median.text,
              totals.over_budget ? label_count(totals.over_budget).text : "none", label_dur(options.budget_ns).text);
    worst_add(&process, &options, worst, &text);
    return text_string(&text);
}

static void frames_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context, few = context_with_limit(context, brief->most_leaders);
    const Trace *trace = context->trace;
    if (!(brief->headline = frames_headline(context, &(Options){.budget_ns = DEFAULT_BUDGET_NS}))) return;
    brief_set_time_series(brief, frame_stats_intervals(context, NULL, brief->interval_ns), "max_dur");
    GrowthRows grown = growth_in_worst_frames(&few, (FrameFilter){0}, ALL_SLICES);
    VEC_EACH(const GrowthRow, row, grown.rows) {
        brief_add_leader(brief, ratio_of(growth_self_dur(&row->growth), trace->frame.dur[row->frame.row]),
                         text_format(context->arena, "%s, extra in frame %" PRId64,
                                     function_short_name(context->arena, trace_text(trace, row->growth.here.name)),
                                     trace->frame.number[row->frame.row]));
    }
}

static bool wants_all(const Report *report) { return !((const Options *)report->options)->frames.number_plus_1; }

// clang-format off
#define SECTIONS(S) \
    S(summary, frame_stats_summary(context, options->frames.kind, options->budget_ns), "Frame times", .applies = wants_all) \
    S(histogram, frame_stats_histogram(context, options->frames.kind), "Histogram", .text_rows = 80, "count", wants_all) \
    S(intervals, frame_stats_intervals(context, options->frames.kind, interval_ns), "The longest frame, over time", AS_SPARKLINE, .chart = "max_dur", wants_all) \
    S(worst, frame_stats_worst(context, options->frames, options->budget_ns), "Worst frames", ONLY_LEADERS, 5, .applies = wants_all) \
    S(growth, growth_stats(context, options->frames, options->slices), "What took longer than in the median frame", .text_rows = 15) \
    S(over_budget, frame_stats_over_budget(context, options->frames, options->budget_ns), "Frames over the budget", .applies = wants_all) \
    S(frames, frame_stats_frames(context, options->frames, options->budget_ns), "Each frame", MAIN_TABLE | NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_frames = {
    "frames",
    "Frame times, and what grew in the worst frames",
    .about =
        "Frames per second go by the time from each frame's start to the next; the 1% low is the rate of the slowest "
        "hundredth. A frame is compared with the median one, over all threads of its process.",
    .example = "weft frames game.capture --budget 8.3ms",
    .options = {option_list, sizeof(Options), &(const Options){.budget_ns = DEFAULT_BUDGET_NS}},
    .shows_no_names = true,
    .parts = PART(SLICES),
    .headline = frames_headline,
    .missing =
        "The trace has no frames. --frame-slice NAME makes them of any slice that `weft slices` lists, and a program can mark them with weft/record.h.",
    .sections = sections,
    .brief_title = "Frames",
    .brief = frames_brief,
};
