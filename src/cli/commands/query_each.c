/* The traces go in rounds. Each core takes one after another until enough rows are held, and those are then printed in
 * the order of the inputs, so that neither a large trace holds up the cores nor many add up in memory. */
#include "cli/commands/query_each.h"

#include "base/pipeline.h"
#include "os/thread.h"
#include "query/query.h"

enum { ROUND_TRACES = 512, ROUND_BYTES = 16 << 20 };

typedef struct {
    Arena *arena;
    VEC(Warning) warnings;
    Status status;
    const char *failure;
    size_t result_count, most_rows;
    VEC(ResultColumn) columns; /* after `trace` */
    VEC(Value) values;         /* a text is an offset into `texts` */
    Text texts;
} TraceRows;

typedef struct {
    Run *run;
    const char *sql;
    Arena **arenas; /* by core */
    unsigned jobs;  /* for each trace */
    size_t most_rows;
    size_t first, end;
    atomic_size_t next, held_bytes;
    TraceRows results[ROUND_TRACES];
    size_t failures;
} Batch;

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    TraceRows *result = context;
    if (result->result_count++ > 0) return;
    *VEC_ADD(result->arena, &result->columns) = (ResultColumn){"trace", .heading = "trace"};
    for (size_t i = 0; i < count; i++) {
        const char *name = arena_copy(result->arena, bytes_of(columns[i].name));
        *VEC_ADD(result->arena, &result->columns) = (ResultColumn){name, .heading = name};
    }
}

static bool on_row(void *context, const Value *values) {
    TraceRows *result = context;
    for (size_t i = 0; i + 1 < result->columns.count && result->result_count == 1; i++) {
        Value *kept = VEC_ADD(result->arena, &result->values);
        *kept = values[i];
        if (kept->kind < VALUE_TEXT) continue;
        kept->integer = (int64_t)result->texts.size;
        text_add_bytes(&result->texts, (Bytes){(const uint8_t *)values[i].text, values[i].size});
        text_add_char(&result->texts, '\0');
    }
    return result->result_count == 1 && --result->most_rows > 0;
}

typedef struct {
    const Batch *batch;
    TraceRows *result;
    Report *input;
    Error error;
} TraceQuery;

static Status trace_query(void *argument) {
    TraceQuery *job = argument;
    TraceRows *result = job->result;
    Report *input = job->input;
    Status status = report_load(input, &job->error);
    VEC_EACH(const Warning, warning, input->warnings) {
        *VEC_ADD(result->arena, &result->warnings) =
            (Warning){warning->kind, arena_copy(result->arena, bytes_of(warning->text))};
    }
    if (status != STATUS_OK) return error_name(&job->error, input->shared.load.paths[0]);
    Query *query = query_new(input->arena, input->loader);
    status = query_run(query, job->batch->sql, &(QuerySink){result, on_begin, on_row}, &job->error);
    if (status == STATUS_USAGE && query_failed_on_data(query)) return STATUS_INPUT;
    if (status == STATUS_OK && result->result_count != 1)
        return error_set(&job->error, STATUS_USAGE, "SQL: with --each, exactly one statement must give rows");
    return status;
}

static void core_work(void *context, size_t core) {
    Batch *batch = context;
    Arena *arena = batch->arenas[core];
    for (size_t index; batch->held_bytes < ROUND_BYTES && (index = batch->next++) < batch->end;) {
        TraceRows *result = &batch->results[index - batch->first];
        const Report *report = batch->run->report;
        *result = (TraceRows){arena, .most_rows = batch->most_rows, .texts.arena = arena};
        TraceQuery job = {batch, result, report_for_inputs(report, arena, &report->shared.load.paths[index], 1)};
        job.input->shared.load.read.jobs = batch->jobs;
        job.input->shared.load.read.progress = (Progress){0};
        result->status = guard_call(&job.error, trace_query, &job);
        arena_free(job.input->arena);
        if (result->status != STATUS_OK) result->failure = arena_copy(arena, bytes_of(job.error.message));
        batch->held_bytes += result->values.count * sizeof(Value) + result->texts.size;
    }
}

