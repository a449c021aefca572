#include "model/validate.h"

#include "base/sort.h"

/* Whether every cell, with `shift` added as its type wraps, is below `limit`. Blocks let the compiler use vectors. */
#define CELLS_ARE_BELOW(name, type) \
    static bool name(const type *cells, size_t count, type shift, type limit) { \
        enum { BLOCK = 64 }; \
        type beyond = 0; \
        size_t i = 0; \
        for (; i + BLOCK <= count; i += BLOCK) \
            for (size_t k = 0; k < BLOCK; k++) beyond |= (type)(cells[i + k] + shift) >= limit; \
        for (; i < count; i++) beyond |= (type)(cells[i] + shift) >= limit; \
        return !beyond; \
    }
CELLS_ARE_BELOW(bytes_are_below, uint8_t)
CELLS_ARE_BELOW(halves_are_below, uint16_t)
CELLS_ARE_BELOW(words_are_below, uint32_t)

static bool ints_are_within(const int64_t *cells, size_t count, bool may_be_null, int64_t least, int64_t most) {
    bool is_beyond = false;
    for (size_t i = 0; i < count; i++)
        is_beyond |= ((uint64_t)cells[i] - (uint64_t)least > (uint64_t)most - (uint64_t)least) &
                     (!may_be_null | (cells[i] != NULL_INT));
    return !is_beyond;
}

static bool cells_are_in_range(const Table *table, uint32_t column, const Bounds *bounds) {
    const ColumnDecl *decl = &table->decl->columns[column];
    const void *cells = table_cells(table, column);
    bool may_be_null = !(decl->flags & NOT_NULL);
    uint8_t labels = 0;
    switch (decl->store) {
    case STORE_REF:
        return words_are_below(cells, table->count, may_be_null, bounds->row_counts[decl->target] + may_be_null);
    case STORE_STR:
        return words_are_below(cells, table->count, may_be_null ? 0 : NONE, bounds->string_count + may_be_null);
    case STORE_ENUM:
        while (decl->labels[labels]) labels++;
        return bytes_are_below(cells, table->count, may_be_null, (uint8_t)(labels + may_be_null));
    case STORE_U32: return may_be_null || words_are_below(cells, table->count, 0, NONE);
    case STORE_U16: return may_be_null || halves_are_below(cells, table->count, 0, NULL_U16);
    case STORE_U8:
        if (decl->unit == UNIT_BOOL) return bytes_are_below(cells, table->count, may_be_null, 2 + may_be_null);
        if (decl->most)
            return bytes_are_below(cells, table->count, may_be_null, (uint8_t)(decl->most + 1 + may_be_null));
        return may_be_null || bytes_are_below(cells, table->count, 0, NULL_U8);
    case STORE_I64:
        if (decl->unit == UNIT_TS) return ints_are_within(cells, table->count, may_be_null, -TS_LIMIT, TS_LIMIT);
        if (decl->most) return ints_are_within(cells, table->count, may_be_null, decl->least, decl->most);
        if (strcmp(decl->name, "dur") == 0) return ints_are_within(cells, table->count, may_be_null, 0, INT64_MAX);
        return may_be_null || ints_are_within(cells, table->count, false, NULL_INT + 1, INT64_MAX);
    default: return true;
    }
}

static bool refs_lead_back(const uint32_t *refs, uint32_t count) {
    bool is_wrong = false;
    for (uint32_t row = 0; row < count; row++) is_wrong |= refs[row] + 1 > row;
    return !is_wrong;
}

const char *column_fault(const Table *table, uint32_t column, const Bounds *bounds) {
    const ColumnDecl *decl = &table->decl->columns[column];
    if (!cells_are_in_range(table, column, bounds)) return "has a value that is impossible";
    if (strcmp(decl->name, "ts") == 0 && !sort_is_sorted(sort_keys(table_cells(table, column), table->count)))
        return "is out of order";
    if ((decl->flags & REFERS_BACK) && !refs_lead_back(table_cells(table, column), table->count))
        return "refers to a later row";
    return NULL;
}

/* Each walk marks what it passes, and ends at the first mark. */
static bool refs_have_cycle(Arena *scratch, const uint32_t *refs, uint32_t count) {
    if (refs_lead_back(refs, count)) return false;
    uint32_t *walks_plus_1 = ARENA_ARRAY(scratch, uint32_t, count);
    for (uint32_t start = 0; start < count; start++) {
        uint32_t row = start;
        for (; row != NONE && !walks_plus_1[row]; row = refs[row]) walks_plus_1[row] = start + 1;
        if (row != NONE && walks_plus_1[row] == start + 1) return true;
    }
    return false;
}

static const char *base_fault(const Trace *trace) {
    const SourceTable *sources = &trace->source;
    if (sources->table.count == 0 || trace->trace_bounds.table.count != 1) return "it has no source, or no bounds";
    for (uint32_t source = 0; source < sources->table.count; source++)
        if (sources->recording_id[source] != source &&
            (source == 0 || sources->recording_id[source] != sources->recording_id[source - 1]))
            return "the sources of a recording do not lie together";
    const EventTypeTable *types = &trace->event_type;
    if (!words_are_below(types->layout, types->table.count, 1, (uint32_t)trace->layouts.count + 1) ||
        !words_are_below(types->bit_layout, types->table.count, 1, (uint32_t)trace->bit_layouts.count + 1))
        return "an event type has a layout that is not there";
    return NULL;
}

static bool depths_follow_parents(const SliceTable *slices) {
    bool is_wrong = false;
    for (uint32_t row = 0; row < slices->table.count; row++) {
        uint32_t parent = slices->parent_id[row];
        is_wrong |= parent == NONE ? slices->depth[row] != 0
                                   : slices->depth[row] != slices->depth[parent] + 1 ||
                                         slices->track_id[row] != slices->track_id[parent];
    }
    return !is_wrong;
}

const char *parts_fault(Arena *scratch, const Trace *trace, Parts parts) {
    if ((parts & PART(BASE)) && base_fault(trace)) return base_fault(trace);
    if ((parts & PART(SLICES)) && !depths_follow_parents(&trace->slice)) return "a slice is not under its parent";
    for (const TableDecl *decl = table_decls; decl < table_decls + TABLE_COUNT; decl++) {
        const Table *table = trace_table(trace, (TableId)(decl - table_decls));
        for (uint32_t column = 0; column < decl->column_count && (decl->part & parts); column++)
            if ((decl->columns[column].flags & NO_CYCLES) &&
                refs_have_cycle(scratch, table_cells(table, column), table->count))
                return text_format(scratch, "%s.%s leads round in a circle", decl->name, decl->columns[column].name);
    }
    return NULL;
}

const char *trace_fault(Arena *scratch, const Trace *trace) {
    Bounds bounds = {(uint32_t)trace->strings.utf8.items.count};
    for (TableId id = 0; id < TABLE_COUNT; id++) bounds.row_counts[id] = trace_table(trace, id)->count;
    for (TableId id = 0; id < TABLE_COUNT; id++)
        for (uint32_t column = 0; column < table_decls[id].column_count && (table_decls[id].part & PARTS_READ);
             column++) {
            const char *fault = column_fault(trace_table(trace, id), column, &bounds);
            if (fault)
                return text_format(scratch, "%s.%s %s", table_decls[id].name, table_decls[id].columns[column].name,
                                   fault);
        }
    return parts_fault(scratch, trace, PARTS_READ);
}
