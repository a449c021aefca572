/* OTLP's TracesData, which is also what an exporter posts. Messages that follow each other bare read as one. */
#include "decode/spans/otlp_fields.h"
#include "import/spans/envelope.h"

/* A stretch of fields. It is cut if the file ends before its length says. */
typedef struct {
    Cursor in;
    bool is_cut;
} Message;

static Message message_take(Message *outer, uint64_t size) {
    Message inner = {cursor_take(&outer->in, (size_t)MIN(size, (uint64_t)outer->in.left))};
    inner.is_cut = inner.in.left < size;
    return inner;
}

/* Gives the next field that has a length, with as much of it as there is. */
static bool field_next(Envelope *envelope, Message *outer, uint32_t *number, Message *inner) {
    while (outer->in.left > 0 && !envelope->is_over) {
        Cursor before = outer->in;
        uint64_t tag = cursor_varuint(&outer->in), size = (tag & 7) == WIRE_BYTES ? cursor_varuint(&outer->in) : 0;
        bool has_length = (tag & 7) == WIRE_BYTES && tag >> 3 != 0 && !outer->in.failed;
        if (has_length && (size <= outer->in.left || outer->is_cut)) {
            *number = (uint32_t)(tag >> 3);
            *inner = message_take(outer, size);
            envelope->is_cut |= inner->is_cut;
            return true;
        }
        outer->in = before;
        if (proto_next(&outer->in, &(ProtoField){0})) continue;
        if (outer->is_cut && (tag & 7) == WIRE_BYTES && !has_length)
            envelope->is_cut = true;
        else
            envelope_note_damage(envelope, before.at);
        envelope->is_over = envelope->is_probe;
    }
    return false;
}

static void scope_walk(Envelope *envelope, Message scope, uint32_t group) {
    uint32_t number;
    for (Message span; field_next(envelope, &scope, &number, &span);) {
        if (number != OTLP_SCOPE_SPAN || (span.is_cut && !envelope->is_probe)) continue;
        envelope->on_span(envelope, group, cursor_rest(&span.in));
        envelope->is_over = envelope->is_probe;
    }
}

static void group_walk(Envelope *envelope, Message resource_spans) {
    uint32_t number, group = envelope->group_count++;
    for (Message inner; field_next(envelope, &resource_spans, &number, &inner);)
        if (number == OTLP_GROUP_SCOPES || number == OTLP_GROUP_LIBRARIES)
            scope_walk(envelope, inner, group);
        else if (number == OTLP_GROUP_RESOURCE && !inner.is_cut && envelope->on_resource)
            envelope->on_resource(envelope, group, (Bytes){0}, cursor_rest(&inner.in));
}

static void data_walk(Envelope *envelope, Message data) {
    enum { MOST_PROBED_GROUPS = 16 };
    uint32_t number;
    for (Message inner; field_next(envelope, &data, &number, &inner);) {
        if (number == OTLP_DATA_RESOURCE_SPANS)
            group_walk(envelope, inner);
        else
            envelope_note_damage(envelope, inner.in.at);
        envelope->is_over |=
            envelope->is_probe && (envelope->damaged > 0 || envelope->group_count > MOST_PROBED_GROUPS);
    }
}

void envelope_walk_protobuf(Envelope *envelope, Bytes bytes, Framing framing) {
    Message file = {cursor_of(bytes), true};
    if (framing == FRAMING_NONE) {
        data_walk(envelope, file);
        return;
    }
    while (file.in.left > 0 && !envelope->is_over) {
        const uint8_t *start = file.in.at;
        bool is_compressed = framing == FRAMING_GRPC && cursor_u8(&file.in) != 0;
        uint64_t size = framing == FRAMING_VARINT ? cursor_varuint(&file.in) : __builtin_bswap32(cursor_u32(&file.in));
        Message data = message_take(&file, size);
        envelope->is_cut |= file.in.failed || data.is_cut;
        if (is_compressed)
            envelope_note_damage(envelope, start);
        else
            data_walk(envelope, data);
        envelope->is_over |= envelope->is_probe;
    }
}
