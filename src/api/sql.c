/* The library's SQL. */
#include "api/handle.h"

typedef struct {
    const char *sql;
    weft_row_callback *on_row;
    void *context;
    weft_trace *trace;
    size_t count;
    const char **names;
    weft_value *values;
} Asking;

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    Asking *asking = context;
    asking->count = count;
    asking->names = ARENA_ARRAY(asking->trace->scratch, const char *, count);
    asking->values = ARENA_ARRAY(asking->trace->scratch, weft_value, count);
    for (size_t i = 0; i < count; i++) asking->names[i] = columns[i].name;
}

static bool on_row(void *context, const Value *values) {
    const Asking *asking = context;
    if (!asking->on_row) return true;
    for (size_t i = 0; i < asking->count; i++) asking->values[i] = value_publish(values[i]);
    uselocale(asking->trace->caller_locale);
    bool wants_more = asking->on_row(asking->context, asking->count, asking->names, asking->values);
    uselocale(asking->trace->own_locale);
    return wants_more;
}

static Status sql_run(weft_trace *trace, void *argument) {
    Asking *asking = argument;
    if (!asking->sql) return error_set(&trace->error, STATUS_USAGE, "the SQL is NULL");
    if (!trace->query) trace->query = query_new(trace->arena, trace->loader);
    return query_run(trace->query, asking->sql, &(QuerySink){asking, on_begin, on_row}, &trace->error);
}

weft_status weft_query(weft_trace *trace, const char *sql, weft_row_callback *callback, void *context) {
    return handle_call(trace, AFTER_LOAD, sql_run, &(Asking){sql, callback, context, trace});
}
