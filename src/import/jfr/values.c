/* Fields by name, and what constants say as text. */
#include "base/lines.h"
#include "import/jfr/reader.h"

const JfrField *jfr_struct_seek(JfrStruct value, const char *name, Cursor *c) {
    uint32_t index = value.type && value.type->wire == WIRE_STRUCT ? jfr_type_field_named(value.type, name) : NONE;
    if (index == NONE) return NULL;
    *c = cursor_of(value.bytes);
    for (uint32_t i = 0; i < index; i++) jfr_field_skip(&value.type->fields.at[i], c);
    return c->left > 0 ? &value.type->fields.at[index] : NULL;
}

static int64_t int_take(const JfrField *field, Cursor *c) {
    uint64_t bits = field->wire == WIRE_BYTE ? cursor_u8(c) : jfr_uint(c);
    if (c->failed) return NULL_INT;
    return field->type->int_bytes == sizeof(int32_t) && !field->is_unsigned ? (int32_t)bits : (int64_t)bits;
}

static bool field_is_int(const JfrField *field) {
    return !field->is_array && !field->is_constant && (field->wire == WIRE_VARINT || field->wire == WIRE_BYTE);
}

int64_t jfr_struct_int(JfrStruct value, const char *name) {
    Cursor c;
    const JfrField *field = jfr_struct_seek(value, name, &c);
    return field && field_is_int(field) ? int_take(field, &c) : NULL_INT;
}

Constant *jfr_struct_constant(const JfrReader *reader, JfrStruct value, const char *name) {
    Cursor c;
    const JfrField *field = jfr_struct_seek(value, name, &c);
    return field && field->is_constant && !field->is_array ? chunk_constant(reader->chunk, field->type, jfr_uint(&c))
                                                           : NULL;
}

static Str text_keep(JfrReader *reader) { return strings_add(&reader->trace->strings, text_bytes(&reader->text)); }

/* A string, or a struct of nothing but one, as symbols and the names of enumerations are. */
static Str plain_text(JfrReader *reader, const JfrType *type, Bytes bytes) {
    const JfrField *only = type->wire == WIRE_STRUCT && type->fields.count == 1 ? type->fields.at : NULL;
    if (only ? only->wire != WIRE_STRING || only->is_array : type->wire != WIRE_STRING) return NONE;
    Cursor c = cursor_of(bytes);
    JfrString string = jfr_string_take(&c);
    const Constant *pooled =
        string.encoding == JFR_POOLED ? chunk_constant(reader->chunk, reader->chunk->string_type, string.id) : NULL;
    if (pooled && pooled->meaning != NONE) return pooled->meaning;
    if (pooled) c = cursor_of(pooled->value), string = jfr_string_take(&c);
    if (string.encoding == JFR_NULL || string.encoding == JFR_POOLED) return STR_NULL;
    reader->text.size = 0;
    jfr_string_add(&reader->text, string);
    text_string(&reader->text);
    Str text = text_keep(reader);
    if (pooled) reader->chunk->constants.at[pooled - reader->chunk->constants.at].meaning = text;
    return text;
}

static Str constant_text_at(JfrReader *reader, Constant *constant, unsigned depth);

// NOLINTNEXTLINE(misc-no-recursion)
static Str field_text_at(JfrReader *reader, const JfrField *field, Cursor *c, unsigned depth) {
    const uint8_t *start = c->at;
    if (field->is_constant && !field->is_array)
        return constant_text_at(reader, chunk_constant(reader->chunk, field->type, jfr_uint(c)), depth);
    jfr_field_skip(field, c);
    Str text = field->is_array || c->failed ? NONE : plain_text(reader, field->type, bytes_between(start, c->at));
    return text == NONE ? STR_NULL : text;
}

// NOLINTNEXTLINE(misc-no-recursion)
static Bytes name_at(JfrReader *reader, JfrStruct value, const char *name, unsigned depth) {
    Cursor c;
    const JfrField *field = jfr_struct_seek(value, name, &c);
    Bytes text = strings_bytes(&reader->trace->strings, field ? field_text_at(reader, field, &c, depth) : STR_NULL);
    return (Bytes){text.at, MIN(text.size, (size_t)LIMIT_JFR_NAME_BYTES)};
}

// NOLINTNEXTLINE(misc-no-recursion)
static Str method_text(JfrReader *reader, JfrStruct method, unsigned depth) {
    Bytes owner = name_at(reader, method, "type", depth), name = name_at(reader, method, "name", depth),
          descriptor = name_at(reader, method, "descriptor", depth);
    if (name.size == 0) return STR_NULL;
    if (descriptor_is_native(descriptor)) return strings_add(&reader->trace->strings, name);
    reader->text.size = 0;
    text_add_bytes(&reader->text, owner);
    text_add(&reader->text, owner.size ? "." : "");
    text_add_bytes(&reader->text, name);
    java_parameters_add(&reader->text, descriptor);
    return text_keep(reader);
}

