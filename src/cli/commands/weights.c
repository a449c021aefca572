#include "cli/commands/weights.h"

#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
#include "cli/headline.h"
#include "cli/sections.h"

Status weights_prepare(Run *run, Error *error) {
    const char *no_samples =
        "The trace has no samples; --weight picks something else to add up. To record them: weft record, perf record -g, dotnet-trace collect --providers Microsoft-DotNETCore-SampleProfiler, or on Windows PerfView collect";
    const char *const missing[WEIGH_COUNT] = {no_samples, command_allocs.missing, command_exceptions.missing,
                                              command_locks.missing, command_slices.missing};
    AnalysisContext *context = &run->options.context;
    if (context->category && !run->options.given[OPTION_WEIGHT]) context->weigh = WEIGH_SLICES;
    run->parts |= profile_parts(context->weigh);
    run->missing = missing[context->weigh];
    if (context->type && context->weigh != WEIGH_BYTES && context->weigh != WEIGH_THROWS)
        return error_set(error, STATUS_USAGE, "--type needs --weight bytes or --weight throws");
    if (context->category && context->weigh != WEIGH_SLICES)
        return error_set(error, STATUS_USAGE, "--category needs --weight slices");
    if (context->event && (context->weigh != WEIGH_SAMPLES || context->kind))
        return error_set(error, STATUS_USAGE, "--event picks samples, so it cannot go with --kind or another --weight");
    if (!context->kind) return STATUS_OK;
    if (context->weigh == WEIGH_SAMPLES) return STATUS_OK;
    if (context->weigh == WEIGH_BYTES) return command_check_kind(&command_allocs, &run->options, error);
    return error_set(error, STATUS_USAGE, "--kind needs --weight samples or --weight bytes");
}

/* "a, b, c", or "" if there is none. */
static const char *kinds_but(const AnalysisContext *context, const char *taken) {
    enum { MOST_LISTED = 8 };
    IndexVec kinds = sample_kinds(context);
    Text list = {.arena = context->arena};
    for (size_t i = 0; i < MIN(kinds.count, MOST_LISTED); i++) {
        const char *kind = trace_text(context->trace, kinds.at[i]);
        if (!taken || (strcmp(kind, taken) != 0 && !pattern_matches("managed,external,idle", kind)))
            text_addf(&list, "%s%s", list.size ? ", " : "", kind);
    }
    text_add(&list, kinds.count > MOST_LISTED ? " and more" : "");
    return text_string(&list);
}

Status weights_check_kind(const AnalysisContext *context, Error *error) {
    AnalysisContext whole = *context;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    const char *kind, *asked = context->event ? context->event : context->weigh == WEIGH_SAMPLES ? context->kind : NULL;
    if (!asked || samples_chosen(&whole, &kind).count > 0) return STATUS_OK;
    const char *known = kinds_but(&whole, NULL);
    return error_set(error, STATUS_INPUT, "no samples are of the %s '%s'; the trace has %s",
                     context->event ? "event" : "kind", asked, *known ? known : "no samples");
}

Status weights_show(Run *run, Error *error) {
    if (weights_check_kind(&run->context, error) != STATUS_OK) return error->status;
    if (!run->options.given[OPTION_WEIGHT] && sample_kinds(&run->context).count == 0) {
        Status status = loader_require(run->loader, PART_SLICES, error);
        if (status != STATUS_OK) return status;
        if (!run->context.category) run->context.weigh = profile_usual_weigh(&run->context);
        run->parts |= profile_parts(run->context.weigh);
        run_warn(run);
    }
    return sections_show(run, error);
}

static const ResultTable *hottest_of(const AnalysisContext *context, const char *kind) {
    AnalysisContext first = context_with_limit(context, 1);
    first.kind = kind;
    return profile_leaders(&first);
}

/* What follows the total. */
static void samples_describe(Headline *line, const char *kind) {
    SampleMeaning meaning = sample_meaning(kind);
    const char *measures = result_text(line->summary, 0, "measures");
    int64_t count = headline_int(line, "count"), dur = headline_int(line, "sampled_dur");
    Unit unit = line->summary->columns[result_column(line->summary, "total")].unit;
    if (meaning.measure == MEASURE_UNKNOWN) {
        text_add(&line->text, unit == UNIT_RATE ? " in all" : count == 1 ? " sample" : " samples");
    } else if (unit == UNIT_COUNT || (unit == UNIT_AMOUNT && count == headline_int(line, "total"))) {
        if (kind && strcmp(kind, "cpu") != 0) text_addf(&line->text, " %s", kind);
        text_add(&line->text, " samples");
        if (unit == UNIT_COUNT) text_addf(&line->text, " of %s", measures);
        if (dur != NULL_INT) text_addf(&line->text, " (%s)", label_dur(dur).text);
    } else {
        if (kind && pattern_matches("managed,external", kind))
            text_addf(&line->text, " %s managed code", strcmp(kind, "managed") == 0 ? "in" : "outside");
        else if (kind && strcmp(kind, "idle") == 0)
            text_add(&line->text, " of idle time");
        else
            text_addf(&line->text, " %s%s", unit == UNIT_AMOUNT ? "" : "of ",
                      meaning.measure == MEASURE_CPU || !kind ? measures : kind);
        if (!headline_int(line, "count_is_estimated"))
            text_addf(&line->text, ", in %s sample%s", label_count(count).text, plural(count));
    }
}

const char *weights_headline(const AnalysisContext *context) {
    static const char *const nouns[WEIGH_COUNT] = {"samples", "allocated", "throws", "waited for locks",
                                                   "spent in slices"};
    Headline line = {context, profile_summary(context), .text.arena = context->arena};
    if (line.summary->row_count == 0) return NULL;
    const ResultTable *top = hottest_of(context, context->kind);
    const char *kind = result_text(line.summary, 0, "kind");
    if (top->row_count > 0)
        text_addf(&line.text, "%s has %s of ", result_text(top, 0, "name"),
                  label_share(result_real(top, 0, "self_share")).text);
    else if (context->weigh != WEIGH_SLICES)
        text_add(&line.text, "There are no call stacks for the ");
    text_add(&line.text, headline_cell(&line, "total"));
    if (context->weigh == WEIGH_SAMPLES)
        samples_describe(&line, *kind ? kind : NULL);
    else
        text_addf(&line.text, " %s", nouns[context->weigh]);
    if (headline_int(&line, "managed") != NULL_INT) text_add(&line.text, ", waiting included");
    if (top->row_count > 0 && headline_int(&line, "without_stack") > 0)
        text_addf(&line.text, "; no call stack for %s", headline_cell(&line, "without_stack"));
    int64_t managed = headline_int(&line, "managed");
    const ResultTable *busiest =
        managed > 0 && managed < headline_int(&line, "total") ? hottest_of(context, "managed") : NULL;
    if (busiest && busiest->row_count > 0)
        text_addf(&line.text, ". Of the %s in managed code (--kind managed), %s has %s", label_dur(managed).text,
                  result_text(busiest, 0, "name"), label_share(result_real(busiest, 0, "self_share")).text);
    const char *others = context->weigh == WEIGH_SAMPLES && *kind && !context->kind ? kinds_but(context, kind) : "";
    if (*others) text_addf(&line.text, ". There is also --event %s", others);
    return headline_end(&line);
}
