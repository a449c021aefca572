#include "cli/commands/weights.h"

#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
#include "cli/headline.h"
#include "cli/sections.h"

Status weights_prepare(Run *run, Error *error) {
    const char *no_samples =
        "The trace has no samples; --weight picks something else to add up. To record them: perf record -g, dotnet-trace collect --providers Microsoft-DotNETCore-SampleProfiler, or on Windows PerfView collect";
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
    if (!inquiry->kind) return STATUS_OK;
    if (inquiry->weigh == WEIGH_SAMPLES) return STATUS_OK;
    if (inquiry->weigh == WEIGH_BYTES) return command_allocs.prepare(run, error);
    return error_set(error, STATUS_USAGE, "--kind needs --weight samples or --weight bytes");
}

Status weights_show(Run *run, Error *error) {
    const char *kind;
    if (!run->options.given[OPTION_WEIGHT] && samples_chosen(&run->inquiry, &kind).count == 0) {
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
    if (inquiry->weigh == WEIGH_SAMPLES && *kind && strcmp(kind, "cpu") != 0) text_addf(&line.text, " %s", kind);
    text_addf(&line.text, " %s", nouns[inquiry->weigh]);
    if (inquiry->weigh == WEIGH_SAMPLES) text_addf(&line.text, " of %s", sheet_text(line.summary, 0, "measures"));
    if (headline_int(&line, "managed") != NULL_INT) text_add(&line.text, ", waiting included");
    if (top->row_count > 0 && headline_int(&line, "without_stack") > 0)
        text_addf(&line.text, "; no call stack for %s", headline_cell(&line, "without_stack"));
    int64_t managed = headline_int(&line, "managed");
    const Sheet *busiest =
        managed > 0 && managed < headline_int(&line, "total") ? hottest_of(inquiry, "managed") : NULL;
    if (busiest && busiest->row_count > 0)
        text_addf(&line.text, ". Of the %s in managed code (--kind managed), %s has %s", label_count(managed).text,
                  sheet_text(busiest, 0, "name"), label_share(sheet_real(busiest, 0, "self_share")).text);
    return headline_end(&line);
}
