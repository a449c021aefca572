/* The messages of the .NET runtime's diagnostics protocol, as far as starting and stopping a trace. */
#pragma once

#include "record/record.h"

typedef struct {
    ProviderVec providers;
    bool ends_with_names; /* of all methods */
    uint32_t buffer_mb;   /* 0 for the usual size */
} TraceSettings;

/* Each is empty if it would be too long. */
Bytes message_to_start_trace(Arena *arena, TraceSettings settings);
Bytes message_to_stop_trace(Arena *arena, uint64_t id);
Bytes message_to_resume(Arena *arena);

enum { START_ANSWER_BYTES = 28 };

/* Returns false if the runtime has refused. Else gives the trace's id. */
bool start_answer_read(Bytes answer, uint64_t *id);
