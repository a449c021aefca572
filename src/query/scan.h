/* Finds the rows of a table that meet some conditions, in row order, without reading the rest where it can: ids by
 * arithmetic, sorted times by binary search, and any other column by an index, once it has been searched often enough
 * to pay for one. That makes a join on any column linear. */
#pragma once

#include "model/scope.h"

enum { SCAN_MOST_MATCHES = 4 };

typedef struct {
    uint32_t searches;
    uint32_t *order; /* rows by value, and then by number; NULL until built */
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

/* Narrow it, start it, then take rows. */
typedef struct {
    Scanner *scanner;
    uint32_t first, end; /* rows; once started, places in `order` if there is one */
    const uint32_t *order;
    struct {
        uint32_t column;
        int64_t raw;
    } matches[SCAN_MOST_MATCHES];
    uint32_t match_count;
    bool backwards;
} Scan;

static inline Scan scan_new(Scanner *scanner, bool backwards) {
    return (Scan){scanner, .end = scanner->table->count, .backwards = backwards};
}

/* Both ends are included. */
void scan_narrow_rows(Scan *scan, int64_t least, int64_t most);
void scan_narrow_times(Scan *scan, int64_t least_ts, int64_t most_ts);

/* Keeps rows whose column_raw() is `raw`. The first match is the one that is indexed. */
void scan_match(Scan *scan, uint32_t column, int64_t raw);

/* May build an index, and so raise. */
void scan_start(Scan *scan);

/* NONE at the end. */
static inline uint32_t scan_next(Scan *scan) {
    while (scan->first < scan->end) {
        uint32_t row = scan->backwards ? --scan->end : scan->first++, met = 0;
        if (scan->order) row = scan->order[row];
        while (met < scan->match_count &&
               column_raw(&scan->scanner->columns[scan->matches[met].column], row) == scan->matches[met].raw)
            met++;
        if (met == scan->match_count && (!scan->scanner->scope || row_scope_has(scan->scanner->scope, row))) return row;
    }
    return NONE;
}
