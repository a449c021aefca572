/* Stacks are constants, each a list of methods and lines with the innermost first. */
#include <xxhash.h>

#include "decode/pass/truncated_stacks.h"
#include "import/jfr/reader.h"

#define CUT_BY_JFR "they are deeper than the 64 frames that Java keeps without -XX:FlightRecorderOptions:stackdepth=N"

/* A class is of its module, as those of the JDK are; else its package stands for one. */
static Str module_of(JfrReader *reader, const Constant *owner, Bytes name) {
    const Constant *package = jfr_struct_constant(reader, constant_struct(owner), "package");
    Str module = jfr_struct_text(reader, constant_struct(package), "module");
    const uint8_t *dot = name.size ? os_memrchr(name.at, '.', name.size) : NULL;
    if (*trace_text(reader->trace, module)) return module;
    return dot ? strings_add(&reader->trace->strings, bytes_between(name.at, dot)) : STR_NULL;
}

/* The JVM's own stack traces leave out the glue of lambdas, whose names differ from run to run. */
static JavaMethod method_of(JfrReader *reader, Constant *constant) {
    Trace *trace = reader->trace;
    JfrStruct value = constant_struct(constant);
    Constant *owner = jfr_struct_constant(reader, value, "type");
    Str function = jfr_constant_text(reader, constant), owner_name = jfr_constant_text(reader, owner);
    Bytes name = strings_bytes(&trace->strings, owner_name), whole = strings_bytes(&trace->strings, function);
    if (descriptor_is_native(strings_bytes(&trace->strings, jfr_struct_text(reader, value, "descriptor"))))
        return (JavaMethod){function, name.size ? owner_name : trace_intern(trace, "[native]")};
    JavaMethod method = {function, module_of(reader, owner, name),
                         .is_hidden = jfr_struct_int(value, "hidden") > 0 || bytes_find(name, "$$Lambda")};
    if (!function) return method;
    Str short_name = strings_add(&trace->strings, bytes_split(&whole, '('));
    *map_at(&trace->short_names, 0, function) = short_name;
    reader->text.size = 0;
    java_file_add(&reader->text, name);
    method.file = name.size && name.at[0] != '$' ? strings_add(&trace->strings, text_bytes(&reader->text)) : STR_NULL;
    return method;
}

JavaMethod jfr_method_take(JfrReader *reader, Constant *constant) {
    if (!constant || constant->type == reader->chunk->thread_type) return (JavaMethod){0};
    if (constant->row == NONE) {
        JavaMethod method = method_of(reader, constant);
        constant->row = (uint32_t)reader->chunk->methods.count;
        *VEC_ADD(reader->chunk->arena, &reader->chunk->methods) = method;
    }
    return reader->chunk->methods.at[constant->row];
}

/* Where the fields of a frame are. */
typedef struct {
    const JfrType *type;
    uint32_t method, line, kind;
    uint64_t inlined_id;
} FrameLayout;

static FrameLayout frame_layout_of(JfrReader *reader, const JfrType *type) {
    FrameLayout layout = {type, jfr_type_field_named(type, "method"), jfr_type_field_named(type, "lineNumber"),
                          jfr_type_field_named(type, "type"), UINT64_MAX};
    const JfrType *kinds = layout.kind == NONE ? NULL : type->fields.at[layout.kind].type;
    VEC_EACH(Constant, constant, reader->chunk->constants) {
        if (constant->type == kinds &&
            strcmp(trace_text(reader->trace, jfr_constant_text(reader, constant)), "Inlined") == 0)
            layout.inlined_id = constant->id;
    }
    return layout;
}

/* Appends the frame to `frames`, unless it is hidden. Returns whether its method is known. */
static bool frame_take(JfrReader *reader, const FrameLayout *layout, Cursor *c) {
    Constant *constant = NULL;
    int32_t line = 0;
    bool is_inlined = false;
    for (uint32_t i = 0; i < layout->type->fields.count; i++) {
        const JfrField *field = &layout->type->fields.at[i];
        if (field->wire != WIRE_VARINT || field->is_array) {
            jfr_field_skip(field, c);
            continue;
        }
        uint64_t value = jfr_uint(c);
        if (i == layout->method) constant = chunk_constant(reader->chunk, field->type, value);
        if (i == layout->line) line = MAX((int32_t)value, 0);
        if (i == layout->kind) is_inlined = value == layout->inlined_id;
    }
    JavaMethod method = jfr_method_take(reader, constant);
    if (method.is_hidden) return true;
    StackFrame frame = {method.function ? method.function : trace_intern(reader->trace, "[unknown]"), method.module};
    uint32_t *location =
        map_at(&reader->locations, frame.function, pair_key(frame.module, (uint32_t)line << 1 | is_inlined));
    if (*location == NONE)
        *location = source_frame(reader->trace, frame, method.file, line, is_inlined).location_plus_1;
    frame.location_plus_1 = *location;
    *VEC_ADD(reader->pass->arena, &reader->frames) = frame;
    return method.function;
}

static uint32_t stack_take(JfrReader *reader, const FrameLayout *layout, JfrStruct value, bool *is_known) {
    Cursor c;
    reader->frames.count = 0;
    *is_known = true;
    if (!jfr_struct_seek(value, "frames", &c)) return NONE;
    for (uint64_t count = jfr_uint(&c); count > 0 && !c.failed; count--) *is_known &= frame_take(reader, layout, &c);
    uint32_t stack = NONE;
    if (jfr_struct_int(value, "truncated") > 0)
        stack = stack_intern(reader->trace, NONE, cut_stack_frame(reader->pass, CUT_BY_JFR));
    while (reader->frames.count > 0)
        stack = stack_intern(reader->trace, stack, reader->frames.at[--reader->frames.count]);
    return stack;
}

void jfr_stacks_take(JfrReader *reader, bool ids_are_kept) {
    const JfrType *type = reader->chunk->stack_type;
    uint32_t index = type ? jfr_type_field_named(type, "frames") : NONE;
    const JfrField *frames = index == NONE ? NULL : &type->fields.at[index];
    if (!ids_are_kept) map_forget(&reader->known_stacks);
    if (!frames || !frames->is_array || frames->wire != WIRE_STRUCT) return;
    FrameLayout layout = frame_layout_of(reader, frames->type);
    VEC_EACH(Constant, stack, reader->chunk->constants) {
        if (stack->type != type) continue;
        uint64_t hash = XXH3_64bits(stack->value.at, stack->value.size);
        if ((stack->meaning = map_get(&reader->known_stacks, 0, hash)) != NONE) continue;
        bool is_known;
        stack->meaning = stack_take(reader, &layout, constant_struct(stack), &is_known);
        if (is_known) *map_at(&reader->known_stacks, 0, hash) = stack->meaning;
        reader->unknown_methods += !is_known;
    }
}
