/* What the parts of the query layer share. */
#pragma once

#include <sqlite3.h>

#include "decode/payload/payload.h"
#include "query/query.h"

struct Query {
    Arena *arena;
    Loader *loader;
    const Trace *trace;
    unsigned trace_number; /* which rises when `trace` is another */
    sqlite3 *db;
    bool reads_names; /* some statement has read a stack, or a table that is made from those */
    Parts wanted;     /* by the statement that was last prepared */
    bool has_stepped; /* the last statement */
    bool only_reads;
    bool has_written;               /* so that a name may no longer be that of the trace's table */
    bool (*is_over)(void *context); /* may be NULL */
    void *context;
    const QuerySink *sink; /* of the statement that is running, or NULL */
    bool has_advised;
    Error raised; /* by a callback of the statement that is running */

    Payload payload; /* of `payload_event`, so that several fields of a row are decoded once */
    uint32_t payload_event;
    Text text;
};

/* Nothing may unwind through SQLite, so each callback that allocates does so inside this. Returns a result code. */
int session_guard(Query *query, Status (*work)(void *argument), void *argument);

/* `lasting` says that text holds until the statement ends. */
void session_result(sqlite3_context *context, Value value, bool lasting);

/* These return a result code. */
int tables_register(Query *query);
int functions_register(Query *query);
int overlapping_register(Query *query);
