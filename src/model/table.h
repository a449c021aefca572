/* Column tables. A table is declared once, as a list of columns (see schema/), from which come a struct of flat typed
 * arrays for the code that fills it, and a description for code that works on any table: SQL, sorting, the reference.
 */
#pragma once

#include <math.h>

#include "model/strings.h"
#include "model/value.h"

typedef enum {
    STORE_ROW,  /* nothing: the value is the row's number */
    STORE_VIA,  /* nothing: the value is the column of the same name in the row that column `via` refers to */
    STORE_I64,  /* NULL is NULL_INT */
    STORE_U32,  /* NULL is NONE */
    STORE_REF,  /* a row of table `target`; NULL is NONE */
    STORE_U16,  /* NULL is NULL_U16 */
    STORE_U8,   /* NULL is NULL_U8 */
    STORE_ENUM, /* an index into `labels`; NULL is NULL_U8 */
    STORE_STR,  /* NULL is STR_NULL */
    STORE_F64,  /* NULL is NaN */
} Store;

enum { NULL_U8 = UINT8_MAX, NULL_U16 = UINT16_MAX };

enum {
    /* What the builders guarantee, and so what a .weft file is checked for. */
    NOT_NULL = 1 << 0,
    REFERS_BACK = 1 << 1, /* to an earlier row of the same table */
    NO_CYCLES = 1 << 2,   /* for any other reference to the same table */

    /* A scope cuts a table by its columns `ts`, `dur`, `utid` and `upid`, unless one of these says otherwise. */
    SCOPE_IGNORES = 1 << 3,
    SCOPE_KEEPS_NULL = 1 << 4, /* for `utid`: a row of no thread is in every scope */
    SCOPE_FOLLOWS = 1 << 5,    /* the row is in scope only if the row that this refers to is */

    EXPORTED = 1 << 6,  /* timeline exports give it as an argument of the row */
    NOT_SAVED = 1 << 7, /* it is worked out at each load, so a .weft file does not have it */
};

typedef struct {
    const char *name;
    Store store;
    Unit unit;
    const char *help; /* NULL for a column that only the code sees */
    int target;       /* a TableId */
    const char *via;
    const char *const *labels; /* ends in NULL; declared as `.labels = LABELS("a", "b")` */
    unsigned flags;
    int64_t least, most; /* declared as `RANGE(least, most)`; both are 0 for any value */
} ColumnDecl;

/* A set of parts; see schema.h. */
typedef uint64_t Parts;

typedef struct {
    const char *name;
    Parts part;       /* that builds it */
    const char *help; /* NULL for a table that only the code sees */
    const ColumnDecl *columns;
    uint32_t column_count;
} TableDecl;

/* The start of each table's struct. A pointer for each column follows it, in the order of the declaration. */
typedef struct {
    const TableDecl *decl;
    Arena *arena;
    uint32_t count, capacity;
    uint32_t allocated; /* a large table's capacity rises to this in steps, so that it can prefault its pages */
    bool is_borrowed;   /* its cells lie in a file, and are copied before it is added to or reordered */
} Table;

#define TABLE_MOST_ROWS (NONE - 2)

/* Of a cell; 0 for a column that stores nothing. */
static inline size_t store_size(Store store) {
    static const uint8_t sizes[] = {[STORE_I64] = 8, [STORE_U32] = 4,  [STORE_REF] = 4, [STORE_U16] = 2,
                                    [STORE_U8] = 1,  [STORE_ENUM] = 1, [STORE_STR] = 4, [STORE_F64] = 8};
    return sizes[store];
}

static inline bool column_is_saved(const ColumnDecl *decl) {
    return store_size(decl->store) > 0 && !(decl->flags & NOT_SAVED);
}

/* The type of a column that stores nothing, so that code which reads its cells does not compile. */
typedef struct {
    char unused;
} NoCell;

