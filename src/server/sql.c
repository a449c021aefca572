/* SQL from the page. It only reads, for a limited time, and its last result is the answer. */
#include "base/units.h"
#include "os/clock.h"
#include "query/query.h"
#include "report/render/csv.h"
#include "server/table_json.h"
#include "server/table_order.h"
#include "server/viewer.h"

enum { MOST_MS = 30000, MOST_ROWS = 10000, MOST_REPLY_BYTES = 256 << 20 };

typedef struct {
    Request *request;
    Viewer *viewer;
    int64_t id, limit_ns, deadline_ns;
    bool is_csv;
    TableOrder order;
    ResultTable *result; /* in an arena of its own */
    size_t text_bytes;
    Value *bound;       /* once rows were left out of an ordered result: the last that was kept */
    const char *advice; /* on why it is slow, or NULL */
} Statement;

static bool statement_is_over(void *context) {
    Statement *statement = context;
    return statement->viewer->cancelled_id == statement->id || os_now_ns() > statement->deadline_ns;
}

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    Statement *statement = context;
    Request *request = statement->request;
    statement->result = result_new(arena_new(request->arena), columns, count,
                                   statement->order.column == SIZE_MAX ? MOST_ROWS : 2 * MOST_ROWS);
    statement->bound = NULL;
    Value *names = ARENA_ARRAY(request->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        ResultColumn *column = &statement->result->columns[i];
        names[i] = value_text(column->heading = column->name = arena_copy(request->arena, bytes_of(column->name)));
    }
    request->reply.size = 0;
    if (statement->is_csv) csv_add_row(&request->reply, names, count, false);
}

/* Keeps the rows that come first so far, and makes room for as many again. */
static void rows_prune(Statement *statement) {
    ResultTable *all = statement->result,
                *kept = statement->result =
                    table_ordered(arena_new(statement->request->arena), all, statement->order, MOST_ROWS);
    arena_free(all->arena);
    kept->limit = (size_t)2 * MOST_ROWS;
    statement->text_bytes = 0;
    VEC_EACH(const Value, cell, kept->cells) statement->text_bytes += cell->kind >= VALUE_TEXT ? cell->size : 0;
    if (kept->omitted)
        *(statement->bound = ARENA_NEW(kept->arena, Value)) = result_row(kept, MOST_ROWS - 1)[statement->order.column];
}

static bool on_row(void *context, const Value *values) {
    Statement *statement = context;
    ResultTable *result = statement->result;
    if (statement->request->reply.size + statement->text_bytes > MOST_REPLY_BYTES)
        guard_raise(STATUS_USAGE, "the result is larger than 256 MB; `weft query --format csv` has no limit");
    if (statement->is_csv) {
        csv_add_row(&statement->request->reply, values, result->column_count, false);
        if (statement->viewer->download_id == statement->id) statement->viewer->download_rows++;
        return true;
    }
    if (statement->bound && order_compare(statement->order, values[statement->order.column], *statement->bound) >= 0)
        return true;
    statement->text_bytes += table_append_copy(result, values);
    if (statement->order.column == SIZE_MAX) return result->omitted == 0;
    if (result->row_count == result->limit) rows_prune(statement);
    return true;
}

static void on_advice(void *context, const char *advice) { ((Statement *)context)->advice = advice; }

/* Others go on meanwhile, unless a table must be built, or why() adds to the trace's strings. */
static Status trace_hold_for(Request *request, const char *sql, Error *error) {
    Parts parts = query_needs(request->arena, sql).parts;
    Arena *briefly = arena_new(request->arena);
    bool is_built = !(parts_closure(parts) & ~viewer_hold(request, briefly, false)->loader->trace->built);
    arena_free(briefly);
    if (!is_built) {
        briefly = arena_new(request->arena);
        Status status = loader_require(viewer_hold(request, briefly, true)->loader, parts, error);
        arena_free(briefly);
        if (status != STATUS_OK) return status;
    }
    viewer_hold(request, request->arena, parts & PART(WHY));
    return STATUS_OK;
}

Status route_sql(Request *request, Error *error) {
    const char *sql = text_string(&request->body);
    Statement statement = {
        request,
        request->context,
        request_text(request, "id") ? request_int(request, "id", 0, INT64_MAX) : -2,
        NS_PER_MS * (request_text(request, "limit_ms") ? request_int(request, "limit_ms", 1, MOST_MS) : MOST_MS),
        .is_csv = request_text(request, "csv"),
        request_order(request)};
    if (statement.is_csv) {
        statement.viewer->download_rows = 0;
        statement.viewer->download_id = statement.id;
    }
    Status status = trace_hold_for(request, sql, error);
    if (status != STATUS_OK) return status;
    statement.deadline_ns = os_now_ns() + statement.limit_ns;
    Query *query = query_new(arena_new(request->arena), statement.viewer->loader);
    query_confine(query, statement_is_over, &statement);
    status = query_run(query, sql, &(QuerySink){&statement, on_begin, on_row, .advise = on_advice}, error);
    const char *advice = statement.advice ? text_format(request->arena, "; %s", statement.advice) : "";
    if (status != STATUS_OK && statement.viewer->cancelled_id == statement.id)
        return error_set(error, STATUS_USAGE, "the query was cancelled%s", advice);
    if (status != STATUS_OK && statement_is_over(&statement))
        return error_set(error, STATUS_USAGE, "the query was stopped after %s; `weft query` has no time limit%s",
                         label_dur(statement.limit_ns).text, advice);
    if (status != STATUS_OK) return status;
    if (!statement.result) return error_set(error, STATUS_USAGE, "there is no SELECT to run");
    if (!statement.is_csv && statement.order.column != SIZE_MAX) rows_prune(&statement);
    if (statement.is_csv)
        request->reply_type = "text/csv; charset=utf-8";
    else
        json_put_table(&request->json, NULL, statement.result, NULL);
    return STATUS_OK;
}

Status route_cancel(Request *request, UNUSED Error *error) {
    ((Viewer *)request->context)->cancelled_id = request_int(request, "id", 0, INT64_MAX);
    json_begin_object(&request->json, NULL);
    json_end(&request->json);
    return STATUS_OK;
}

Status route_progress(Request *request, UNUSED Error *error) {
    Viewer *viewer = request->context;
    int64_t rows = viewer->download_id == request_int(request, "id", 0, INT64_MAX) ? viewer->download_rows : 0;
    json_begin_object(&request->json, NULL);
    json_put_int(&request->json, "rows", rows);
    json_end(&request->json);
    return STATUS_OK;
}
