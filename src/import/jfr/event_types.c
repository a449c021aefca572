/* Rows of `event_type`, with the layouts and the texts by which payloads are decoded later. */
#include "import/jfr/reader.h"
#include "model/definitions.h"

typedef struct {
    JfrReader *reader;
    LayoutBuilder layout;
    bool *is_pool_shown;
} LayoutMaker;

static Field integer_field(const JfrReader *reader, const JfrField *field) {
    uint64_t hz = field->is_ticks ? reader->chunk->hz : field->hz;
    if (hz) return (Field){.kind = FIELD_JFR_DURATION, .length = (uint32_t)hz, .size = (uint8_t)(hz >> 32)};
    if (field->is_address) return (Field){.kind = FIELD_JFR_ADDRESS};
    bool is_unsigned = field->is_unsigned || strcmp(field->type->name, "char") == 0;
    return (Field){.kind = is_unsigned ? FIELD_JFR_UINT : FIELD_JFR_INT, .size = field->type->int_bytes};
}

static Field pooled_field(LayoutMaker *maker, FieldKind kind, const JfrType *pool) {
    maker->is_pool_shown[pool->index] = true;
    return (Field){.kind = (uint8_t)kind, .length = (uint32_t)pool->id};
}

static Field element_field(LayoutMaker *maker, const JfrField *field) {
    if (field->is_constant)
        return field->type == maker->reader->chunk->stack_type ? (Field){.kind = FIELD_JFR_SKIPPED}
                                                               : pooled_field(maker, FIELD_JFR_CONSTANT, field->type);
    switch (field->wire) {
    case WIRE_VARINT: return integer_field(maker->reader, field);
    case WIRE_BYTE:
        return (Field){.kind = !field->type->int_bytes ? FIELD_BOOL
                               : field->is_unsigned    ? FIELD_UINT
                                                       : FIELD_INT,
                       .size = 1};
    case WIRE_FLOAT: return (Field){.kind = FIELD_JFR_REAL, .size = sizeof(float)};
    case WIRE_DOUBLE: return (Field){.kind = FIELD_JFR_REAL, .size = sizeof(double)};
    case WIRE_STRING: return pooled_field(maker, FIELD_JFR_STRING, field->type);
    default: return (Field){.kind = FIELD_STRUCT};
    }
}

/* Types are at most LIMIT_TYPE_DEPTH deep. */
static void members_add(LayoutMaker *maker, const JfrType *type) { // NOLINT(misc-no-recursion)
    LayoutBuilder *layout = &maker->layout;
    VEC_EACH(const JfrField, field, type->fields) {
        if (layout->fields.count > LIMIT_JFR_FIELDS) return;
        Str name = trace_intern(maker->reader->trace, field->name);
        Field element = element_field(maker, field);
        if (layout->fields.count == 0 && field->wire == WIRE_VARINT && strcmp(field->name, "startTime") == 0)
            element = (Field){.kind = FIELD_JFR_SKIPPED};
        element.name = field->is_array ? STR_NULL : name;
        uint32_t array = field->is_array
                             ? layout_add(layout, (Field){name, .kind = FIELD_ARRAY, .length_kind = LENGTH_VARUINT})
                             : NONE,
                 index = layout_add(layout, element);
        if (element.kind == FIELD_STRUCT) members_add(maker, field->type);
        layout_close(layout, index);
        if (array != NONE) layout_close(layout, array);
    }
}

uint32_t jfr_event_type_declare(JfrReader *reader, const JfrType *type, bool *is_pool_shown) {
    LayoutMaker maker = {reader, {reader->chunk->arena}, is_pool_shown};
    if (type->depth > 0) members_add(&maker, type);
    EventTypeKey key = event_type_unknown(reader->source);
    key.name = trace_intern(reader->trace, type->name);
    if (type->depth > 0 && maker.layout.fields.count <= LIMIT_JFR_FIELDS)
        key.layout = events_add_layout(reader->trace, layout_built(&maker.layout));
    arena_release(maker.layout.arena, maker.layout.fields.at);
    return pass_add_type(reader->pass, &key);
}

void jfr_constants_define(JfrReader *reader, const bool *is_pool_shown) {
    VEC_EACH(Constant, constant, reader->chunk->constants) {
        if (is_pool_shown[constant->type->index])
            definitions_add(reader->trace, reader->source, jfr_constant_key((uint32_t)constant->type->id, constant->id),
                            reader->chunk->header->bytes.at, jfr_constant_text(reader, constant));
    }
}
