/* The source of one function, with the weight of each line. */
#pragma once

#include "analysis/profile/function_choice.h"
#include "analysis/profile/line_costs.h"
#include "symbols/source_file.h"

typedef struct {
    Profile profile;
    Str function;        /* STR_NULL if the profile is empty */
    int64_t self, total; /* of the function */
    VEC(LineCost) lines; /* its own, the heaviest first by total */
    Str file;            /* that has most of its weight; STR_NULL if it has no lines */
    SourceFile source;   /* of that file */
} AnnotatedSource;

/* `name` is as for function_choose(), and this raises as that does. With no function it takes the heaviest function
 * that has lines. `places` are those of source_file_find(). */
AnnotatedSource annotated_source_new(const AnalysisContext *context, ProfileParams params, FunctionName name,
                                     SourcePlaces places);

ResultTable *annotated_source_summary(const AnalysisContext *context, const AnnotatedSource *source); /* one row */

/* Has each line with weight and those around it, in order. Weight in other files, or on no line, comes last. */
ResultTable *annotated_source_lines(const AnalysisContext *context, const AnnotatedSource *source);
