/* What `weft baseline` and `weft check` share. */
#pragma once

#include "analysis/compare/baseline.h"
#include "cli/command.h"

/* Takes over the options that narrowed a baseline's runs. Fails if the run has others. */
Status gate_adopt_settings(Run *run, const Baseline *baseline, const char *path, Error *error);

/* Fails if the run has one that the baseline lacks. */
Status gate_match_settings(const Run *run, const Baseline *baseline, const char *path, Error *error);

/* Stores the run's. */
void gate_keep_settings(const Run *run, Baseline *baseline);

/* Applies each --tolerance. */
Status gate_override(const Run *run, Baseline *baseline, Error *error);

/* Loads and measures one trace, also by the baseline's SQL. */
Status gate_measure(Run *run, const char *const *path, const Baseline *baseline, Measurement *measurement,
                    Error *error);
