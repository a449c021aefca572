#include "query/scan.h"

#include "base/sort.h"

/* Building an index costs about as much as this many searches without one. */
enum { SEARCHES_BEFORE_INDEX = 8, FEW_ROWS = 32 };

void scanner_init(Scanner *scanner, Arena *arena, const Trace *trace, const Table *table, uint32_t time_column) {
    uint32_t count = table->decl->column_count;
    *scanner = (Scanner){arena,
                         table,
                         ARENA_ARRAY(arena, Column, count),
                         ARENA_ARRAY(arena, ColumnIndex, count),
                         time_column == NONE ? NULL : table_cells(table, time_column),
                         row_scope_new(arena, trace, table)};
    for (uint32_t column = 0; column < count; column++) scanner->columns[column] = trace_column(trace, table, column);
}

void scan_narrow_rows(Scan *scan, int64_t least, int64_t most) {
    if (least > scan->first) scan->first = (uint32_t)MIN(least, scan->end);
    if (most < scan->end) scan->end = (uint32_t)MAX(most + 1, scan->first);
}

void scan_narrow_times(Scan *scan, int64_t least_ts, int64_t most_ts) {
    const int64_t *times = scan->scanner->times;
    size_t count = scan->scanner->table->count;
    size_t end = most_ts == INT64_MAX ? count : sort_lower_bound(times, count, most_ts + 1);
    scan_narrow_rows(scan, (int64_t)sort_lower_bound(times, count, least_ts), (int64_t)end - 1);
}

void scan_match(Scan *scan, Match match) {
    if (scan->match_count < SCAN_MOST_MATCHES) scan->matches[scan->match_count++] = match;
}

static uint32_t *index_build(const Scanner *scanner, const Column *column) {
    uint32_t count = scanner->table->count, *order = ARENA_ARRAY(scanner->arena, uint32_t, count);
    Arena *scratch = arena_new(scanner->arena);
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, count);
    for (uint32_t row = 0; row < count; row++) keys[row] = column_raw(column, row);
    sort_order(scratch, sort_keys(keys, count), order);
    arena_free(scratch);
    return order;
}

/* The first place at or after a value and a row. */
static uint32_t index_find(const Column *column, const uint32_t *order, uint32_t count, int64_t raw, uint32_t row) {
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        int64_t found = column_raw(column, order[middle]);
        if (found < raw || (found == raw && order[middle] < row))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void scan_start(Scan *scan) {
    const Match *match = scan->matches, *end = match + scan->match_count;
    while (match < end && match->least != match->most) match++;
    if (match == end || scan->end - scan->first <= FEW_ROWS) return;
    Scanner *scanner = scan->scanner;
    const Column *column = &scanner->columns[match->column];
    ColumnIndex *index = &scanner->indexes[match->column];
    if (!index->order && index->searches++ < SEARCHES_BEFORE_INDEX) return;
    if (!index->order) index->order = index_build(scanner, column);
    scan->order = index->order;
    scan->first = index_find(column, index->order, scanner->table->count, match->least, scan->first);
    scan->end = index_find(column, index->order, scanner->table->count, match->least, scan->end);
}
