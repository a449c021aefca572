#include "import/saved/saved.h"

#include "base/cursor.h"
#include "base/pipeline.h"
#include "import/saved/sections.h"
#include "model/definitions.h"
#include "model/events.h"
#include "model/health.h"
#include "model/stacks.h"
#include "model/validate.h"

struct Saved {
    Trace *trace;
    Sections sections;
    Bounds bounds;
    Parts has;
};

bool saved_probe(Bytes bytes) { return bytes_start_with(bytes, bytes_of(SAVED_MAGIC)); }

bool saved_has_locations(Bytes bytes) {
    return bytes.size < sizeof(SavedHeader) || load_u32(bytes.at + offsetof(SavedHeader, version)) != 1;
}

static void strings_take(Saved *saved) {
    Lists lists = lists_take(&saved->sections, SAVED_STRINGS, 1);
    intern_reserve(&saved->trace->strings.utf8, lists.count);
    for (size_t i = 0; i < lists.count; i++) {
        Bytes text = lists_at(&lists, i);
        if (text.size == 0 || text.size > INT32_MAX || text.at[--text.size] != '\0' || !text_is_utf8(text) ||
            intern_borrow(&saved->trace->strings.utf8, text) != i)
            sections_refuse(&saved->sections, "string %zu is no text, or repeats another", i + 1);
    }
    saved->bounds.string_count = (uint32_t)lists.count;
}

static void layouts_take(Saved *saved) {
    Lists plain = lists_take(&saved->sections, SAVED_LAYOUTS, sizeof(Field)),
          bits = lists_take(&saved->sections, SAVED_BIT_LAYOUTS, sizeof(BitField));
    for (size_t i = 0; i < plain.count; i++) {
        Bytes bytes = lists_at(&plain, i);
        Layout layout = {(const Field *)(const void *)bytes.at, (uint32_t)(bytes.size / sizeof(Field))};
        if (!layout_is_valid(layout, &saved->bounds) || events_add_layout(saved->trace, layout) != i)
            sections_refuse(&saved->sections, "layout %zu is impossible", i);
    }
    for (size_t i = 0; i < bits.count; i++) {
        Bytes bytes = lists_at(&bits, i);
        BitLayout layout = {(const BitField *)(const void *)bytes.at, (uint32_t)(bytes.size / sizeof(BitField))};
        if (!bit_layout_is_valid(layout, &saved->bounds) || events_add_bit_layout(saved->trace, layout) != i)
            sections_refuse(&saved->sections, "bit layout %zu is impossible", i);
    }
}

static const SavedSection *column_section(const Saved *saved, TableId id, uint32_t column) {
    const ColumnDecl *decl = &table_decls[id].columns[column];
    return column_is_saved(decl) ? section_find(&saved->sections, table_decls[id].name, decl->name) : NULL;
}

static uint32_t rows_count(const Saved *saved, TableId id) {
    uint64_t count = UINT64_MAX;
    for (uint32_t column = 0; column < table_decls[id].column_count; column++) {
        const SavedSection *section = column_section(saved, id, column);
        if (!section) continue;
        size_t size = store_size(table_decls[id].columns[column].store);
        if (count == UINT64_MAX) count = section->size_bytes / size;
        if (section->size_bytes != count * size || count > TABLE_MOST_ROWS)
            sections_refuse(&saved->sections, "the columns of %s differ in length", table_decls[id].name);
    }
    return count == UINT64_MAX ? 0 : (uint32_t)count;
}

static const Checksums *payloads_finish(Saved *saved, Bytes all) {
    Arena *arena = saved->trace->arena;
    size_t count;
    const uint64_t *sums = section_take(&saved->sections, SAVED_PAYLOAD_SUMS, "", sizeof *sums, &count);
    Checksums *checksums = ARENA_NEW(arena, Checksums);
    *checksums = (Checksums){all, saved->sections.has_checksums ? sums : NULL, ARENA_ARRAY(arena, atomic_bool, count),
                             sections_complaint(&saved->sections, "a payload is not as it was written"),
                             checksum_of((Bytes){(const uint8_t *)saved->sections.all,
                                                 saved->sections.names.items.count * sizeof(SavedSection)})};
    if (checksums->sums && count != checksums_count(all.size)) guard_raise(STATUS_INPUT, checksums->complaint);
    return checksums;
}

