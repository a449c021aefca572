/* The tables as C sees them. All of it comes from the declarations in schema/, which tables.def explains. */
#pragma once

#include <assert.h>

#include "model/table.h"

#define TYPES(...) __VA_ARGS__
#include "model/schema/tables.def"

/* Tables are built in parts, each when it is first asked for. */
enum {
    /* These are read from the input. */
    PART_ID_BASE, /* always */
    PART_ID_EVENTS,
    PART_ID_STACKS,
    PART_ID_SAMPLES,
    PART_ID_SLICES,
    PART_ID_GC,
    PART_ID_JIT,
    PART_ID_EXCEPTIONS,
    PART_ID_ALLOCATIONS,
    PART_ID_CONTENTION,
    PART_ID_SCHED,
    PART_ID_IO,
    PART_ID_COUNTERS,
    PART_ID_TASKS,
    PART_ID_HEAP_HEALTH, /* whether heap dumps are whole, which can be told without keeping their objects */
    PART_ID_HEAP,

    PART_ID_HEALTH,    /* all of it; each part adds its own rows as it is built */
    PART_ID_INTERVALS, /* tables that are made for each length of interval, and are not in the trace */
    PART_ID_WHY,       /* a table that is made for each slice, and is not in the trace */
#define DERIVED_TABLE(name, Name, NAME, ...) PART_ID_##NAME,
#include "model/schema/tables.def"
    PART_COUNT
};

static_assert(PART_COUNT < 64, "a part is a bit of Parts");

#define PART(NAME) ((Parts)1 << PART_ID_##NAME)
#define PARTS_READ (PART(HEALTH) - 1)
#define PARTS_ANALYSED (PARTS_READ & ~(PART(EVENTS) | PART(HEAP)))
#define PARTS_DERIVED (((Parts)1 << PART_COUNT) - 2 * PART(WHY))

/* For any of these an importer adds every stack of the source, so that stack ids do not depend on what was asked. */
#define PARTS_WITH_STACKS \
    (PART(STACKS) | PART(EVENTS) | PART(SAMPLES) | PART(EXCEPTIONS) | PART(ALLOCATIONS) | PART(CONTENTION) | PART(IO))

/* Returns the parts together with all that they are made from. */
Parts parts_closure(Parts parts);

typedef enum {
#define TABLE(name, Name, NAME, ...) TABLE_##NAME,
#include "model/schema/tables.def"
    TABLE_COUNT
} TableId;

/* For `gc`, this defines GcTable, which has an array for each column. */
#define C COLUMN_POINTER
#define TABLE(name, Name, NAME, part, help, ...) \
    typedef struct { \
        Table table; \
        __VA_ARGS__ \
    } Name##Table;
#include "model/schema/tables.def"

/* For `gc`, this defines gc_add(), which appends a row of NULLs and returns its number. */
#define C COLUMN_CLEAR
#define TABLE(name, Name, NAME, part, help, ...) \
    static inline uint32_t name##_add(Name##Table *rows) { \
        if (UNLIKELY(rows->table.count == rows->table.capacity)) table_reserve(&rows->table, 1); \
        uint32_t row = rows->table.count++; \
        __VA_ARGS__ return row; \
    }
#include "model/schema/tables.def"

extern const TableDecl table_decls[TABLE_COUNT];

extern const char *const cause_names[CAUSE_COUNT];

/* CAUSE_NONE for any other word. */
Cause cause_named(Bytes name);

/* Whether the table is public, and takes no argument. */
static inline bool table_is_plain(const TableDecl *decl) {
    return decl->help && !(decl->part & (PART(INTERVALS) | PART(WHY)));
}

/* NULL if there is no such table of that name. */
static inline const TableDecl *plain_table_named(const char *name) {
    for (const TableDecl *decl = table_decls; name && decl < table_decls + TABLE_COUNT; decl++)
        if (table_is_plain(decl) && strcmp(decl->name, name) == 0) return decl;
    return NULL;
}

/* A kind of thing that a trace holds. Its number is its rank, by which lanes and lists are ordered: any unused number
 * below SUBJECT_COUNT. */
typedef enum {
#define SUBJECT(NAME, rank, ...) SUBJECT_##NAME = (rank),
#include "model/schema/tables.def"
    SUBJECT_COUNT = 64
} Subject;

/* A table with a `style` needs `ts` and `dur`. Its rows go on the lanes of their `utid`, or else of their `upid`. */
typedef struct {
    TableId table;
    const char *noun;        /* by which an export counts the rows; NULL for an unused rank */
    const char *style;       /* a key of HEIGHTS in web/src/timeline/layout.ts; NULL for what has no lanes */
    const char *lane;        /* the name of its lanes */
    const char *name_column; /* the text column that names a row there; may be NULL */
    const char *name;        /* of a row that has no other; may be NULL */
} SubjectDecl;

extern const SubjectDecl subject_decls[SUBJECT_COUNT];
