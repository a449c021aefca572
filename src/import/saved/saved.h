/* Reads a .weft file by pointing the tables at it. Nothing in it is trusted, and a part is checked when it is first
 * asked for, so that opening costs the same for any number of rows. Whatever is wrong raises STATUS_INPUT. */
#pragma once

#include "model/trace.h"

typedef struct Saved Saved;

bool saved_probe(Bytes bytes);

/* Whether the file keeps what it takes to name its code later. Version 1 does not. */
bool saved_has_locations(Bytes bytes);

/* Gives a new trace its strings, its sources' payloads and PART(BASE). All of it lives in the trace's arena. */
Saved *saved_open(Trace *trace, const Blob *blob);

/* Adds the tables of parts that it does not have yet. `parts` is closed under parts_closure(). */
void saved_require(Saved *saved, Parts parts);
