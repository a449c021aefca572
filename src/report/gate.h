/* What `weft baseline` and `weft check` share. */
#pragma once

#include "analysis/compare/baseline.h"
#include "report/report.h"

// clang-format off
#define TEST_OPTION(field) {AS_TEXT(field), "name", "TEST", "The name of the test"}
#define TOLERANCE_OPTION(field) \
    {AS_WORDS(field), "tolerance", "NAME=VALUE", "For a metric, or `modules`: a share such as 5%, an amount, `off` or `auto`. NAME may have wildcards. May be repeated", OPTION_REPEATS}
// clang-format on

/* Takes over the options that narrowed a baseline's runs. Fails if the report has other values for them. */
Status gate_adopt_settings(Report *report, const Baseline *baseline, const char *path, Error *error);

/* Fails if the report has such an option that the baseline lacks. */
Status gate_match_settings(const Report *report, const Baseline *baseline, const char *path, Error *error);

/* Stores such options of the report in the baseline. */
void gate_keep_settings(const Report *report, Baseline *baseline);

/* Applies each NAME=VALUE of --tolerance. */
Status gate_set_tolerances(Baseline *baseline, WordVec tolerances, Error *error);

/* Loads and measures one input, also by the baseline's SQL. */
Status gate_measure(Report *report, size_t index, const Baseline *baseline, Measurement *measurement, Error *error);
