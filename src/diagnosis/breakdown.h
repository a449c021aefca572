/* A finding's breakdown: the figures of its sentence beside their rivals, as small tables for the viewer and the HTML
 * report. A rule needs one unless the command of its drilldown shows those figures. */
#pragma once

#include "diagnosis/rule.h"

/* A table that is being filled, greatest row first. */
typedef struct {
    Finding *finding;
    const char *title;
    Unit unit;
    int64_t whole; /* of which amounts are shares; 0 for no shares */
    size_t row_count;
} Breakdown;

/* Whether a row would be kept. Only the first few are, and any that is blamed. */
bool breakdown_has_room(const Breakdown *breakdown, bool is_blamed);

/* Returns the row, which holds until the next call. It has no count and no site. */
BreakdownItem *breakdown_add(Breakdown *breakdown, const char *label, int64_t amount, bool is_blamed);

/* Adds "who does what". */
BreakdownItem *breakdown_add_blame(const AnalysisContext *context, Breakdown *breakdown, const Blame *blame,
                                   int64_t amount, bool is_blamed);

/* Adds the greatest blames, and `blamed` wherever it ranks. `amounts` is by blame, or NULL for their own times. */
void breakdown_add_blames(const AnalysisContext *context, Breakdown breakdown, const Blames *blames,
                          const int64_t *amounts, const Blame *blamed);

/* Stores the breakdown of a row of `finding`. */
void breakdown_store(Trace *trace, uint32_t row, const Finding *finding);
