#include "import/ctf/decoded.h"

/* The events of a packet are held all at once, in several times its size, for each worker and for each stream. */
enum {
    MOST_PACKET_BYTES = 16 << 20,
    CAP_FOR_A_PACKET_BYTE = 1024,
    PREFETCH_BYTES = 1024,
    TAIL_BYTES = 4096,
    EVENT_WORDS = sizeof(DecodedEvent) / sizeof(uint64_t)
};

bool decoded_add_packet(Decoded *unit, Arena *arena, const Reader *reader, uint32_t index, uint32_t packet_index) {
    const Stream *shared = reader->streams.at[index];
    const Packet *packet = &shared->packets.at[packet_index];
    if (!shared->source->is_kernel) return false;
    if (packet->content_bits / 8 >
        MIN(MOST_PACKET_BYTES, budget_cap_bytes(arena_budget(arena)) / CAP_FOR_A_PACKET_BYTE))
        return true;
    Stream stream = {0};
    stream_enter(&stream, packet);
    DecodedWords *words = &unit->words;
    size_t first = words->count, next = first; /* an event of no use is kept only near the end, until the next comes */
    while (stream_next_quickly(&stream)) {
        Class *class = stream.class;
        __builtin_prefetch(packet->at + MIN(stream.walk.at + 8L * PREFETCH_BYTES, stream.walk.end) / 8);
        bool is_of_use = !reader->is_surveying || next == first || class->learn || (class->tid_slot && class->pid_slot);
        if (!is_of_use && stream.walk.end - stream.walk.at > 8 * (uint64_t)TAIL_BYTES) continue;
        size_t count = decoded_slot_count(class);
        uint64_t *at = VEC_RESERVE(arena, words, next + EVENT_WORDS + count) + next;
        *(DecodedEvent *)at = (DecodedEvent){class, stream.ts, stream.slots[SLOT_CLOCK], (uint32_t)stream.event_at,
                                             (uint32_t)stream.walk.at};
        for (size_t i = 0; i < count; i++) at[EVENT_WORDS + i] = stream.slots[SLOT_FIRST_FREE + i];
        words->count = next + EVENT_WORDS + count;
        if (is_of_use) next = words->count;
    }
    if (words->count > first)
        *VEC_ADD(arena, &unit->packets) = (DecodedPacket){index, packet_index, words->count - first};
    return true;
}

/* Drops what has been taken, once that is most of it. */
static void decoded_trim(Decoded *decoded) {
    if (decoded->next_word <= decoded->words.count / 2) return;
    decoded->words.count -= decoded->next_word;
    decoded->packets.count -= decoded->next_packet;
    memmove(decoded->words.at, decoded->words.at + decoded->next_word, decoded->words.count * sizeof(uint64_t));
    memmove(decoded->packets.at, decoded->packets.at + decoded->next_packet,
            decoded->packets.count * sizeof(DecodedPacket));
    decoded->end_word -= decoded->next_word;
    decoded->next_word = decoded->next_packet = 0;
}

void decoded_hand_out(Arena *arena, Decoded *by_stream, const Decoded *unit) {
    const uint64_t *words = unit->words.at;
    VEC_EACH(const DecodedPacket, packet, unit->packets) {
        Decoded *decoded = &by_stream[packet->stream];
        decoded_trim(decoded);
        *VEC_ADD(arena, &decoded->packets) = *packet;
        VEC_RESERVE(arena, &decoded->words, decoded->words.count + packet->word_count);
        memcpy(decoded->words.at + decoded->words.count, words, packet->word_count * sizeof *words);
        decoded->words.count += packet->word_count;
        words += packet->word_count;
    }
}

/* A packet's clock may go on from the one before, and then its events were decoded with another. */
void decoded_enter(Decoded *decoded, const Stream *stream) {
    while (decoded->next_word == decoded->end_word && decoded->next_packet < decoded->packets.count &&
           decoded->packets.at[decoded->next_packet].packet < stream->next_packet) {
        const DecodedPacket *packet = &decoded->packets.at[decoded->next_packet++];
        const DecodedEvent *first = (const DecodedEvent *)(decoded->words.at + decoded->next_word);
        bool is_in_hand = packet->packet == stream->next_packet - 1 && first->end_at == stream->walk.at &&
                          first->clock == stream->slots[SLOT_CLOCK];
        decoded->end_word += packet->word_count;
        decoded->next_word =
            is_in_hand ? decoded->next_word + EVENT_WORDS + decoded_slot_count(first->class) : decoded->end_word;
    }
}
