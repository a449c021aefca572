#include "import/perfetto/packets.h"

#include "base/inflater.h"
#include "import/perfetto/perfetto.h"

static bool packet_take(Cursor *in, Bytes *packet) {
    if (cursor_u8(in) != PACKET_TAG) return false;
    *packet = cursor_bytes(in, cursor_varuint(in));
    return !in->failed;
}

/* Many messages inside a packet also start with this tag, so it takes several that name their sequence. */
static bool packets_start_at(Cursor in) {
    enum { SURE_PACKETS = 3, MOST_TRIED_BYTES = 1 << 16 };
    Bytes bytes;
    Packet packet;
    for (int i = 0; i < SURE_PACKETS && (i == 0 || in.left > 0); i++)
        if (!packet_take(&in, &bytes) || bytes.size > MOST_TRIED_BYTES || !packet_parse(bytes, &packet) ||
            !packet.sequence || !packet.kind)
            return false;
    return true;
}

bool packet_walk_slowly(PacketWalk *walk, Bytes *packet) {
    enum { RELEASE_BYTES = 2 << 20 };
    size_t offset = walk->blob->bytes.size - walk->in.left;
    if (offset > walk->released_bytes + RELEASE_BYTES) {
        blob_release(walk->blob, walk->released_bytes, offset);
        walk->released_bytes = offset;
    }
    Cursor before = walk->in;
    if (before.left == 0) return false;
    if (packet_take(&walk->in, packet)) return true;
    walk->in = before;
    while (cursor_skip(&walk->in, 1) && !packets_start_at(walk->in)) {
    }
    walk->is_cut = walk->in.left == 0;
    walk->resumed = walk->in.at;
    walk->damaged += !walk->is_cut;
    return packet_take(&walk->in, packet);
}

/* There is no magic number, and text may start with a line feed. */
bool perfetto_probe(Bytes bytes) {
    enum { TRIED_PACKETS = 4 };
    Cursor in = cursor_of(bytes);
    Packet packet;
    bool is_likely = false;
    for (int i = 0; i < TRIED_PACKETS && in.left > 0; i++) {
        Bytes whole;
        if (!packet_take(&in, &whole)) return in.failed && is_likely;
        if (!packet_parse(whole, &packet)) return false;
        is_likely |= packet.kind && (packet.sequence || (packet.flags & HAS_TIME) || packet_is_read(packet.kind) ||
                                     packet.kind == PACKET_ZLIB || packet.kind == PACKET_ZSTD);
    }
    return is_likely;
}

static size_t whole_packets_size(Bytes bytes) {
    size_t size = 0;
    Cursor in = cursor_of(bytes);
    for (Bytes packet; packet_take(&in, &packet);) size = bytes.size - in.left;
    return size;
}

int64_t packets_expand(Arena *arena, Blob *blob, const Progress *progress) {
    int64_t damaged = 0;
    Arena *scratch = arena_new(arena);
    Inflater *inflater = inflater_new(scratch, blob);
    Spool *spool = spool_open(scratch);
    Text plain = {.arena = scratch};
    PacketWalk walk = packet_walk(blob);
    const uint8_t *copied = blob->bytes.at, *last_end = copied;
    for (Bytes whole; packet_walk_next(&walk, &whole); last_end = walk.in.at) {
        Packet packet;
        if (!packet_parse(whole, &packet) || (packet.kind != PACKET_ZLIB && packet.kind != PACKET_ZSTD)) continue;
        bool skipped = walk.resumed > last_end;
        spool_write(spool, (Bytes){copied, (size_t)(last_end - copied)});
        copied = walk.in.at;
        plain.size = 0;
        bool is_whole =
            (packet.kind == PACKET_ZLIB ? inflater_add_zlib : inflater_add_zstd)(inflater, packet.body, &plain);
        size_t size = whole_packets_size(text_bytes(&plain));
        damaged += !is_whole || size < plain.size || skipped;
        spool_write(spool, (Bytes){(const uint8_t *)plain.at, size});
        progress_report(progress, "unpacking", blob->bytes.size - walk.in.left, blob->bytes.size);
    }
    spool_write(spool, (Bytes){copied, (size_t)(blob->bytes.at + blob->bytes.size - copied)});
    blob_release(blob, 0, blob->bytes.size);
    spool_map(spool, arena, blob);
    arena_free(scratch);
    return damaged;
}
