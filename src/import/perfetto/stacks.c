/* The call stacks of samples, and the names of their frames. */
#include "import/perfetto/reader.h"
#include "model/modules.h"
#include "symbols/demangle.h"

static Bytes interned_bytes(const Sequence *sequence, Interned kind, uint64_t id) {
    enum { TEXT = 2 };
    ProtoField fields[TEXT + 1];
    proto_pick(sequence_message(sequence, kind, id), fields, COUNT_OF(fields));
    return fields[TEXT].bytes;
}

/* What a sequence remembers by id. */
enum { KNOWN_STACK, KNOWN_PATH, KNOWN_FRAME };

static Str mapping_path(Reader *reader, uint64_t mapping_id, Bytes mapping) {
    enum { PATH_PART = 7, MOST_BYTES = 4096 };
    uint32_t *known = map_at(&reader->sequence->stacks, KNOWN_PATH, mapping_id);
    if (*known != NONE) return *known;
    Text *path = &reader->name;
    path->size = 0;
    ProtoRepeated parts = proto_repeated(mapping, PATH_PART, WIRE_VARINT);
    for (uint64_t id; path->size < MOST_BYTES && proto_repeated_next(&parts, &id);) {
        Bytes part = interned_bytes(reader->sequence, INTERNED_PATH, id);
        if (part.size > 0 && part.at[0] != '/') text_add_char(path, '/');
        text_add_bytes(path, part);
    }
    return *known = path->size ? strings_add(&reader->trace->strings, text_bytes(path)) : STR_NULL;
}

/* In hexadecimal; STR_NULL for an empty one. */
static Str build_id_text(Reader *reader, Bytes build_id) {
    reader->name.size = 0;
    text_add_hex(&reader->name, build_id);
    return build_id.size ? strings_add(&reader->trace->strings, text_bytes(&reader->name)) : STR_NULL;
}

/* `traceconv symbolize` writes these, to be put after the trace. */
void module_symbols_take(Reader *reader, Bytes symbols) {
    enum { PATH = 1, BUILD_ID, SYMBOLS, ADDRESS = 1 };
    ProtoField fields[BUILD_ID + 1], of_address[ADDRESS + 1];
    proto_pick(symbols, fields, COUNT_OF(fields));
    Str path = strings_add(&reader->trace->strings, fields[PATH].bytes);
    Str build = build_id_text(reader, fields[BUILD_ID].bytes);
    PROTO_EACH(field, symbols) {
        if (field.number != SYMBOLS) continue;
        proto_pick(field.bytes, of_address, COUNT_OF(of_address));
        *map_at(&reader->symbol_indexes, path, id_combine(build, of_address[ADDRESS].value)) =
            (uint32_t)reader->symbols.count;
        *VEC_ADD(reader->pass->arena, &reader->symbols) = field.bytes;
    }
}

/* The symbols of an address are the functions that were inlined there, innermost first. Returns the innermost. */
static Location symbols_apply(Reader *reader, Bytes symbols, Location location) {
    enum { LINE = 2, FUNCTION = 1, FILE_NAME, NUMBER };
    Trace *trace = reader->trace;
    SourceFrame frames[LIMIT_INLINED];
    size_t count = 0;
    PROTO_EACH(line, symbols) {
        ProtoField fields[NUMBER + 1];
        proto_pick(line.number == LINE ? line.bytes : (Bytes){0}, fields, COUNT_OF(fields));
        Bytes file = fields[FILE_NAME].bytes;
        if (fields[FUNCTION].bytes.size > 0 && count < LIMIT_INLINED)
            frames[count++] =
                (SourceFrame){fields[FUNCTION].bytes,
                              .file = file.size ? trace_text(trace, strings_add(&trace->strings, file)) : NULL,
                              .line = (uint32_t)MIN(fields[NUMBER].value, INT32_MAX)};
    }
    return location_of_frames(trace, location, (SourceFrameVec){frames, count});
}

