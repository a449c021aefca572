/* The three ways in which a file says what a provider's events look like. Each fills in the name, the provider and the
 * layout of a type, as far as it can. */
#pragma once

#include "import/etl/record.h"
#include "model/events.h"

/* From the event's own extended items. False if it has no schema. */
bool tracelogging_describe(Trace *trace, Arena *scratch, const Record *record, EventTypeKey *type);

/* From the payload of a record that the merge tool added. */
void event_info_describe(Trace *trace, Arena *scratch, Bytes info, unsigned pointer_size, EventTypeKey *type);

typedef struct Manifest Manifest;

/* From an EventSource's XML. What comes before a mistake in it is kept. */
const Manifest *manifest_parse(Arena *arena, Bytes xml);

/* False if the manifest has no such event. */
bool manifest_describe(Trace *trace, Arena *scratch, const Manifest *manifest, const Record *record,
                       EventTypeKey *type);
