#include "query/query.h"

#include <strings.h>

#include "base/spelling.h"
#include "query/functions.h"
#include "query/session.h"

/* SQLite tells of each function as it prepares a statement. Tables note themselves, as they are planned. */
static int note_use(void *self, int action, const char *first, const char *second, const char *schema,
                    const char *view) {
    (void)schema, (void)view;
    Query *query = self;
    for (TableId id = 0; action == SQLITE_READ && id < TABLE_COUNT; id++)
        if (strcasecmp(first, table_decls[id].name) == 0)
            query->reads_names |=
                (table_decls[id].part & (PART(STACKS) | PART(WHY) | PARTS_DERIVED)) || strcmp(second, "stack_id") == 0;
    for (size_t i = 0; action == SQLITE_FUNCTION && i < sql_function_count; i++)
        if (strcasecmp(second, sql_functions[i].name) == 0)
            query->wanted |= sql_functions[i].needs, query->reads_names |= (sql_functions[i].needs & PART(STACKS)) != 0;
    if (action == SQLITE_PRAGMA && !query->loader) return SQLITE_IGNORE; /* some take effect as they are prepared */
    return query->only_reads && (action == SQLITE_PRAGMA || action == SQLITE_ATTACH) ? SQLITE_DENY : SQLITE_OK;
}

static Status progress_tell(void *query) {
    progress_report(&((const Query *)query)->loader->request.read.progress, "querying", 0, 0);
    return STATUS_OK;
}

static int note_progress(void *self) {
    Query *query = self;
    return session_guard(query, progress_tell, query) != SQLITE_OK ||
           (query->is_over && query->is_over(query->context));
}

static void close_db(void *db) { sqlite3_close(db); }
static void close_statement(void *statement) { sqlite3_finalize(statement); }

Query *query_new(Arena *arena, Loader *loader) {
    enum { STEPS_BETWEEN_REPORTS = 100000 };
    Query *query = ARENA_NEW(arena, Query);
    *query =
        (Query){arena, loader, loader ? loader->trace : trace_new(arena), .payload_event = NONE, .text.arena = arena};
    payload_init(&query->payload, arena);
    void **handle = arena_defer(arena, close_db);
    int result = sqlite3_open_v2("", &query->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    *handle = query->db;
    if (result != SQLITE_OK || tables_register(query) != SQLITE_OK || overlapping_register(query) != SQLITE_OK ||
        functions_register(query) != SQLITE_OK)
        guard_raise_exhausted();
    sqlite3_limit(query->db, SQLITE_LIMIT_ATTACHED, 0); /* a query reads the trace, and touches no other file */
    sqlite3_set_authorizer(query->db, note_use, query);
    if (loader) sqlite3_progress_handler(query->db, STEPS_BETWEEN_REPORTS, note_progress, query);
    return query;
}

void query_follow_loader(Query *query) {
    query->trace = query->loader->trace;
    query->trace_number++;
    query->payload_event = NONE;
}

QueryNeeds query_needs(Arena *scratch, const char *sql) {
    Arena *arena = arena_new(scratch);
    Query *query = query_new(arena, NULL);
    bool is_known = true;
    for (sqlite3_stmt *statement;
         *sql && (is_known = sqlite3_prepare_v2(query->db, sql, -1, &statement, &sql) == SQLITE_OK);)
        sqlite3_finalize(statement);
    QueryNeeds needs = {query->wanted, query->reads_names || !is_known};
    arena_free(arena);
    return needs;
}

/* The table or column that the user may have meant. */
static const char *name_like(const char *message) {
    bool table = text_starts_with(message, "no such table: ");
    if (!table && !text_starts_with(message, "no such column: ")) return NULL;
    const char *typed = strchr(message, ':') + 2, *dot = strrchr(typed, '.');
    Spelling spelling = spelling_new(dot ? dot + 1 : typed);
    for (const TableDecl *decl = table_decls; decl < table_decls + TABLE_COUNT; decl++) {
        if (decl->help && table) spelling_offer(&spelling, decl->name);
        for (uint32_t i = 0; decl->help && !table && i < decl->column_count; i++)
            if (decl->columns[i].help) spelling_offer(&spelling, decl->columns[i].name);
    }
    return spelling.best && strcasecmp(spelling.best, spelling.typed) != 0 ? spelling.best : NULL;
}

static Status fail_statement(const Query *query, Error *error) {
    if (query->raised.status != STATUS_OK) return error_set(error, query->raised.status, "%s", query->raised.message);
    const char *message = sqlite3_errmsg(query->db), *meant = name_like(message);
    int code = sqlite3_errcode(query->db);
    bool is_of_disk = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    Status status = code == SQLITE_NOMEM ? STATUS_MEMORY : is_of_disk ? STATUS_OUTPUT : STATUS_USAGE;
    if (meant) return error_set(error, status, "SQL: %s; did you mean '%s'?", message, meant);
    return error_set(error, status, "SQL: %s%s", message,
                     is_of_disk                              ? "; set TMPDIR to a folder with room"
                     : text_starts_with(message, "no such ") ? "; `weft tables` lists what there is"
                                                             : "");
}

/* Prepares it again once its tables are built, since the plan depends on their sizes. */
static Status statement_prepare(Query *query, const char **sql, void **handle, Error *error) {
    for (;;) {
        sqlite3_stmt *statement;
        const char *rest;
        query->wanted = 0;
        query->has_stepped = false;
        if (sqlite3_prepare_v2(query->db, *sql, -1, &statement, &rest) != SQLITE_OK)
            return fail_statement(query, error);
        if (!(query->wanted & ~query->trace->built)) {
            *handle = statement;
            *sql = rest;
            return STATUS_OK;
        }
        sqlite3_finalize(statement);
        Status status = loader_require(query->loader, query->wanted, error);
        if (status != STATUS_OK) return status;
    }
}

static Value value_of_column(sqlite3_stmt *statement, int column, Text *hex) {
    sqlite3_value *value = sqlite3_column_value(statement, column); /* which no other thread uses */
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL) return value_null();
    if (type == SQLITE_INTEGER) return (Value){VALUE_INT, .integer = sqlite3_value_int64(value)};
    if (type == SQLITE_FLOAT) return value_real(sqlite3_value_double(value));
    const void *at = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    Bytes bytes = {at, (size_t)sqlite3_value_bytes(value)};
    if (!at && (type == SQLITE_TEXT || bytes.size > 0)) guard_raise_exhausted();
    if (type == SQLITE_TEXT) return value_of_bytes(bytes);
    hex->size = 0;
    text_add_hex(hex, bytes);
    return value_text(text_string(hex));
}

