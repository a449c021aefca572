/* What a writer's packets leave for its later ones: interned texts and stacks, and defaults. */
#include "import/perfetto/reader.h"
#include "model/definitions.h"

static Str location_text(Reader *reader, const ProtoField *fields) {
    enum { FILE_NAME = 2, FUNCTION, LINE };
    Text *text = &reader->name;
    text->size = 0;
    text_add_bytes(text, fields[FUNCTION].bytes);
    if (text->size > 0) text_add_char(text, ' ');
    text_add_bytes(text, fields[FILE_NAME].bytes);
    if (fields[LINE].value) text_add_char(text, ':'), text_add_uint(text, fields[LINE].value);
    return strings_add(&reader->trace->strings, text_bytes(text));
}

static void interned_take(Reader *reader, const Packet *packet, ProtoField entry) {
    enum { ID = 1, TEXT, FIELD_COUNT = 5 };
    Sequence *sequence = reader->sequence;
    Strings *strings = &reader->trace->strings;
    ProtoField fields[FIELD_COUNT];
    proto_pick(entry.bytes, fields, FIELD_COUNT);
    switch (entry.number) {
    case INTERNED_CATEGORY:
    case INTERNED_NAME:
    case INTERNED_KERNEL_SYMBOL:
        *map_at(&sequence->interned, entry.number, fields[ID].value) = strings_add(strings, fields[TEXT].bytes);
        break;
    case INTERNED_ANNOTATION_NAME:
    case INTERNED_ANNOTATION_TEXT:
    case INTERNED_LOCATION:
        if (reader->pass->parts & PART_SLICES)
            definitions_add(reader->trace, reader->pass->source,
                            interned_key(sequence->id, entry.number, fields[ID].value), packet->whole.at,
                            entry.number == INTERNED_LOCATION ? location_text(reader, fields)
                                                              : strings_add(strings, fields[TEXT].bytes));
        break;
    case INTERNED_FUNCTION:
    case INTERNED_FRAME:
    case INTERNED_STACK:
    case INTERNED_BUILD_ID:
    case INTERNED_PATH:
    case INTERNED_MAPPING:
        *map_at(&sequence->interned, entry.number, fields[ID].value) = (uint32_t)sequence->messages.count;
        *VEC_ADD(reader->pass->arena, &sequence->messages) = entry.bytes;
        break;
    default: break;
    }
}

static void defaults_take(Reader *reader, Bytes defaults) {
    enum { OF_EVENTS = 11, OF_SAMPLES = 12, CLOCK = 58, TRACK = 11, COUNTER = 31, REAL_COUNTER = 45 };
    Sequence *sequence = reader->sequence;
    ProtoField fields[CLOCK + 1];
    proto_pick(defaults, fields, COUNT_OF(fields));
    sequence->clock = (uint32_t)fields[CLOCK].value;
    sequence->sample_kind = fields[OF_SAMPLES].number ? sample_kind_of(reader, fields[OF_SAMPLES].bytes) : STR_NULL;
    sequence->event_defaults = fields[OF_EVENTS].bytes;
    sequence->track_uuid = 0;
    sequence->track = NONE;
    sequence->has_counters = false;
    PROTO_EACH(field, sequence->event_defaults) {
        if (field.number == TRACK) sequence->track_uuid = field.value;
        for (uint64_t uuid; (field.number == COUNTER || field.number == REAL_COUNTER) &&
                            proto_next_repeated(&field, WIRE_VARINT, &uuid);) {
            uint32_t track = track_of_uuid(reader, uuid);
            sequence->has_counters |= !reader->tracks.at[track].is_thread_clock;
        }
    }
}

static void sequence_find(Reader *reader, uint32_t id) {
    Arena *arena = reader->pass->arena;
    uint32_t *index = map_at(&reader->sequence_indexes, 0, id);
    if (*index == NONE) {
        Sequence *sequence = ARENA_NEW(arena, Sequence);
        *sequence = (Sequence){id, {arena}, {arena}, .track = NONE, .utid = NONE, .last_ts = NULL_INT};
        *index = (uint32_t)reader->sequences.count;
        *VEC_ADD(arena, &reader->sequences) = sequence;
    }
    reader->sequence = reader->sequences.at[*index];
}

bool sequence_enter(Reader *reader, const Packet *packet) {
    if (!reader->sequence || reader->sequence->id != packet->sequence) sequence_find(reader, packet->sequence);
    Sequence *sequence = reader->sequence;
    if ((packet->flags & (FOLLOWS_LOSS | IS_FIRST)) == FOLLOWS_LOSS) {
        sequence->is_broken = true;
        if (sequence->last_ts != NULL_INT) /* the service says so of every writer's first packet too */
            pass_lose(reader->pass, NONE, sequence->last_ts, sequence->last_ts, 1);
    }
    if (packet->flags & STATE_CLEARED) {
        map_forget(&sequence->interned);
        map_forget(&sequence->stacks);
        sequence->messages.count = 0;
        sequence->clears++;
        sequence->is_broken = false;
        defaults_take(reader, (Bytes){0});
    }
    if (sequence->is_broken && (packet->flags & STATE_NEEDED)) {
        pass_note(reader->pass, sequence->clears ? HEALTH_EVENTS_LOST : HEALTH_LOST_BEFORE_START, 1, NULL);
        return false;
    }
    PROTO_EACH(field, packet->flags & HAS_STATE ? packet->whole : (Bytes){0}) {
        if (field.number == PACKET_DEFAULTS) defaults_take(reader, field.bytes);
        PROTO_EACH(entry, field.number == PACKET_INTERNED ? field.bytes : (Bytes){0}) {
            interned_take(reader, packet, entry);
        }
    }
    return true;
}
