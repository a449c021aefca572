/* Each table as an SQLite virtual table. Conditions are handed to a Scan, and SQLite still checks them, so a scan may
 * return too much where a value is of an odd type, but never too little. */
#include <strings.h>

#include "analysis/sched/core_counters.h"
#include "analysis/why/why.h"
#include "query/scan.h"
#include "query/session.h"

enum { MOST_CONDITIONS = 12, MOST_COLUMNS = 64 };

/* One for each table, for the life of the session. */
typedef struct {
    sqlite3_vtab base;
    Query *query;
    TableId id;
    uint8_t columns[MOST_COLUMNS]; /* from SQLite's numbers to the table's, which count hidden ones too */
    int parameter_column;          /* SQLite's number for a table function's argument, which follows the rest */
    Arena *arena;                  /* of the scanners */
    Map scanner_indexes;           /* by argument; a plain table has one, under 0 */
    VEC(Scanner *) scanners;
    Explainer *explainer; /* in the same arena, or NULL */
    Parts built;          /* when they were made */
} VirtualTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Scan scan;
    uint32_t row;
    int64_t argument;
} VirtualCursor;

static const Table *intervals_make(VirtualTable *self, int64_t interval_ns) {
    if (interval_ns <= 0)
        guard_raise(STATUS_USAGE,
                    text_format(self->arena, "SQL: the interval of %s must be a whole number of nanoseconds above 0",
                                table_decls[self->id].name));
    Inquiry inquiry = inquiry_new(self->arena, self->query->trace);
    inquiry.interval_ns = interval_ns;
    return (self->id == TABLE_CORE_INTERVAL ? cores_tabulate : core_counters_tabulate)(&inquiry);
}

/* It is empty for an id that no slice has. */
static const Table *why_make(VirtualTable *self, int64_t slice) {
    Trace *trace = self->query->loader->trace;
    if (!self->explainer) self->explainer = explainer_new(self->arena, trace);
    return why_tabulate(self->explainer, self->arena, &trace->strings,
                        slice >= 0 && slice < trace->slice.table.count ? (uint32_t)slice : NONE);
}

/* The tables that are functions of a number. */
static const struct {
    const Table *(*make)(VirtualTable *self, int64_t argument);
    const char *parameter, *needs, *example;
    double guessed_rows;
} makers[TABLE_COUNT] = {
    [TABLE_CORE_INTERVAL] = {intervals_make, "interval_ns", "an interval in nanoseconds", "50000000", 1e6},
    [TABLE_CORE_COUNTER] = {intervals_make, "interval_ns", "an interval in nanoseconds", "50000000", 1e6},
    [TABLE_WHY] = {why_make, "slice_id", "the id of a slice", "42", 10}};

static uint32_t time_column(const VirtualTable *self) {
    return makers[self->id].make ? table_find_column(&table_decls[self->id], "ts")
                                 : self->query->trace->by_time[self->id] - 1;
}

typedef enum { ACCESS_NONE, ACCESS_ROWS, ACCESS_TIMES, ACCESS_MATCH } Access;

static Access access_of(const VirtualTable *self, int sql_column) {
    if (sql_column < 0) return ACCESS_ROWS;
    if (sql_column == self->parameter_column) return ACCESS_NONE;
    uint32_t column = self->columns[sql_column];
    Store store = table_decls[self->id].columns[column].store;
    if (time_column(self) == column) return ACCESS_TIMES;
    return store == STORE_ROW ? ACCESS_ROWS : store == STORE_F64 ? ACCESS_NONE : ACCESS_MATCH;
}

static const ColumnDecl *decl_of(const VirtualTable *self, uint32_t column) {
    const Trace *trace = self->query->trace;
    return trace_column(trace, trace_table(trace, self->id), column).decl;
}

