/* The traces go in rounds. Each core takes one after another until enough rows are held, and those are then printed in
 * the order of the inputs, so that neither a large trace holds up the cores nor many add up in memory. */
#include "cli/commands/query_each.h"

#include "base/pipeline.h"
#include "base/system.h"
#include "query/query.h"

enum { ROUND_TRACES = 512, ROUND_BYTES = 16 << 20 };

typedef struct {
    Arena *arena;
    Text said; /* warnings */
    Status status;
    const char *failure;
    size_t result_count, most_rows;
    VEC(ResultColumn) columns; /* after `trace` */
    VEC(Value) values;         /* a text is an offset into `texts` */
    Text texts;
} Answer;

typedef struct {
    Run *run;
    const char *sql;
    Arena **arenas; /* by core */
    unsigned jobs;  /* for each trace */
    size_t first, end;
    atomic_size_t next, held_bytes;
    Answer answers[ROUND_TRACES];
    size_t failures;
} Survey;

static void on_begin(void *context, const ResultColumn *columns, size_t count) {
    Answer *answer = context;
    if (answer->result_count++ > 0) return;
    *VEC_ADD(answer->arena, &answer->columns) = (ResultColumn){"trace", .heading = "trace"};
    for (size_t i = 0; i < count; i++) {
        const char *name = arena_copy(answer->arena, bytes_of(columns[i].name));
        *VEC_ADD(answer->arena, &answer->columns) = (ResultColumn){name, .heading = name};
    }
}

static bool on_row(void *context, const Value *values) {
    Answer *answer = context;
    for (size_t i = 0; i + 1 < answer->columns.count && answer->result_count == 1; i++) {
        Value *kept = VEC_ADD(answer->arena, &answer->values);
        *kept = values[i];
        if (kept->kind < VALUE_TEXT) continue;
        kept->integer = (int64_t)answer->texts.size;
        text_add_bytes(&answer->texts, (Bytes){(const uint8_t *)values[i].text, values[i].size});
        text_add_char(&answer->texts, '\0');
    }
    return answer->result_count == 1 && --answer->most_rows > 0;
}

typedef struct {
    const Survey *survey;
    size_t index;
    Run run;
    Error error;
} Asking;

static Status trace_ask(void *argument) {
    Asking *asking = argument;
    const Run *whole = asking->survey->run;
    Answer *answer = (Answer *)&asking->survey->answers[asking->index - asking->survey->first];
    Run one;
    Status status =
        run_load_one(&asking->run, &whole->options.load.paths[asking->index], whole->parts, &one, &asking->error);
    if (status != STATUS_OK) return status;
    Query *query = query_new(one.arena, one.loader);
    status = query_run(query, asking->survey->sql, &(QuerySink){answer, on_begin, on_row}, &asking->error);
    if (status == STATUS_USAGE && query_failed_on_data(query)) return STATUS_INPUT;
    if (status == STATUS_OK && answer->result_count != 1)
        return error_set(&asking->error, STATUS_USAGE, "SQL: with --each, exactly one statement must give rows");
    return status;
}

static void core_work(void *context, size_t core) {
    Survey *survey = context;
    Arena *arena = survey->arenas[core];
    for (size_t index; survey->held_bytes < ROUND_BYTES && (index = survey->next++) < survey->end;) {
        Answer *answer = &survey->answers[index - survey->first];
        *answer = (Answer){arena, {arena}, .most_rows = survey->run->context.limit, .texts.arena = arena};
        Asking asking = {survey, index, *survey->run};
        asking.run.arena = arena_new(arena);
        asking.run.console = &(Console){.held = &answer->said};
        asking.run.out = &(Output){0};
        asking.run.options.load.read.jobs = survey->jobs;
        asking.run.options.load.read.progress = (Progress){0};
        answer->status = guard_call(&asking.error, trace_ask, &asking);
        arena_free(asking.run.arena);
        if (answer->status != STATUS_OK) answer->failure = arena_copy(arena, bytes_of(asking.error.message));
        survey->held_bytes += answer->values.count * sizeof(Value) + answer->texts.size;
    }
}

/* The first answer gives the columns. */
static void answer_print(Survey *survey, const char *path, Answer *answer) {
    Run *run = survey->run;
    Output *out = run->out;
    size_t count = answer->columns.count;
    if (!out->table_arena) {
        ResultColumn *columns = ARENA_ARRAY(run->arena, ResultColumn, count);
        for (size_t i = 0; i < count; i++)
            columns[i].name = columns[i].heading = arena_copy(run->arena, bytes_of(answer->columns.at[i].name));
        output_table_begin(out, "rows", columns, count);
    }
    Text name = {answer->arena};
    text_add_utf8(&name, bytes_of(path));
    Value *row = ARENA_ARRAY(answer->arena, Value, count);
    row[0] = value_text(text_string(&name));
    for (size_t at = 0; at < answer->values.count && out->row_count < run->context.limit; output_row(out, row))
        for (size_t i = 1; i < count; i++) {
            row[i] = answer->values.at[at++];
            if (row[i].kind >= VALUE_TEXT) row[i].text = answer->texts.at + row[i].integer;
        }
}

static void failure_say(Survey *survey, const char *path, const Answer *answer) {
    Error error;
    error_set(&error, answer->status, "%s", answer->failure);
    error_name(&error, path);
    console_print(survey->run->console, answer->arena, NULL, error.message);
    survey->failures++;
}

/* SQL that is wrong for the first trace that loads is taken to be wrong for all. */
static Status round_print(Survey *survey, Error *error) {
    Run *run = survey->run;
    for (size_t index = survey->first; index < survey->next; index++) {
        Answer *answer = &survey->answers[index - survey->first];
        const char *path = run->options.load.paths[index];
        console_print_held(run->console, &answer->said);
        if (answer->status == STATUS_USAGE && !run->out->table_arena)
            return error_set(error, STATUS_USAGE, "%s", answer->failure);
        if (answer->status == STATUS_OK)
            answer_print(survey, path, answer);
        else
            failure_say(survey, path, answer);
    }
    return STATUS_OK;
}

Status query_each(Run *run, const char *sql, Error *error) {
    size_t count = run->options.load.path_count,
           all_cores = run->options.load.read.jobs ? run->options.load.read.jobs : system_core_count(),
           cores = MIN(all_cores, count);
    Survey *survey = ARENA_NEW(run->arena, Survey);
    survey->run = run;
    survey->sql = sql;
    survey->arenas = ARENA_ARRAY(run->arena, Arena *, cores);
    survey->jobs = (unsigned)(all_cores / cores);
    run->out->null_text = "NULL";
    run->out->width = 0;
    Status status = STATUS_OK;
    for (; survey->next < count && status == STATUS_OK && run->out->row_count < run->context.limit;
         survey->first = survey->next) {
        Arena *round = arena_new(run->arena);
        for (size_t core = 0; core < cores; core++) survey->arenas[core] = arena_new(round);
        survey->end = MIN(count, survey->first + ROUND_TRACES);
        survey->held_bytes = 0;
        pipeline_each(round, (unsigned)cores, cores, core_work, survey);
        survey->next = MIN(survey->next, survey->end);
        status = round_print(survey, error);
        arena_free(round);
        console_show_progress(run->console, "querying", survey->next, count);
    }
    if (status == STATUS_OK && !run->out->table_arena && run->out->format == FORMAT_JSON)
        output_table_begin(run->out, "rows", NULL, 0);
    if (run->out->table_arena) output_table_end(run->out);
    if (survey->failures)
        error_set(&run->verdict, STATUS_INPUT, "%zu of %zu traces could not be queried", survey->failures, count);
    return status;
}
