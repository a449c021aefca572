/* Slices from pairs of events that the user names, in any format that has events. */
#pragma once

#include "decode/pass/pass.h"

/* From `BEGIN:END[:KEY]`, or several with commas between. A name may be `PROVIDER:NAME` if both are. False if the text
 * is not of that form. */
bool pairs_parse(Arena *arena, const char *text, EventPairVec *pairs);

/* Fails if the trace has no event of one of the names. */
Status pairs_check(const Trace *trace, const EventPairVec *pairs, Error *error);
