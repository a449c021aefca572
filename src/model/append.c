#include "model/append.h"

#include "model/clock.h"
#include "model/definitions.h"
#include "model/health.h"
#include "model/stacks.h"
#include "model/threads.h"

typedef struct {
    Arena *arena;
    Trace *to;
    const Trace *from;
    Str *strs;
    uint32_t firsts[TABLE_COUNT];      /* where the rows go */
    const uint32_t *rows[TABLE_COUNT]; /* or, for a table that is interned, where each goes */
    Map slice_names;                   /* of calls, from the label of an address to its function */
} Appender;

static uint32_t row_moved(const Appender *self, int table, uint32_t row) {
    return row == NONE ? NONE : self->rows[table] ? self->rows[table][row] : self->firsts[table] + row;
}

static void table_append(const Appender *self, TableId id) {
    const Table *from = trace_table(self->from, id);
    Table *to = trace_table_to_change(self->to, id);
    if (from->count == 0) return;
    table_reserve(to, from->count);
    for (uint32_t column = 0; column < to->decl->column_count; column++) {
        const ColumnDecl *decl = &to->decl->columns[column];
        size_t size = store_size(decl->store);
        if (size == 0) continue;
        uint32_t *ids =
            memcpy((char *)table_cells(to, column) + to->count * size, table_cells(from, column), from->count * size);
        for (uint32_t row = 0; decl->store == STORE_STR && row < from->count; row++) ids[row] = self->strs[ids[row]];
        for (uint32_t row = 0; decl->store == STORE_REF && row < from->count; row++)
            ids[row] = row_moved(self, decl->target, ids[row]);
    }
    to->count += from->count;
}

static void times_shift(const Appender *self, TableId id, int64_t offset_ns) {
    const Table *table = trace_table(self->to, id);
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        int64_t *times = table_cells(table, column);
        for (uint32_t row = self->firsts[id]; table->decl->columns[column].unit == UNIT_TS && row < table->count; row++)
            if (times[row] != NULL_INT) times[row] = clock_shift(times[row], offset_ns);
    }
}

/* Returns the frame of each location that `namer` has named, by row. The others have no function. */
static const StackFrame *locations_append(Appender *self, LocationNamer namer) {
    uint32_t count = self->from->location.table.count, *rows = ARENA_ARRAY(self->arena, uint32_t, count);
    StackFrame *named = ARENA_ARRAY(self->arena, StackFrame, count);
    for (uint32_t row = 0; row < count; row++) {
        Location old = locations_get(self->from, row);
        old.module = self->strs[old.module];
        old.function = self->strs[old.function];
        Str whole_name = self->strs[self->from->location.whole_name[row]]; /* another input may have an overload */
        if (whole_name)
            *map_at(&self->to->short_names, 0, whole_name) = self->strs[self->from->location.short_name[row]];
        if (whole_name) old.function = whole_name;
        old.file = self->strs[old.file];
        old.checksum = self->strs[old.checksum];
        old.symbols.source = row_moved(self, TABLE_SOURCE, old.symbols.source);
        old.symbols.path = self->strs[old.symbols.path];
        old.symbols.build_id = self->strs[old.symbols.build_id];
        old.symbols.debug_name = self->strs[old.symbols.debug_name];
        if (old.inlined_into_plus_1) old.inlined_into_plus_1 = rows[old.inlined_into_plus_1 - 1] + 1;
        bool is_sought = namer.name && !old.function && !old.file && old.symbols.address_kind != ADDRESS_UNKNOWN;
        Location location = is_sought ? namer.name(namer.self, old) : old;
        rows[row] = locations_add(self->to, location);
        if (location.function == old.function && location.start_plus_1 == old.start_plus_1) continue;
        named[row] = location_frame(self->to, location);
        if (old.symbols.address_kind == ADDRESS_OF_CALL)
            *map_at(&self->slice_names, 0, location_label(self->to, old)) = named[row].function;
    }
    self->rows[TABLE_LOCATION] = rows;
    return named;
}

/* Frames that get one name become one. */
static const uint32_t *stacks_append(const Appender *self, const StackFrame *named) {
    const StackTable *stacks = &self->from->stack;
    uint32_t *rows = ARENA_ARRAY(self->arena, uint32_t, stacks->table.count);
    for (uint32_t row = 0; row < stacks->table.count; row++) {
        uint32_t location = stacks->location_id[row];
        StackFrame frame = {self->strs[stacks->function[row]], self->strs[stacks->module[row]],
                            row_moved(self, TABLE_LOCATION, location) + 1};
        rows[row] = stack_intern(self->to, stacks->parent_id[row] == NONE ? NONE : rows[stacks->parent_id[row]],
                                 location != NONE && named[location].function ? named[location] : frame);
    }
    return rows;
}

static void slices_rename(const Appender *self) {
    SliceTable *slices = &self->to->slice;
    for (uint32_t row = self->firsts[TABLE_SLICE]; row < slices->table.count && self->slice_names.count > 0; row++) {
        uint32_t name = map_get(&self->slice_names, 0, slices->name[row]);
        if (name != NONE) slices->name[row] = name;
    }
}

