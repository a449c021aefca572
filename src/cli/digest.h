/* What a report holds beside its findings, for the terminal, the HTML page and the viewer alike. */
#pragma once

#include "cli/command.h"

typedef struct {
    const Command *command; /* one with a brief */
    Inquiry inquiry;
    const char *headline;
    uint32_t upid;        /* the one process that it is about, or NONE */
    const Sheet *course;  /* over time */
    const Sheet *leaders; /* its leading shares, as `label` and `share` */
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
Digest digest_new(const Inquiry *inquiry, size_t steps, size_t leader_count);

/* The samples that say most: of those of elapsed time, which are mostly of threads that wait, the managed ones. */
Inquiry digest_code_inquiry(const Inquiry *inquiry);

/* With " [events lost]" after it, if a loss or repair bears on the parts. NULL stays NULL. */
const char *digest_with_caveats(const Inquiry *inquiry, const char *sentence, Parts parts);

/* html_report.c: one page that needs no other file and runs no script. */
void report_write_html(const Inquiry *inquiry, const char *name, Text *text);
