#include "model/events.h"

enum { GUID_BYTES = 16 };

uint32_t events_add_layout(Trace *trace, Layout layout) {
    size_t size = layout.count * sizeof(Field);
    uint32_t id = intern_add(&trace->layout_keys, (Bytes){(const uint8_t *)layout.fields, size});
    if (id == trace->layouts.count) {
        Field *fields = ARENA_ARRAY(trace->arena, Field, layout.count);
        if (size > 0) memcpy(fields, layout.fields, size);
        *VEC_ADD(trace->arena, &trace->layouts) = (Layout){fields, layout.count};
    }
    return id;
}

uint32_t events_add_bit_layout(Trace *trace, BitLayout layout) {
    size_t size = layout.count * sizeof(BitField);
    uint32_t id = intern_add(&trace->bit_layout_keys, (Bytes){(const uint8_t *)layout.fields, size});
    if (id == trace->bit_layouts.count) {
        layout.fields = memcpy(ARENA_ARRAY(trace->arena, BitField, layout.count), layout.fields, size);
        *VEC_ADD(trace->arena, &trace->bit_layouts) = layout;
    }
    return id;
}

uint32_t events_add_type(Trace *trace, const EventTypeKey *key) {
    EventTypeTable *types = &trace->event_type;
    uint32_t type = intern_add(&trace->type_keys, (Bytes){(const uint8_t *)key, sizeof *key});
    if (type < types->table.count) return type;
    event_type_add(types);
    types->source_id[type] = key->source;
    types->provider[type] = key->provider;
    types->provider_guid[type] = key->provider_guid;
    types->name[type] = key->name;
    types->event_id[type] = key->event_id;
    types->version[type] = key->version;
    types->opcode[type] = key->opcode;
    types->level[type] = key->level;
    types->keywords[type] = key->keywords;
    types->layout[type] = key->layout;
    types->bit_layout[type] = key->bit_layout;
    types->count[type] = 0;
    return type;
}

uint32_t events_add_args_type(Trace *trace, uint32_t source, FieldKind kind) {
    EventTypeKey key = event_type_unknown(source);
    key.name = trace_intern(trace, "arguments");
    key.layout = events_add_layout(trace, (Layout){&(Field){.span = 1, .kind = (uint8_t)kind}, 1});
    return events_add_type(trace, &key);
}

EventTypeKey events_type_key(const Trace *trace, uint32_t type) {
    const EventTypeTable *types = &trace->event_type;
    return (EventTypeKey){types->keywords[type],      types->source_id[type], types->provider[type],
                          types->provider_guid[type], types->name[type],      types->event_id[type],
                          types->version[type],       types->opcode[type],    types->level[type],
                          types->layout[type],        types->bit_layout[type]};
}

uint32_t events_add_context(Trace *trace, const uint8_t *activity_id, const uint8_t *related_id, Str labels) {
    static const uint8_t nothing[2 * GUID_BYTES + sizeof(Str)];
    uint8_t key[sizeof nothing] = {0};
    memcpy(key, &labels, sizeof labels);
    if (activity_id) memcpy(key + sizeof labels, activity_id, GUID_BYTES);
    if (related_id) memcpy(key + sizeof labels + GUID_BYTES, related_id, GUID_BYTES);
    if (memcmp(key, nothing, sizeof key) == 0) return NONE;
    EventContextTable *contexts = &trace->event_context;
    uint32_t id = intern_add(&trace->context_keys, (Bytes){key, sizeof key});
    if (id < trace->context_rows.count) return trace->context_rows.at[id];
    uint32_t context = event_context_add(contexts);
    *VEC_ADD(trace->arena, &trace->context_rows) = context;
    contexts->activity_id[context] = strings_add_guid(&trace->strings, activity_id);
    contexts->related_activity_id[context] = strings_add_guid(&trace->strings, related_id);
    contexts->labels[context] = labels;
    return context;
}

static inline const uint8_t *source_bytes(const Trace *trace, uint32_t type) {
    return trace->blobs.at[trace->event_type.source_id[type]].bytes.at;
}

int64_t payload_ref(const Trace *trace, const Event *event) {
    if (trace->event_type.bit_layout[event->type] != NONE)
        return 8 * (event->payload - source_bytes(trace, event->type)) - event->lead_bits;
    return event->size ? payload_ref_of((uint64_t)(event->payload - source_bytes(trace, event->type)), event->size) : 0;
}

Bytes payload_at(const Trace *trace, uint32_t type, int64_t ref) {
    uint32_t source = trace->event_type.source_id[type];
    Bytes all = trace->blobs.at[source].bytes;
    uint64_t start = (uint64_t)ref >> 24, end = start + ((uint64_t)ref & PAYLOAD_MOST_BYTES);
    if (trace->event_type.bit_layout[type] != NONE) {
        const IntVec *packets = &trace->packet_offsets.at[source];
        size_t next = sort_lower_bound(packets->at, packets->count, ref / 8 + 1);
        start = next > 0 ? (uint64_t)packets->at[next - 1] : UINT64_MAX;
        end = next < packets->count ? (uint64_t)packets->at[next] : all.size;
    }
    return start <= end && end <= all.size ? (Bytes){all.at + start, end - start} : (Bytes){all.at, 0};
}

void events_record(Trace *trace, const Event *events, size_t count) {
    table_reserve(&trace->event.table, count);
    EventTable rows = trace->event;
    for (size_t i = 0, row = rows.table.count; i < count; i++, row++) {
        rows.ts[row] = events[i].ts;
        rows.utid[row] = events[i].utid;
        rows.cpu[row] = events[i].cpu;
        rows.stack_id[row] = events[i].stack;
        rows.type_id[row] = events[i].type;
        rows.context[row] = events[i].context;
        rows.payload[row] = payload_ref(trace, &events[i]);
    }
    trace->event.table.count += (uint32_t)count;
}

Event events_recall(const Trace *trace, uint32_t row) {
    const EventTable *rows = &trace->event;
    uint32_t type = rows->type_id[row];
    Bytes bytes = payload_at(trace, type, rows->payload[row]);
    Event event = {rows->ts[row], bytes.at,        (uint32_t)MIN(bytes.size, PAYLOAD_MOST_BYTES),
                   type,          rows->utid[row], rows->context[row],
                   NONE,          rows->cpu[row]};
    if (trace->event_type.bit_layout[type] != NONE && bytes.size > 0) {
        event.payload = source_bytes(trace, type) + MIN((uint64_t)rows->payload[row] / 8,
                                                        blob_size(&trace->blobs.at[trace->event_type.source_id[type]]));
        event.lead_bits = (int16_t) - (rows->payload[row] % 8);
    }
    return event;
}
