#include "export/parquet/table_file.h"

#include "base/pipeline.h"
#include "export/parquet/chunk.h"

enum { GROUP_ROWS = 1 << 19 };

typedef struct {
    const char *name;
    Column column;
} NamedColumn;

typedef struct {
    Sink *sink;
    VEC(NamedColumn) columns;
    const uint32_t *rows;
    size_t count;
    const uint32_t *zeros; /* as the rows of `trace_id`, which has one cell */
    int64_t offset, group_bytes;
    Text groups; /* their metadata */
} TableFile;

static void file_add(TableFile *file, Bytes bytes) {
    sink_add(file->sink, bytes);
    file->offset += (int64_t)bytes.size;
}

static void chunk_produce(const void *context, Worker *worker, size_t unit) {
    const TableFile *file = context;
    Chunk *chunk = worker->state;
    size_t column = unit % file->columns.count, first = unit / file->columns.count * GROUP_ROWS;
    chunk->arena = worker->arena;
    chunk_encode(chunk, &file->columns.at[column].column, column ? file->rows : file->zeros,
                 column ? (uint32_t)first : 0, MIN(file->count - first, GROUP_ROWS));
}

static void chunk_consume(void *context, Worker *worker, size_t unit) {
    TableFile *file = context;
    const Chunk *chunk = worker->state;
    size_t column = unit % file->columns.count;
    if (column == 0)
        thrift_list(&(Thrift){&file->groups}, 1, THRIFT_STRUCT, file->columns.count), file->group_bytes = 0;
    chunk_describe(chunk, &file->columns.at[column].column, file->columns.at[column].name, file->offset, &file->groups);
    file_add(file, text_bytes(&chunk->pages));
    file->group_bytes += (int64_t)chunk->plain_bytes;
    if (column + 1 < file->columns.count) return;
    Thrift group = {&file->groups, 1};
    thrift_i64(&group, 2, file->group_bytes);
    thrift_i64(&group, 3, (int64_t)chunk->count);
    thrift_end(&group);
}

static void schema_add(const TableFile *file, Thrift *footer, const char *table) {
    enum { OPTIONAL = 1, UTF8 = 0, STRING = 1 };
    thrift_list(footer, 2, THRIFT_STRUCT, 1 + file->columns.count);
    Thrift root = {footer->text};
    thrift_bytes(&root, 4, bytes_of(table));
    thrift_i32(&root, 5, (int64_t)file->columns.count);
    thrift_end(&root);
    for (size_t i = 0; i < file->columns.count; i++) {
        ParquetType type = parquet_type_of(&file->columns.at[i].column);
        Thrift element = {footer->text};
        thrift_i32(&element, 1, type);
        thrift_i32(&element, 3, OPTIONAL);
        thrift_bytes(&element, 4, bytes_of(file->columns.at[i].name));
        if (type == PARQUET_TEXT) thrift_i32(&element, 6, UTF8), thrift_end_as(thrift_struct(&element, 10), STRING);
        thrift_end(&element);
    }
}

static void footer_add(TableFile *file, const char *table, size_t group_count) {
    enum { BY_TYPE = 1 };
    Text text = {file->groups.arena};
    Thrift footer = {&text};
    thrift_i32(&footer, 1, 1);
    schema_add(file, &footer, table);
    thrift_i64(&footer, 3, (int64_t)file->count);
    thrift_list(&footer, 4, THRIFT_STRUCT, group_count);
    text_add_bytes(&text, text_bytes(&file->groups));
    thrift_bytes(&footer, 6, bytes_of("weft version " WEFT_VERSION));
    thrift_list(&footer, 7, THRIFT_STRUCT, file->columns.count);
    for (size_t i = 0; i < file->columns.count; i++) thrift_end_as((Thrift){&text}, BY_TYPE);
    thrift_end(&footer);
    file_add(file, text_bytes(&text));
    file_add(file, (Bytes){(const uint8_t *)&(uint32_t){(uint32_t)text.size}, sizeof(uint32_t)});
}

void table_file_write(Arena *scratch, Sink *sink, const Trace *trace, TableId id, const char *trace_id,
                      const uint32_t *rows, size_t count) {
    enum { MANY_ROWS = 1 << 13 };
    const Table *table = trace_table(trace, id);
    const ColumnDecl id_decl = {"trace_id", STORE_ENUM, .labels = (const char *const[]){trace_id, NULL}};
    TableFile file = {sink, .rows = rows, count, ARENA_ARRAY(scratch, uint32_t, MIN(count, GROUP_ROWS)),
                      .groups.arena = scratch};
    *VEC_ADD(scratch, &file.columns) = (NamedColumn){id_decl.name, {NULL, &id_decl, ""}};
    for (uint32_t column = 0; column < table->decl->column_count; column++)
        if (table->decl->columns[column].help)
            *VEC_ADD(scratch, &file.columns) =
                (NamedColumn){table->decl->columns[column].name, trace_column(trace, table, column)};
    size_t group_count = (count + GROUP_ROWS - 1) / GROUP_ROWS;
    file_add(&file, bytes_of("PAR1"));
    pipeline_run(scratch, &(Pipeline){group_count * file.columns.count, count < MANY_ROWS ? 1 : trace->jobs,
                                      sizeof(Chunk), &file, chunk_produce, chunk_consume});
    footer_add(&file, table->decl->name, group_count);
    file_add(&file, bytes_of("PAR1"));
    sink_finish(sink);
}
