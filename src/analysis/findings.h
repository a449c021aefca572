/* What matters in a trace, found by rules and ranked by the time at stake. An analysis adds a rule to the list in
 * findings.c; docs/findings.md gives each one's threshold. */
#pragma once

#include "analysis/context.h"
#include "base/units.h"

typedef struct {
    const char *rule;
    Severity severity;
    uint32_t upid; /* may be NONE */
    int64_t stake_dur;
    Span focus; /* its worst instance; empty if it has none */
    const char *message;
    const char *command, *options; /* that dig further, such as "top" and "--weight bytes"; options may be NULL */
    bool comes_last;               /* it sums up the whole run, and would outrank any one problem in it */
} Finding;

typedef VEC(Finding) FindingVec;

typedef void Rule(const AnalysisContext *context, FindingVec *found);

/* Fills the `finding` table. Needs PARTS_ANALYSED. */
void findings_tabulate(Trace *trace);

/* "the process" if it is the only one, or else its name and pid. */
const char *finding_subject(const AnalysisContext *context, uint32_t upid);

/* "Threads", or "Threads of" its name and pid. */
const char *finding_threads(const AnalysisContext *context, uint32_t upid);

/* Whether a time is at least that share of a run, and not too small to speak of. Either time may be NULL_INT. */
bool finding_matters(const AnalysisContext *context, int64_t stake_dur, int64_t run_dur, double least_share);

/* From the trace's start. */
Label finding_time(const AnalysisContext *context, int64_t ts);

/* `--time FROM..TO` that holds the span. */
const char *finding_time_option(const AnalysisContext *context, Span span);

/* The span of a result table's first row, from its `ts` and that column. */
Span finding_focus(const ResultTable *result, const char *dur);

/* Ends the sentence, and adds the finding with it. */
void finding_add_message(FindingVec *found, Finding finding, Text *message);

/* "at least " if the sources in scope have lost something that bears on these parts, or else "". */
const char *finding_bound(const AnalysisContext *context, Parts parts);
