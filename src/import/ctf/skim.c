#include "import/ctf/skim.h"

/* The marks of a packet are held all at once. */
enum { MOST_PACKET_BYTES = 64 << 20, PREFETCH_BYTES = 1024 };

typedef struct {
    uint64_t tid, pid, name[2];
} Writer;

static inline Writer writer_of(const Stream *stream) {
    const Class *class = stream->class;
    Writer writer = {stream->slots[class->tid_slot], stream->slots[class->pid_slot]};
    if (class->procname)
        memcpy(writer.name, stream->walk.packet + stream->slots[class->procname->slot] / 8, sizeof writer.name);
    return writer;
}

/* Stops at anything unusual, which includes a class that the merge has not met. */
void skim_packet(Skim *skim, const Reader *reader, PacketPlace place) {
    const Stream *shared = reader->streams.at[place.stream];
    const Packet *packet = &shared->packets.at[place.packet];
    if (packet->kind->flat.role_bits[SLOT_PACKET_END] != 64 || packet->content_bits / 8 > MOST_PACKET_BYTES) return;
    Stream stream = {0};
    stream_enter(&stream, packet);
    Writer last = {0};
    bool follows_plain = false;
    Run *run = NULL;
    for (uint64_t clock = stream.slots[SLOT_CLOCK]; stream_next_quickly(&stream); clock = stream.slots[SLOT_CLOCK]) {
        const Class *class = stream.class;
        __builtin_prefetch(packet->at + MIN(stream.walk.at + 8L * PREFETCH_BYTES, stream.walk.end) / 8);
        Writer writer = writer_of(&stream);
        if (UNLIKELY(!class->can_be_plain || !follows_plain || writer.tid != last.tid || writer.pid != last.pid ||
                     writer.name[0] != last.name[0] || writer.name[1] != last.name[1])) {
            last = writer, follows_plain = class->can_be_plain, run = NULL;
            continue;
        }
        if (UNLIKELY(!run))
            *(run = VEC_ADD(skim->arena, &skim->runs)) = (Run){place.stream, place.packet, 0, stream.event_at, clock};
        run->mark_count++;
        run->end_at = stream.walk.at;
        run->end_clock = stream.slots[SLOT_CLOCK];
        Mark *mark = VEC_ADD(skim->arena, &skim->marks);
        *mark = (Mark){stream.ts, .type = class->type, .is_wanted = class->wanted};
        if (!class->wanted) continue;
        Bytes payload = stream_payload(&stream, &mark->lead_bits);
        mark->offset = (uint32_t)(payload.at - packet->at);
        mark->size = (uint32_t)payload.size;
    }
    if (packet->content_bits / 8 >= 256 << 10)
        blob_release_bytes(shared->file, packet->at, packet->at + packet->content_bits / 8);
}

/* Drops what has been taken, once that is most of it. */
static void backlog_trim(Backlog *backlog) {
    if (backlog->next_mark <= backlog->marks.count / 2) return;
    backlog->marks.count -= backlog->next_mark;
    backlog->runs.count -= backlog->next_run;
    memmove(backlog->marks.at, backlog->marks.at + backlog->next_mark, backlog->marks.count * sizeof(Mark));
    memmove(backlog->runs.at, backlog->runs.at + backlog->next_run, backlog->runs.count * sizeof(Run));
    backlog->next_mark = backlog->next_run = 0;
}

void backlogs_add(Arena *arena, Backlog *backlogs, const Skim *skim) {
    for (size_t i = 0, first = 0; i < skim->runs.count; first += skim->runs.at[i++].mark_count) {
        const Run *run = &skim->runs.at[i];
        Backlog *backlog = &backlogs[run->stream];
        backlog_trim(backlog);
        *VEC_ADD(arena, &backlog->runs) = *run;
        VEC_RESERVE(arena, &backlog->marks, backlog->marks.count + run->mark_count);
        memcpy(backlog->marks.at + backlog->marks.count, skim->marks.at + first, run->mark_count * sizeof(Mark));
        backlog->marks.count += run->mark_count;
    }
}

void backlog_enter(Backlog *backlog, Stream *stream, bool may_enter) {
    for (size_t packet = stream->next_packet - 1; backlog->next_run < backlog->runs.count;) {
        const Run *run = &backlog->runs.at[backlog->next_run];
        if (run->packet > packet || (run->packet == packet && run->start_at > stream->walk.at)) return;
        backlog->next_run++;
        if (run->packet == packet && run->start_at == stream->walk.at &&
            run->start_clock == stream->slots[SLOT_CLOCK] && may_enter) {
            backlog->left = run->mark_count;
            stream->walk.at = run->end_at;
            stream->slots[SLOT_CLOCK] = run->end_clock;
            stream->ts = stream->floor_ts = backlog->marks.at[backlog->next_mark + run->mark_count - 1].ts;
            return;
        }
        backlog->next_mark += run->mark_count;
    }
}