static const uint32_t *layouts_append(const Appender *self) {
    uint32_t *ids = ARENA_ARRAY(self->arena, uint32_t, self->from->layouts.count);
    for (size_t i = 0; i < self->from->layouts.count; i++) {
        Layout layout = self->from->layouts.at[i];
        Field *fields = ARENA_ARRAY(self->arena, Field, layout.count);
        for (uint32_t k = 0; k < layout.count; k++)
            fields[k] = layout.fields[k], fields[k].name = self->strs[fields[k].name];
        ids[i] = events_add_layout(self->to, (Layout){fields, layout.count});
    }
    return ids;
}

static const uint32_t *bit_layouts_append(const Appender *self) {
    uint32_t *ids = ARENA_ARRAY(self->arena, uint32_t, self->from->bit_layouts.count);
    for (size_t i = 0; i < self->from->bit_layouts.count; i++) {
        BitLayout layout = self->from->bit_layouts.at[i];
        BitField *fields = ARENA_ARRAY(self->arena, BitField, layout.count);
        for (uint32_t k = 0; k < layout.count; k++)
            fields[k] = layout.fields[k], fields[k].name = self->strs[fields[k].name];
        ids[i] = events_add_bit_layout(self->to, (BitLayout){fields, layout.count});
    }
    return ids;
}

static const uint32_t *types_append(const Appender *self) {
    const uint32_t *layouts = layouts_append(self), *bit_layouts = bit_layouts_append(self);
    uint32_t *rows = ARENA_ARRAY(self->arena, uint32_t, self->from->event_type.table.count);
    for (uint32_t type = 0; type < self->from->event_type.table.count; type++) {
        EventTypeKey key = events_type_key(self->from, type);
        key.source += self->firsts[TABLE_SOURCE];
        key.provider = self->strs[key.provider];
        key.provider_guid = self->strs[key.provider_guid];
        key.name = self->strs[key.name];
        if (key.layout != NONE) key.layout = layouts[key.layout];
        if (key.bit_layout != NONE) key.bit_layout = bit_layouts[key.bit_layout];
        rows[type] = events_add_type(self->to, &key);
        self->to->event_type.count[rows[type]] += self->from->event_type.count[type];
    }
    return rows;
}

static void sources_append(const Appender *self) {
    Trace *to = self->to;
    const Trace *from = self->from;
    for (uint32_t source = 0; source < from->source.table.count; source++) {
        uint32_t moved = self->firsts[TABLE_SOURCE] + source;
        *VEC_AT(to->arena, &to->blobs, moved) = from->blobs.at[source];
        *VEC_AT(to->arena, &to->packet_offsets, moved) = from->packet_offsets.at[source];
    }
    for (size_t i = 0; i < from->health_counts.count; i++) {
        HealthCount noted = from->health_counts.at[i];
        health_note(to, self->firsts[TABLE_SOURCE] + (uint32_t)(i / HEALTH_KIND_COUNT),
                    (HealthKind)(i % HEALTH_KIND_COUNT), noted.count,
                    noted.detail ? trace_text(from, noted.detail) : NULL);
    }
}

void trace_append(SliceBuilder *builder, const Trace *from, LocationNamer namer) {
    Trace *to = builder->trace;
    Appender self = {arena_new(builder->arena), to, from};
    self.strs = ARENA_ARRAY(self.arena, Str, strings_count(&from->strings));
    for (Str str = 1; str < strings_count(&from->strings); str++)
        self.strs[str] = strings_add(&to->strings, strings_bytes(&from->strings, str));
    for (TableId id = 0; id < TABLE_COUNT; id++) self.firsts[id] = trace_table(to, id)->count;
    self.slice_names.arena = self.arena;
    table_append(&self, TABLE_SOURCE);
    sources_append(&self);
    table_append(&self, TABLE_SYMBOL_SEARCH); /* before those of `namer` */
    self.rows[TABLE_STACK] = stacks_append(&self, locations_append(&self, namer));
    self.rows[TABLE_EVENT_TYPE] = types_append(&self);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (!self.rows[id] && id != TABLE_SOURCE && id != TABLE_SYMBOL_SEARCH && id != TABLE_TRACE_BOUNDS)
            table_append(&self, id);
    slices_rename(&self);
    int64_t offset_ns = clock_adopt(to, self.firsts[TABLE_SOURCE]);
    for (TableId id = 0; id < TABLE_COUNT && offset_ns; id++) times_shift(&self, id, offset_ns);
    definitions_index(to, self.firsts[TABLE_DEFINITION]);
    threads_index(to, self.firsts[TABLE_THREAD]);
    for (uint32_t track = self.firsts[TABLE_TRACK]; track < to->track.table.count; track++)
        *VEC_AT(builder->arena, &builder->tracks, track) = (TrackState){.last_ts = TS_LIMIT, .end_ts = TS_LIMIT};
    arena_free(self.arena);
}
