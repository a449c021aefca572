/* SQL over a trace. SQLite reads the columns in place, and a table is built when a statement first names it. */
#pragma once

#include "analysis/result_table.h"
#include "load/load.h"

typedef struct Query Query;

/* Takes the result of each statement that has columns. Values hold only during the call. */
typedef struct {
    void *context;
    void (*begin)(void *context, const ResultColumn *columns, size_t count);
    bool (*row)(void *context, const Value *values);   /* false to have no more */
    void (*end)(void *context);                        /* may be NULL */
    void (*advise)(void *context, const char *advice); /* on a statement that is slow, while it runs; may be NULL */
} QuerySink;

/* A session: views and tables that its statements create last until the arena is freed. `loader` may be NULL for one
 * that serves only query_needs(). */
Query *query_new(Arena *arena, Loader *loader);

/* Goes on with the trace that its loader has now. */
void query_follow_loader(Query *query);

typedef struct {
    Parts parts;
    bool reads_names; /* of sampled functions, or may do so */
} QueryNeeds;

/* The parts that the statements name, as far as that can be told without running them: they can all be built in the
 * first pass. */
QueryNeeds query_needs(Arena *scratch, const char *sql);

/* Runs the statements in turn. A mistake in one is STATUS_USAGE. */
Status query_run(Query *query, const char *sql, const QuerySink *sink, Error *error);

typedef struct {
    const Table *table; /* NULL if the SQL is anything else */
    IndexVec columns;
} PlainSelect;

/* Tells whether the SQL only selects whole columns of one table, which can then be read in place of running it. It
 * builds that table. */
Status query_plain_select(Query *query, Arena *arena, const char *sql, PlainSelect *select, Error *error);

/* Whether the last statement was valid, and failed while it ran. */
bool query_failed_on_data(const Query *query);

/* Runs one statement that only reads, and gives one number; NaN for NULL or no row. Anything else is STATUS_USAGE. */
Status query_number(Query *query, const char *sql, double *number, Error *error);

enum { QUERY_STEPS_BETWEEN_CHECKS = 200 };

/* From now on statements may only read, and make no huge value. They are ended once `is_over` says so. */
void query_confine(Query *query, bool (*is_over)(void *context), void *context);

/* Ends the statement that is running with an error. Safe in a signal handler. */
void query_interrupt(Query *query);

/* Whether the text ends with a whole statement. */
bool query_is_complete(const char *sql);