static void sources_take(Saved *saved) {
    Trace *trace = saved->trace;
    const Sections *sections = &saved->sections;
    const Checksums *checksums =
        payloads_finish(saved, section_bytes(sections, section_find(sections, SAVED_PAYLOADS, "items")));
    Lists payloads = lists_of(sections, SAVED_PAYLOADS, checksums->bytes, 1),
          packets = lists_take(sections, SAVED_PACKETS, sizeof(int64_t));
    if (payloads.count != saved->bounds.row_counts[TABLE_SOURCE] || packets.count != payloads.count)
        sections_refuse(sections, "its sources do not match their payloads");
    for (uint32_t source = 0; source < payloads.count; source++) {
        Bytes offsets = lists_at(&packets, source);
        *VEC_AT(trace->arena, &trace->blobs, source) =
            (Blob){sections->blob->name, lists_at(&payloads, source), .checksums = checksums};
        *VEC_AT(trace->arena, &trace->packet_offsets, source) =
            (IntVec){(int64_t *)(void *)offsets.at, offsets.size / sizeof(int64_t)};
    }
}

/* A kind that a later Weft added is passed over. */
static void notes_take(Saved *saved) {
    size_t count;
    const SavedNote *notes = section_take(&saved->sections, SAVED_NOTES, "", sizeof *notes, &count);
    for (const SavedNote *note = notes; note < notes + count; note++) {
        if (note->source >= saved->bounds.row_counts[TABLE_SOURCE] || note->detail > saved->bounds.string_count)
            sections_refuse(&saved->sections, "a note on its health refers to nothing");
        for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++)
            if (strncmp(note->kind, health_decls[kind].name, sizeof note->kind) == 0)
                health_note(saved->trace, note->source, kind, note->count,
                            note->detail ? trace_text(saved->trace, note->detail) : NULL);
    }
}

Saved *saved_open(Trace *trace, const Blob *blob) {
    Saved *saved = ARENA_NEW(trace->arena, Saved);
    *saved = (Saved){trace, sections_open(trace->arena, memcpy(ARENA_NEW(trace->arena, Blob), blob, sizeof *blob))};
    strings_take(saved);
    layouts_take(saved);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        saved->bounds.row_counts[id] = table_is_saved(id) ? rows_count(saved, id) : 0;
    sources_take(saved);
    notes_take(saved);
    saved_require(saved, PART(BASE));
    return saved;
}

typedef struct {
    const Saved *saved;
    TableId id;
    uint32_t column;
    const char *fault;
} ColumnCheck;

static void column_check(void *checks, size_t index) {
    ColumnCheck *check = (ColumnCheck *)checks + index;
    const Saved *saved = check->saved;
    check->fault = section_is_intact(&saved->sections, column_section(saved, check->id, check->column))
                       ? column_fault(trace_table(saved->trace, check->id), check->column, &saved->bounds)
                       : "is not as it was written";
}

void saved_require(Saved *saved, Parts parts) {
    enum { MANY_CELLS = 1 << 18 };
    Trace *trace = saved->trace;
    Arena *scratch = arena_new(trace->arena);
    VEC(ColumnCheck) checks = {0};
    size_t cells = 0;
    parts &= PARTS_READ & ~saved->has;
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const TableDecl *decl = &table_decls[id];
        uint32_t count = saved->bounds.row_counts[id];
        if (!(decl->part & parts) || count == 0) continue;
        const void **columns = ARENA_ARRAY(scratch, const void *, decl->column_count);
        for (uint32_t column = 0; column < decl->column_count; column++) {
            const SavedSection *section = column_section(saved, id, column);
            if (section) columns[column] = section_bytes(&saved->sections, section).at, cells += count;
            if (column_is_saved(&decl->columns[column])) *VEC_ADD(scratch, &checks) = (ColumnCheck){saved, id, column};
        }
        table_borrow(trace_table_to_change(trace, id), columns, count);
    }
    pipeline_each(scratch, cells < MANY_CELLS ? 1 : trace->jobs, checks.count, column_check, checks.at);
    for (const ColumnCheck *check = checks.at; check < checks.at + checks.count; check++)
        if (check->fault)
            sections_refuse(&saved->sections, "%s.%s %s", table_decls[check->id].name,
                            table_decls[check->id].columns[check->column].name, check->fault);
    const char *fault = parts_fault(scratch, trace, parts);
    if (fault) sections_refuse(&saved->sections, "%s", fault);
    if (parts & PART(BASE)) definitions_index(trace, 0);
    if ((parts & PART(STACKS)) && trace->location.table.count == 0 &&
        !column_section(saved, TABLE_STACK, COLUMN_INDEX(trace->stack, location_id)))
        stacks_locate_labels(trace);
    trace_note_sorted(trace, parts);
    saved->has |= parts;
    arena_free(scratch);
}
