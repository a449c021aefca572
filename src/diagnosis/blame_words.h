/* A blame as the evidence of a finding, and in words. */
#pragma once

#include "diagnosis/rule.h"

/* "append_row (journal.c:5)". `site` may be NONE, which gives NULL. */
const char *site_phrase(const AnalysisContext *context, uint32_t site);

/* The culprit, with its program where that tells more. */
const char *blame_who(const AnalysisContext *context, const Blame *blame, bool names_program);

/* What it does, such as "waits for a lock". */
const char *blame_does(const Blame *blame);

/* Sets the finding's cause, culprit, place and advice, and adds {who}, {does} and the evidence for BLAME_DETAIL. */
void finding_blame(const AnalysisContext *context, const Diagnosis *diagnosis, const Blames *blames, const Blame *blame,
                   Finding *finding);

#define BLAME_DETAIL \
    "[: it starts {started}[ {starts} times]" \
    "|[: {waits} wait{waits?|s}[ in {call}][ on {object}][ for {target}][, while {holder} {holder_does}][, held by {holder_thread}]" \
    "[, in a deadlock with {deadlocked_with}]" \
    "|[: {callee_share} of that is in {callee:short}][: {rival} had it for {rival_share} of that]]][, and {waiter} waits for it]"

/* For a finding about the critical path of the run. */
#define ON_PATH_SENTENCE \
    "{who} {does} for {stake_share} of the run ({stake})" BLAME_DETAIL \
    ".[ That includes {running_dur} of CPU time in those calls.][ Its threads together waited {threads_dur}.][ Other functions do so for {rest_share} more.]"
