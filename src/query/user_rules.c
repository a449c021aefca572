#include "query/user_rules.h"

#include "analysis/tally.h"
#include "base/folder.h"
#include "base/units.h"
#include "diagnosis/advice.h"
#include "query/query.h"

enum { MOST_FINDINGS = 1000, MOST_FILE_BYTES = 1 << 20 };

/* Rows wait here until all statements have run, since those may read `finding` themselves. */
typedef struct {
    Arena *arena;
    Error problem;
    VEC(uint32_t) columns; /* of `finding`, for those of the statement under way */
    VEC(Value *) rows;     /* a value for each column of `finding` */
    size_t statements;
} RuleResults;

static const TableDecl *const FINDING = &table_decls[TABLE_FINDING];

static void statement_begin(void *context, const ResultColumn *columns, size_t count) {
    RuleResults *results = context;
    bool has_message = false;
    results->statements++;
    results->columns.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t column = *VEC_ADD(results->arena, &results->columns) = table_find_column(FINDING, columns[i].name);
        has_message |= strcmp(columns[i].name, "message") == 0;
        if (results->problem.status == STATUS_OK &&
            (column == NONE || !FINDING->columns[column].help || pattern_matches("rank,command", columns[i].name)))
            error_set(
                &results->problem, STATUS_USAGE,
                "statement %zu gives `%s`, which is no column that a rule can set; name it with AS, as in docs/findings.md",
                results->statements, columns[i].name);
    }
    if (!has_message && results->problem.status == STATUS_OK)
        error_set(&results->problem, STATUS_USAGE, "statement %zu gives no column `message`", results->statements);
}

static bool row_take(void *context, const Value *values) {
    RuleResults *results = context;
    if (results->rows.count == MOST_FINDINGS && results->problem.status == STATUS_OK)
        error_set(&results->problem, STATUS_USAGE, "the rules give more than %d findings; add a WHERE or a LIMIT",
                  MOST_FINDINGS);
    if (results->problem.status != STATUS_OK) return false;
    Value *row = *VEC_ADD(results->arena, &results->rows) = ARENA_ARRAY(results->arena, Value, FINDING->column_count);
    for (size_t i = 0; i < results->columns.count; i++)
        row[results->columns.at[i]] =
            values[i].kind == VALUE_TEXT ? value_text(arena_copy(results->arena, bytes_of(values[i].text))) : values[i];
    return true;
}

/* Returns what the value should have been, or NULL if it is stored. */
static const char *cell_set(Trace *trace, Arena *arena, uint32_t column, uint32_t row, Value value) {
    const ColumnDecl *decl = &FINDING->columns[column];
    void *cells = table_cells(&trace->finding.table, column);
    double number = value.kind == VALUE_INT || value.kind == VALUE_REAL ? value_number(value) : NAN;
    if (decl->store == STORE_STR) {
        if (value.kind != VALUE_TEXT) return "text";
        ((Str *)cells)[row] = trace_intern(trace, value.text);
    } else if (decl->store == STORE_ENUM) {
        Text labels = {.arena = arena};
        for (uint8_t i = 0; decl->labels[i] && strcmp(decl->labels[i], "loss") != 0; i++) {
            if (value.kind == VALUE_TEXT && strcmp(value.text, decl->labels[i]) == 0)
                return ((uint8_t *)cells)[row] = i, NULL;
            text_addf(&labels, "%s%s", i ? ", " : "one of ", decl->labels[i]);
        }
        return text_string(&labels);
    } else if (decl->store == STORE_F64) {
        if (!(number >= 0)) return "a share from 0 to 1";
        ((double *)cells)[row] = fmin(number, 1);
    } else if (decl->store == STORE_I64) {
        if (!(fabs(number) <= (double)TS_LIMIT) || (decl->unit == UNIT_DUR && number < 0))
            return "a number of nanoseconds";
        ((int64_t *)cells)[row] = value.kind == VALUE_INT ? value.integer : llround(number);
    } else {
        if (!(number >= 0 &&
              number < (decl->store == STORE_REF ? trace_table(trace, (TableId)decl->target)->count : INT32_MAX)))
            return decl->store == STORE_REF ? text_format(arena, "a row of `%s`", table_decls[decl->target].name)
                                            : "a number";
        ((uint32_t *)cells)[row] = (uint32_t)number;
    }
    return NULL;
}

