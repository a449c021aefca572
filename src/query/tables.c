/* Each table as an SQLite virtual table: plans what a scan can do of a statement, and runs that. */
#include <strings.h>

#include "analysis/sched/core_counters.h"
#include "analysis/why/why.h"
#include "query/conditions.h"
#include "query/grouping.h"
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
    unsigned trace_number;
} VirtualTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Scan scan;
    uint32_t row;
    int64_t argument;
    bool is_open_before;  /* the present scan has an end in time, and no start */
    uint64_t rows_before; /* that such scans have given */
    Arena *arena;         /* of the present scan, if it needs one; only SQLite knows when to free it */
} VirtualCursor;

/* A plan is a string of pairs: an operator or one of these, and 2 + SQLite's number for the column. */
enum { STEP_GROUP_UP = 'U', STEP_GROUP_DOWN = 'V' };

typedef struct {
    char text[2 * (MOST_CONDITIONS + MOST_GROUP_KEYS) + 1];
    size_t count;
} Plan;

static void plan_add(Plan *plan, int step, int sql_column) {
    plan->text[2 * plan->count] = (char)step;
    plan->text[2 * plan->count++ + 1] = (char)(sql_column + 2);
}

static const Table *intervals_make(VirtualTable *self, int64_t interval_ns) {
    if (interval_ns <= 0)
        guard_raise(STATUS_USAGE,
                    text_format(self->arena, "SQL: the interval of %s must be a whole number of nanoseconds above 0",
                                table_decls[self->id].name));
    AnalysisContext context = context_new(self->arena, self->query->trace);

    return (self->id == TABLE_CORE_INTERVAL ? cores_tabulate : core_counters_tabulate)(&context, interval_ns);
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
        /* SQLite takes the first row for min() only of a column that cannot be NULL. */
        bool is_start = strcmp(decl->columns[column].name, "ts") == 0 && (decl->columns[column].flags & NOT_NULL);
        sqlite3_str_appendf(schema, "%s\"%s\" %s%s", shown ? ", " : "CREATE TABLE x(", decl->columns[column].name,
                            column_type_name(decl_of(self, column)), is_start ? " not null" : "");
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
    if (op_is_range(op)) return access == ACCESS_MATCH ? 1 : 0.125;
    if (op != SQLITE_INDEX_CONSTRAINT_EQ || strcasecmp(sqlite3_vtab_collation(info, index), "BINARY") != 0) return 1;
    if (access != ACCESS_MATCH) return 1 / rows;
    const ColumnDecl *decl = decl_of(self, self->columns[condition->iColumn]);
    if (decl->store == STORE_REF) return 1.0 / (trace_table(self->query->trace, (TableId)decl->target)->count + 2);
    return decl->store == STORE_I64 ? 0.01 : decl->store == STORE_STR || decl->store == STORE_U32 ? 0.05 : 0.25;
}

/* Whether a scan, which must still visit every row for it, can keep some of them from SQLite. */
static bool condition_sifts(const VirtualTable *self, const struct sqlite3_index_constraint *condition) {
    if (!condition->usable || access_of(self, condition->iColumn) != ACCESS_MATCH) return false;
    Store store = decl_of(self, self->columns[condition->iColumn])->store;
    return store == STORE_STR ? op_is_pattern(condition->op) : store != STORE_ENUM && op_is_range(condition->op);
}

static void order_plan(const VirtualTable *self, sqlite3_index_info *info, Plan *plan) {
    Access first = info->nOrderBy == 1 ? access_of(self, info->aOrderBy[0].iColumn) : ACCESS_NONE;
    if (first == ACCESS_ROWS || first == ACCESS_TIMES) {
        info->orderByConsumed = true;
        info->idxNum = info->aOrderBy[0].desc;
        return;
    }
    if (info->nOrderBy == 0 || info->nOrderBy > MOST_GROUP_KEYS || sqlite3_vtab_distinct(info) != 1) return;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].iColumn < 0 || access_of(self, info->aOrderBy[i].iColumn) == ACCESS_NONE) return;
    for (int i = 0; i < info->nOrderBy; i++)
        plan_add(plan, info->aOrderBy[i].desc ? STEP_GROUP_DOWN : STEP_GROUP_UP, info->aOrderBy[i].iColumn);
    info->orderByConsumed = true;
}

