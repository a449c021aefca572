/* What the commands that add up call stacks share. */
#pragma once

#include "analysis/profile/profile.h"
#include "report/report.h"

typedef struct {
    const char *weight; /* as it is given, or NULL */
    ProfileParams profile;
} WeightOptions;

#define ALLOCATION_KINDS "tick|sampled|object"
#define WEIGHTS "samples|bytes|throws|locks|slices|wall"
#define NO_SAMPLES \
    "The trace has no samples; --weight picks something else to add up. To record them: weft record, perf record -g, dotnet-trace collect --providers Microsoft-DotNETCore-SampleProfiler, or on Windows PerfView collect"

/* The options of a field of type WeightOptions. */
// clang-format off
#define WEIGHT_OPTIONS(field) \
    CATEGORY_OPTION(field.profile.category), TYPE_OPTION(field.profile.type), \
    {AS_TEXT(field.profile.kind), "kind", "KIND", "Only this kind of sample, such as managed or cpu; with --weight bytes, of allocation", OPTION_NARROWS | OPTION_WIDENS}, \
    EVENT_OPTION(field.profile.event), \
    {AS_CHOICE(field.weight), "weight", WEIGHTS, "What to add up: samples, allocated bytes, throws, lock time, time in slices, or running and waiting together", OPTION_IS_TOPIC}
#define NO_INLINE_OPTION(field) \
    {AS_SWITCH(field.profile.folds_inlined), "no-inline", NULL, "Count an inlined call as part of the function that holds it"}
#define MODULE_OPTION(field) \
    {AS_TEXT(field), "module", "NAME", "The module of --function, where several have one of that name (default: the heaviest)"}
// clang-format on

/* Checks the options against each other, and adds the parts that the weight needs. */
Status weights_prepare(Report *report, WeightOptions *weights, Error *error);

/* Fails, and lists what there is, if the trace has no samples of the event or the kind that was asked for. */
Status weights_check_kind(const AnalysisContext *context, ProfileParams params, Error *error);

/* Checks the kind, and turns to profile_usual_weigh() if there are no samples and no other weight was asked for. */
Status weights_begin(Report *report, WeightOptions *weights, Error *error);

/* Returns the samples that say most: of those of elapsed time, which are mostly of threads that wait, the managed ones.
 */
ProfileParams weights_of_code(const AnalysisContext *context, const char *event);

const char *weights_headline(const AnalysisContext *context, ProfileParams params);
