#include "query/interval_index.h"

#include "base/sort.h"

static void places_sort(Arena *arena, const Column *ts, IntervalIndex *index) {
    if (!ts->via && ts->cells && sort_is_sorted(sort_keys(ts->cells, index->count))) {
        index->starts = ts->cells;
        return;
    }
    int64_t *starts = ARENA_ARRAY(arena, int64_t, index->count);
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, index->count);
    for (uint32_t row = 0; row < index->count; row++) starts[row] = column_raw(ts, row);
    sort_order(arena, sort_keys(starts, index->count), rows);
    for (uint32_t place = 0; place < index->count; place++) starts[place] = column_raw(ts, rows[place]);
    index->rows = rows;
    index->starts = starts;
}

IntervalIndex interval_index_new(Arena *arena, const Trace *trace, const Table *table) {
    Column ts = trace_column(trace, table, table_find_column(table->decl, "ts")),
           dur = trace_column(trace, table, table_find_column(table->decl, "dur"));
    const RowScope *scope = row_scope_new(arena, trace, table);
    IntervalIndex index = {table->count};
    places_sort(arena, &ts, &index);
    int64_t *ends = ARENA_ARRAY(arena, int64_t, index.count);
    for (uint32_t place = 0; place < index.count; place++) {
        uint32_t row = index.rows ? index.rows[place] : place;
        int64_t own_dur = column_raw(&dur, row);
        bool counts = index.starts[place] != NULL_INT && own_dur != NULL_INT && (!scope || row_scope_has(scope, row));
        ends[place] = counts ? index.starts[place] + own_dur : INT64_MIN;
    }
    index.ends[index.level_count++] = ends;
    for (size_t count = index.count; count > 1; count = (count + INTERVAL_FAN - 1) / INTERVAL_FAN) {
        const int64_t *below = ends;
        ends = ARENA_ARRAY(arena, int64_t, count / INTERVAL_FAN + 1);
        for (size_t i = 0; i < count; i++)
            ends[i / INTERVAL_FAN] = i % INTERVAL_FAN ? MAX(ends[i / INTERVAL_FAN], below[i]) : below[i];
        index.ends[index.level_count++] = ends;
    }
    return index;
}

/* It climbs past stretches that end too early, and goes down into the first that does not. */
uint32_t interval_index_next(const IntervalIndex *index, uint32_t first, Span span) {
    uint32_t level = first == 0 ? index->level_count - 1 : 0;
    for (uint64_t place = first, width = (uint64_t)1 << INTERVAL_FAN_BITS * level;
         place < index->count && index->starts[place] < span.end_ts;) {
        if (index->ends[level][place >> INTERVAL_FAN_BITS * level] > span.start_ts) {
            if (level == 0) return (uint32_t)place;
            level--, width /= INTERVAL_FAN;
            continue;
        }
        place += width;
        while (level + 1 < index->level_count && !(place & (width * INTERVAL_FAN - 1))) level++, width *= INTERVAL_FAN;
    }
    return NONE;
}
