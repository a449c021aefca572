/* What the commands that add up call stacks share. */
#pragma once

#include "cli/command.h"

#define WEIGHT_OPTIONS \
    (OPTION_BIT(WEIGHT) | OPTION_BIT(CATEGORY) | OPTION_BIT(KIND) | OPTION_BIT(EVENT) | OPTION_BIT(TYPE))

Status weights_prepare(Run *run, Error *error);

/* Fails, and lists what there is, if the trace has no samples of the event or the kind that was asked for. */
Status weights_check_kind(const AnalysisContext *context, Error *error);

const char *weights_headline(const AnalysisContext *context);

/* Turns to slices if there are no samples, and no other weight was asked for. */
Status weights_show(Run *run, Error *error);