/* A function's argument is the first value that the cursor gets. Returns whether there is one that can be used. */
static bool argument_plan(const VirtualTable *self, sqlite3_index_info *info, bool *is_given) {
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraint[i].iColumn != self->parameter_column ||
            info->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        *is_given = true;
        if (!info->aConstraint[i].usable) continue;
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){1, true};
        return true;
    }
    return false;
}

/* The plan lists the conditions, narrowest first, and then the keys to group by. */
static int table_plan(sqlite3_vtab *vtab, sqlite3_index_info *info) {
    VirtualTable *self = (VirtualTable *)vtab;
    self->query->wanted |= table_decls[self->id].part;
    bool function = makers[self->id].make, has_argument = false;
    if (function && !argument_plan(self, info, &has_argument)) {
        /* SQLite also asks for a plan of each side of an OR alone. So a missing argument fails only once it is run. */
        info->estimatedCost = 1e99;
        return has_argument ? SQLITE_CONSTRAINT : SQLITE_OK;
    }
    double rows = function ? makers[self->id].guessed_rows : trace_table(self->query->trace, self->id)->count + 2.0,
           kept = rows;
    Plan plan = {0};
    while (plan.count < MOST_CONDITIONS) {
        int best = -1;
        double best_share = 1;
        for (int i = 0; i < info->nConstraint; i++) {
            if (info->aConstraintUsage[i].argvIndex) continue;
            double share = condition_share(self, info, i, rows);
            if (share < best_share || (best < 0 && condition_sifts(self, &info->aConstraint[i])))
                best = i, best_share = share;
        }
        if (best < 0) break;
        plan_add(&plan, info->aConstraint[best].op, info->aConstraint[best].iColumn);
        info->aConstraintUsage[best].argvIndex = (int)plan.count + function;
        kept *= best_share;
    }
    order_plan(self, info, &plan);
    info->estimatedRows = (sqlite3_int64)kept + 1;
    info->estimatedCost = kept + 1;
    info->idxStr = sqlite3_mprintf("%s", plan.text);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* Points the cursor's scan at the scanner for its argument. */
static void scanner_find(VirtualCursor *cursor) {
    VirtualTable *self = (VirtualTable *)cursor->base.pVtab;
    const Trace *trace = self->query->trace;
    if (!self->arena || self->built != trace->built || self->trace_number != self->query->trace_number) {
        arena_free(self->arena);
        self->arena = NULL;
        self->explainer = NULL;
        self->scanner_indexes = (Map){self->arena = arena_new(self->query->arena)};
        memset(&self->scanners, 0, sizeof self->scanners);
        self->built = trace->built;
        self->trace_number = self->query->trace_number;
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
}

static int cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
    (void)vtab;
    *cursor = sqlite3_malloc(sizeof(VirtualCursor));
    if (*cursor) memset(*cursor, 0, sizeof(VirtualCursor));
    return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int cursor_close(sqlite3_vtab_cursor *cursor) {
    arena_free(((VirtualCursor *)cursor)->arena);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int cursor_next(sqlite3_vtab_cursor *base) {
    VirtualCursor *cursor = (VirtualCursor *)base;
    cursor->row = scan_next(&cursor->scan);
    cursor->rows_before += cursor->is_open_before;
    return SQLITE_OK;
}

typedef struct {
    VirtualCursor *cursor;
    const char *plan;
    sqlite3_value **values;
    bool backwards;
} Filter;

/* Many long scans from a table's start up to some time are the inner loop of an overlap join. */
static void overlap_join_advise(VirtualCursor *cursor, const VirtualTable *self) {
    enum { MANY_ROWS = 5000000, MANY_SCANS = 20 };
    Query *query = self->query;
    const TableDecl *decl = &table_decls[self->id];
    if (cursor->rows_before < MANY_ROWS ||
        cursor->rows_before < (uint64_t)MANY_SCANS * cursor->scan.scanner->table->count || query->has_advised ||
        !query->sink || !query->sink->advise || makers[self->id].make || table_find_column(decl, "dur") == NONE)
        return;
    query->has_advised = true;
    query->sink->advise(
        query->sink->context,
        text_format(query->arena,
                    "this reads `%s` from its start for each row. If it joins what overlaps, an index is far faster: "
                    "from a, overlapping('%s', a.ts, a.dur) o join %s b on b.rowid = o.id",
                    decl->name, decl->name, decl->name));
}

static Status filter_apply(void *argument) {
    Filter filter = *(Filter *)argument;
    VirtualCursor *cursor = filter.cursor;
    const VirtualTable *self = (const VirtualTable *)cursor->base.pVtab;
    Scan *scan = &cursor->scan;
    if (makers[self->id].make) {
        const char *name = table_decls[self->id].name;
        if (!filter.plan)
            guard_raise(STATUS_USAGE, text_format(self->query->arena, "SQL: %s needs %s, as in %s(%s)", name,
                                                  makers[self->id].needs, name, makers[self->id].example));
        Span exact = condition_range(SQLITE_INDEX_CONSTRAINT_EQ, *filter.values++);
        cursor->argument = exact.start_ts == exact.end_ts ? exact.start_ts : -1;
    }
    if (makers[self->id].make || !scan->scanner) scanner_find(cursor);
    *scan = scan_new(scan->scanner, filter.backwards);
    arena_free(cursor->arena);
    cursor->arena = NULL;
    GroupKey keys[MOST_GROUP_KEYS];
    size_t key_count = 0;
    Span times = {INT64_MIN, INT64_MAX};
    for (const char *step = filter.plan; *step; step += 2) {
        int op = (unsigned char)step[0], sql_column = step[1] - 2;
        bool is_key = op == STEP_GROUP_UP || op == STEP_GROUP_DOWN;
        if (!cursor->arena && (is_key || op_is_pattern(op))) cursor->arena = arena_new_beside(self->query->arena);
        Access access = access_of(self, sql_column);
        sqlite3_value *value = is_key ? NULL : *filter.values++;
        if (is_key) {
            keys[key_count++] = (GroupKey){self->columns[sql_column], op == STEP_GROUP_DOWN};
        } else if (sqlite3_value_type(value) == SQLITE_NULL) {
            scan->end = scan->first;
        } else if (access == ACCESS_MATCH) {
            condition_match(scan, cursor->arena, self->columns[sql_column], op, value);
        } else {
            Span range = condition_range(op, value);
            (access == ACCESS_ROWS ? scan_narrow_rows : scan_narrow_times)(scan, range.start_ts, range.end_ts);
            if (access == ACCESS_TIMES) times = span_clip(times, range);
        }
    }
    scan_start(scan);
    cursor->is_open_before = times.start_ts == INT64_MIN && times.end_ts != INT64_MAX;
    overlap_join_advise(cursor, self);
    if (key_count > 0) scan_group(scan, cursor->arena, keys, key_count);
    return STATUS_OK;
}

static int cursor_filter(sqlite3_vtab_cursor *base, int backwards, const char *plan, int count,
                         sqlite3_value **values) {
    (void)count;
    Filter filter = {(VirtualCursor *)base, plan, values, backwards};
    int result = session_guard(((VirtualTable *)base->pVtab)->query, filter_apply, &filter);
    return result == SQLITE_OK ? cursor_next(base) : result;
}

static int cursor_at_end(sqlite3_vtab_cursor *base) { return ((VirtualCursor *)base)->row == NONE; }

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int sql_column) {
    const VirtualTable *self = (const VirtualTable *)base->pVtab;
    const VirtualCursor *cursor = (const VirtualCursor *)base;
    if (sql_column == self->parameter_column) {
        sqlite3_result_int64(context, cursor->argument);
        return SQLITE_OK;
    }
    const Column *column = &cursor->scan.scanner->columns[self->columns[sql_column]];
    scan_prefetch(&cursor->scan, column);
    session_result(context, column_value(column, cursor->row), true);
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
