#include "analysis/value_text.h"
#include "base/units.h"
#include "diagnosis/run_why.h"
#include "report/render/render.h"
#include "report/step_table.h"
#include "report/why_sentence.h"

typedef struct {
    WhyParams params;
    int64_t slice_id_plus_1, frame_id_plus_1, request_plus_1;
    bool is_of_run;
    const Why *why;       /* found by why_begin(); NULL if there is nothing to explain */
    const Diagnosis *run; /* if that is the whole run; else NULL */
} Options;

static const Option option_list[] = {
    FRAME_OPTION(params.frame_plus_1),
    {AS_TEXT(params.slice_name), "slice", "NAME", "The slowest slice with this name, which may have wildcards"},
    {AS_NUMBER_PLUS_1(request_plus_1), "request", "ID", "The request with this id, as `weft requests` lists it"},
    {AS_SWITCH(is_of_run), "run", NULL, "The whole run, along its critical path"},
    {AS_NUMBER_PLUS_1(slice_id_plus_1), "slice_id", "ID"},
    {AS_NUMBER_PLUS_1(frame_id_plus_1), "frame_id", "ID"},
    {0}};

static Status why_prepare(Report *report, Error *error) {
    const Options *options = report->options;
    if (options->params.slice_name && options->params.frame_plus_1)
        return error_set(error, STATUS_USAGE, "give --slice or --frame, not both");
    if (options->is_of_run && (options->params.slice_name || options->params.frame_plus_1 || options->request_plus_1))
        return error_set(error, STATUS_USAGE, "--run is about the whole run; leave out --slice, --frame and --request");
    return STATUS_OK;
}

/* With no switches there is no critical path, and the thread with the most samples stands for the run. */
static void run_choose(const AnalysisContext *context, Options *options) {
    Diagnosis *diagnosis = ARENA_NEW(context->arena, Diagnosis);
    *diagnosis = diagnosis_new(context);
    if (diagnosis_has_path(diagnosis)) {
        options->why = run_why(context, options->run = diagnosis);
        return;
    }
    uint32_t utid = busiest_sampled_thread(context);
    if (utid == NONE) return;
    AnalysisContext thread = context_for_thread(context, utid);
    options->why = why_find(&thread, (WhyParams){.of_range = true});
}

static bool has_processes(const Report *report) {
    const Diagnosis *run = ((const Options *)report->options)->run;
    return run && !run->workload.sampled && run->on_path[run->workload.upid] < run->run.path.dur;
}

static Status why_begin(Report *report, Error *error) {
    const AnalysisContext *context = &report->context;
    const Scope *scope = &context->scope;
    Options *options = report->options;
    if (options->slice_id_plus_1 > context->trace->slice.table.count)
        return error_set(error, STATUS_USAGE, "no slice has that id");
    if (options->request_plus_1 > context->trace->request.table.count)
        return error_set(error, STATUS_USAGE, "no request has that id; `weft requests` lists them");
    if (options->frame_id_plus_1 > context->trace->frame.table.count)
        return error_set(error, STATUS_USAGE, "no frame has that id");
    if (options->is_of_run) return run_choose(context, options), STATUS_OK;
    options->params.frame_row_plus_1 = (uint32_t)options->frame_id_plus_1;
    options->params.request_plus_1 = (uint32_t)options->request_plus_1;
    options->params.slice_plus_1 = (uint32_t)options->slice_id_plus_1;
    options->params.of_range = scope->only_threads || (scope->names_threads && scope_is_timed(scope));
    options->why = why_find(context, options->params);
    if (!options->why && scope->names_threads) options->why = why_find(context, (WhyParams){.of_range = true});
    bool is_plain = !options->params.slice_name && !options->params.slice_plus_1 && !options->params.frame_plus_1 &&
                    !scope->names_threads && !options->params.of_range;
    if (is_plain && !why_is_telling(context->trace, options->why)) run_choose(context, options);
    if (!options->why && report_option_word(report, "time"))
        return error_set(
            error, STATUS_USAGE,
            "that time has no frames, slices, switches or samples; add --thread to say whose time to explain");
    return STATUS_OK;
}

static const char *why_headline(const AnalysisContext *context, const void *options) {
    const Why *why = ((const Options *)options)->why;
    return why ? why_sentence(context, why) : NULL;
}

