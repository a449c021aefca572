/* Results and columns through Arrow's C data interface. A consumer may move any child out of its parent and release it
 * later, so each struct holds the export's arena by itself. That in turn holds the memory of the cells. */
#include "weft/arrow.h"

#include <errno.h>
#include <stdlib.h>

#include "api/handle.h"
#include "api/rows.h"

/* A column, from either source. */
typedef struct {
    const char *name, *format; /* of the cells */
    const void *cells;
    size_t count;
    const uint8_t *validity; /* NULL if no cell is NULL */
    size_t null_count;
    bool is_text; /* so that a cell is an index into `texts` */
    const Bytes *texts;
    size_t text_count;
} ArrowColumn;

typedef struct {
    SharedArena *owner; /* of the cells */
    const weft_rows *rows;
    const weft_column *column; /* in place of `rows` */
    weft_text_layout text;
    struct ArrowSchema *schema; /* each may be NULL */
    struct ArrowArray *array;
    Arena *arena;
    SharedArena *shared;
} ArrowExport;

#define DEFINE_RELEASE(name, Struct) \
    static void name(struct Struct *self) { \
        for (int64_t i = 0; i < self->n_children; i++) \
            if (self->children[i]->release) self->children[i]->release(self->children[i]); \
        if (self->dictionary && self->dictionary->release) self->dictionary->release(self->dictionary); \
        self->release = NULL; \
        shared_arena_release(self->private_data); \
    }
DEFINE_RELEASE(schema_release, ArrowSchema)
DEFINE_RELEASE(array_release, ArrowArray)

static struct ArrowSchema *schema_new(const ArrowExport *export, const char *name, const char *format) {
    struct ArrowSchema *schema = ARENA_NEW(export->arena, struct ArrowSchema);
    *schema = (struct ArrowSchema){format, name, .flags = ARROW_FLAG_NULLABLE, .release = schema_release,
                                   shared_arena_hold(export->shared)};
    return schema;
}

/* Not every consumer takes NULL for an empty buffer. */
static struct ArrowArray *array_new(const ArrowExport *export, const ArrowColumn *field, int64_t buffer_count,
                                    const void *second, const void *third) {
    static const int64_t nothing = 0;
    struct ArrowArray *array = ARENA_NEW(export->arena, struct ArrowArray);
    const void **buffers = ARENA_ARRAY(export->arena, const void *, 3);
    buffers[0] = field->validity, buffers[1] = second ? second : &nothing, buffers[2] = third ? third : &nothing;
    *array = (struct ArrowArray){(int64_t)field->count, (int64_t)field->null_count, .n_buffers = buffer_count,
                                 .buffers = buffers,    .release = array_release,   shared_arena_hold(export->shared)};
    return array;
}

static bool field_has(const ArrowColumn *field, size_t row) {
    return !field->validity || field->validity[row / 8] >> row % 8 & 1;
}

/* A row's text is that of its index, or of its own number if there are no `indices`. */
static struct ArrowArray *text_array_new(const ArrowExport *export, const ArrowColumn *field, const Cell *indices) {
    int64_t *ends = arena_resize(export->arena, NULL, field->count + 1, sizeof *ends);
    Text bytes = {.arena = export->arena};
    ends[0] = 0;
    for (size_t row = 0; row < field->count; row++) {
        if (field_has(field, row)) text_add_bytes(&bytes, field->texts[indices ? (size_t)indices[row].integer : row]);
        ends[row + 1] = (int64_t)bytes.size;
    }
    return array_new(export, field, 3, ends, bytes.at);
}

static struct ArrowSchema *field_schema(const ArrowExport *export, const ArrowColumn *field) {
    bool is_plain = field->is_text && export->text == WEFT_TEXT_PLAIN;
    struct ArrowSchema *schema = schema_new(export, field->name, is_plain ? "U" : field->format);
    if (field->is_text && !is_plain) schema->dictionary = schema_new(export, "", "U");
    return schema;
}

static struct ArrowArray *field_array(const ArrowExport *export, const ArrowColumn *field) {
    if (field->is_text && export->text == WEFT_TEXT_PLAIN) return text_array_new(export, field, field->cells);
    struct ArrowArray *array = array_new(export, field, 2, field->cells, NULL);
    if (field->is_text)
        array->dictionary =
            text_array_new(export, &(ArrowColumn){.count = field->text_count, .texts = field->texts}, NULL);
    return array;
}

static void validity_set(Arena *arena, ArrowColumn *field, const uint8_t *kinds) {
    if (field->count == 0 || !memchr(kinds, VALUE_NULL, field->count)) return;
    uint8_t *bits = ARENA_ARRAY(arena, uint8_t, (field->count + 7) / 8);
    for (size_t row = 0; row < field->count; row++) {
        bits[row / 8] |= (uint8_t)((kinds[row] != VALUE_NULL) << row % 8);
        field->null_count += kinds[row] == VALUE_NULL;
    }
    field->validity = bits;
}

/* A column of which nothing tells the type is one of integers. */
static void rows_export(const ArrowExport *export) {
    const weft_rows *rows = export->rows;
    struct ArrowSchema **schemas = ARENA_ARRAY(export->arena, struct ArrowSchema *, rows->column_count);
    struct ArrowArray **arrays = ARENA_ARRAY(export->arena, struct ArrowArray *, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++) {
        const RowsColumn *column = &rows->columns[i];
        ArrowColumn field = {column->name,
                             column->kind == VALUE_REAL   ? "g"
                             : column->kind == VALUE_UINT ? "L"
                                                          : "l",
                             column->uniform,
                             rows->row_count,
                             .is_text = column->kind == VALUE_TEXT,
                             column->texts.items.at,
                             column->texts.items.count};
        if (export->schema) schemas[i] = field_schema(export, &field);
        if (export->array)
            validity_set(export->arena, &field, column->kinds.at), arrays[i] = field_array(export, &field);
    }
    struct ArrowSchema *schema = export->schema ? schema_new(export, rows->name, "+s") : NULL;
    struct ArrowArray *array =
        export->array ? array_new(export, &(ArrowColumn){.count = rows->row_count}, 1, NULL, NULL) : NULL;
    if (schema)
        schema->flags = 0, schema->n_children = (int64_t)rows->column_count, schema->children = schemas,
        *export->schema = *schema;
    if (array) array->n_children = (int64_t)rows->column_count, array->children = arrays, *export->array = *array;
}

