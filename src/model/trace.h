/* A loaded trace: its tables, its text, and the inputs that payloads still lie in. */
#pragma once

#include "base/blob.h"
#include "base/map.h"
#include "base/memo.h"
#include "model/bit_layout.h"
#include "model/layout.h"
#include "model/schema.h"

/* Finds the process or thread that an id meant at some time. See threads.h. */
typedef struct {
    uint32_t earlier, later;
} LifetimeLinks;

typedef struct {
    Map last_found; /* (scope, id) to one of its lifetimes */
    VEC(LifetimeLinks) links;
} Lifetimes;

/* The part of the trace that the user asks about. See scope.h. */
typedef struct {
    int64_t start_ts, end_ts;        /* inclusive */
    const bool *has_process;         /* by upid; NULL for all */
    const bool *has_thread;          /* by utid; NULL for all */
    const bool *has_source;          /* the recordings of those processes, and the logs beside them; NULL for all */
    bool names_threads;              /* they were asked for, and do not just follow from the processes */
    bool only_threads;               /* slices that are on no thread are left out, also those that stop every thread */
    const bool *has_request;         /* by row of `request`; NULL for all */
    const struct ThreadTimes *times; /* by utid: when it works on one of those; NULL for all */
} Scope;

typedef struct {
    int64_t count;
    Str detail; /* about the first time */
} HealthCount;

/* A file that came with a recording, and is no trace. */
typedef struct {
    const char *name;
    Bytes bytes;
} SideFile;

typedef VEC(SideFile) SideFileVec;

/* An option that the trace was loaded with, and that changes what is found in it. */
typedef struct {
    const char *name, *word;
} LoadSetting;

typedef VEC(LoadSetting) LoadSettingVec;

typedef struct {
    Arena *arena;
    Strings strings;
#define TABLE(name, Name, ...) Name##Table name;
#include "model/schema/tables.def"
    Parts built;
    unsigned jobs; /* threads that work on it may use; 0 for one a core */
    Scope scope;
    Memos *memos; /* see analysis_once() */
    LoadSettingVec settings;
    int64_t later_offset_ns;     /* that the user adds to every recording but the first */
    BlobVec blobs;               /* by source */
    VEC(SideFileVec) side_files; /* by recording */
    SideFileVec pdb_files;       /* that lie in the same archives and folders as the traces */

    /* What lets a later pass over the input arrive at the same ids. */
    Lifetimes processes, threads, machine_threads;
    Map stack_nodes, module_rows, latest_definitions, noted_subjects;
    Interner type_keys, layout_keys, bit_layout_keys, context_keys, location_keys, frame_variants;
    IndexVec frame_keys;    /* by location: what stack_intern() tells its frames apart by */
    Map short_names;        /* by a function's name with its parameters: the name without them */
    IndexVec inlined_chain; /* scratch for stack_intern() */
    IndexVec context_rows;  /* by key */
    VEC(Layout) layouts;
    VEC(BitLayout) bit_layouts;
    VEC(IntVec) packet_offsets;     /* by source, for its records with a bit layout; ascending */
    VEC(HealthCount) health_counts; /* by source, then kind */
    uint32_t by_time[TABLE_COUNT];  /* 1 + the column that a table is sorted by, or 0 */
} Trace;

/* The functions that fill derived tables. They belong to the layers above, and only load/ calls them. */
#define DERIVED_TABLE(name, Name, NAME, needs, make, ...) void make(Trace *trace);
#include "model/schema/tables.def"

/* Lives as long as the arena. */
Trace *trace_new(Arena *arena);

const Table *trace_table(const Trace *trace, TableId id);
Table *trace_table_to_change(Trace *trace, TableId id);

static inline const char *trace_text(const Trace *trace, Str str) { return strings_text(&trace->strings, str); }
static inline Value trace_str(const Trace *trace, Str str) {
    return value_of_bytes(strings_bytes(&trace->strings, str));
}
static inline Str trace_intern(Trace *trace, const char *text) { return strings_add_text(&trace->strings, text); }