static Status finding_store(Trace *trace, Arena *arena, const Value *values, Str usual_rule, Error *error) {
    FindingTable *rows = &trace->finding;
    uint32_t row = finding_add(rows);
    rows->rule[row] = usual_rule;
    rows->severity[row] = SEVERITY_WARNING;
    for (uint32_t column = 0; column < FINDING->column_count; column++) {
        const char *wanted =
            values[column].kind == VALUE_NULL ? NULL : cell_set(trace, arena, column, row, values[column]);
        if (wanted)
            return error_set(error, STATUS_USAGE, "a finding's `%s` must be %s", FINDING->columns[column].name, wanted);
    }
    if (!rows->message[row]) return error_set(error, STATUS_USAGE, "a finding's `message` is NULL or empty");
    int64_t run_dur = span_dur(scope_span(trace));
    if (isnan(rows->share[row]) && rows->stake_dur[row] != NULL_INT && run_dur > 0)
        rows->share[row] = fmin(ratio_of(rows->stake_dur[row], run_dur), 1);
    if (!rows->advice[row]) rows->advice[row] = trace_intern(trace, advice_for_cause(rows->cause[row]));
    rows->rank_dur[row] =
        int_or(rows->stake_dur[row], isnan(rows->share[row]) ? 0 : (int64_t)(rows->share[row] * (double)run_dur));
    rows->first_option[row] = rows->end_option[row] = 0;
    return STATUS_OK;
}

static Status rules_run(Loader *loader, Arena *arena, const char *path, Error *error) {
    Trace *trace = loader->trace;
    FileStamp stamp;
    if (!file_stamp(path, &stamp)) return error_set(error, STATUS_USAGE, "there is no such file");
    if (stamp.size_bytes > MOST_FILE_BYTES)
        return error_set(error, STATUS_USAGE, "is larger than %s", label_bytes(MOST_FILE_BYTES).text);
    Text sql = {.arena = arena};
    text_add_file(&sql, file_read(arena, path));
    if (strlen(text_string(&sql)) != sql.size) return error_set(error, STATUS_USAGE, "is not text");
    RuleResults results = {arena};
    Query *query = query_new(arena, loader);
    query_confine(query, NULL, NULL);
    Status status = query_run(query, text_string(&sql), &(QuerySink){&results, statement_begin, row_take}, error);
    if (status == STATUS_OK && results.problem.status != STATUS_OK) status = (*error = results.problem).status;
    if (status == STATUS_OK && results.statements == 0)
        status = error_set(error, STATUS_USAGE, "has no SELECT statement");
    if (status == STATUS_OK) status = loader_require(loader, PART(FINDING), error);
    const char *name = text_file_name(path);
    Str usual_rule = strings_add(&trace->strings, (Bytes){(const uint8_t *)name, strcspn(name, ".")});
    for (size_t i = 0; i < results.rows.count && status == STATUS_OK; i++)
        status = finding_store(trace, arena, results.rows.at[i], usual_rule, error);
    if (status != STATUS_OK) return status;
    FindingTable *rows = &trace->finding;
    if (results.rows.count > 0)
        trace_reorder(trace, TABLE_FINDING, order_descending(arena, rows->rank_dur, rows->table.count).at, 0);
    for (uint32_t row = 0; row < rows->table.count; row++) rows->rank[row] = row + 1;
    return STATUS_OK;
}

Status user_rules_apply(Loader *loader, Error *error) {
    const char *path = loader->request.rules_path;
    if (!path) return STATUS_OK;
    Arena *arena = arena_new(loader->trace->arena);
    Status status = rules_run(loader, arena, path, error);
    if (status == STATUS_USAGE) error_name(error, path);
    arena_free(arena);
    return status;
}