static void texts_list(Arena *arena, const Column *column, ArrowColumn *field) {
    const char *const *labels = column->decl->labels;
    field->is_text = true;
    if (column->decl->store == STORE_STR)
        field->text_count = strings_count(column->strings);
    else
        while (labels[field->text_count]) field->text_count++;
    Bytes *texts = ARENA_ARRAY(arena, Bytes, field->text_count);
    for (size_t i = 0; i < field->text_count; i++)
        texts[i] = column->decl->store == STORE_STR ? strings_bytes(column->strings, (Str)i) : bytes_of(labels[i]);
    field->texts = texts;
}

static void column_export(const ArrowExport *export) {
    static const char *const layouts[] = {[STORE_I64] = "l", [STORE_U32] = "I",  [STORE_REF] = "I", [STORE_U16] = "S",
                                          [STORE_U8] = "C",  [STORE_ENUM] = "C", [STORE_STR] = "I", [STORE_F64] = "g"};
    const Column *column = &export->column->column;
    Store store = column->decl->store;
    uint32_t count = export->column->row_count;
    bool is_stored = store != STORE_ROW && !column->via;
    int64_t *gathered = is_stored ? NULL : ARENA_ARRAY(export->arena, int64_t, count);
    uint8_t *kinds = arena_resize(export->arena, NULL, count, 1);
    for (uint32_t row = 0; row < count; row++) {
        int64_t raw = column_raw(column, row);
        kinds[row] = store == STORE_F64 ? (uint8_t)column_value(column, row).kind
                     : raw == NULL_INT  ? VALUE_NULL
                                        : VALUE_INT;
        if (gathered && raw != NULL_INT) gathered[row] = raw;
    }
    ArrowColumn field = {export->column->name, is_stored ? layouts[store] : "l", is_stored ? column->cells : gathered,
                         count};
    validity_set(export->arena, &field, kinds);
    arena_release(export->arena, kinds);
    if (store == STORE_STR || store == STORE_ENUM) texts_list(export->arena, column, &field);
    const struct ArrowSchema *schema = field_schema(export, &field);
    *export->array = *field_array(export, &field);
    *export->schema = *schema;
}

static Status export_make(void *argument) {
    ArrowExport *export = argument;
    export->shared = shared_arena_of(export->arena = arena_new(NULL));
    void **owner = arena_defer(export->arena, shared_arena_release);
    *owner = shared_arena_hold(export->owner);
    (export->column ? column_export : rows_export)(export);
    return STATUS_OK;
}

static weft_status export_run(ArrowExport export) {
    Error error;
    if (guard_call(&error, export_make, &export) != STATUS_OK) return arena_free(export.arena), WEFT_ERROR_MEMORY;
    shared_arena_release(export.shared);
    return WEFT_OK;
}

weft_status weft_rows_to_arrow(const weft_rows *rows, weft_text_layout text, struct ArrowSchema *schema,
                               struct ArrowArray *array) {
    return rows && schema && array ? export_run((ArrowExport){rows->shared, rows, NULL, text, schema, array})
                                   : WEFT_ERROR_USAGE;
}

weft_status weft_column_to_arrow(const weft_column *column, struct ArrowSchema *schema, struct ArrowArray *array) {
    return column && schema && array
               ? export_run((ArrowExport){column->trace->shared, NULL, column, WEFT_TEXT_DICTIONARY, schema, array})
               : WEFT_ERROR_USAGE;
}

typedef struct {
    const weft_rows *rows;
    weft_text_layout text;
    bool has_ended;
} RowsStream;

static int stream_give(const struct ArrowArrayStream *stream, struct ArrowSchema *schema, struct ArrowArray *array) {
    const RowsStream *own = stream->private_data;
    return export_run((ArrowExport){own->rows->shared, own->rows, NULL, own->text, schema, array}) == WEFT_OK ? 0
                                                                                                              : ENOMEM;
}

static int stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    return stream_give(stream, schema, NULL);
}

static int stream_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    RowsStream *own = stream->private_data;
    *array = (struct ArrowArray){0};
    int failure = own->has_ended ? 0 : stream_give(stream, NULL, array);
    own->has_ended = !failure;
    return failure;
}

static const char *stream_error(UNUSED struct ArrowArrayStream *stream) { return "out of memory"; }

static void stream_release(struct ArrowArrayStream *stream) {
    shared_arena_release(((RowsStream *)stream->private_data)->rows->shared);
    free(stream->private_data);
    stream->release = NULL;
}

weft_status weft_rows_to_arrow_stream(const weft_rows *rows, weft_text_layout text, struct ArrowArrayStream *stream) {
    if (!rows || !stream) return WEFT_ERROR_USAGE;
    RowsStream *own = malloc(sizeof *own);
    if (!own) return WEFT_ERROR_MEMORY;
    *own = (RowsStream){rows, text};
    shared_arena_hold(rows->shared);
    *stream = (struct ArrowArrayStream){stream_schema, stream_next, stream_error, stream_release, own};
    return WEFT_OK;
}
