/* Tracepoints: their formats, which perf copies from tracefs, and what they say of the machine. */
#include <inttypes.h>

#include "base/lines.h"
#include "base/number.h"
#include "import/perf/reader.h"

enum { FLAGS, FROM_NAME, FROM_TID, FROM_STATE, TO_NAME, TO_TID, NAME, TID, ROLE_COUNT };

typedef struct {
    uint32_t offset, size;
    bool is_signed, is_elsewhere; /* the latter: it holds the offset and size of its value */
    bool is_text;
    Bytes name;
} FieldPlace;

struct Tracepoint {
    KernelMeaning meaning;
    uint32_t layout;
    Bytes name;
    FieldPlace places[ROLE_COUNT];
    VEC(FieldPlace) fields; /* its own numbers and texts */
};

static uint32_t number_after(Bytes line, const char *label) {
    const uint8_t *at = bytes_find(line, label);
    Bytes rest = at ? bytes_after(line, (size_t)(at - line.at) + strlen(label)) : (Bytes){0};
    int64_t number = parse_scaled(bytes_trim(bytes_split(&rest, ';')), 0);
    return number < 0 || number > UINT32_MAX ? 0 : (uint32_t)number;
}

static bool is_word_size(uint32_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

static void field_add(LayoutBuilder *builder, Str name, Bytes type, FieldPlace place, uint32_t count) {
    layout_add(builder, (Field){.kind = FIELD_SEEK, .length = place.offset});
    if (count == 0 && !place.is_elsewhere && is_word_size(place.size)) {
        layout_add(builder, (Field){name,
                                    .kind = bytes_find(type, "*") ? FIELD_POINTER
                                            : place.is_signed     ? FIELD_INT
                                                                  : FIELD_UINT,
                                    (uint8_t)place.size});
        return;
    }
    uint32_t size = count > 0 && !place.is_elsewhere && is_word_size(place.size / count) ? place.size / count : 1;
    LengthKind length = !place.is_elsewhere             ? LENGTH_FIXED
                        : bytes_find(type, "__rel_loc") ? LENGTH_RELATIVE
                                                        : LENGTH_ABSOLUTE;
    uint32_t array =
        layout_add(builder, (Field){name, .length = place.size / size, FIELD_ARRAY, .length_kind = (uint8_t)length});
    layout_add(builder, (Field){.kind = size > 1        ? (place.is_signed ? FIELD_INT : FIELD_UINT)
                                        : place.is_text ? FIELD_CHAR
                                                        : FIELD_BYTE,
                                (uint8_t)size});
    layout_close(builder, array);
}

/* `field:char comm[16]; offset:8; size:16; signed:0;` */
static void field_parse(Reader *reader, Tracepoint *tracepoint, LayoutBuilder *builder, Bytes line) {
    static const char *const roles[ROLE_COUNT] = {"common_flags", "prev_comm", "prev_pid", "prev_state",
                                                  "next_comm",    "next_pid",  "comm",     "pid"};
    Bytes type = bytes_split(&line, ';'), length = word_take_last(&type), name = bytes_split(&length, '[');
    FieldPlace place = {number_after(line, "offset:"),
                        number_after(line, "size:"),
                        number_after(line, "signed:"),
                        bytes_find(type, "_loc "),
                        bytes_find(type, "char") && !bytes_find(type, "unsigned"),
                        name};
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (bytes_are(name, roles[role])) tracepoint->places[role] = place;
    int64_t count = bytes_cut_suffix(&length, "]") ? parse_scaled(length, 0) : 0;
    if (bytes_start_with(name, bytes_of("common_"))) return;
    field_add(builder, strings_add(&reader->trace->strings, name), type, place,
              count < 0 ? place.size : (uint32_t)count);
    bool is_array = count != 0 || place.is_elsewhere;
    place.is_text &= is_array;
    if (place.is_text || (!is_array && is_word_size(place.size) && !bytes_find(type, "*")))
        *VEC_ADD(builder->arena, &tracepoint->fields) = place;
}

static void format_parse(Reader *reader, Bytes system, Bytes format) {
    Arena *arena = reader->pass->arena;
    Tracepoint *tracepoint = ARENA_NEW(arena, Tracepoint);
    LayoutBuilder builder = {arena};
    Bytes name = {0};
    int64_t id = NULL_INT;
    Lines lines = lines_of(format);
    for (Bytes line; lines_next(&lines, &line);) {
        line = bytes_trim(line);
        if (bytes_skip(&line, "name: "))
            name = line;
        else if (bytes_skip(&line, "ID: "))
            id = parse_scaled(line, 0);
        else if (bytes_skip(&line, "field:"))
            field_parse(reader, tracepoint, &builder, line);
    }
    layout_add(&builder, (Field){.kind = FIELD_SEEK, .length = UINT32_MAX});
    tracepoint->layout = events_add_layout(reader->trace, layout_built(&builder));
    tracepoint->name = name;
    tracepoint->meaning = kernel_meaning(name);
    if (tracepoint->meaning == MEANS_CALL) /* only its number is needed, which is the first field */
        tracepoint->fields.count = MIN(tracepoint->fields.count, 1);
    for (Attributes *event = reader->events.at; event < reader->events.at + reader->events.count; event++) {
        if (event->type != TYPE_TRACEPOINT || (int64_t)event->config != id || name.size == 0) continue;
        event->tracepoint = tracepoint;
        reader->has_switch_events |= tracepoint->meaning == MEANS_SWITCH;
        if (!event->name)
            event->name = trace_intern(reader->trace,
                                       text_format(arena, "%s:%s", arena_copy(arena, system), arena_copy(arena, name)));
    }
}

static void formats_take(Reader *reader, Bytes system, Cursor *in) {
    for (uint32_t count = cursor_u32(in); count > 0 && !in->failed; count--)
        format_parse(reader, system, cursor_bytes(in, cursor_u64(in)));
}

void tracepoints_describe(Reader *reader) {
    enum { MAGIC_BYTES = 10, MACHINE_BYTES = 6, HEADER_FILES = 2 };
    Cursor in = cursor_of(reader->tracing_data);
    cursor_skip(&in, MAGIC_BYTES);
    cursor_utf8z(&in);
    cursor_skip(&in, MACHINE_BYTES);
    for (int i = 0; i < HEADER_FILES; i++) {
        cursor_utf8z(&in);
        cursor_skip(&in, cursor_u64(&in));
    }
    formats_take(reader, bytes_of("ftrace"), &in);
    for (uint32_t systems = cursor_u32(&in); systems > 0 && !in.failed; systems--) {
        Bytes system = cursor_utf8z(&in);
        formats_take(reader, system, &in);
    }
}

uint32_t tracepoint_layout(const Tracepoint *tracepoint) { return tracepoint->layout; }

static Bytes bytes_at(Bytes raw, size_t offset, size_t size) {
    Cursor in = cursor_of(raw);
    cursor_skip(&in, offset);
    return cursor_bytes(&in, size);
}

static int64_t int_at(Bytes raw, FieldPlace place) {
    Bytes bytes = bytes_at(raw, place.offset, place.size);
    return is_word_size((uint32_t)bytes.size) ? (int64_t)load_uint(bytes.at, bytes.size) : NULL_INT;
}

static Bytes text_at(Bytes raw, FieldPlace place) {
    uint64_t where = (uint64_t)int_at(raw, place);
    Bytes bytes = place.is_elsewhere ? bytes_at(raw, where & 0xffff, where >> 16 & 0xffff)
                                     : bytes_at(raw, place.offset, place.size);
    return bytes_split(&bytes, '\0');
}

/* Returns the fields as `name=value` words. They hold until the next call. */
static Bytes fields_print(Reader *reader, const Tracepoint *tracepoint, Bytes raw) {
    Text *text = &reader->printed;
    text->arena = reader->pass->arena;
    text->size = 0;
    for (const FieldPlace *field = tracepoint->fields.at; field < tracepoint->fields.at + tracepoint->fields.count;
         field++) {
        int64_t number = field->is_text ? 0 : int_at(raw, *field);
        if (number == NULL_INT) continue;
        if (text->size > 0) text_add_char(text, ' ');
        text_add_bytes(text, field->name);
        text_add_char(text, '=');
        if (field->is_text)
            text_add_bytes(text, text_at(raw, *field));
        else
            text_addf(text, "%" PRId64, field->is_signed && field->size == 4 ? (int32_t)number : number);
    }
    return text_bytes(text);
}

void tracepoint_take(Reader *reader, const Tracepoint *tracepoint, Stamp stamp, Bytes raw) {
    Kernel *kernel = reader->kernel;
    const FieldPlace *places = tracepoint->places;
    KernelEvent event = {stamp.ts, stamp.tid < 0 ? NO_TID : stamp.tid, .cpu = stamp.cpu};
    int32_t tid = kernel_tid(int_at(raw, places[tracepoint->meaning == MEANS_SWITCH ? TO_TID : TID]));
    switch (tracepoint->meaning) {
    case MEANS_SWITCH:
        if (tid == NO_TID) return;
        event.tid = (int32_t)(int_at(raw, places[FROM_TID]) & INT32_MAX);
        kernel_name_task(kernel, event.tid, text_at(raw, places[FROM_NAME]));
        kernel_add_switch(kernel, event, kernel_state_of(int_at(raw, places[FROM_STATE])), tid,
                          text_at(raw, places[TO_NAME]));
        break;
    case MEANS_WAKE:
        if (int_at(raw, places[FLAGS]) & KERNEL_IN_INTERRUPT) event.tid = NO_TID;
        kernel_add_wake(kernel, event, tid, text_at(raw, places[NAME]));
        break;
    case MEANS_EXIT: kernel_add_exit(kernel, event, tid); break;
    case MEANS_CALL:
    case MEANS_OTHER: kernel_add_printed(kernel, event, tracepoint->name, fields_print(reader, tracepoint, raw)); break;
    case MEANS_LIFETIME: /* perf's own records tell of those */
    case MEANS_NOTHING: break;
    }
}