static int table_connect(sqlite3 *db, void *table, int count, const char *const *arguments, sqlite3_vtab **vtab,
                         char **message) {
    (void)count, (void)arguments, (void)message;
    VirtualTable *self = table;
    const TableDecl *decl = &table_decls[self->id];
    sqlite3_str *schema = sqlite3_str_new(db);
    for (uint32_t column = 0, shown = 0; column < decl->column_count; column++) {
        if (!decl->columns[column].help) continue;
        sqlite3_str_appendf(schema, "%s\"%s\" %s", shown ? ", " : "CREATE TABLE x(", decl->columns[column].name,
                            column_type_name(decl_of(self, column)));
        self->columns[shown++] = (uint8_t)column;
        self->parameter_column = (int)shown;
    }
    if (makers[self->id].make) sqlite3_str_appendf(schema, ", %s integer hidden", makers[self->id].parameter);
    sqlite3_str_appendall(schema, ")");
    char *text = sqlite3_str_finish(schema);
    int result = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
    sqlite3_free(text);
    self->base = (sqlite3_vtab){0};
    *vtab = &self->base;
    return result == SQLITE_OK ? sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS) : result;
}

static int table_disconnect(sqlite3_vtab *vtab) {
    (void)vtab;
    return SQLITE_OK;
}

/* The share of the rows that a condition is likely to keep; 1 if a scan cannot use it. */
static double condition_share(const VirtualTable *self, sqlite3_index_info *info, int index, double rows) {
    const struct sqlite3_index_constraint *condition = &info->aConstraint[index];
    Access access = access_of(self, condition->iColumn);
    int op = condition->op;
    if (!condition->usable || access == ACCESS_NONE) return 1;
    if (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE || op == SQLITE_INDEX_CONSTRAINT_LT ||
        op == SQLITE_INDEX_CONSTRAINT_LE)
        return access == ACCESS_MATCH ? 1 : 0.125;
    if (op != SQLITE_INDEX_CONSTRAINT_EQ || strcasecmp(sqlite3_vtab_collation(info, index), "BINARY") != 0) return 1;
    if (access != ACCESS_MATCH) return 1 / rows;
    const ColumnDecl *decl = decl_of(self, self->columns[condition->iColumn]);
    if (decl->store == STORE_REF) return 1.0 / (trace_table(self->query->trace, (TableId)decl->target)->count + 2);
    return decl->store == STORE_I64 ? 0.01 : decl->store == STORE_STR || decl->store == STORE_U32 ? 0.05 : 0.25;
}

/* A function's argument is the first value that the cursor gets. */
static int argument_plan(VirtualTable *self, sqlite3_index_info *info) {
    bool given = false;
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraint[i].iColumn != self->parameter_column ||
            info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        given = true;
        if (!info->aConstraint[i].usable) continue;
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, true};
        return SQLITE_OK;
    }
    if (given) return SQLITE_CONSTRAINT;
    const char *name = table_decls[self->id].name;
    self->base.zErrMsg =
        sqlite3_mprintf("%s needs %s, as in %s(%s)", name, makers[self->id].needs, name, makers[self->id].example);
    return SQLITE_ERROR;
}

