/* Makes a finding's sentence from its rule's template and its data. In a template:
 *
 *   {name}            is the evidence of that name, written for its unit
 *   {name:short}      is a function's name, shortened as in a profile
 *   {name?one|other}  is `one` if the value is 1 or true, and else `other`: "{waits} wait{waits?|s}"
 *   [clause]          is left out if a value in it is not known; clauses nest
 *   [clause|other]    is `other` in that case
 *
 * Every finding also has {culprit}, {stake}, {stake_share}, {focus_ts}, {focus_dur} and these:
 *
 *   {process}         "the process" if it is the only one, or else its name and pid
 *   {threads}         "Threads", or "Threads of" that process
 *   {several}         whether the trace has several processes
 *   {at_least}        "at least " if events that the rule needs were lost
 */
#pragma once

#include "diagnosis/rule.h"

const char *finding_sentence(const AnalysisContext *context, const Finding *finding);
