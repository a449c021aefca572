#include "analysis/profile/annotated_source.h"
#include "analysis/profile/names.h"
#include "report/headline.h"
#include "report/weights.h"

typedef struct {
    WeightOptions weights;
    FunctionName name;
    WordVec folders;
    AnnotatedSource source; /* made by source_begin() */
} Options;

static const Option option_list[] = {
    WEIGHT_OPTIONS(weights),
    {AS_TEXT(name.function), "function", "NAME",
     "The function, as for `weft tree` (default: the hottest of your own that has lines)"},
    MODULE_OPTION(name.module),
    NO_INLINE_OPTION(weights),
    SOURCE_OPTION(folders),
    {0}};

static Status source_prepare(Report *report, Error *error) {
    Options *options = report->options;
    return weights_prepare(report, &options->weights, error);
}

static Status source_begin(Report *report, Error *error) {
    Options *options = report->options;
    Status status = weights_begin(report, &options->weights, error);
    if (status != STATUS_OK) return status;
    options->source =
        annotated_source_new(&report->context, options->weights.profile, options->name,
                             (SourcePlaces){{options->folders.at, options->folders.count}, report->is_confined});
    if (options->source.profile.rows > 0)
        report->missing = "None of your own functions has lines in this trace; `weft symbols` says why";
    return STATUS_OK;
}

static const char *source_headline(const AnalysisContext *context, const void *options) {
    static const char *const cautions[] = {[SOURCE_NEWER] = "may have changed since the program was built",
                                           [SOURCE_DIFFERS] = "is not the file that was compiled"};
    const AnnotatedSource *source = &((const Options *)options)->source;
    const Trace *trace = context->trace;
    if (!source->function) return NULL;
    Text text = {.arena = context->arena};
    text_addf(&text, "%s and what it calls have %s",
              function_short_name(context->arena, trace_text(trace, source->function)),
              headline_share(context, source->total, source->profile.total));
    if (!source->file)
        return text_format(context->arena, "%s. It has no lines; `weft symbols` says why.", text_string(&text));
    const LineCost *hottest = source->lines.at;
    while (!hottest->line || hottest->file != source->file) hottest++;
    text_addf(&text, ", and line %u of %s has %s.", hottest->line, trace_text(trace, source->file),
              headline_share(context, hottest->total, source->profile.total));
    if (!source->source.path)
        text_addf(&text, " That file %s.", source->source.problem);
    else if (cautions[source->source.match])
        text_addf(&text, " %s %s, so the costs may stand beside the wrong lines.", source->source.path,
                  cautions[source->source.match]);
    return text_string(&text);
}

// clang-format off
#define SECTIONS(S) \
    S(summary, annotated_source_summary(context, &options->source), "The function", NOT_IN_TEXT) \
    S(lines, annotated_source_lines(context, &options->source), "Source", MAIN_TABLE, .text_rows = 400)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_source = {
    "source",
    "A function's source, with the cost of each line",
    .about =
        "Self is what a line does itself, and total adds what it calls, whether inlined or not. Shares are of the whole "
        "profile. It says so if the file is not the one that was compiled.",
    .example = "weft source perf.data --function parse_header --source ~/src/app",
    .options = {option_list, sizeof(Options)},
    .parts = PART(STACKS),
    .prepare = source_prepare,
    .begin = source_begin,
    .headline = source_headline,
    .missing = NO_SAMPLES,
    .sections = sections,
};
