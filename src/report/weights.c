#include "report/weights.h"

#include "analysis/profile/names.h"
#include "analysis/profile/samples.h"
#include "report/commands.h"
#include "report/headline.h"

Status weights_prepare(Report *report, WeightOptions *weights, Error *error) {
    const char *const missing[WEIGH_COUNT] = {
        NO_SAMPLES, command_allocs.missing, command_exceptions.missing, command_locks.missing, command_slices.missing,
        NO_SAMPLES};
    ProfileParams *params = &weights->profile;
    if (weights->weight)
        option_choose("weight", WEIGHTS, weights->weight, &params->weigh, error);
    else if (params->category)
        params->weigh = WEIGH_SLICES;
    report->parts |= profile_parts(params->weigh);
    report->missing = missing[params->weigh];
    if (params->type && params->weigh != WEIGH_BYTES && params->weigh != WEIGH_THROWS)
        return error_set(error, STATUS_USAGE, "--type needs --weight bytes or --weight throws");
    if (params->category && params->weigh != WEIGH_SLICES)
        return error_set(error, STATUS_USAGE, "--category needs --weight slices");
    if (params->event && (params->weigh != WEIGH_SAMPLES || params->kind))
        return error_set(error, STATUS_USAGE, "--event picks samples, so it cannot go with --kind or another --weight");
    if (!params->kind || params->weigh == WEIGH_SAMPLES) return STATUS_OK;
    if (params->weigh == WEIGH_BYTES) return option_choose("kind", ALLOCATION_KINDS, params->kind, NULL, error);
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

Status weights_check_kind(const AnalysisContext *context, ProfileParams params, Error *error) {
    AnalysisContext whole = *context;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    const char *asked = params.weigh == WEIGH_SAMPLES ? profile_sample_kind(params) : NULL;
    if (!asked || samples_chosen(&whole, asked).count > 0) return STATUS_OK;
    const char *known = kinds_but(&whole, NULL);
    return error_set(error, STATUS_INPUT, "no samples are of the %s '%s'; the trace has %s",
                     params.event ? "event" : "kind", asked, *known ? known : "no samples");
}

Status weights_begin(Report *report, WeightOptions *weights, Error *error) {
    ProfileParams *params = &weights->profile;
    Status status = weights_check_kind(&report->context, *params, error);
    if (status != STATUS_OK || weights->weight || sample_kinds(&report->context).count > 0) return status;
    if (report->loader && (status = loader_require(report->loader, PART(SLICES), error)) != STATUS_OK) return status;
    Parts more = profile_usual_parts(report->context.trace);
    if (report->loader && more && (status = loader_require(report->loader, more, error)) != STATUS_OK) return status;
    if (!params->category) params->weigh = profile_usual_weigh(&report->context, *params);
    report->parts |= profile_parts(params->weigh);
    report_warn_of_health(report);
    return STATUS_OK;
}

ProfileParams weights_of_code(const AnalysisContext *context, const char *event) {
    ProfileParams params = {.event = event};
    if (!sample_choice_new(context, event).kind && profile_new(context, params).managed_total > 0)
        params.kind = "managed";
    return params;
}

/* Adds what follows the total of a profile of samples. */
static void samples_describe(const Profile *profile, Text *text) {
    const char *kind = profile->kind, *measures = profile_measure_name(profile, WEIGH_SAMPLES);
    SampleMeaning meaning = sample_meaning(kind);
    if (meaning.measure == MEASURE_UNKNOWN) {
        text_add(text, profile->unit == UNIT_RATE ? " in all" : profile->count == 1 ? " sample" : " samples");
    } else if (profile->unit == UNIT_COUNT || (profile->unit == UNIT_AMOUNT && profile->count == profile->total)) {
        if (kind && strcmp(kind, "cpu") != 0) text_addf(text, " %s", kind);
        text_add(text, " samples");
        if (profile->unit == UNIT_COUNT && !(kind && strcmp(kind, "idle") == 0)) text_addf(text, " of %s", measures);
        if (profile->dur != NULL_INT) text_addf(text, " (%s)", label_dur(profile->dur).text);
    } else {
        if (kind && pattern_matches("managed,external", kind))
            text_addf(text, " %s managed code", strcmp(kind, "managed") == 0 ? "in" : "outside");
        else if (kind && strcmp(kind, "idle") == 0)
            text_add(text, " of idle time");
        else
            text_addf(text, " %s%s", profile->unit == UNIT_AMOUNT ? "" : "of ",
                      meaning.measure == MEASURE_CPU || !kind ? measures : kind);
        if (!profile->count_is_estimated) text_add(text, ", in "), headline_add_count(text, profile->count, "sample");
    }
}

/* Returns "f has 20%", or NULL if no stack has any weight. */
static const char *hottest_of(const AnalysisContext *context, const Profile *profile) {
    SelfWeightVec weights = profile_self_weights(context, profile);
    if (weights.count == 0) return NULL;
    bool is_second = weights.count > 1 && function_is_idle_spin(trace_text(context->trace, weights.at->name));
    const SelfWeight *hottest = weights.at + is_second;
    return text_format(context->arena, "%s%s has %s",
                       function_short_name(context->arena, trace_text(context->trace, hottest->name)),
                       is_second ? ", the hottest after idle pool threads that spin," : "",
                       label_share(ratio_of(hottest->self, profile->total)).text);
}

const char *weights_headline(const AnalysisContext *context, ProfileParams params) {
    static const char *const nouns[WEIGH_COUNT] = {"samples",          "allocated",       "throws",
                                                   "waited for locks", "spent in slices", "that threads ran or waited"};
    Profile profile = profile_new(context, params);
    if (profile.rows == 0) return NULL;
    Text text = {.arena = context->arena};
    const char *hottest = hottest_of(context, &profile);
    if (hottest)
        text_addf(&text, "%s of ", hottest);
    else if (params.weigh != WEIGH_SLICES)
        text_add(&text, "There are no call stacks for the ");
    text_add(&text, headline_figure(context, profile_value(&profile, profile.total), profile.unit));
    if (params.weigh == WEIGH_SAMPLES)
        samples_describe(&profile, &text);
    else
        text_addf(&text, " %s", profile.is_of_requests ? "that requests took" : nouns[params.weigh]);
    if (profile.managed) text_add(&text, ", waiting included");
    if (hottest && profile.stackless > 0)
        text_addf(&text, "; no call stack for %s",
                  headline_figure(context, profile_value(&profile, profile.stackless), profile.unit));
    if (profile.managed_total > 0 && profile.managed_total < profile.total) {
        Profile managed = profile_new(context, (ProfileParams){.kind = "managed"});
        const char *busiest = hottest_of(context, &managed);
        if (busiest)
            text_addf(&text, ". Of the %s in managed code (--kind managed), %s", label_dur(profile.managed_total).text,
                      busiest);
    }
    const char *others =
        params.weigh == WEIGH_SAMPLES && profile.kind && !params.kind ? kinds_but(context, profile.kind) : "";
    if (*others) text_addf(&text, ". There is also --event %s", others);
    return headline_end(&text, 1);
}