/* The first result gives the columns. */
static void result_print(Batch *batch, const char *path, TraceRows *result) {
    Run *run = batch->run;
    TableWriter *writer = run->writer;
    size_t count = result->columns.count;
    if (!writer->table_arena) {
        ResultColumn *columns = ARENA_ARRAY(run->arena, ResultColumn, count);
        for (size_t i = 0; i < count; i++)
            columns[i].name = columns[i].heading = arena_copy(run->arena, bytes_of(result->columns.at[i].name));
        table_writer_begin(writer, "rows", columns, count);
    }
    Text name = {result->arena};
    text_add_utf8(&name, bytes_of(path));
    Value *row = ARENA_ARRAY(result->arena, Value, count);
    row[0] = value_text(text_string(&name));
    for (size_t at = 0; at < result->values.count && writer->row_count < batch->most_rows;
         table_writer_row(writer, row))
        for (size_t i = 1; i < count; i++) {
            row[i] = result->values.at[at++];
            if (row[i].kind >= VALUE_TEXT) row[i].text = result->texts.at + row[i].integer;
        }
}

static void failure_say(Batch *batch, const char *path, const TraceRows *result) {
    Error error;
    error_set(&error, result->status, "%s", result->failure);
    error_name(&error, path);
    console_print(batch->run->console, result->arena, NULL, error.message);
    batch->failures++;
}

/* SQL that is wrong for the first trace that loads is taken to be wrong for all. */
static Status round_print(Batch *batch, Error *error) {
    Run *run = batch->run;
    for (size_t index = batch->first; index < batch->next; index++) {
        TraceRows *result = &batch->results[index - batch->first];
        const char *path = run->report->shared.load.paths[index];
        VEC_EACH(const Warning, warning, result->warnings)
            console_print(run->console, result->arena, warning->kind, warning->text);
        if (result->status == STATUS_USAGE && !run->writer->table_arena)
            return error_set(error, STATUS_USAGE, "%s", result->failure);
        if (result->status == STATUS_OK)
            result_print(batch, path, result);
        else
            failure_say(batch, path, result);
    }
    return STATUS_OK;
}

Status query_each(Run *run, const char *sql, Error *error) {
    size_t count = run->report->shared.load.path_count,
           all_cores = run->report->shared.load.read.jobs ? run->report->shared.load.read.jobs : os_core_count(),
           cores = MIN(all_cores, count);
    Batch *batch = ARENA_NEW(run->arena, Batch);
    batch->run = run;
    batch->sql = sql;
    batch->arenas = ARENA_ARRAY(run->arena, Arena *, cores);
    batch->jobs = (unsigned)(all_cores / cores);
    batch->most_rows = run->report->shared.limit ? run->report->shared.limit : SIZE_MAX;
    run->writer->out->width = 0;
    Status status = STATUS_OK;
    for (; batch->next < count && status == STATUS_OK && run->writer->row_count < batch->most_rows;
         batch->first = batch->next) {
        Arena *round = arena_new(run->arena);
        for (size_t core = 0; core < cores; core++) batch->arenas[core] = arena_new(round);
        batch->end = MIN(count, batch->first + ROUND_TRACES);
        batch->held_bytes = 0;
        pipeline_each(round, (unsigned)cores, cores, core_work, batch);
        batch->next = MIN(batch->next, batch->end);
        status = round_print(batch, error);
        arena_free(round);
        console_show_progress(run->console, "querying", batch->next, count);
    }
    if (status == STATUS_OK && !run->writer->table_arena && run->writer->format == FORMAT_JSON)
        table_writer_begin(run->writer, "rows", NULL, 0);
    if (run->writer->table_arena) table_writer_end(run->writer);
    if (batch->failures)
        error_set(&run->report->verdict, STATUS_INPUT, "%zu of %zu traces could not be queried", batch->failures,
                  count);
    return status;
}
