/* The whole model as a .weft file. It is written in one go, with its directory last, so that it can go to a pipe. */
#include <xxhash.h>

#include "base/checksums.h"
#include "decode/files/weft_file.h"
#include "export/excerpt.h"
#include "export/export.h"
#include "model/health.h"
#include "model/validate.h"

typedef struct {
    Arena *arena;
    const Trace *trace;
    Sink *sink;
    const Excerpt *excerpts;
    uint64_t size_bytes;
    VEC(SavedSection) sections;
    XXH3_state_t *checksum; /* of the last section */
    IntVec ends;            /* of the list of lists under way */
} Writer;

static void put(Writer *writer, const void *at, size_t size) {
    sink_add(writer->sink, (Bytes){at, size});
    writer->size_bytes += size;
}

static void section_begin(Writer *writer, const char *name, const char *part) {
    SavedSection *section = VEC_ADD(writer->arena, &writer->sections);
    *section = (SavedSection){.offset = writer->size_bytes};
    snprintf(section->name, sizeof section->name, "%s%s%s", name, *part ? "." : "", part);
    XXH3_64bits_reset(writer->checksum);
}

/* A piece at a time, so that it is still in the cache for its second reading. */
static void section_add(Writer *writer, const void *at, size_t size) {
    enum { STEP_BYTES = 256 << 10 };
    for (size_t done = 0; done < size; done += STEP_BYTES) {
        XXH3_64bits_update(writer->checksum, (const char *)at + done, MIN(size - done, STEP_BYTES));
        put(writer, (const char *)at + done, MIN(size - done, STEP_BYTES));
    }
}

static uint64_t section_size(const Writer *writer) {
    return writer->size_bytes - writer->sections.at[writer->sections.count - 1].offset;
}

static void section_end(Writer *writer) {
    SavedSection *section = &writer->sections.at[writer->sections.count - 1];
    section->size_bytes = section_size(writer);
    section->checksum = XXH3_64bits_digest(writer->checksum);
    put(writer, (char[SAVED_ALIGNMENT]){0}, -writer->size_bytes % SAVED_ALIGNMENT);
}

static void section_write(Writer *writer, const char *name, const char *part, const void *at, size_t size) {
    section_begin(writer, name, part);
    section_add(writer, at, size);
    section_end(writer);
}

static void list_add(Writer *writer, const void *items, size_t count, size_t item_size) {
    section_add(writer, items, count * item_size);
    *VEC_ADD(writer->arena, &writer->ends) = (int64_t)(section_size(writer) / item_size);
}

static void lists_end(Writer *writer, const char *name) {
    section_end(writer);
    section_write(writer, name, "ends", writer->ends.at, writer->ends.count * sizeof *writer->ends.at);
    writer->ends.count = 0;
}

static void strings_write(Writer *writer) {
    const Interner *strings = &writer->trace->strings.utf8;
    section_begin(writer, SAVED_STRINGS, "items");
    for (size_t i = 0; i < strings->items.count; i++)
        list_add(writer, strings->items.at[i].at, strings->items.at[i].size + 1, 1);
    lists_end(writer, SAVED_STRINGS);
}

static void layouts_write(Writer *writer) {
    const Trace *trace = writer->trace;
    section_begin(writer, SAVED_LAYOUTS, "items");
    for (size_t i = 0; i < trace->layouts.count; i++)
        list_add(writer, trace->layouts.at[i].fields, trace->layouts.at[i].count, sizeof(Field));
    lists_end(writer, SAVED_LAYOUTS);
    section_begin(writer, SAVED_BIT_LAYOUTS, "items");
    for (size_t i = 0; i < trace->bit_layouts.count; i++)
        list_add(writer, trace->bit_layouts.at[i].fields, trace->bit_layouts.at[i].count, sizeof(BitField));
    lists_end(writer, SAVED_BIT_LAYOUTS);
}

static void notes_write(Writer *writer) {
    const Trace *trace = writer->trace;
    section_begin(writer, SAVED_NOTES, "");
    for (size_t i = 0; i < trace->health_counts.count; i++) {
        HealthCount noted = trace->health_counts.at[i];
        SavedNote note = {noted.count, (uint32_t)(i / HEALTH_KIND_COUNT), noted.detail};
        snprintf(note.kind, sizeof note.kind, "%s", health_decls[i % HEALTH_KIND_COUNT].name);
        if (noted.count > 0) section_add(writer, &note, sizeof note);
    }
    section_end(writer);
}

/* For the columns that hold places in a source. */
static int64_t place_moved(const Writer *writer, TableId id, uint32_t row) {
    const Trace *trace = writer->trace;
    if (id == TABLE_DEFINITION)
        return (int64_t)excerpt_offset(&writer->excerpts[trace->definition.source[row]],
                                       (uint64_t)trace->definition.offset[row]);
    return id == TABLE_EVENT
               ? excerpt_payload_ref(writer->excerpts, trace, trace->event.type_id[row], trace->event.payload[row])
               : excerpt_payload_ref(writer->excerpts, trace, trace->arg_set.type[row], trace->arg_set.payload[row]);
}