/* How many sources the recording that starts with this one has. */
static inline uint32_t recording_size(const Trace *trace, uint32_t source) {
    uint32_t end = source + 1;
    while (end < trace->source.table.count && trace->source.recording_id[end] == source) end++;
    return end - source;
}

/* The first source of the recording that this one is of. */
static inline uint32_t recording_of(const Trace *trace, uint32_t source) {
    return source < trace->source.table.count ? MIN(trace->source.recording_id[source], source) : source;
}

/* Whether it came from a .weft file, so that its tables are finished, and only its payloads are left of it. */
static inline bool source_is_saved(const Trace *trace, uint32_t source) { return trace->blobs.at[source].checksums; }

/* Recorders spell one architecture in several ways; the common ones become `x64`, `x86` and `arm64`. */
const char *arch_name(const char *spelled);

static inline void source_set_arch(Trace *trace, uint32_t source, Str spelled) {
    if (spelled) trace->source.arch[source] = trace_intern(trace, arch_name(trace_text(trace, spelled)));
}

/* NULL if the source's recording has none of that name. */
const SideFile *trace_side_file(const Trace *trace, uint32_t source, const char *name);

/* A way to any column's values, with its lookups done once. Valid until the table changes. */
typedef struct {
    const Strings *strings;
    const ColumnDecl *decl; /* for a STORE_VIA column, the one that it leads to */
    const void *cells;
    const uint32_t *via;
} Column;

Column trace_column(const Trace *trace, const Table *table, uint32_t column);

/* The cell as stored, widened: a number, an index into the labels, or a Str. NULL_INT for NULL. Not for STORE_F64. */
static inline int64_t column_raw(const Column *column, uint32_t row) {
    if (column->via && (row = column->via[row]) == NONE) return NULL_INT;
    int64_t cell, null;
    switch (column->decl->store) {
    case STORE_I64: return ((const int64_t *)column->cells)[row];
    case STORE_U32:
    case STORE_REF: cell = ((const uint32_t *)column->cells)[row], null = NONE; break;
    case STORE_STR: cell = ((const Str *)column->cells)[row], null = STR_NULL; break;
    case STORE_U16: cell = ((const uint16_t *)column->cells)[row], null = NULL_U16; break;
    case STORE_U8:
    case STORE_ENUM: cell = ((const uint8_t *)column->cells)[row], null = NULL_U8; break;
    default: return row;
    }
    return cell == null ? NULL_INT : cell;
}

Value column_value(const Column *column, uint32_t row);

/* Any cell as a value, with its lookups done anew: for labels and narrow columns, where speed does not matter. */
Value trace_cell(const Trace *trace, const Table *table, uint32_t column, uint32_t row);

/* The number of a column in its table, as in COLUMN_INDEX(trace->gc, kind). */
#define COLUMN_INDEX(rows, column) \
    ((uint32_t)(((const char *)&(rows).column - (const char *)(&(rows).table + 1)) / (ptrdiff_t)sizeof(void *)))

/* trace_cell() by names that the compiler checks, as in CELL(trace, gc, kind, row). */
#define CELL(trace, name, column, row) trace_cell(trace, &(trace)->name.table, COLUMN_INDEX((trace)->name, column), row)

/* trace_cell() for code that works on any table. The column must exist. */
static inline Value trace_cell_named(const Trace *trace, TableId id, const char *column, uint32_t row) {
    return trace_cell(trace, trace_table(trace, id), table_find_column(&table_decls[id], column), row);
}

/* Moves each row `order[i]` to `i`, as table_reorder() does, and mends every other column that refers to the table. */
void trace_reorder(Trace *trace, TableId id, const uint32_t *order, uint64_t skipped_columns);

/* Puts each table of these parts that has a `ts` in time order, keeping the order of ties. */
void trace_sort_by_time(Trace *trace, Parts parts);

/* For those that are known to be. */
void trace_note_sorted(Trace *trace, Parts parts);
