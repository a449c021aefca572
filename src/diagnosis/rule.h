/* What a rule is written with. A rule looks at the tables and makes findings, which are data: sentence.h and
 * drilldown.h turn them into words, a shell line and a link. The rules are listed in rules.h. */
#pragma once

#include "analysis/context.h"
#include "base/units.h"
#include "diagnosis/diagnosis.h"

typedef struct Rule Rule;

/* A figure or a name that supports a finding. */
typedef struct {
    const char *name; /* as the rule's sentence refers to it */
    Unit unit;
    Value value;
} Evidence;

typedef struct {
    const char *name;  /* without its dashes */
    const char *value; /* NULL for a flag */
} DrilldownOption;

/* The command that digs further into a finding. It is also limited to the finding's process. */
typedef struct {
    const char *command;
    DrilldownOption options[3]; /* those without a name are unused */
    Span time;                  /* empty for the whole run */
    const char *program;        /* the name of the processes, if it is about several */
} Drilldown;

/* A row of the tables that a finding's figures were read from. See breakdown.h. */
typedef struct {
    const char *title; /* of its table */
    Unit unit;         /* of `amount`; UNIT_NONE if only its share tells anything */
    const char *label;
    int64_t amount, count; /* either may be NULL_INT */
    double share;          /* NaN if it has none */
    uint32_t site;         /* the frame that it is about, or NONE */
    bool is_blamed;        /* the finding's sentence is about it */
} BreakdownItem;

typedef struct {
    Arena *arena;
    const Rule *rule;
    uint32_t upid, utid; /* NONE unless it is about one process, or mostly one thread */
    Severity severity;   /* these four are the rule's, until it changes them */
    Cause cause;
    const char *advice;
    bool ranks_last;
    const char *culprit;  /* the function, slice, task, module or file to blame; NULL if none is known */
    const char *file;     /* of the culprit, where it has no frame; or NULL */
    uint32_t line;        /* there, or 0 */
    uint32_t site, stack; /* the culprit's frame, and a stack that has it; or NONE */
    int64_t stake_dur;    /* NULL_INT if the trace keeps no times */
    int64_t whole_dur;    /* that the user waits for, of which the stake is a share */
    int64_t rank_dur;     /* the stake, unless mending it would give back more */
    bool is_on_path;
    Span focus; /* its worst instance; empty if it has none */
    VEC(Evidence) evidence;
    VEC(BreakdownItem) breakdown;
    Drilldown drilldown;
} Finding;

typedef VEC(Finding *) FindingVec;

struct Rule {
    const char *name; /* in the `finding` table; public */
    Severity severity;
    Cause cause;        /* CAUSE_NONE if it has none, or each finding has its own */
    const char *advice; /* NULL for that of the cause */
    /* The parts that its figures come from. It is tried only if one has rows, and losses in them set {at_least}. */
    Parts needs;
    bool ranks_last;      /* it sums up the whole run, and would otherwise outrank any one problem in it */
    bool is_from_runtime; /* its events tell more than the critical path does of the same cause */
    bool stands_alone;    /* its `find` runs beside the diagnosis, and gets NULL for it */
    bool knows_producer;  /* so that it tells more of the slices than their names do */
    /* For docs/findings.md, in Markdown: what a finding means, when one is made, and what time is at stake. */
    const char *help, *threshold, *stake;
    const char *sentence; /* a template; see sentence.h */
    /* Runs beside other rules, and only reads the trace. Rules that look at the same summary may share one function,
     * which is called once. */
    void (*find)(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found);
};

/* Adds a finding to `found`, and returns it for the rule to fill in. `command` starts its drilldown. */
Finding *finding_new(const AnalysisContext *context, FindingVec *found, const Rule *rule, uint32_t upid,
                     int64_t stake_dur, const char *command);

/* NaN if it is not known. */
static inline double finding_share(const Finding *finding) {
    return finding->whole_dur > 0 && finding->stake_dur != NULL_INT
               ? fmin((double)finding->stake_dur / (double)finding->whole_dur, 1)
               : NAN;
}

/* Each of these adds to a finding's evidence. NULL_INT and NULL stand for what is not known. */
void evidence_dur(Finding *finding, const char *name, int64_t dur);
void evidence_count(Finding *finding, const char *name, int64_t count);
void evidence_bytes(Finding *finding, const char *name, int64_t bytes);
void evidence_int(Finding *finding, const char *name, int64_t number); /* an id, or a truth value */
void evidence_share(Finding *finding, const char *name, double share);
void evidence_real(Finding *finding, const char *name, double number);
void evidence_text(Finding *finding, const char *name, const char *text);

static inline const char *text_or_null(const char *text) { return *text ? text : NULL; }

/* Whether a time is at least that share of a run, and not too small to speak of. Either time may be NULL_INT. */
bool stake_matters(const AnalysisContext *context, int64_t stake_dur, int64_t run_dur, double least_share);