/* A frame that the device could not name may be in a file here. */
static Location frame_location(Reader *reader, uint64_t id) {
    enum { FUNCTION = 2, MAPPING, ADDRESS, BUILD_ID = 2 };
    Trace *trace = reader->trace;
    const Sequence *sequence = reader->sequence;
    ProtoField fields[ADDRESS + 1], of_mapping[BUILD_ID + 1];
    proto_pick(sequence_message(sequence, INTERNED_FRAME, id), fields, COUNT_OF(fields));
    Bytes mapping = sequence_message(sequence, INTERNED_MAPPING, fields[MAPPING].value),
          name = interned_bytes(sequence, INTERNED_FUNCTION, fields[FUNCTION].value);
    proto_pick(mapping, of_mapping, COUNT_OF(of_mapping));
    Str path = mapping_path(reader, fields[MAPPING].value, mapping), module = path_file_name(trace, path),
        build = build_id_text(reader, interned_bytes(sequence, INTERNED_BUILD_ID, of_mapping[BUILD_ID].value));
    bool is_file = path && trace_text(trace, path)[1] != '[';
    Location location = {module, fields[ADDRESS].value, module != STR_NULL,
                         name.size ? overload_name(trace, name, (Bytes){0}) : STR_NULL,
                         .symbols = {is_file ? ADDRESS_LINKED : ADDRESS_UNKNOWN, reader->pass->source, path, build}};
    uint32_t symbols = map_get(&reader->symbol_indexes, path, id_combine(build, location.address));
    if (symbols != NONE) return symbols_apply(reader, reader->symbols.at[symbols], location);
    return name.size ? location : symbolizer_name(&reader->pass->symbolizer, location);
}

static StackFrame frame_of(Reader *reader, uint64_t id) {
    uint32_t index = map_get(&reader->sequence->stacks, KNOWN_FRAME, id);
    if (index != NONE) return reader->stack_frames.at[index];
    StackFrame frame = location_frame(reader->trace, frame_location(reader, id));
    *map_at(&reader->sequence->stacks, KNOWN_FRAME, id) = frame.location_plus_1;
    return *VEC_AT(reader->pass->arena, &reader->stack_frames, frame.location_plus_1) = frame;
}

uint32_t stack_of_id(Reader *reader, uint64_t id) {
    enum { FRAME = 2 };
    Sequence *sequence = reader->sequence;
    Bytes message = sequence_message(sequence, INTERNED_STACK, id);
    if (id && !message.at) pass_note(reader->pass, HEALTH_UNKNOWN_ID, 1, NULL);
    if (!(reader->pass->parts & PARTS_WITH_STACKS)) return NONE;
    uint32_t stack = map_get(&sequence->stacks, KNOWN_STACK, id);
    if (stack != NONE) return stack;
    ProtoRepeated frames = proto_repeated(message, FRAME, WIRE_VARINT);
    for (uint64_t frame; proto_repeated_next(&frames, &frame);)
        stack = stack_intern(reader->trace, stack, frame_of(reader, frame));
    return *map_at(&sequence->stacks, KNOWN_STACK, id) = stack;
}

/* A frame's source file stands for its module. */
uint32_t stack_of_inline_frames(Reader *reader, Bytes frames) {
    enum { FRAME = 1, FUNCTION = 1, FILE_NAME, LINE };
    Trace *trace = reader->trace;
    uint32_t stack = NONE;
    PROTO_EACH(frame, reader->pass->parts & PARTS_WITH_STACKS ? frames : (Bytes){0}) {
        if (frame.number != FRAME) continue;
        ProtoField fields[LINE + 1];
        proto_pick(frame.bytes, fields, COUNT_OF(fields));
        Bytes name = fields[FUNCTION].bytes;
        Str file = fields[FILE_NAME].bytes.size ? strings_add(&trace->strings, fields[FILE_NAME].bytes) : STR_NULL;
        StackFrame named = {name.size ? demangle(&trace->strings, name, false) : trace_intern(trace, "[unknown]"),
                            path_file_name(trace, file)};
        stack = stack_intern(trace, stack, source_frame(trace, named, file, (int64_t)fields[LINE].value, false));
    }
    return stack;
}