/* The sink hears of a result only once its first step has worked, so that most errors come with no output. */
static Status statement_run(Query *query, Arena *arena, sqlite3_stmt *statement, const QuerySink *sink, Error *error) {
    query->has_stepped = true;
    int result = sqlite3_step(statement), count = sqlite3_column_count(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE) return fail_statement(query, error);
    if (count == 0) return STATUS_OK;
    ResultColumn *columns = ARENA_ARRAY(arena, ResultColumn, (size_t)count);
    Value *values = ARENA_ARRAY(arena, Value, (size_t)count);
    Text *buffers = ARENA_ARRAY(arena, Text, (size_t)count);
    for (int i = 0; i < count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        if (!name) guard_raise_exhausted();
        columns[i].name = columns[i].heading = arena_copy(arena, bytes_of(name));
        const char *type = sqlite3_column_decltype(statement, i);
        columns[i].kind = !type                           ? VALUE_NULL
                          : strcasecmp(type, "text") == 0 ? VALUE_TEXT
                          : strcasecmp(type, "real") == 0 ? VALUE_REAL
                                                          : VALUE_INT;
        buffers[i].arena = arena;
    }
    sink->begin(sink->context, columns, (size_t)count);
    while (result == SQLITE_ROW) {
        for (int i = 0; i < count; i++) values[i] = value_of_column(statement, i, &buffers[i]);
        result = sink->row(sink->context, values) ? sqlite3_step(statement) : SQLITE_DONE;
    }
    if (sink->end) sink->end(sink->context);
    return result == SQLITE_DONE ? STATUS_OK : fail_statement(query, error);
}

Status query_run(Query *query, const char *sql, const QuerySink *sink, Error *error) {
    Status status = STATUS_OK;
    while (*sql && status == STATUS_OK) {
        Arena *arena = arena_new(query->arena);
        void **statement = arena_defer(arena, close_statement);
        query->raised.status = STATUS_OK;
        status = statement_prepare(query, &sql, statement, error);
        if (status == STATUS_OK && *statement && query->only_reads && !sqlite3_stmt_readonly(*statement))
            status = error_set(error, STATUS_USAGE, "SQL: only SELECT may be run here; WITH stands in for a view");
        query->has_written |= *statement && !sqlite3_stmt_readonly(*statement);
        query->sink = sink;
        query->has_advised = false;
        if (status == STATUS_OK && *statement) status = statement_run(query, arena, *statement, sink, error);
        query->sink = NULL;
        arena_free(arena);
    }
    return status;
}

static Status number_take(Query *query, sqlite3_stmt *statement, double *number, Error *error) {
    int result = sqlite3_step(statement), type = result == SQLITE_ROW ? sqlite3_column_type(statement, 0) : SQLITE_NULL;
    *number = type == SQLITE_NULL ? NAN : sqlite3_column_double(statement, 0);
    if (result == SQLITE_ROW) result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE) return fail_statement(query, error);
    if (result == SQLITE_ROW)
        return error_set(error, STATUS_USAGE, "SQL: it gives several rows, and must give one number");
    return type == SQLITE_TEXT || type == SQLITE_BLOB || isinf(*number)
               ? error_set(error, STATUS_USAGE, "SQL: what it gives is not a number")
               : STATUS_OK;
}

Status query_number(Query *query, const char *sql, double *number, Error *error) {
    Arena *arena = arena_new(query->arena);
    void **statement = arena_defer(arena, close_statement), **next = arena_defer(arena, close_statement);
    query->raised.status = STATUS_OK;
    query->sink = NULL;
    query->only_reads = true;
    Status status = statement_prepare(query, &sql, statement, error);
    bool is_alone = status == STATUS_OK && statement_prepare(query, &sql, next, error) == STATUS_OK && !*next;
    if (status == STATUS_OK &&
        (!is_alone || !*statement || !sqlite3_stmt_readonly(*statement) || sqlite3_column_count(*statement) != 1))
        status = error_set(error, STATUS_USAGE, "SQL: it must be one SELECT, of one column");
    if (status == STATUS_OK) status = number_take(query, *statement, number, error);
    query->only_reads = false;
    arena_free(arena);
    return status;
}

void query_confine(Query *query, bool (*is_over)(void *context), void *context) {
    enum { MOST_VALUE_BYTES = 16 << 20 };
    query->only_reads = true;
    query->is_over = is_over;
    query->context = context;
    sqlite3_limit(query->db, SQLITE_LIMIT_LENGTH, MOST_VALUE_BYTES);
    sqlite3_progress_handler(query->db, QUERY_STEPS_BETWEEN_CHECKS, note_progress, query);
}

bool query_failed_on_data(const Query *query) { return query->has_stepped; }

void query_interrupt(Query *query) { sqlite3_interrupt(query->db); }

bool query_is_complete(const char *sql) { return sqlite3_complete(sql); }
