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
    Inquiry *inquiry = &run->options.inquiry;
    if (inquiry->category && !run->options.given[OPTION_WEIGHT]) inquiry->weigh = WEIGH_SLICES;
    run->parts |= profile_parts(inquiry->weigh);
    run->missing = missing[inquiry->weigh];
    if (inquiry->type && inquiry->weigh != WEIGH_BYTES && inquiry->weigh != WEIGH_THROWS)
        return error_set(error, STATUS_USAGE, "--type needs --weight bytes or --weight throws");
    if (inquiry->category && inquiry->weigh != WEIGH_SLICES)
        return error_set(error, STATUS_USAGE, "--category needs --weight slices");
    if (inquiry->event && (inquiry->weigh != WEIGH_SAMPLES || inquiry->kind))
        return error_set(error, STATUS_USAGE, "--event picks samples, so it cannot go with --kind or another --weight");
    if (!inquiry->kind) return STATUS_OK;
    if (inquiry->weigh == WEIGH_SAMPLES) return STATUS_OK;
    if (inquiry->weigh == WEIGH_BYTES) return command_check_kind(&command_allocs, &run->options, error);
    return error_set(error, STATUS_USAGE, "--kind needs --weight samples or --weight bytes");
}

/* "a, b, c", or "" if there is none. */
static const char *kinds_but(const Inquiry *inquiry, const char *taken) {
    enum { MOST_LISTED = 8 };
    IndexVec kinds = sample_kinds(inquiry);
    Text list = {.arena = inquiry->arena};
    for (size_t i = 0; i < MIN(kinds.count, MOST_LISTED); i++) {
        const char *kind = trace_text(inquiry->trace, kinds.at[i]);
        if (!taken || (strcmp(kind, taken) != 0 && !pattern_matches("managed,external,idle", kind)))
            text_addf(&list, "%s%s", list.size ? ", " : "", kind);
    }
    text_add(&list, kinds.count > MOST_LISTED ? " and more" : "");
    return text_string(&list);
}

Status weights_check_kind(const Inquiry *inquiry, Error *error) {
    Inquiry whole = *inquiry;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    const char *kind, *asked = inquiry->event ? inquiry->event : inquiry->weigh == WEIGH_SAMPLES ? inquiry->kind : NULL;
    if (!asked || samples_chosen(&whole, &kind).count > 0) return STATUS_OK;
    const char *known = kinds_but(&whole, NULL);
    return error_set(error, STATUS_INPUT, "no samples are of the %s '%s'; the trace has %s",
                     inquiry->event ? "event" : "kind", asked, *known ? known : "no samples");
}

Status weights_show(Run *run, Error *error) {
    if (weights_check_kind(&run->inquiry, error) != STATUS_OK) return error->status;
    if (!run->options.given[OPTION_WEIGHT] && sample_kinds(&run->inquiry).count == 0) {
        Status status = loader_require(run->loader, PART_SLICES, error);
        if (status != STATUS_OK) return status;
        if (!run->inquiry.category) run->inquiry.weigh = profile_usual_weigh(&run->inquiry);
        run->parts |= profile_parts(run->inquiry.weigh);
        run_warn(run);
    }
    return sections_show(run, error);
}

static const Sheet *hottest_of(const Inquiry *inquiry, const char *kind) {
    Inquiry first = inquiry_limited(inquiry, 1);
    first.kind = kind;
    return profile_leaders(&first);
}

/* What follows the total. */
static void samples_describe(Headline *line, const char *kind) {
    SampleMeaning meaning = sample_meaning(kind);
    const char *measures = sheet_text(line->summary, 0, "measures");
    int64_t count = headline_int(line, "count"), dur = headline_int(line, "sampled_dur");
    Unit unit = line->summary->columns[sheet_column(line->summary, "total")].unit;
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

const char *weights_headline(const Inquiry *inquiry) {
    static const char *const nouns[WEIGH_COUNT] = {"samples", "allocated", "throws", "waited for locks",
                                                   "spent in slices"};
    Headline line = {inquiry, profile_summary(inquiry), .text.arena = inquiry->arena};
    if (line.summary->row_count == 0) return NULL;
    const Sheet *top = hottest_of(inquiry, inquiry->kind);
    const char *kind = sheet_text(line.summary, 0, "kind");
    if (top->row_count > 0)
        text_addf(&line.text, "%s has %s of ", sheet_text(top, 0, "name"),
                  label_share(sheet_real(top, 0, "self_share")).text);
    else if (inquiry->weigh != WEIGH_SLICES)
        text_add(&line.text, "There are no call stacks for the ");
    text_add(&line.text, headline_cell(&line, "total"));
    if (inquiry->weigh == WEIGH_SAMPLES)
        samples_describe(&line, *kind ? kind : NULL);
    else
        text_addf(&line.text, " %s", nouns[inquiry->weigh]);
    if (headline_int(&line, "managed") != NULL_INT) text_add(&line.text, ", waiting included");
    if (top->row_count > 0 && headline_int(&line, "without_stack") > 0)
        text_addf(&line.text, "; no call stack for %s", headline_cell(&line, "without_stack"));
    int64_t managed = headline_int(&line, "managed");
    const Sheet *busiest =
        managed > 0 && managed < headline_int(&line, "total") ? hottest_of(inquiry, "managed") : NULL;
    if (busiest && busiest->row_count > 0)
        text_addf(&line.text, ". Of the %s in managed code (--kind managed), %s has %s", label_dur(managed).text,
                  sheet_text(busiest, 0, "name"), label_share(sheet_real(busiest, 0, "self_share")).text);
    const char *others = inquiry->weigh == WEIGH_SAMPLES && *kind && !inquiry->kind ? kinds_but(inquiry, kind) : "";
    if (*others) text_addf(&line.text, ". There is also --event %s", others);
    return headline_end(&line);
}
