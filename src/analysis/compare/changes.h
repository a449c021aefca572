/* What changed between two runs, as tables and in words. */
#pragma once

#include "analysis/compare/diff.h"

typedef ResultTable *DiffTable(const AnalysisContext *context, const Diff *diff);

DiffTable changes_runs;    /* a row for each */
DiffTable changes_leading; /* those of all topics that stand out from noise, greatest effect first */
DiffTable changes_metrics, changes_functions, changes_slices, changes_allocations, changes_heap, changes_exceptions,
    changes_methods, changes_waits, changes_modules;

/* The greatest change, and where it lies. */
const char *changes_sentence(const AnalysisContext *context, const Diff *diff);

/* `outer;inner before after`, a line for each path of functions, or else of slices. False if there are neither. */
bool changes_write_folded(const Diff *diff, Text *text);

/* Call paths, depth first, with their totals on both sides; without those that are under `min_share` of the two
 * together. */
ResultTable *changes_tree(const AnalysisContext *context, const Diff *diff, double min_share);
