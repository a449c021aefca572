#include "query/functions.h"

#include <stdlib.h>

#include "analysis/profile/names.h"
#include "decode/payload/args.h"
#include "model/stacks.h"
#include "query/session.h"

enum { FIELD, EXTRACT_ARG, STACK_TEXT, PERCENTILE, OVERLAPPING };

const SqlFunction sql_functions[] = {
    [FIELD] = {"field", "id, name",
               "A field of the event with that id. The name may be a path, such as `at.X` or `values[2]`. An array or "
               "struct comes as JSON, and an integer of 2^63 or more as text.",
               PART(EVENTS)},
    [EXTRACT_ARG] = {"extract_arg", "arg_set_id, key", "An argument of a slice, such as `args.count`.", PART(SLICES)},
    [STACK_TEXT] = {"stack_text", "stack_id", "A call stack on one line, innermost first, with ` < ` between frames.",
                    PART(STACKS)},
    [PERCENTILE] = {"percentile", "value, percent",
                    "An aggregate: the percentile, from 0 to 100, of the values that are not NULL, interpolated "
                    "between the two nearest."},
    [OVERLAPPING] =
        {"overlapping", "'table', ts, dur",
         "A table, for FROM: the rows of that table which start before the span ends and end after it starts, found by an index. "
         "Its columns are their `id`, which is that table's `rowid`, their `ts` and `dur`, and `overlap_dur`."},
};

const size_t sql_function_count = COUNT_OF(sql_functions);

/* A call that looks up a row, and perhaps a name in it. */
typedef struct {
    Query *query;
    uint32_t row;
    const char *name;
    Value result;
} Lookup;

static Status look_up_field(void *argument) {
    Lookup *lookup = argument;
    Query *query = lookup->query;
    const Trace *trace = query->trace;
    if (query->payload_event != lookup->row) {
        uint32_t type = trace->event.type_id[lookup->row];
        query->payload_event = NONE;
        payload_read_stored(&query->payload, trace, type, trace->event.payload[lookup->row]);
        query->payload_event = lookup->row;
    }
    lookup->result = payload_value(&query->payload, lookup->name);
    return STATUS_OK;
}

static Status look_up_arg(void *argument) {
    Lookup *lookup = argument;
    lookup->query->payload_event = NONE;
    lookup->result = args_value(&lookup->query->payload, lookup->query->trace, lookup->row, lookup->name);
    return STATUS_OK;
}

static Status look_up_stack(void *argument) {
    Lookup *lookup = argument;
    Text *text = &lookup->query->text;
    text->size = 0;
    stack_write(lookup->query->trace, lookup->row, " < ", SIZE_MAX, text);
    lookup->result = value_text(text_string(text));
    return STATUS_OK;
}

/* NULL for a row that does not exist. */
static void look_up(sqlite3_context *context, int count, sqlite3_value **values, TableId table,
                    Status (*work)(void *)) {
    Lookup lookup = {sqlite3_user_data(context), .name = count > 1 ? (const char *)sqlite3_value_text(values[1]) : ""};
    if (sqlite3_value_numeric_type(values[0]) != SQLITE_INTEGER || !lookup.name) return;
    int64_t row = sqlite3_value_int64(values[0]);
    if (row < 0 || row >= trace_table(lookup.query->trace, table)->count) return;
    lookup.row = (uint32_t)row;
    if (session_guard(lookup.query, work, &lookup) == SQLITE_OK)
        session_result(context, lookup.result, false);
    else
        sqlite3_result_error_nomem(context);
}

static void call_field(sqlite3_context *context, int count, sqlite3_value **values) {
    look_up(context, count, values, TABLE_EVENT, look_up_field);
}

static void call_extract_arg(sqlite3_context *context, int count, sqlite3_value **values) {
    look_up(context, count, values, TABLE_ARG_SET, look_up_arg);
}

static void call_stack_text(sqlite3_context *context, int count, sqlite3_value **values) {
    look_up(context, count, values, TABLE_STACK, look_up_stack);
}

/* The mantissa of a long double holds any time exactly. */
typedef struct {
    long double *values;
    size_t count, capacity;
    double percent;
    bool any_real;
} Percentile;

static bool is_number(sqlite3_value *value) {
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void percentile_step(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    double percent = sqlite3_value_double(values[1]);
    if (!is_number(values[1]) || percent < 0 || percent > 100) {
        sqlite3_result_error(context, "percentile() takes a percent from 0 to 100", -1);
        return;
    }
    if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
    if (!is_number(values[0])) {
        sqlite3_result_error(context, "percentile() takes numbers", -1);
        return;
    }
    Percentile *all = sqlite3_aggregate_context(context, sizeof *all);
    if (!all) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (all->count == all->capacity) {
        long double *grown = realloc(all->values, (all->capacity * 2 + 16) * sizeof *grown);
        if (!grown) {
            sqlite3_result_error_nomem(context);
            return;
        }
        all->values = grown;
        all->capacity = all->capacity * 2 + 16;
    }
    bool real = sqlite3_value_type(values[0]) == SQLITE_FLOAT;
    all->values[all->count++] = real ? sqlite3_value_double(values[0]) : (long double)sqlite3_value_int64(values[0]);
    all->any_real |= real;
    all->percent = percent;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const long double *)a > *(const long double *)b) - (*(const long double *)a < *(const long double *)b);
}

static void percentile_finish(sqlite3_context *context) {
    Percentile *all = sqlite3_aggregate_context(context, 0);
    if (!all || all->count == 0) return;
    qsort(all->values, all->count, sizeof *all->values, compare_numbers);
    long double position = (long double)(all->count - 1) * all->percent / 100;
    size_t below = (size_t)position;
    long double result = all->values[below];
    if (position > below) result += (all->values[below + 1] - result) * (position - below);
    if (!all->any_real && result == floorl(result))
        sqlite3_result_int64(context, (int64_t)result);
    else
        sqlite3_result_double(context, (double)result);
    free(all->values);
}

int functions_register(Query *query) {
    static const struct {
        int argument_count;
        void (*call)(sqlite3_context *, int, sqlite3_value **), (*step)(sqlite3_context *, int, sqlite3_value **);
        void (*finish)(sqlite3_context *);
    } bodies[] = {[FIELD] = {2, call_field},
                  [EXTRACT_ARG] = {2, call_extract_arg},
                  [STACK_TEXT] = {1, call_stack_text},
                  [PERCENTILE] = {2, NULL, percentile_step, percentile_finish}};
    int result = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(bodies) && result == SQLITE_OK; i++)
        result = sqlite3_create_function(query->db, sql_functions[i].name, bodies[i].argument_count,
                                         SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, query, bodies[i].call,
                                         bodies[i].step, bodies[i].finish);
    return result;
}
