/* The table function overlapping(table, ts, dur). */
#include <strings.h>

#include "query/interval_index.h"
#include "query/session.h"

enum { FIRST_ARGUMENT = 4, ARGUMENT_COUNT = 3 };

#define USAGE \
    "SQL: overlapping takes the name of one of Weft's own tables that has ts and dur, and two whole numbers, as in overlapping('slice', a.ts, a.dur)"

typedef struct {
    sqlite3_vtab base;
    Query *query;
    Arena *arena; /* of the indexes */
    Parts built;  /* when they were made */
    unsigned trace_number;
    IntervalIndex *indexes[TABLE_COUNT];
} OverlapTable;

typedef struct {
    sqlite3_vtab_cursor base;
    const IntervalIndex *index;
    TableId table;
    Span span;
    uint32_t place;
} OverlapCursor;

static bool table_is_named(TableId id, const char *name) {
    return table_decls[id].help && strcasecmp(name, table_decls[id].name) == 0;
}

/* Returns TABLE_COUNT unless the value names a table of spans. */
static TableId table_of_value(sqlite3_value *value) {
    const char *name = sqlite3_value_type(value) == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
    for (TableId id = 0; name && id < TABLE_COUNT; id++)
        if (table_is_named(id, name) && !(table_decls[id].part & PART(INTERVALS)) &&
            table_find_column(&table_decls[id], "ts") != NONE && table_find_column(&table_decls[id], "dur") != NONE)
            return id;
    return TABLE_COUNT;
}

static int overlap_connect(sqlite3 *db, void *table, UNUSED int count, UNUSED const char *const *arguments,
                           sqlite3_vtab **vtab, UNUSED char **message) {
    int result = sqlite3_declare_vtab(db, "CREATE TABLE x(id integer, ts integer, dur integer, overlap_dur integer, "
                                          "table_name hidden, span_ts hidden, span_dur hidden)");
    *(*vtab = table) = (sqlite3_vtab){0};
    return result == SQLITE_OK ? sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS) : result;
}

static int overlap_disconnect(UNUSED sqlite3_vtab *vtab) { return SQLITE_OK; }

/* `idxNum` is 1 more than the table, or 0 if an argument is wrong. SQLite also asks for a plan of each side of an OR
 * alone, so one that is missing fails only once it is run. */
static int overlap_plan(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    int places[ARGUMENT_COUNT] = {-1, -1, -1};
    bool has_unusable = false;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *condition = &info->aConstraint[i];
        if (condition->iColumn < FIRST_ARGUMENT || condition->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
        if (condition->usable) places[condition->iColumn - FIRST_ARGUMENT] = i;
        has_unusable |= !condition->usable;
    }
    info->estimatedCost = 1e99;
    if (MIN(places[0], MIN(places[1], places[2])) < 0) return has_unusable ? SQLITE_CONSTRAINT : SQLITE_OK;
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        info->aConstraintUsage[places[i]] = (struct sqlite3_index_constraint_usage){i + 1, true};
    sqlite3_value *name = NULL;
    TableId id = sqlite3_vtab_rhs_value(info, places[0], &name) == SQLITE_OK ? table_of_value(name) : TABLE_COUNT;
    if (id != TABLE_COUNT) ((OverlapTable *)vtab)->query->wanted |= table_decls[id].part;
    info->idxNum = id == TABLE_COUNT ? 0 : (int)id + 1;
    info->estimatedRows = 10;
    info->estimatedCost = 10;
    return SQLITE_OK;
}

