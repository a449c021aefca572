/* SQL from the page. It only reads, for a limited time, and its last result is the answer. */
#include "base/system.h"
#include "query/query.h"
#include "report/cell.h"
#include "server/table_json.h"
#include "server/viewer.h"

enum { MOST_MS = 30000, MOST_ROWS = 10000, MOST_REPLY_BYTES = 256 << 20 };

typedef struct {
    Request *request;
    Viewer *viewer;
    int64_t id, limit_ns, deadline_ns;
    bool is_csv;
    ResultTable *result;
    size_t text_bytes;
} Asking;

static bool asking_is_over(void *context) {
    Asking *asking = context;
    return asking->viewer->cancelled_id == asking->id || system_now_ns() > asking->deadline_ns;
}

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    Asking *asking = context;
    Request *request = asking->request;
    asking->result = result_new(request->arena, columns, count, MOST_ROWS);
    Value *names = ARENA_ARRAY(request->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        ResultColumn *column = &asking->result->columns[i];
        names[i] = value_text(column->heading = column->name = arena_copy(request->arena, bytes_of(column->name)));
    }
    request->reply.size = 0;
    if (asking->is_csv) row_add_csv(&request->reply, names, count, false);
}

static bool on_row(void *context, const Value *values) {
    Asking *asking = context;
    ResultTable *result = asking->result;
    if (asking->request->reply.size + asking->text_bytes > MOST_REPLY_BYTES)
        guard_raise(STATUS_USAGE, "the result is larger than 256 MB; `weft query --format csv` has no limit");
    if (asking->is_csv) row_add_csv(&asking->request->reply, values, result->column_count, false);
    if (asking->is_csv || !result_has_room(result)) return asking->is_csv;
    result_append(result, values, result->column_count);
    for (Value *kept = result->cells.at + result->cells.count - result->column_count;
         kept < result->cells.at + result->cells.count; kept++)
        if (kept->kind == VALUE_TEXT)
            kept->text = arena_copy(result->arena, value_bytes(*kept)), asking->text_bytes += kept->size;
    return true;
}

/* Others go on meanwhile, unless a table must be built, or why() adds to the trace's strings. */
static Status trace_hold_for(Request *request, const char *sql, Error *error) {
    Parts parts = query_parts(request->arena, sql);
    Arena *briefly = arena_new(request->arena);
    bool is_built = !(parts_closure(parts) & ~viewer_hold(request, briefly, false)->loader->trace->built);
    arena_free(briefly);
    if (!is_built) {
        briefly = arena_new(request->arena);
        Status status = loader_require(viewer_hold(request, briefly, true)->loader, parts, error);
        arena_free(briefly);
        if (status != STATUS_OK) return status;
    }
    viewer_hold(request, request->arena, parts & PART_WHY);
    return STATUS_OK;
}

Status route_sql(Request *request, Error *error) {
    const char *sql = text_string(&request->body);
    Asking asking = {
        request, request->context, request_text(request, "id") ? request_int(request, "id", 0, INT64_MAX) : -2,
        NS_PER_MS * (request_text(request, "limit_ms") ? request_int(request, "limit_ms", 1, MOST_MS) : MOST_MS),
        .is_csv = request_text(request, "csv")};
    Status status = trace_hold_for(request, sql, error);
    if (status != STATUS_OK) return status;
    asking.deadline_ns = system_now_ns() + asking.limit_ns;
    Query *query = query_new(arena_new(request->arena), asking.viewer->loader);
    query_confine(query, asking_is_over, &asking);
    status = query_run(query, sql, &(QuerySink){&asking, on_begin, on_row}, error);
    if (status != STATUS_OK && asking.viewer->cancelled_id == asking.id)
        return error_set(error, STATUS_USAGE, "the query was cancelled");
    if (status != STATUS_OK && asking_is_over(&asking))
        return error_set(error, STATUS_USAGE, "the query was stopped after %s; `weft query` has no time limit",
                         label_dur(asking.limit_ns).text);
    if (status != STATUS_OK) return status;
    if (!asking.result) return error_set(error, STATUS_USAGE, "there is no SELECT to run");
    if (asking.is_csv)
        request->reply_type = "text/csv; charset=utf-8";
    else
        table_write_json(asking.result, NULL, &request->reply);
    return STATUS_OK;
}

Status route_cancel(Request *request, Error *error) {
    (void)error;
    ((Viewer *)request->context)->cancelled_id = request_int(request, "id", 0, INT64_MAX);
    text_add(&request->reply, "{}");
    return STATUS_OK;
}
