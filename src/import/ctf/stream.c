#include "import/ctf/stream.h"

void stream_rewind(Stream *stream) {
    memset(stream->slots, 0, sizeof stream->slots);
    stream->walk = (BitWalk){.slots = stream->slots};
    stream->next_packet = 0;
    stream->utid = NONE;
    stream->released = stream->file->bytes.at;
}

/* Old tracers put events a little past their packet's end, or leave it 0. One that is far past it, or well into the
 * next packet, is damage. */
void stream_enter(Stream *stream, const Packet *packet) {
    const int64_t tolerance_ns = 60LL * NS_PER_SECOND, overlap_ns = 50LL * NS_PER_MS;
    const uint8_t *has = packet->kind->flat.role_bits;
    uint64_t *slots = stream->slots;
    stream->kind = packet->kind;
    stream->walk = (BitWalk){packet->at, 0, packet->content_bits, slots};
    slots[SLOT_EVENT_CLASS] = 0;
    packet_enter(packet->kind, &stream->walk);
    stream->cpu = (uint16_t)(has[SLOT_CPU] ? MIN(slots[SLOT_CPU], NULL_U16) : NULL_U16);
    bool bounded = has[SLOT_PACKET_END] == 64 && slots[SLOT_PACKET_END] > slots[SLOT_CLOCK];
    stream->floor_ts = 0;
    int64_t end_ts = kind_ts(packet->kind, slots[SLOT_PACKET_END]);
    stream->ceiling_ts =
        bounded ? MIN(end_ts + tolerance_ns, MAX(end_ts, packet->next_start_ts) + overlap_ns) : TS_LIMIT;
}

/* Reads the packet's and the event's headers again, by the class's own layout, which keeps more of them. */
static void headers_reread(Stream *stream) {
    BitWalk again = stream->walk;
    uint64_t clock = stream->slots[SLOT_CLOCK];
    again.at = 0;
    for (BitScope scope = 0; scope <= SCOPE_EVENT_HEADER; scope++) {
        if (scope == SCOPE_EVENT_HEADER) again.at = stream->event_at;
        bit_walk(&again, flat_scope(&stream->class->flat, scope));
    }
    stream->slots[SLOT_CLOCK] = clock;
}

/* NULL, or what is wrong with the event. */
static const char *event_read(Reader *reader, Stream *stream) {
    BitWalk *walk = &stream->walk;
    stream->event_at = walk->at;
    if (!header_read(&stream->kind->header, walk)) return "does not fit in its packet";
    if (!(stream->class = class_compile(reader, stream->kind, stream->slots[SLOT_EVENT_CLASS])))
        return "has an id that the metadata does not declare";
    if (stream->class->flat.looks_back) headers_reread(stream);
    if (!program_run(&stream->class->program, walk) || walk->at == stream->event_at)
        return "does not fit in its packet";
    int64_t ts = kind_ts(stream->kind, stream->slots[SLOT_CLOCK]);
    if (ts > stream->ceiling_ts) return "is far later than its packet";
    if (ts < stream->floor_ts && !reader->is_surveying)
        pass_note_in(reader->pass, stream->source->id, HEALTH_TIME_CLAMPED, 1, NULL);
    stream->ts = stream->floor_ts = MAX(ts, stream->floor_ts);
    return NULL;
}

/* What is missing may be of any thread that last wrote to this stream. */
static void stream_lose(Reader *reader, const Stream *stream) {
    for (uint32_t utid = 0; utid < reader->threads.count; utid++)
        if (reader->threads.at[utid].last_stream == stream)
            pass_mark_gap(reader->pass, utid, stream->ts + reader->offset_ns);
}

/* An event has no length, so one that cannot be read costs the rest of its packet. */
bool stream_next_slowly(Reader *reader, Stream *stream) {
    for (BitWalk *walk = &stream->walk;; stream_enter(stream, &stream->packets.at[stream->next_packet++])) {
        bool loses = stream->next_packet > 0 && stream->packets.at[stream->next_packet - 1].ends_in_loss;
        if (walk->at < walk->end) {
            const char *fault = event_read(reader, stream);
            if (!fault) return true;
            bool padding = walk->end - stream->event_at < 8;
            loses |= !padding;
            if (!padding && !reader->is_surveying && !stream->packets.at[stream->next_packet - 1].is_cut)
                pass_note_in(reader->pass, stream->source->id, HEALTH_DAMAGED, 1,
                             text_format(reader->arena, "the event at byte %zu of %s %s",
                                         (size_t)(walk->packet - stream->file->bytes.at) + stream->event_at / 8,
                                         text_file_name(stream->file->name), fault));
        }
        if (loses) stream_lose(reader, stream);
        if (stream->next_packet == stream->packets.count) return false;
    }
}