static void alignment_write(const Report *report, uint32_t source, Output *out) {
    static const char *const methods[] = {
        [ALIGNED_BY_CLOCK] = "shares its kind of clock with the first trace, so its times were taken as they are",
        [ALIGNED_BY_WALL] = "was aligned with the first trace by wall time, which may be a few milliseconds out",
        [ALIGNED_BY_NOTHING] =
            "has no clock or wall time in common with the first trace, so its times were taken as they are. Both need a monotonic clock, which perf has with -k monotonic"};
    const Trace *trace = report->context.trace;
    int64_t offset_ns = report->shared.load.clock_offset_ns;
    Text line = {.arena = report->arena};
    text_addf(&line, "%s (clock: %s) %s.", trace_text(trace, trace->source.path[source]),
              trace_text(trace, trace->source.clock[source]), methods[trace->source.alignment[source]]);
    if (offset_ns)
        text_addf(&line, " --clock-offset moved it by %s.", label_in_unit((double)offset_ns, UNIT_DUR, true).text);
    bool overlaps = recordings_overlap(trace, 0, source);
    text_add(&line, overlaps ? " Threads were matched by id."
                             : " The two do not overlap: check that they are of one run, or give --clock-offset.");
    output_paragraph(out, overlaps ? STYLE_FAINT : STYLE_WARNING, 0, text_string(&line));
}

/* In text, advice and the alignment of later traces follow the tables. */
static Status why_render(Report *report, TableWriter *writer, Error *error) {
    const Why *why = ((const Options *)report->options)->why;
    const SourceTable *sources = &report->context.trace->source;
    Status status = render_sections(report, writer, error);
    if (!why || !report_wants_prose(report)) return status;
    AdviceVec all = why_advice_find(&report->context, why);
    IndexVec aligned = {0};
    for (uint32_t source = 0; source < sources->table.count && !why->stretch.span_plus_1; source++)
        if (sources->alignment[source] != NULL_U8) *VEC_ADD(report->arena, &aligned) = source;
    if (all.count > 0 || aligned.count > 0) output_line(writer->out, STYLE_PLAIN, "");
    VEC_EACH(const Advice, advice, all) output_paragraph(writer->out, STYLE_FAINT, 0, advice->text);
    VEC_EACH(const uint32_t, source, aligned) alignment_write(report, *source, writer->out);
    return status;
}

static ResultTable *why_steps(const AnalysisContext *context, const Options *options) {
    const Why *why = options->why;
    PathStepVec steps = !why           ? (PathStepVec){0}
                        : options->run ? steps_of_run(context)
                                       : steps_of_stretch(context, why->explainer, why->stretch);
    return step_table(context, why ? why->explainer : NULL, steps, why ? span_dur(why->stretch.span) : 0);
}

static ResultTable *why_calls(const AnalysisContext *context, const Why *why) {
    uint32_t operation = why ? why->stretch.operation_plus_1 - 1 : NONE;
    return call_table(context, operation == NONE ? NONE : context->trace->operation.request_id[operation]);
}

// clang-format off
#define SECTIONS(S) \
    S(subject, why_subject(context, options->why), "What is explained", NOT_IN_TEXT) \
    S(causes, why_causes(context, options->why), "Causes", .chart = "dur") \
    S(details, why_details(context, options->why), "In detail", MAIN_TABLE, .text_rows = 12) \
    S(chain, why_chain(context, options->why), "What the threads that it waited for were doing") \
    S(processes, run_why_processes(context, options->run), "The processes on the critical path", .applies = has_processes) \
    S(steps, why_steps(context, options), "Its critical path, step by step", ON_REQUEST) \
    S(calls, why_calls(context, options->why), "The calls that the request made", ON_REQUEST) \
    S(advice, why_advice(context, options->why), "What to record, to learn more", NOT_IN_TEXT) \
    S(clocks, why_clocks(context), "How later traces were aligned with the first", NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_why = {
    "why",
    "Why a run, a request, a frame, a slice or a stretch of a thread took so long",
    .about =
        "It takes the slowest slice of a name, a frame, or with --thread and --time that range; else the slowest request, or the worst frame, or the longest slice, or the whole run along its critical path. "
        "The causes add up to its length exactly. Several traces of one run are joined by thread id.",
    .example = "weft why app.nettrace perf.data --slice Request",
    .options = {option_list, sizeof(Options)},
    .parts = PART(WHY),
    .prepare = why_prepare,
    .begin = why_begin,
    .headline = why_headline,
    .missing = "The trace has no frames, slices, switches or timed samples. `weft record` takes them.",
    .sections = sections,
    .render = why_render,
};
