/* The library's SQL. */
#include "api/handle.h"
#include "os/thread.h"

typedef struct {
    const char *sql;
    weft_row_callback *on_row;
    void *context;
    weft_trace *trace;
    size_t count;
    const char **names;
    weft_value *values;
} SqlCall;

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    SqlCall *call = context;
    call->count = count;
    call->names = ARENA_ARRAY(call->trace->scratch, const char *, count);
    call->values = ARENA_ARRAY(call->trace->scratch, weft_value, count);
    for (size_t i = 0; i < count; i++) call->names[i] = columns[i].name;
}

static bool on_row(void *context, const Value *values) {
    const SqlCall *call = context;
    if (!call->on_row) return true;
    for (size_t i = 0; i < call->count; i++) call->values[i] = value_publish(values[i]);
    os_locale_use(call->trace->caller_locale);
    bool wants_more = call->on_row(call->context, call->count, call->names, call->values);
    os_locale_use(call->trace->own_locale);
    return wants_more;
}

static Status sql_run(weft_trace *trace, void *argument) {
    SqlCall *call = argument;
    if (!call->sql) return error_set(&trace->error, STATUS_USAGE, "the SQL is NULL");
    if (!trace->query) trace->query = query_new(trace->arena, trace->loader);
    return query_run(trace->query, call->sql, &(QuerySink){call, on_begin, on_row}, &trace->error);
}

weft_status weft_query(weft_trace *trace, const char *sql, weft_row_callback *callback, void *context) {
    return handle_call(trace, AFTER_LOAD, sql_run, &(SqlCall){sql, callback, context, trace});
}
