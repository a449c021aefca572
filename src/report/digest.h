/* What a report holds beside its findings, for the terminal, the HTML page and the viewer alike. */
#pragma once

#include "report/command.h"

typedef struct {
    const Command *command; /* one with a brief */
    Brief brief;
} DigestSubject;

typedef struct {
    VEC(DigestSubject) subjects;
    VEC(const Command *) absent; /* those that the trace has nothing for */
    const char *verdict;         /* in place of a warning among the findings, or NULL */
    bool is_healthy;
    const char *why; /* of the worst frame or the longest slice, or NULL */
    Span why_span;
} Digest;

/* Needs PART(FINDING). `event` chooses the samples, and may be NULL. A time series has `steps` rows, or just under. */
Digest digest_new(const AnalysisContext *context, const char *event, size_t steps, size_t leader_count);

/* Returns the sentence with " [events lost]" after it, if a loss or repair bears on the parts. NULL stays NULL. */
const char *digest_with_caveats(const AnalysisContext *context, const char *sentence, Parts parts);
