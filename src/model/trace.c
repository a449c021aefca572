#include "model/trace.h"

#include "base/pattern.h"
#include "base/pipeline.h"
#include "base/sort.h"

static const size_t table_offsets[TABLE_COUNT] = {
#define TABLE(name, ...) offsetof(Trace, name),
#include "model/schema/tables.def"
};

Table *trace_table_to_change(Trace *trace, TableId id) { return (Table *)(void *)((char *)trace + table_offsets[id]); }

const Table *trace_table(const Trace *trace, TableId id) { return trace_table_to_change((Trace *)trace, id); }

Trace *trace_new(Arena *arena) {
    Trace *trace = ARENA_NEW(arena, Trace);
    trace->arena = arena;
    trace->memos = memos_new(arena);
    strings_init(&trace->strings, arena);
    for (TableId id = 0; id < TABLE_COUNT; id++) /* so that two threads can each fill a table */
        *trace_table_to_change(trace, id) = (Table){&table_decls[id], arena_new(arena)};
    trace->scope = (Scope){.start_ts = INT64_MIN, .end_ts = INT64_MAX};
    trace->processes.last_found.arena = trace->threads.last_found.arena = trace->stack_nodes.arena = arena;
    trace->machine_threads.last_found.arena = trace->module_rows.arena = trace->latest_definitions.arena = arena;
    trace->noted_subjects.arena = trace->location_keys.arena = trace->frame_variants.arena = trace->short_names.arena =
        arena;
    trace->type_keys.arena = trace->layout_keys.arena = trace->bit_layout_keys.arena = trace->context_keys.arena =
        arena;
    return trace;
}

Column trace_column(const Trace *trace, const Table *table, uint32_t column) {
    const ColumnDecl *decl = &table->decl->columns[column];
    if (decl->store != STORE_VIA) return (Column){&trace->strings, decl, table_cells(table, column)};
    uint32_t via = table_find_column(table->decl, decl->via);
    const Table *target = trace_table(trace, (TableId)table->decl->columns[via].target);
    column = table_find_column(target->decl, decl->name);
    return (Column){&trace->strings, &target->decl->columns[column], table_cells(target, column),
                    table_cells(table, via)};
}

Value column_value(const Column *column, uint32_t row) {
    if (column->decl->store == STORE_F64) {
        double real = ((const double *)column->cells)[row];
        return isnan(real) ? value_null() : value_real(real);
    }
    int64_t raw = column_raw(column, row);
    if (raw == NULL_INT) return value_null();
    if (column->decl->store == STORE_STR) return value_of_bytes(strings_bytes(column->strings, (Str)raw));
    return column->decl->store == STORE_ENUM ? value_text(column->decl->labels[raw]) : value_int(raw);
}

Value trace_cell(const Trace *trace, const Table *table, uint32_t column, uint32_t row) {
    Column cells = trace_column(trace, table, column);
    return column_value(&cells, row);
}

typedef struct {
    const uint32_t *order;
    uint32_t *new_rows, *refs;
} Renumbering;

static void new_rows_fill(void *context, size_t start, size_t end) {
    const Renumbering all = *(Renumbering *)context;
    for (size_t row = start; row < end; row++) all.new_rows[all.order[row]] = (uint32_t)row;
}

static void refs_renumber(void *context, size_t start, size_t end) {
    const Renumbering all = *(Renumbering *)context;
    for (size_t row = start; row < end; row++)
        if (all.refs[row] != NONE) all.refs[row] = all.new_rows[all.refs[row]];
}

void trace_reorder(Trace *trace, TableId id, const uint32_t *order, uint64_t skipped_columns) {
    Table *moved = trace_table_to_change(trace, id);
    table_reorder(moved, trace->jobs, order, skipped_columns);
    Renumbering all = {order};
    for (TableId other = 0; other < TABLE_COUNT; other++) {
        const Table *table = trace_table_to_change(trace, other);
        for (uint32_t column = 0; column < table->decl->column_count && table->count > 0; column++) {
            const ColumnDecl *decl = &table->decl->columns[column];
            if (decl->store != STORE_REF || decl->target != (int)id || (other == id && (skipped_columns >> column & 1)))
                continue;
            if (!all.new_rows) {
                all.new_rows = arena_resize(trace->arena, NULL, moved->count, sizeof *all.new_rows);
                pipeline_ranges(trace->arena, trace->jobs, moved->count, new_rows_fill, &all);
            }
            all.refs = table_cells(table, column);
            pipeline_ranges(trace->arena, trace->jobs, table->count, refs_renumber, &all);
        }
    }
    arena_release(trace->arena, all.new_rows);
}

void trace_note_sorted(Trace *trace, Parts parts) {
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_decls[id].part & parts) trace->by_time[id] = table_find_column(&table_decls[id], "ts") + 1;
}

void trace_sort_by_time(Trace *trace, Parts parts) {
    trace_note_sorted(trace, parts);
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const Table *table = trace_table(trace, id);
        uint32_t column = trace->by_time[id] - 1;
        if (!(table->decl->part & parts) || column == NONE) continue;
        SortKeys keys = sort_keys(table_cells(table, column), table->count);
        if (sort_is_sorted(keys)) continue;
        Arena *scratch = arena_new(trace->arena);
        uint32_t *order = ARENA_ARRAY(scratch, uint32_t, table->count);
        sort_order_on(scratch, trace->jobs, keys, order);
        trace_reorder(trace, id, order, 0);
        arena_free(scratch);
    }
}

const char *arch_name(const char *spelled) {
    static const char *const spellings[][2] = {
        {"x64", "x64,x86_64,amd64"}, {"x86", "x86,i?86"}, {"arm64", "arm64,aarch64"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (pattern_matches(spellings[i][1], spelled)) return spellings[i][0];
    return spelled;
}

const SideFile *trace_side_file(const Trace *trace, uint32_t source, const char *name) {
    uint32_t recording = recording_of(trace, source);
    SideFileVec files = recording < trace->side_files.count ? trace->side_files.at[recording] : (SideFileVec){0};
    for (size_t i = 0; i < files.count; i++)
        if (strcmp(files.at[i].name, name) == 0) return &files.at[i];
    return NULL;
}
