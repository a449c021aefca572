/* pprof's profile.proto. Its samples have no times, and a value of each of several types: each type is a `kind`. */
#include <inttypes.h>

#include "base/lines.h"
#include "base/number.h"
#include "decode/encoding/protobuf.h"
#include "import/profiles/profiles.h"
#include "model/clock.h"
#include "model/modules.h"
#include "model/samples.h"

enum {
    TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    WALL_NS = 9,
    DUR,
    PERIOD_TYPE,
    PERIOD,
    COMMENT,
    DEFAULT_TYPE,
    LAST_FIELD = 15
};
enum { ID = 1, TYPE_NAME = 1, TYPE_UNIT, SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum {
    MAPPING_START = 2,
    MAPPING_OFFSET = 4,
    MAPPING_FILE,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE,
    LINE_FUNCTION = 1,
    LINE_NUMBER,
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE
};
enum { MOST_TYPES = 32 };

/* One of the values that each record has. */
typedef struct {
    Bytes name, unit;
    Str kind;      /* STR_NULL for a type that is not taken */
    int64_t scale; /* that makes nanoseconds of a time */
    /* A record stands for as many samples as the value of type `counter`, over `period`. 0 if that is not known. */
    size_t counter;
    int64_t period;
} ValueType;

typedef struct {
    Pass *pass;
    VEC(Bytes) strings, messages, types;
    Map indexes; /* by field and id, into `messages` */
    Map steps;   /* by stack and location: the stack below */
    ValueType values[MOST_TYPES];
    size_t first_type;
    IntVec locations;
    VEC(Location) inlined;
} Reader;

/* It has no magic number, but its string table must start with an empty one. */
bool pprof_probe(Bytes bytes) {
    bool has_type = false, has_strings = false;
    Cursor in = cursor_of(bytes);
    for (ProtoField field; !(has_type && has_strings) && proto_next(&in, &field);) {
        bool is_message = field.number <= STRING || field.number == PERIOD_TYPE;
        if (field.number > LAST_FIELD ||
            (field.number != COMMENT && field.wire != (is_message ? WIRE_BYTES : WIRE_VARINT)))
            return false;
        if (field.number == STRING && !has_strings && field.bytes.size > 0) return false;
        if (field.number == TYPE && field.bytes.size > 16) return false;
        has_type |= field.number == TYPE;
        has_strings |= field.number == STRING;
    }
    return has_type && has_strings;
}

static Bytes string_of(const Reader *reader, uint64_t index) {
    return index < reader->strings.count ? reader->strings.at[index] : (Bytes){0};
}

static void message_pick(const Reader *reader, uint32_t kind, uint64_t id, ProtoField *fields, size_t count) {
    uint32_t index = map_get(&reader->indexes, kind, id);
    proto_pick(index == NONE ? (Bytes){0} : reader->messages.at[index], fields, count);
}

static Str file_name_of(const Reader *reader, uint64_t index) {
    Trace *trace = reader->pass->trace;
    Bytes path = string_of(reader, index);
    return path.size ? path_file_name(trace, strings_add(&trace->strings, path)) : STR_NULL;
}

/* A location has a line for each function that was inlined there, innermost first. */
static uint32_t location_push(Reader *reader, uint32_t stack, uint64_t id) {
    Trace *trace = reader->pass->trace;
    uint32_t index = map_get(&reader->indexes, LOCATION, id);
    ProtoField location[LOCATION_LINE], mapping[MAPPING_FILE + 1], line[LINE_NUMBER + 1], function[FUNCTION_FILE + 1];
    message_pick(reader, LOCATION, id, location, COUNT_OF(location));
    message_pick(reader, MAPPING, location[LOCATION_MAPPING].value, mapping, COUNT_OF(mapping));
    Str module = file_name_of(reader, mapping[MAPPING_FILE].value);
    uint64_t address =
        location[LOCATION_ADDRESS].value - (module ? mapping[MAPPING_START].value - mapping[MAPPING_OFFSET].value : 0);
    Location place = {module, address, module != STR_NULL};
    reader->inlined.count = 0;
    PROTO_EACH(field, index == NONE ? (Bytes){0} : reader->messages.at[index]) {
        if (field.number != LOCATION_LINE) continue;
        if (reader->inlined.count == LIMIT_INLINED) break;
        proto_pick(field.bytes, line, COUNT_OF(line));
        message_pick(reader, FUNCTION, line[LINE_FUNCTION].value, function, COUNT_OF(function));
        Bytes name = string_of(reader, function[FUNCTION_NAME].value);
        if (name.size == 0) name = string_of(reader, function[FUNCTION_SYSTEM_NAME].value);
        if (name.size == 0 && location[LOCATION_ADDRESS].value) continue;
        if (name.size == 0)
            name = bytes_of(text_format(reader->pass->arena, "unknown %" PRIu64, line[LINE_FUNCTION].value));
        Location *frame = VEC_ADD(reader->pass->arena, &reader->inlined);
        Bytes file = string_of(reader, function[FUNCTION_FILE].value);
        *frame = location[LOCATION_ADDRESS].value ? place : (Location){module, NULL_ADDRESS};
        frame->function = strings_add(&trace->strings, name);
        if (!module) frame->module = file_name_of(reader, function[FUNCTION_FILE].value);
        /* A writer that knows no source may put the module there. */
        if (file.size &&
            (line[LINE_NUMBER].value || (module && !bytes_equal(file, strings_bytes(&trace->strings, module)))))
            frame->file = strings_add(&trace->strings, file),
            frame->line = (uint32_t)MIN(line[LINE_NUMBER].value, INT32_MAX);
    }
    for (size_t i = reader->inlined.count; i-- > 1;)
        reader->inlined.at[i - 1].inlined_into_plus_1 = locations_add(trace, reader->inlined.at[i]) + 1;
    if (reader->inlined.count > 0) place = reader->inlined.at[0];
    bool is_only_named = place.address == NULL_ADDRESS && !place.file && !place.inlined_into_plus_1;
    return stack_intern(trace, stack,
                        is_only_named ? (StackFrame){place.function, place.module} : location_frame(trace, place));
}

static void sample_take(Reader *reader, Bytes message, Sample sample, bool of_first_type) {
    Pass *pass = reader->pass;
    int64_t values[MOST_TYPES] = {0};
    size_t count = reader->locations.count = 0;
    PROTO_EACH(field, message) {
        for (uint64_t number; field.number <= SAMPLE_VALUE && proto_next_repeated(&field, WIRE_VARINT, &number);)
            if (field.number == SAMPLE_LOCATION)
                *VEC_ADD(pass->arena, &reader->locations) = (int64_t)number;
            else if (count < MOST_TYPES)
                values[count++] = (int64_t)number;
    }
    for (size_t i = reader->locations.count; i-- > 0;) {
        uint32_t *below = map_at(&reader->steps, sample.stack, (uint64_t)reader->locations.at[i]);
        sample.stack = *below =
            *below == NONE ? location_push(reader, sample.stack, (uint64_t)reader->locations.at[i]) : *below;
    }
    for (size_t type = 0; type < count; type++) {
        const ValueType *value = &reader->values[type];
        if (!value->kind || (type == reader->first_type) != of_first_type) continue;
        pass_note(pass, HEALTH_NEGATIVE_WEIGHT, values[type] < 0, NULL);
        if (values[type] <= 0 || !(pass->parts & PART(SAMPLES))) continue;
        sample.kind = value->kind;
        sample.weight = MIN(values[type], INT64_MAX / value->scale) * value->scale;
        int64_t counted = MIN(values[value->counter], TS_LIMIT);
        sample.count = value->period ? MAX((counted + value->period / 2) / value->period, 1) : 0;
        /* An object that is larger than the period is still one sample. */
        if (value->period && value->counter > 0 && bytes_are(reader->values[value->counter - 1].unit, "count") &&
            bytes_are(reader->values[value->counter].unit, "bytes"))
            sample.count = MAX(MIN(sample.count, values[value->counter - 1]), 1);
        samples_add(pass->trace, sample);
    }
}

/* The kind that comes first is the one that commands take. A count of samples beside their time is not kept, as the
 * one follows from the other. */
static void kinds_choose(Reader *reader, uint64_t usual) {
    Trace *trace = reader->pass->trace;
    size_t count = MIN(reader->types.count, MOST_TYPES);
    reader->first_type = count - 1;
    for (size_t i = 0; i < count; i++) {
        ProtoField type[TYPE_UNIT + 1];
        proto_pick(reader->types.at[i], type, COUNT_OF(type));
        ValueType *value = &reader->values[i];
        Bytes name = value->name = string_of(reader, type[TYPE_NAME].value),
              unit = value->unit = string_of(reader, type[TYPE_UNIT].value);
        int decimals = time_unit_decimals(unit);
        value->scale = parse_scaled(bytes_of("1"), MAX(decimals, 0));
        const char *suffix = decimals >= 0 ? (bytes_are(name, "cpu") ? "-clock" : "-time")
                             : bytes_are(unit, "bytes") && !bytes_find(name, "space") ? "-bytes"
                                                                                      : "";
        value->kind = trace_intern(trace, bytes_are(name, "samples") && decimals < 0
                                              ? "count"
                                              : text_format(reader->pass->arena, "%.*s%s", (int)MIN(name.size, 200),
                                                            name.size ? (const char *)name.at : "", suffix));
        if (usual && type[TYPE_NAME].value == usual) reader->first_type = i;
        if (count == 2 && i == 1 && decimals >= 0 && reader->values[0].kind == trace_intern(trace, "count"))
            reader->values[0].kind = STR_NULL, reader->first_type = 1;
    }
}

/* A type that counts samples tells how many a record is. Else the period does, against the nearest type in its unit:
 * a heap profile has objects and bytes in pairs. */
static void counters_choose(Reader *reader, Bytes period_type, int64_t period) {
    ProtoField type[TYPE_UNIT + 1];
    proto_pick(period_type, type, COUNT_OF(type));
    Bytes unit = string_of(reader, type[TYPE_UNIT].value);
    size_t count = MIN(reader->types.count, MOST_TYPES);
    for (ValueType *value = reader->values; value < reader->values + count; value++) {
        size_t own = (size_t)(value - reader->values);
        for (size_t step = count; step-- > 0 && period > 0;)
            if (bytes_equal(reader->values[(own + step) % count].unit, unit))
                value->counter = (own + step) % count, value->period = period;
        for (size_t other = 0; other < count; other++)
            if (bytes_are(reader->values[other].unit, "count") &&
                (bytes_are(reader->values[other].name, "samples") || bytes_are(reader->values[other].name, "sample")))
                value->counter = other, value->period = 1;
    }
}

/* Some writers give their functions no ids, and refer to them by place. Whether that counts from 0 or from 1 shows in
 * the references; where it does not, no name is guessed. */
static void functions_number(Reader *reader, IndexVec functions) {
    uint64_t least = UINT64_MAX, most = 0;
    PROTO_EACH(location, reader->pass->blob->bytes) {
        PROTO_EACH(field, location.number == LOCATION ? location.bytes : (Bytes){0}) {
            if (field.number != LOCATION_LINE) continue;
            ProtoField line[LINE_FUNCTION + 1];
            proto_pick(field.bytes, line, COUNT_OF(line));
            least = MIN(least, line[LINE_FUNCTION].value);
            most = MAX(most, line[LINE_FUNCTION].value);
        }
    }
    bool from_one = least > 0 && most == functions.count,
         from_zero = least == 0 && most < functions.count && (most > 0 || functions.count == 1);
    *map_at(&reader->indexes, FUNCTION, 0) = NONE;
    for (size_t i = 0; i < functions.count && (from_one || from_zero); i++)
        *map_at(&reader->indexes, FUNCTION, i + from_one) = functions.at[i];
}

/* Counts the references to functions and locations that the file lacks. */
static int64_t unknown_ids_count(const Reader *reader) {
    int64_t count = 0;
    PROTO_EACH(outer, reader->pass->blob->bytes) {
        PROTO_EACH(field, outer.number == SAMPLE || outer.number == LOCATION ? outer.bytes : (Bytes){0}) {
            if (outer.number == LOCATION && field.number == LOCATION_LINE) {
                ProtoField line[LINE_FUNCTION + 1];
                proto_pick(field.bytes, line, COUNT_OF(line));
                count += map_get(&reader->indexes, FUNCTION, line[LINE_FUNCTION].value) == NONE;
            }
            for (uint64_t id; outer.number == SAMPLE && field.number == SAMPLE_LOCATION &&
                              proto_next_repeated(&field, WIRE_VARINT, &id);)
                count += map_get(&reader->indexes, LOCATION, id) == NONE;
        }
    }
    return count;
}

Status pprof_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Arena *arena = pass->arena;
    if (!pprof_probe(pass->blob->bytes))
        return error_set(error, STATUS_INPUT, "%s: is not a pprof profile, or is cut short before its names",
                         pass->blob->name);
    Reader reader = {pass, .indexes.arena = arena, .steps.arena = arena};
    ProtoField scalars[LAST_FIELD + 1] = {0}, id[ID + 1];
    Cursor in = cursor_of(pass->blob->bytes);
    int64_t count = 0;
    IndexVec functions = {0};
    bool functions_have_ids = false;
    for (ProtoField field; proto_next(&in, &field);) {
        if (field.number <= LAST_FIELD) scalars[field.number] = field;
        if (field.number == TYPE) *VEC_ADD(arena, &reader.types) = field.bytes;
        if (field.number == STRING) *VEC_ADD(arena, &reader.strings) = field.bytes;
        count += field.number == SAMPLE;
        if (field.number < MAPPING || field.number > FUNCTION) continue;
        proto_pick(field.bytes, id, COUNT_OF(id));
        *map_at(&reader.indexes, field.number, id[ID].value) = (uint32_t)reader.messages.count;
        if (field.number == FUNCTION) *VEC_ADD(arena, &functions) = (uint32_t)reader.messages.count;
        functions_have_ids |= field.number == FUNCTION && id[ID].value;
        *VEC_ADD(arena, &reader.messages) = field.bytes;
    }
    pass_note(pass, HEALTH_TRUNCATED, in.failed, NULL);
    if (!functions_have_ids) functions_number(&reader, functions);
    pass_note(pass, HEALTH_UNKNOWN_ID, unknown_ids_count(&reader), NULL);
    kinds_choose(&reader, scalars[DEFAULT_TYPE].value);
    counters_choose(&reader, scalars[PERIOD_TYPE].bytes, (int64_t)scalars[PERIOD].value);
    int64_t ts = clock_start_unbounded(trace, pass->source, CLOCK_NONE), wall_ns = (int64_t)scalars[WALL_NS].value;
    Sample sample = {ts, .utid = profile_thread(pass, 0), NONE, .cpu = NULL_U16};
    for (int round = 0; round < 2 && (pass->parts & PARTS_WITH_STACKS); round++) {
        PROTO_EACH(field, pass->blob->bytes) {
            if (field.number == SAMPLE) sample_take(&reader, field.bytes, sample, round == 0);
        }
    }
    pass_set_totals(pass, (Span){ts, clock_shift(MAX((int64_t)scalars[DUR].value, 0), ts)}, count);
    if (wall_ns > 0 && wall_ns < TS_LIMIT) trace->source.wall_start_ts[pass->source] = wall_ns;
    return STATUS_OK;
}