/* The kinds of column that a declaration can name: C type, store, unit and NULL. */
#define KIND_ID(M, ...) M(NoCell, STORE_ROW, UNIT_NONE, (NoCell){0}, __VA_ARGS__)
#define KIND_VIA(M, ...) M(NoCell, STORE_VIA, UNIT_NONE, (NoCell){0}, __VA_ARGS__)
#define KIND_INT(M, ...) M(int64_t, STORE_I64, UNIT_NONE, NULL_INT, __VA_ARGS__)
#define KIND_COUNT(M, ...) M(int64_t, STORE_I64, UNIT_COUNT, NULL_INT, __VA_ARGS__)
#define KIND_TS(M, ...) M(int64_t, STORE_I64, UNIT_TS, NULL_INT, __VA_ARGS__)
#define KIND_DUR(M, ...) M(int64_t, STORE_I64, UNIT_DUR, NULL_INT, __VA_ARGS__)
#define KIND_BYTES(M, ...) M(int64_t, STORE_I64, UNIT_BYTES, NULL_INT, __VA_ARGS__)
#define KIND_ADDRESS(M, ...) M(int64_t, STORE_I64, UNIT_ADDRESS, NULL_INT, __VA_ARGS__)
#define KIND_U32(M, ...) M(uint32_t, STORE_U32, UNIT_NONE, NONE, __VA_ARGS__)
#define KIND_REF(M, ...) M(uint32_t, STORE_REF, UNIT_NONE, NONE, __VA_ARGS__)
#define KIND_U16(M, ...) M(uint16_t, STORE_U16, UNIT_NONE, NULL_U16, __VA_ARGS__)
#define KIND_U8(M, ...) M(uint8_t, STORE_U8, UNIT_NONE, NULL_U8, __VA_ARGS__)
#define KIND_BOOL(M, ...) M(uint8_t, STORE_U8, UNIT_BOOL, NULL_U8, __VA_ARGS__)
#define KIND_ENUM(M, ...) M(uint8_t, STORE_ENUM, UNIT_NONE, NULL_U8, __VA_ARGS__)
#define KIND_TEXT(M, ...) M(Str, STORE_STR, UNIT_NONE, STR_NULL, __VA_ARGS__)
#define KIND_REAL(M, ...) M(double, STORE_F64, UNIT_NONE, NAN, __VA_ARGS__)
#define KIND_SHARE(M, ...) M(double, STORE_F64, UNIT_SHARE, NAN, __VA_ARGS__)

#define COLUMN_POINTER_OF(type, store, unit, null, name, ...) type *name;
#define COLUMN_CLEAR_OF(type, store, unit, null, name, ...) \
    if ((store) > STORE_VIA) rows->name[row] = (null);
#define COLUMN_DECL_OF(type, store, unit, null, name, ...) {#name, store, unit, __VA_ARGS__},
#define COLUMN_POINTER(kind, ...) KIND_##kind(COLUMN_POINTER_OF, __VA_ARGS__)
#define COLUMN_CLEAR(kind, ...) KIND_##kind(COLUMN_CLEAR_OF, __VA_ARGS__)
#define COLUMN_DECL(kind, ...) KIND_##kind(COLUMN_DECL_OF, __VA_ARGS__)

/* Room for `more` rows. Columns may move. */
void table_reserve(Table *table, size_t more);

/* As table_reserve(), for rows that are sure to come. Their pages are fetched now, on up to `jobs` threads. */
void table_expect(Table *table, unsigned jobs, size_t more);

/* Makes an empty table read these arrays, by column, in place. A column whose array is NULL is all NULL. */
void table_borrow(Table *table, const void *const *columns, uint32_t count);

/* The array of a column; NULL if it stores nothing. */
static inline void *table_cells(const Table *table, uint32_t column) {
    void *cells;
    memcpy(&cells, (const char *)(table + 1) + column * sizeof cells, sizeof cells);
    return cells;
}

/* Neither of these is for STORE_VIA. */
static inline ValueKind column_value_kind(const ColumnDecl *decl) {
    return decl->store == STORE_STR || decl->store == STORE_ENUM ? VALUE_TEXT
           : decl->store == STORE_F64                            ? VALUE_REAL
                                                                 : VALUE_INT;
}

/* As SQL has it. */
static inline const char *column_type_name(const ColumnDecl *decl) {
    return column_value_kind(decl) == VALUE_TEXT ? "text" : column_value_kind(decl) == VALUE_REAL ? "real" : "integer";
}

/* NONE if there is no such column. */
uint32_t table_find_column(const TableDecl *decl, const char *name);

/* Moves each row `order[i]` to `i`. What refers to the rows is the caller's to mend. Columns move, but
 * for those whose bits are set in `skipped_columns`, which are left as they are. */
void table_reorder(Table *table, unsigned jobs, const uint32_t *order, uint64_t skipped_columns);

/* NULL if the table has no such column. */
static inline void *table_cells_named(const Table *table, const char *name) {
    uint32_t column = table_find_column(table->decl, name);
    return column == NONE ? NULL : table_cells(table, column);
}
