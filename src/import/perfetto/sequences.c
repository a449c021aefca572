/* What a writer's packets leave for its later ones: interned texts and stacks, and defaults. */
#include "base/units.h"
#include "import/perfetto/reader.h"
#include "model/definitions.h"

static Str location_text(Reader *reader, Bytes location) {
    reader->name.size = 0;
    location_add_text(&reader->name, location);
    return strings_add(&reader->trace->strings, text_bytes(&reader->name));
}

static void interned_take(Reader *reader, const Packet *packet, ProtoField entry) {
    enum { ID = 1, TEXT, FIELD_COUNT };
    Sequence *sequence = reader->sequence;
    Strings *strings = &reader->trace->strings;
    ProtoField fields[FIELD_COUNT];
    proto_pick(entry.bytes, fields, FIELD_COUNT);
    switch (entry.number) {
    case INTERNED_CATEGORY:
    case INTERNED_KERNEL_SYMBOL:
        *map_at(&sequence->interned, entry.number, fields[ID].value) = strings_add(strings, fields[TEXT].bytes);
        break;
    case INTERNED_NAME:
        *map_at(&sequence->interned, entry.number, fields[ID].value) =
            plain_name(reader, NAME_OF_SLICE, strings_add(strings, fields[TEXT].bytes));
        break;
    case INTERNED_ANNOTATION_NAME:
    case INTERNED_ANNOTATION_TEXT:
    case INTERNED_LOG_TEXT:
    case INTERNED_LOCATION:
        if (reader->pass->parts & PART(SLICES))
            definitions_add(reader->trace, reader->pass->source,
                            interned_key(sequence->id, entry.number, fields[ID].value), packet->whole.at,
                            entry.number == INTERNED_LOCATION ? location_text(reader, entry.bytes)
                                                              : strings_add(strings, fields[TEXT].bytes));
        break;
    case INTERNED_FUNCTION:
    case INTERNED_FRAME:
    case INTERNED_STACK:
    case INTERNED_BUILD_ID:
    case INTERNED_PATH:
    case INTERNED_MAPPING:
    case INTERNED_TASK:
    case INTERNED_EXECUTION:
    case INTERNED_TIMEBASE:
        *map_at(&sequence->interned, entry.number, fields[ID].value) = (uint32_t)sequence->messages.count;
        *VEC_ADD(reader->pass->arena, &sequence->messages) = entry.bytes;
        break;
    default: break;
    }
}

static void defaults_take(Reader *reader, Bytes defaults) {
    enum {
        OF_EVENTS = 11,
        OF_SAMPLES = 12,
        CLOCK = 58,
        OF_STACK_SAMPLES = 100,
        TRACK = 11,
        COUNTER = 31,
        REAL_COUNTER = 45
    };
    Sequence *sequence = reader->sequence;
    ProtoField fields[OF_STACK_SAMPLES + 1];
    proto_pick(defaults, fields, COUNT_OF(fields));
    sequence->clock = (uint32_t)fields[CLOCK].value;
    sequence->timebase = fields[OF_SAMPLES].number ? timebase_of(reader, fields[OF_SAMPLES].bytes) : (Timebase){0};
    sequence->stack_sample_defaults = fields[OF_STACK_SAMPLES].bytes;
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
        *sequence = (Sequence){
            id, {arena}, {arena}, {arena}, .track = NONE, .own_track = NONE, .utid = NONE, .last_ts = NULL_INT};
        *index = (uint32_t)reader->sequences.count;
        *VEC_ADD(arena, &reader->sequences) = sequence;
    }
    reader->sequence = reader->sequences.at[*index];
}

int64_t sequence_step_ts(Reader *reader, int64_t step_us) {
    int64_t *ns = &reader->sequence->step_ns;
    if (*ns != NULL_INT) *ns = us_are_time(step_us) ? *ns + step_us * NS_PER_US : NULL_INT;
    if (*ns < -TS_LIMIT || *ns > TS_LIMIT) return *ns = NULL_INT;
    return reader->sequence->last_ts = clocks_global_ts(reader, CLOCK_ID_MONOTONIC, *ns);
}

/* The ends of the slices that are open on its thread may be lost, and a later end must not be taken for one of them. */
static void loss_take(Reader *reader) {
    Sequence *sequence = reader->sequence;
    sequence->is_broken = true;
    if (sequence->last_ts == NULL_INT) return; /* the service says so of every writer's first packet too */
    sequence->step_ns = NULL_INT;
    pass_note_loss(reader->pass, NONE, sequence->last_ts, sequence->last_ts, 1);
    const Track *track = sequence->own_track == NONE ? NULL : &reader->tracks.at[sequence->own_track];
    SliceBuilder *slices = reader->pass->slices;
    if (!track || track->row == NONE || slices->tracks.at[track->row].is_unordered) return;
    for (uint32_t slice; (slice = slices_innermost(slices, track->row)) != NONE;)
        slices_repair(slices, slice, MAX(sequence->last_ts, slices->tracks.at[track->row].end_ts));
}

static bool packet_needs_state(const Sequence *sequence, const Packet *packet) {
    uint32_t clock = (packet->clock ? packet->clock : sequence->clock) - FIRST_OWN_CLOCK;
    return (packet->flags & STATE_NEEDED) ||
           (packet->kind == PACKET_TRACK_EVENT && (packet->flags & HAS_TIME) && clock < sequence->clocks.count &&
            sequence->clocks.at[clock].counts_steps);
}

bool sequence_enter(Reader *reader, const Packet *packet) {
    if (!reader->sequence || reader->sequence->id != packet->sequence) sequence_find(reader, packet->sequence);
    Sequence *sequence = reader->sequence;
    if ((packet->flags & (FOLLOWS_LOSS | IS_FIRST)) == FOLLOWS_LOSS) loss_take(reader);
    if (packet->flags & STATE_CLEARED) {
        map_forget(&sequence->interned);
        map_forget(&sequence->stacks);
        map_forget(&sequence->sums);
        sequence->messages.count = 0;
        sequence->was_cleared = true;
        sequence->is_broken = false;
        defaults_take(reader, (Bytes){0});
    }
    if (sequence->is_broken && packet_needs_state(sequence, packet)) {
        pass_note(reader->pass,
                  sequence->was_cleared || sequence->last_ts != NULL_INT ? HEALTH_EVENTS_LOST
                                                                         : HEALTH_LOST_BEFORE_START,
                  1, NULL);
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
