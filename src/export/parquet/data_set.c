/* A folder for each table, with a file for each trace. The files are named after the trace's content, so that many
 * writers can share the folder, and to write a trace again only replaces it. */
#include <inttypes.h>

#include "base/folder.h"
#include "export/export.h"
#include "export/parquet/table_file.h"
#include "os/file.h"

/* From the name, without its folder, and the bytes of each source, and from how it is narrowed. */
static const char *trace_identify(Arena *arena, const Trace *trace) {
    enum { STEP_BYTES = 4 << 20 };
    uint64_t hash = 0;
    for (uint32_t source = 0; source < trace->source.table.count; source++) {
        const Blob *blob = &trace->blobs.at[source];
        hash = checksum_extend(blob->checksums ? hash ^ blob->checksums->identity : hash,
                               bytes_of(text_file_name(blob->name)));
        for (size_t at = 0; at < blob->bytes.size && !blob->checksums; at += STEP_BYTES) {
            hash = checksum_extend(hash, (Bytes){blob->bytes.at + at, MIN(blob->bytes.size - at, STEP_BYTES)});
            blob_release(blob, at, at + STEP_BYTES);
        }
    }
    for (size_t i = 0; i < trace->settings.count; i++)
        if (pattern_matches("process,route,thread,time,within", trace->settings.at[i].name))
            hash = checksum_extend(checksum_extend(hash, bytes_of(trace->settings.at[i].name)),
                                   bytes_of(trace->settings.at[i].word));
    return text_format(arena, "%016" PRIx64, hash);
}

static void file_write(Export *export, Arena *arena, const char *path, TableId id, const uint32_t *rows, size_t count) {
    Outfile *file;
    Error error;
    if (outfile_open(arena, path, &file, &error) != STATUS_OK) guard_raise(error.status, error.message);
    if (export->note_temporary && file->temporary)
        export->note_temporary(arena_copy(export->context.arena, bytes_of(file->temporary)));
    Sink *sink = sink_new(arena, file, false, export->sink->progress);
    table_file_write(arena, sink, export->trace, id, export->trace_id, rows, count);
    if (outfile_commit(file, &error) != STATUS_OK) guard_raise(error.status, error.message);
    export->sink->size_bytes += sink->size_bytes;
}

/* A reader needs one file to learn the columns from, but not an empty one for each trace. */
static void table_export(Export *export, Arena *arena, TableId id) {
    const Table *table = trace_table(export->trace, id);
    const RowScope *scope = row_scope_new(arena, export->trace, table);
    IndexVec rows = {.count = scope ? 0 : table->count};
    for (uint32_t row = 0; scope && row < table->count; row++)
        if (row_scope_has(scope, row)) *VEC_ADD(arena, &rows) = row;
    const char *folder = text_format(arena, "%s/%s", export->folder, table->decl->name),
               *path = text_format(arena, "%s/%s.parquet", folder, export->trace_id);
    Error error;
    if (folder_make(arena, folder, &error) != STATUS_OK) guard_raise(error.status, error.message);
    if (rows.count == 0) os_remove_file(path), path = text_format(arena, "%s/empty.parquet", folder);
    if (rows.count > 0 || !os_is_file(path)) file_write(export, arena, path, id, rows.at, rows.count);
}

/* `source` comes last, so that a trace which is in it is whole. */
void parquet_write(Export *export) {
    Error error;
    if (folder_make(export->context.arena, export->folder, &error) != STATUS_OK)
        guard_raise(error.status, error.message);
    export->trace_id = trace_identify(export->context.arena, export->trace);
    export->written = export->held;
    for (TableId id = TABLE_COUNT; id-- > 0;) {
        if (!table_is_plain(&table_decls[id])) continue;
        Arena *arena = arena_new(export->context.arena);
        table_export(export, arena, id);
        arena_free(arena);
    }
    if (export->trace->arg_set.table.count > 0 || export->trace->event.table.count > 0)
        export_note(export, "the fields of events and the arguments of slices are left out; a .weft file keeps them");
}