/* Its numbers, and the texts that are short. So a chain of such constants, as from an object to its root, is cut. */
// NOLINTNEXTLINE(misc-no-recursion)
static Str json_text(JfrReader *reader, JfrStruct value, unsigned depth) {
    Text json = {.arena = reader->chunk->arena};
    Cursor c = cursor_of(value.bytes);
    VEC_EACH(const JfrField, field, value.type->fields) {
        int64_t number = field_is_int(field) ? int_take(field, &c) : NULL_INT;
        Bytes text = field_is_int(field)
                         ? (Bytes){0}
                         : strings_bytes(&reader->trace->strings, field_text_at(reader, field, &c, depth));
        if ((number == NULL_INT && !text.at) || json.size + text.size > LIMIT_JFR_NAME_BYTES) continue;
        text_add(&json, json.size ? "," : "{");
        text_add_json(&json, bytes_of(field->name));
        text_add_char(&json, ':');
        if (text.at)
            text_add_json(&json, text);
        else
            text_add_int(&json, number);
    }
    text_add(&json, json.size ? "}" : "{}");
    Str text = strings_add(&reader->trace->strings, text_bytes(&json));
    arena_release(json.arena, json.at);
    return text;
}

// NOLINTNEXTLINE(misc-no-recursion)
static Str struct_as_text(JfrReader *reader, JfrStruct value, unsigned depth) {
    const char *type = value.type->name;
    if (strcmp(type, "jdk.types.Method") == 0) return method_text(reader, value, depth);
    Bytes name = name_at(reader, value, "javaName", depth);
    if (name.size == 0) name = name_at(reader, value, strcmp(type, "java.lang.Thread") ? "name" : "osName", depth);
    if (!name.at) return jfr_type_field_named(value.type, "name") == NONE ? json_text(reader, value, depth) : STR_NULL;
    if (strcmp(type, "java.lang.Class") != 0 && strcmp(type, "jdk.types.Package") != 0)
        return strings_add(&reader->trace->strings, name);
    reader->text.size = 0;
    java_class_add(&reader->text, name);
    text_string(&reader->text);
    return text_keep(reader);
}

/* Constants may refer to each other in a ring. A stack's `meaning` is no text. */
static Str constant_text_at(JfrReader *reader, Constant *constant, unsigned depth) { // NOLINT(misc-no-recursion)
    if (!constant || depth > LIMIT_TYPE_DEPTH || constant->type == reader->chunk->stack_type) return STR_NULL;
    if (constant->meaning != NONE) return constant->meaning;
    Str text = plain_text(reader, constant->type, constant->value);
    constant->meaning = STR_NULL;
    if (text == NONE)
        text = constant->type->wire == WIRE_STRUCT ? struct_as_text(reader, constant_struct(constant), depth + 1)
                                                   : STR_NULL;
    return constant->meaning = text;
}

Str jfr_constant_text(JfrReader *reader, Constant *constant) { return constant_text_at(reader, constant, 0); }

Str jfr_field_text(JfrReader *reader, const JfrField *field, Cursor *c) { return field_text_at(reader, field, c, 0); }

Str jfr_struct_text(JfrReader *reader, JfrStruct value, const char *name) {
    Cursor c;
    const JfrField *field = jfr_struct_seek(value, name, &c);
    return field ? jfr_field_text(reader, field, &c) : STR_NULL;
}

Str jfr_slot_text(JfrReader *reader, const JfrEvent *event, Slot slot) {
    const JfrField *field = event->plan->fields[slot];
    if (!field || field->wire != WIRE_STRING) {
        Constant *constant = slot_constant(reader, event, slot);
        return constant && constant->meaning != NONE && constant->type != reader->chunk->stack_type
                   ? constant->meaning
                   : jfr_constant_text(reader, constant);
    }
    Str *text_plus_1 = &reader->texts_plus_1[slot_word(event, slot)];
    if (!*text_plus_1)
        *text_plus_1 = 1 + plain_text(reader, field->type, reader->scan->strings.items.at[slot_word(event, slot)]);
    return *text_plus_1 - 1;
}

uint32_t jfr_slot_thread(const JfrReader *reader, const JfrEvent *event, Slot slot) {
    const Constant *thread = slot_constant(reader, event, slot);
    return thread && thread->type == reader->chunk->thread_type ? thread->row : NONE;
}
