/* Finds the rows of a table that meet some conditions, in row order, without reading the rest where it can: ids by
 * arithmetic, sorted times by binary search, and any other column by an index, once it has been searched often enough
 * to pay for one. That makes a join on any column linear. */
#pragma once

#include "model/scope.h"

enum { SCAN_MOST_MATCHES = 4 };

typedef struct {
    uint32_t searches;
    uint32_t *order; /* rows by value, and then by number; NULL until built */
    uint32_t *ranks; /* for text, by raw value: its place in the alphabet, from 1; NULL until built */
} ColumnIndex;

/* What the scans of a table share. Valid until the table changes. */
typedef struct {
    Arena *arena;
    const Table *table;
    Column *columns;
    ColumnIndex *indexes;
    const int64_t *times; /* NULL unless the table is sorted by them */
    const RowScope *scope;
} Scanner;

/* `time_column` is NONE unless the table is sorted by it. */
void scanner_init(Scanner *scanner, Arena *arena, const Trace *trace, const Table *table, uint32_t time_column);

/* Keeps the rows whose column_raw() lies in a range, ends included, and is marked in `kept` unless that is NULL. */
typedef struct {
    uint32_t column;
    int64_t least, most;
    const bool *kept;
} Match;

/* Narrow it, start it, then take rows. */
typedef struct {
    Scanner *scanner;
    uint32_t first, end; /* rows; once started, places in `order` if there is one */
    const uint32_t *order;
    Match matches[SCAN_MOST_MATCHES];
    uint32_t match_count;
    bool backwards;
} Scan;

static inline Scan scan_new(Scanner *scanner, bool backwards) {
    return (Scan){scanner, .end = scanner->table->count, .backwards = backwards};
}

/* Both ends are included. */
void scan_narrow_rows(Scan *scan, int64_t least, int64_t most);
void scan_narrow_times(Scan *scan, int64_t least_ts, int64_t most_ts);

/* The first match of a single value is the one that is indexed. Those past SCAN_MOST_MATCHES are left out. */
void scan_match(Scan *scan, Match match);

/* May build an index, and so raise. */
void scan_start(Scan *scan);

static inline bool match_keeps(const Match *match, const Column *columns, uint32_t row) {
    int64_t raw = column_raw(&columns[match->column], row);
    return raw >= match->least && raw <= match->most && (!match->kept || match->kept[raw]);
}

/* NONE at the end. */
static inline uint32_t scan_next(Scan *scan) {
    while (scan->first < scan->end) {
        uint32_t row = scan->backwards ? --scan->end : scan->first++, met = 0;
        if (scan->order) row = scan->order[row];
        while (met < scan->match_count && match_keeps(&scan->matches[met], scan->scanner->columns, row)) met++;
        if (met == scan->match_count && (!scan->scanner->scope || row_scope_has(scan->scanner->scope, row))) return row;
    }
    return NONE;
}

/* Rows that come through an index lie far apart, so a column that is read is asked for some rows ahead. Unless
 * this is inlined at once, gcc takes it for a function with no effect and drops it. */
static inline __attribute__((always_inline)) void scan_prefetch(const Scan *scan, const Column *column) {
    enum { ROWS_AHEAD = 12 };
    if (!scan->order || scan->end - scan->first <= ROWS_AHEAD) return;
    size_t row = scan->order[scan->first + ROWS_AHEAD];
    if (column->via)
        __builtin_prefetch(column->via + row);
    else if (column->cells)
        __builtin_prefetch((const char *)column->cells + row * store_size(column->decl->store));
}
