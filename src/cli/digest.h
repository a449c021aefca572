/* What a report holds beside its findings, for the terminal, the HTML page and the viewer alike. */
#pragma once

#include "cli/command.h"

typedef struct {
    const Command *command; /* one with a brief */
    AnalysisContext context;
    const char *headline;
    uint32_t upid;              /* the one process that it is about, or NONE */
    const ResultTable *course;  /* over time */
    const ResultTable *leaders; /* its leading shares, as `label` and `share` */
} DigestSubject;

typedef struct {
    VEC(DigestSubject) subjects;
    VEC(const Command *) absent; /* those that the trace has nothing for */
    const char *verdict;         /* in place of a warning among the findings, or NULL */
    bool is_healthy;
    const char *why; /* of the worst frame or the longest slice, or NULL */
    Span why_span;
} Digest;

/* Needs PART_FINDINGS. A course has `steps` rows, or just under. */
Digest digest_new(const AnalysisContext *context, size_t steps, size_t leader_count);

/* The samples that say most: of those of elapsed time, which are mostly of threads that wait, the managed ones. */
AnalysisContext digest_code_context(const AnalysisContext *context);

/* With " [events lost]" after it, if a loss or repair bears on the parts. NULL stays NULL. */
const char *digest_with_caveats(const AnalysisContext *context, const char *sentence, Parts parts);

/* html_report.c: one page that needs no other file and runs no script. */
void report_write_html(const AnalysisContext *context, const char *name, Text *text);
