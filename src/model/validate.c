#include "model/validate.h"

#include "base/sort.h"
#include "model/clock.h"

/* Columns by name, each between spaces. */
static const struct {
    const char *never_null;
    const char *upward; /* refer to an earlier row */
} rules[TABLE_COUNT] = {
    [TABLE_SOURCE] = {" path format start_ts end_ts clock_offset recording_id "},
    [TABLE_TRACE_BOUNDS] = {" start_ts end_ts "},
    [TABLE_LOSS] = {" ts dur source_id "},
    [TABLE_PROCESS] = {" source_id first_ts last_ts "},
    [TABLE_THREAD] = {" upid first_ts last_ts "},
    [TABLE_MODULE] = {" upid "},
    [TABLE_EVENT_TYPE] = {" source_id count "},
    [TABLE_EVENT] = {" ts type_id "},
    [TABLE_GAP] = {" ts utid "},
    [TABLE_TRACK] = {" upid source ", " parent_id "},
    [TABLE_THREAD_TRACK] = {" id "},
    [TABLE_COUNTER_TRACK] = {" id "},
    [TABLE_SLICE] = {" ts dur self_dur track_id depth repaired ", " parent_id "},
    [TABLE_ARG_SET] = {" type "},
    [TABLE_DEFINITION] = {" source ", " earlier "},
    [TABLE_MOVED_SLICE] = {" slice_id "},
    [TABLE_FLOW] = {" slice_out slice_in "},
    [TABLE_COUNTER] = {" ts track_id "},
    [TABLE_SAMPLE] = {" ts weight "},
    [TABLE_STACK] = {NULL, " parent_id "},
    [TABLE_GC] = {" upid ts "},
    [TABLE_GC_GENERATION] = {" gc_id generation "},
    [TABLE_GC_PAUSE] = {" ts dur upid "},
    [TABLE_JIT] = {" ts utid "},
    [TABLE_EXCEPTION] = {" ts utid "},
    [TABLE_EXCEPTION_HANDLER] = {" ts kind "},
    [TABLE_ALLOCATION] = {" ts utid kind "},
    [TABLE_CONTENTION] = {" ts utid "},
    [TABLE_LOCK_HOLD] = {" ts utid "},
    [TABLE_THREAD_POOL] = {" ts upid "},
    [TABLE_SCHED] = {" ts cpu "},
    [TABLE_THREAD_STATE] = {" ts utid state "},
    [TABLE_PAGE_FAULT] = {" ts "},
    [TABLE_IO] = {" ts "},
    [TABLE_HW_COUNTER] = {" ts scope source_id "},
    [TABLE_FRAME] = {" ts dur kind number upid "},
    [TABLE_TASK] = {" upid "},
    [TABLE_TASK_RUN] = {" ts task_id "},
    [TABLE_TASK_EDGE] = {" from_id to_id "},
};

static bool rule_names(const char *rule, const ColumnDecl *decl) {
    size_t size = strlen(decl->name);
    for (; rule && (rule = strstr(rule, decl->name)); rule += size)
        if (rule[-1] == ' ' && rule[size] == ' ') return true;
    return false;
}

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

static bool cells_are_in_range(const Table *table, uint32_t column, bool may_be_null, const Bounds *bounds) {
    const ColumnDecl *decl = &table->decl->columns[column];
    const void *cells = table_cells(table, column);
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
        return may_be_null || bytes_are_below(cells, table->count, 0, NULL_U8);
    case STORE_I64:
        if (decl->unit == UNIT_TS) return ints_are_within(cells, table->count, may_be_null, -TS_LIMIT, TS_LIMIT);
        if (rule_names(" sampled_dur sample_count weight_scale ", decl))
            return ints_are_within(cells, table->count, true, decl->unit == UNIT_COUNT, TS_LIMIT);
        if (strcmp(decl->name, "dur") == 0) return ints_are_within(cells, table->count, may_be_null, 0, INT64_MAX);
        return may_be_null || ints_are_within(cells, table->count, false, NULL_INT + 1, INT64_MAX);
    default: return true;
    }
}

static bool refs_lead_upward(const uint32_t *refs, uint32_t count) {
    bool is_wrong = false;
    for (uint32_t row = 0; row < count; row++) is_wrong |= refs[row] + 1 > row;
    return !is_wrong;
}

const char *column_fault(const Table *table, uint32_t column, const Bounds *bounds) {
    const ColumnDecl *decl = &table->decl->columns[column];
    size_t id = (size_t)(table->decl - table_decls);
    if (!cells_are_in_range(table, column, !rule_names(rules[id].never_null, decl), bounds))
        return "has a value that is impossible";
    if (strcmp(decl->name, "ts") == 0 && !sort_is_sorted(sort_keys(table_cells(table, column), table->count)))
        return "is out of order";
    if (rule_names(rules[id].upward, decl) && !refs_lead_upward(table_cells(table, column), table->count))
        return "refers to a later row";
    return NULL;
}

/* Each walk marks what it passes, and ends at the first mark. */
static bool refs_circle(Arena *scratch, const uint32_t *refs, uint32_t count) {
    if (refs_lead_upward(refs, count)) return false;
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
    if ((parts & PART_BASE) && base_fault(trace)) return base_fault(trace);
    if ((parts & PART_SLICES) && !depths_follow_parents(&trace->slice)) return "a slice is not under its parent";
    if ((parts & PART_SLICES) && refs_circle(scratch, trace->arg_set.earlier, trace->arg_set.table.count))
        return "arguments refer to each other in a circle";
    if ((parts & PART_GC) &&
        !(bytes_are_below(trace->gc.generation, trace->gc.table.count, 1, 1 + 3) &&
          bytes_are_below(trace->gc_generation.generation, trace->gc_generation.table.count, 0, GENERATION_COUNT)))
        return "a collection has a generation that there is not";
    if ((parts & PART_CONTENTION) && refs_circle(scratch, trace->lock_hold.outer, trace->lock_hold.table.count))
        return "holds of a lock lie in each other";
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