/* The plan lists the conditions, narrowest first, as pairs of an operator and 2 + the column. */
static int table_plan(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    VirtualTable *self = (VirtualTable *)vtab;
    self->query->wanted |= table_decls[self->id].part;
    bool function = makers[self->id].make;
    int result = function ? argument_plan(self, info) : SQLITE_OK;
    if (result != SQLITE_OK) return result;
    double rows = function ? makers[self->id].guessed_rows : trace_table(self->query->trace, self->id)->count + 2.0,
           kept = rows;
    char plan[2 * MOST_CONDITIONS + 1] = {0};
    for (int used = 0; used < MOST_CONDITIONS; used++) {
        int best = -1;
        double best_share = 1;
        for (int i = 0; i < info->nConstraint; i++) {
            double share = info->aConstraintUsage[i].argvIndex ? 1 : condition_share(self, info, i, rows);
            if (share < best_share) best = i, best_share = share;
        }
        if (best < 0) break;
        info->aConstraintUsage[best].argvIndex = used + 1 + function;
        plan[2 * (size_t)used] = (char)info->aConstraint[best].op;
        plan[2 * (size_t)used + 1] = (char)(info->aConstraint[best].iColumn + 2);
        kept *= best_share;
    }
    Access order = info->nOrderBy == 1 ? access_of(self, info->aOrderBy[0].iColumn) : ACCESS_NONE;
    info->orderByConsumed = order == ACCESS_ROWS || order == ACCESS_TIMES;
    info->idxNum = info->orderByConsumed && info->aOrderBy[0].desc;
    info->estimatedRows = (sqlite3_int64)kept + 1;
    info->estimatedCost = kept + 1;
    info->idxStr = sqlite3_mprintf("%s", plan);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* Points the cursor's scan at the scanner for its argument. */
static Status scanner_find(void *argument) {
    VirtualCursor *cursor = argument;
    VirtualTable *self = (VirtualTable *)cursor->base.pVtab;
    const Trace *trace = self->query->trace;
    if (!self->arena || self->built != trace->built) {
        arena_free(self->arena);
        self->arena = NULL;
        self->explainer = NULL;
        self->scanner_indexes = (Map){self->arena = arena_new(self->query->arena)};
        memset(&self->scanners, 0, sizeof self->scanners);
        self->built = trace->built;
    }
    if (map_get(&self->scanner_indexes, 0, (uint64_t)cursor->argument) == NONE) {
        Scanner *scanner = ARENA_NEW(self->arena, Scanner);
        scanner_init(scanner, self->arena, trace,
                     makers[self->id].make ? makers[self->id].make(self, cursor->argument)
                                           : trace_table(trace, self->id),
                     time_column(self));
        *VEC_ADD(self->arena, &self->scanners) = scanner;
        *map_at(&self->scanner_indexes, 0, (uint64_t)cursor->argument) = (uint32_t)self->scanners.count - 1;
    }
    cursor->scan.scanner = self->scanners.at[map_get(&self->scanner_indexes, 0, (uint64_t)cursor->argument)];
    return STATUS_OK;
}

static int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
    (void)vtab;
    *cursor = sqlite3_malloc(sizeof(VirtualCursor));
    if (*cursor) memset(*cursor, 0, sizeof(VirtualCursor));
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int cursor_close(sqlite3_vtab_cursor *cursor) {
    sqlite3_free(cursor);
    return SQLITE_OK;
}

/* The integers that can meet a condition. Text, which is greater than any number, narrows nothing. */
static Span condition_range(int op, sqlite3_value *value) {
    const double exact_below = 0x1p62;
    Span range = {INT64_MIN, INT64_MAX};
    int type = sqlite3_value_numeric_type(value);
    double real = sqlite3_value_double(value);
    if (type != SQLITE_INTEGER && !(type == SQLITE_FLOAT && fabs(real) < exact_below)) return range;
    if (op != SQLITE_INDEX_CONSTRAINT_LT && op != SQLITE_INDEX_CONSTRAINT_LE)
        range.start_ts = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : (int64_t)ceil(real);
    if (op != SQLITE_INDEX_CONSTRAINT_GT && op != SQLITE_INDEX_CONSTRAINT_GE)
        range.end_ts = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : (int64_t)floor(real);
    return range;
}

static void condition_match(Scan *scan, uint32_t index, sqlite3_value *value) {
    const Column *column = &scan->scanner->columns[index];
    Store store = column->decl->store;
    if (store != STORE_STR && store != STORE_ENUM) {
        Span range = condition_range(SQLITE_INDEX_CONSTRAINT_EQ, value);
        if (range.start_ts >= range.end_ts) scan_match(scan, index, range.start_ts);
        return;
    }
    if (sqlite3_value_type(value) != SQLITE_TEXT) return;
    Bytes text = {sqlite3_value_text(value), (size_t)sqlite3_value_bytes(value)};
    int64_t raw = store == STORE_STR ? strings_find(column->strings, text) : 0;
    while (store == STORE_ENUM && column->decl->labels[raw] && !bytes_equal(text, bytes_of(column->decl->labels[raw])))
        raw++;
    scan_match(scan, index, raw);
}

static Status start_scan(void *scan) {
    scan_start(scan);
    return STATUS_OK;
}

static int cursor_next(sqlite3_vtab_cursor *base) {
    VirtualCursor *cursor = (VirtualCursor *)base;
    cursor->row = scan_next(&cursor->scan);
    return SQLITE_OK;
}

static int cursor_filter(sqlite3_vtab_cursor *base, int backwards, const char *plan, int count,
                         sqlite3_value **values) {
    VirtualTable *self = (VirtualTable *)base->pVtab;
    VirtualCursor *cursor = (VirtualCursor *)base;
    Scan *scan = &cursor->scan;
    if (makers[self->id].make) {
        Span exact = condition_range(SQLITE_INDEX_CONSTRAINT_EQ, *values++);
        cursor->argument = exact.start_ts == exact.end_ts ? exact.start_ts : -1;
        count--;
    }
    if ((makers[self->id].make || !scan->scanner) && session_guard(self->query, scanner_find, cursor) != SQLITE_OK)
        return SQLITE_ERROR;
    *scan = scan_new(scan->scanner, backwards);
    for (int i = 0; i < count; i++, plan += 2) {
        int op = (unsigned char)plan[0], sql_column = plan[1] - 2;
        Access access = access_of(self, sql_column);
        if (sqlite3_value_type(values[i]) == SQLITE_NULL) {
            scan->end = scan->first;
        } else if (access == ACCESS_MATCH) {
            condition_match(scan, self->columns[sql_column], values[i]);
        } else {
            Span range = condition_range(op, values[i]);
            (access == ACCESS_ROWS ? scan_narrow_rows : scan_narrow_times)(scan, range.start_ts, range.end_ts);
        }
    }
    if (scan->match_count > 0 && session_guard(self->query, start_scan, scan) != SQLITE_OK) return SQLITE_ERROR;
    return cursor_next(base);
}

static int cursor_at_end(sqlite3_vtab_cursor *base) { return ((VirtualCursor *)base)->row == NONE; }

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int sql_column) {
    const VirtualTable *self = (const VirtualTable *)base->pVtab;
    const VirtualCursor *cursor = (const VirtualCursor *)base;
    session_result(context,
                   sql_column == self->parameter_column
                       ? value_int(cursor->argument)
                       : column_value(&cursor->scan.scanner->columns[self->columns[sql_column]], cursor->row),
                   true);
    return SQLITE_OK;
}

static int cursor_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
    *id = ((VirtualCursor *)base)->row;
    return SQLITE_OK;
}

int tables_register(Query *query) {
    /* With no xCreate, each module is a table of its own name, in every schema. */
    static const sqlite3_module module = {.xConnect = table_connect,
                                          .xBestIndex = table_plan,
                                          .xDisconnect = table_disconnect,
                                          .xOpen = cursor_open,
                                          .xClose = cursor_close,
                                          .xFilter = cursor_filter,
                                          .xNext = cursor_next,
                                          .xEof = cursor_at_end,
                                          .xColumn = cursor_column,
                                          .xRowid = cursor_row_id};
    int result = SQLITE_OK;
    for (TableId id = 0; id < TABLE_COUNT && result == SQLITE_OK; id++) {
        if (!table_decls[id].help) continue;
        VirtualTable *table = ARENA_NEW(query->arena, VirtualTable);
        *table = (VirtualTable){.query = query, .id = id};
        result = sqlite3_create_module(query->db, table_decls[id].name, &module, table);
    }
    return result;
}