static void places_add(Writer *writer, TableId id, uint32_t count) {
    int64_t places[1024];
    for (size_t first = 0; first < count; first += COUNT_OF(places)) {
        size_t step = MIN(count - first, COUNT_OF(places));
        for (size_t i = 0; i < step; i++) places[i] = place_moved(writer, id, (uint32_t)(first + i));
        section_add(writer, places, step * sizeof *places);
    }
}

static void table_write(Writer *writer, TableId id) {
    const Trace *trace = writer->trace;
    const Table *table = trace_table(trace, id);
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        const ColumnDecl *decl = &table->decl->columns[column];
        const void *cells = table_cells(table, column);
        if (!column_is_saved(decl)) continue;
        section_begin(writer, table->decl->name, decl->name);
        if (cells == trace->event.payload || cells == trace->arg_set.payload || cells == trace->definition.offset)
            places_add(writer, id, table->count);
        else
            section_add(writer, cells, table->count * store_size(decl->store));
        section_end(writer);
    }
}

static void packets_write(Writer *writer) {
    const Trace *trace = writer->trace;
    section_begin(writer, SAVED_PACKETS, "items");
    for (uint32_t source = 0; source < trace->source.table.count; source++) {
        IntVec packets = source < trace->packet_offsets.count ? trace->packet_offsets.at[source] : (IntVec){0};
        for (size_t i = 0; i < packets.count; i++)
            section_add(writer, &(uint64_t){excerpt_offset(&writer->excerpts[source], (uint64_t)packets.at[i])},
                        sizeof(uint64_t));
        list_add(writer, NULL, 0, sizeof(uint64_t));
    }
    lists_end(writer, SAVED_PACKETS);
}

typedef struct {
    Text block;
    VEC(uint64_t) sums;
} ChecksumWriter;

static void block_checksum(Writer *writer, ChecksumWriter *summer) {
    *VEC_ADD(writer->arena, &summer->sums) = checksum_of(text_bytes(&summer->block));
    section_add(writer, summer->block.at, summer->block.size);
    summer->block.size = 0;
}

static void excerpt_write(Writer *writer, ChecksumWriter *summer, const Excerpt *excerpt) {
    enum { RELEASE_BYTES = 8 << 20 };
    const Blob *blob = excerpt->blob;
    uint64_t offset = 0, released = 0;
    for (Bytes rest; (rest = excerpt_next(excerpt, &offset)).size > 0;) {
        checksums_verify(blob->checksums, rest);
        for (size_t step; rest.size > 0; rest = (Bytes){rest.at + step, rest.size - step}) {
            step = MIN(rest.size, CHECKSUM_BLOCK_BYTES - summer->block.size);
            text_add_bytes(&summer->block, (Bytes){rest.at, step});
            if (summer->block.size == CHECKSUM_BLOCK_BYTES) block_checksum(writer, summer);
            uint64_t passed = (uint64_t)(rest.at - blob->bytes.at);
            if (passed - released > RELEASE_BYTES) blob_release(blob, released, passed), released = passed;
        }
    }
    *VEC_ADD(writer->arena, &writer->ends) = (int64_t)(section_size(writer) + summer->block.size);
}

static void payloads_write(Writer *writer) {
    ChecksumWriter summer = {{writer->arena}};
    section_begin(writer, SAVED_PAYLOADS, "items");
    for (uint32_t source = 0; source < writer->trace->source.table.count; source++)
        excerpt_write(writer, &summer, &writer->excerpts[source]);
    if (summer.block.size > 0) block_checksum(writer, &summer);
    lists_end(writer, SAVED_PAYLOADS);
    section_write(writer, SAVED_PAYLOAD_SUMS, "", summer.sums.at, summer.sums.count * sizeof *summer.sums.at);
}

static void checksum_close(void *state) { XXH3_freeState(state); }

void saved_write(Export *export) {
    Arena *arena = export->context.arena;
    const char *fault = trace_fault(arena, export->trace);
    if (fault) /* it would never open again */
        guard_raise(STATUS_INPUT, text_format(arena, "%s: is too damaged to save, since %s; keep the trace itself",
                                              export->trace->blobs.at[0].name, fault));
    Writer writer = {arena, export->trace, export->sink, excerpts_choose(arena, export->trace)};
    void **handle = arena_defer(arena, checksum_close);
    if (!(*handle = writer.checksum = XXH3_createState())) guard_raise_exhausted();
    export->written = export->held;
    put(&writer, &(SavedHeader){SAVED_MAGIC, SAVED_VERSION}, sizeof(SavedHeader));
    trace_intern(export->trace, export_stamp(export, false));
    strings_write(&writer);
    layouts_write(&writer);
    notes_write(&writer);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_is_saved(id) && trace_table(export->trace, id)->count > 0) table_write(&writer, id);
    packets_write(&writer);
    payloads_write(&writer);
    Bytes directory = {(const uint8_t *)writer.sections.at, writer.sections.count * sizeof(SavedSection)};
    SavedTrailer trailer = {writer.size_bytes, writer.sections.count, checksum_of(directory), SAVED_MAGIC};
    put(&writer, directory.at, directory.size);
    put(&writer, &trailer, sizeof trailer);
}
