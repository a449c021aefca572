/* Interned strings of a source, whose numbers it may reuse. A payload that is decoded later gets the string that
 * the number stood for at the payload's place in the file. */
#pragma once

#include "model/trace.h"

/* In the order of the source. Repeating it on a later pass does nothing. */
void definitions_add(Trace *trace, uint32_t source, uint64_t key, const uint8_t *at, Str text);

/* For rows that came some other way. */
void definitions_index(Trace *trace, uint32_t first_row);

/* The last that was defined before `at`, or STR_NULL. */
Str definitions_text(const Trace *trace, uint32_t source, uint64_t key, const uint8_t *at);
