#include <inttypes.h>

#include "analysis/frames/frame_stats.h"
#include "analysis/frames/growth.h"
#include "analysis/profile/names.h"
#include "cli/headline.h"

static void add_worst(Headline *line, const char *opening) {
    const AnalysisContext *context = line->context;
    AnalysisContext first = context_with_limit(context, 1);
    const ResultTable *worst = frame_stats_worst(&first), *grown = growth_of_worst(&first);
    text_addf(&line->text, "%s %" PRId64 ", at %s, took %s", opening, result_int(worst, 0, "number"),
              label_seconds(result_int(worst, 0, "ts") - context->trace->trace_bounds.start_ts[0], 3).text,
              label_dur(result_int(worst, 0, "dur")).text);
    if (grown->row_count > 0 && result_int(grown, 0, "frame_id") == result_int(worst, 0, "id") &&
        result_int(grown, 0, "extra_self_dur") > 0)
        text_addf(&line->text, "; %s grew most in it, by %s",
                  function_short_name(context->arena, result_text(grown, 0, "name")),
                  label_dur(result_int(grown, 0, "extra_self_dur")).text);
    text_add_char(&line->text, '.');
}

static const char *frames_headline(const AnalysisContext *context) {
    AnalysisContext first = context_with_limit(context, 1);
    const ResultTable *worst = frame_stats_worst(&first);
    if (worst->row_count == 0) return NULL;
    AnalysisContext its_process = context_for_process(context, context->trace->frame.upid[result_int(worst, 0, "id")]);
    its_process.kind = result_text(worst, 0, "kind");
    Headline line;
    headline_begin(&line, &its_process, frame_stats_summary, "count");
    if (context->frame_plus_1) {
        add_worst(&line, "Frame");
        text_addf(&line.text, " The median is %s.", headline_cell(&line, "p50_dur"));
        return text_string(&line.text);
    }
    headline_add_count(&line, "count", strcmp(its_process.kind, "graphic") == 0 ? "graphic frame" : "frame");
    if (result_real(line.summary, 0, "fps") > 0)
        text_addf(&line.text, " at %s a second, 1%% low %s", headline_cell(&line, "fps"),
                  label_real(result_real(line.summary, 0, "low_1_percent_fps")).text);
    text_addf(&line.text, "; median %s, %s over the budget of %s. ", headline_cell(&line, "p50_dur"),
              headline_int(&line, "over_budget") ? headline_cell(&line, "over_budget") : "none",
              headline_cell(&line, "budget_dur"));
    add_worst(&line, "The worst, frame");
    return text_string(&line.text);
}

static const char *growth_label(Arena *arena, const ResultTable *grown, size_t row) {
    return text_format(arena, "%s, extra in frame %" PRId64,
                       function_short_name(arena, result_text(grown, row, "name")), result_int(grown, row, "number"));
}

static bool wants_all(const Options *options) { return !options->given[OPTION_FRAME]; }

const Command command_frames = {
    "frames",
    "Frame times, and what grew in the worst frames",
    .about =
        "Frames per second go by the time from each frame's start to the next; the 1% low is the rate of the slowest "
        "hundredth. A frame is compared with the median one, over all threads of its process.",
    .example = "weft frames game.capture --budget 8.3ms",
    .options = OPTION_BIT(BUDGET) | OPTION_BIT(FRAME) | OPTION_BIT(KIND) | OPTION_BIT(NAME) | OPTION_BIT(CATEGORY),
    .kind = {"engine|graphic", "Only this kind of frame; engine unless there are none"},
    .parts = PART_SLICES,
    .headline = frames_headline,
    .missing =
        "The trace has no frames. --frame-slice NAME makes them of any slice that `weft slices` lists, and a program can mark them with weft/record.h.",
    .sections =
        (const Section[]){{"summary", "Frame times", frame_stats_summary, .applies = wants_all},
                          {"histogram", "Histogram", frame_stats_histogram, .text_rows = 80, "count", wants_all},
                          {"intervals", "The longest frame, over time", frame_stats_intervals, AS_SPARKLINE,
                           .chart = "max_dur", wants_all},
                          {"worst", "Worst frames", frame_stats_worst, ONLY_LEADERS, 5, .applies = wants_all},
                          {"growth", "What took longer than in the median frame", growth_of_worst, .text_rows = 15},
                          {"over_budget", "Frames over the budget", frame_stats_over_budget, .applies = wants_all},
                          {"frames", "Each frame", frame_stats_frames, MAIN_TABLE | NOT_IN_TEXT},
                          {0}},
    .brief = {"Frames", frame_stats_intervals, "max_dur", growth_of_worst, "extra_share", growth_label},
};