static int overlap_open(UNUSED sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
    *cursor = sqlite3_malloc(sizeof(OverlapCursor));
    if (*cursor) memset(*cursor, 0, sizeof(OverlapCursor));
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int overlap_close(sqlite3_vtab_cursor *cursor) {
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static Status index_find(void *argument) {
    OverlapCursor *cursor = argument;
    OverlapTable *self = (OverlapTable *)cursor->base.pVtab;
    const Trace *trace = self->query->trace;
    if (cursor->table == TABLE_COUNT) guard_raise(STATUS_USAGE, USAGE);
    if (!self->arena || self->built != trace->built || self->trace_number != self->query->trace_number) {
        arena_free(self->arena);
        *self = (OverlapTable){self->base, self->query, .built = trace->built, self->query->trace_number};
        self->arena = arena_new(self->query->arena);
    }
    if (!self->indexes[cursor->table]) {
        IntervalIndex *index = ARENA_NEW(self->arena, IntervalIndex);
        *index = interval_index_new(self->arena, trace, trace_table(trace, cursor->table));
        self->indexes[cursor->table] = index;
    }
    cursor->index = self->indexes[cursor->table];
    return STATUS_OK;
}

/* A number such as 1e9 serves if it is whole. Returns false for text or a fraction, and gives NULL_INT for NULL. */
static bool time_take(sqlite3_value *value, int64_t *ns) {
    int type = sqlite3_value_numeric_type(value);
    *ns = type == SQLITE_NULL ? NULL_INT : MAX(MIN(sqlite3_value_int64(value), TS_LIMIT), -TS_LIMIT);
    return type == SQLITE_NULL || type == SQLITE_INTEGER ||
           (type == SQLITE_FLOAT && sqlite3_value_double(value) == floor(sqlite3_value_double(value)));
}

static int overlap_filter(sqlite3_vtab_cursor *base, int table_plus_1, UNUSED const char *plan, UNUSED int count,
                          sqlite3_value **values) {
    OverlapCursor *cursor = (OverlapCursor *)base;
    int64_t ts = 0, dur = 0;
    bool is_valid = table_plus_1 > 0 && time_take(values[1], &ts) && time_take(values[2], &dur);
    cursor->table = is_valid ? (TableId)(table_plus_1 - 1) : TABLE_COUNT;
    int result =
        is_valid && cursor->index ? SQLITE_OK : session_guard(((OverlapTable *)base->pVtab)->query, index_find, cursor);
    cursor->span = (Span){ts, ts + dur};
    cursor->place = result != SQLITE_OK || ts == NULL_INT || dur == NULL_INT
                        ? NONE
                        : interval_index_next(cursor->index, 0, cursor->span);
    return result;
}

static int overlap_next(sqlite3_vtab_cursor *base) {
    OverlapCursor *cursor = (OverlapCursor *)base;
    cursor->place = interval_index_next(cursor->index, cursor->place + 1, cursor->span);
    return SQLITE_OK;
}

static int overlap_at_end(sqlite3_vtab_cursor *base) { return ((OverlapCursor *)base)->place == NONE; }

static int overlap_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
    const OverlapCursor *cursor = (const OverlapCursor *)base;
    *id = cursor->index->rows ? cursor->index->rows[cursor->place] : cursor->place;
    return SQLITE_OK;
}

static int overlap_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
    const OverlapCursor *cursor = (const OverlapCursor *)base;
    Span own = {cursor->index->starts[cursor->place], cursor->index->ends[0][cursor->place]};
    sqlite3_int64 id;
    overlap_row_id(base, &id);
    const int64_t numbers[] = {id,
                               own.start_ts,
                               own.end_ts - own.start_ts,
                               span_dur(span_clip(own, cursor->span)),
                               0,
                               cursor->span.start_ts,
                               cursor->span.end_ts - cursor->span.start_ts};
    session_result(context,
                   column == FIRST_ARGUMENT ? value_text(table_decls[cursor->table].name) : value_int(numbers[column]),
                   true);
    return SQLITE_OK;
}

int overlapping_register(Query *query) {
    static const sqlite3_module module = {.xConnect = overlap_connect,
                                          .xBestIndex = overlap_plan,
                                          .xDisconnect = overlap_disconnect,
                                          .xOpen = overlap_open,
                                          .xClose = overlap_close,
                                          .xFilter = overlap_filter,
                                          .xNext = overlap_next,
                                          .xEof = overlap_at_end,
                                          .xColumn = overlap_column,
                                          .xRowid = overlap_row_id};
    OverlapTable *table = ARENA_NEW(query->arena, OverlapTable);
    table->query = query;
    return sqlite3_create_module(query->db, "overlapping", &module, table);
}
