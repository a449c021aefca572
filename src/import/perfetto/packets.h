/* Finding packets in a file, and the fields that any of them may have. */
#pragma once

#include "base/blob.h"
#include "decode/chrome/track_event.h"
#include "decode/encoding/protobuf.h"

/* The fields of TracePacket that say what it is. */
enum {
    PACKET_FTRACE = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_CLOCKS = 6,
    PACKET_SYSTEM_STATS = 7,
    PACKET_PROCESS_STATS = 9,
    PACKET_FTRACE_STATS = 34,
    PACKET_TRACE_STATS = 35,
    PACKET_PROCESS = 43,
    PACKET_THREAD = 44,
    PACKET_SYSTEM_INFO = 45,
    PACKET_ZLIB = 50,
    PACKET_STREAMED_SAMPLES = 54,
    PACKET_TRACK = 60,
    PACKET_SYMBOLS = 61,
    PACKET_SAMPLE = 66,
    PACKET_GPU_MEMORY = 71,
    PACKET_FRAME = 76,
    PACKET_PLAIN_NAMES = 82,
    PACKET_TASK_STATE = 117,
    PACKET_CPU_FREQUENCY = 118,
    PACKET_TASK_RENAME = 120,
    PACKET_TASK_TREE = 122,
    PACKET_GPU_FREQUENCY = 129,
    PACKET_ZSTD = 133,
    PACKET_STACK_SAMPLE = 135,
};

enum {
    STATE_CLEARED = 1,
    STATE_NEEDED = 2,
    FOLLOWS_LOSS = 4,
    IS_FIRST = 8,
    HAS_TIME = 16,
    HAS_STATE = 32,
    IS_REMOTE = 64
};

typedef struct {
    Bytes whole, body; /* the latter is the field `kind` */
    uint64_t ticks;
    uint32_t kind; /* 0 if it has nothing but state */
    uint32_t sequence, clock;
    uint32_t flags;
} Packet;

enum { PACKET_TAG = 1 << 3 | WIRE_BYTES, PACKET_INTERNED = 12, PACKET_DEFAULTS = 59, PACKET_MACHINE = 98 };

static inline bool packet_is_read(uint32_t kind) {
    switch (kind) {
    case PACKET_FTRACE:
    case PACKET_PROCESS_TREE:
    case PACKET_CLOCKS:
    case PACKET_SYSTEM_STATS:
    case PACKET_PROCESS_STATS:
    case PACKET_TRACK_EVENT:
    case PACKET_FTRACE_STATS:
    case PACKET_TRACE_STATS:
    case PACKET_PROCESS:
    case PACKET_THREAD:
    case PACKET_SYSTEM_INFO:
    case PACKET_STREAMED_SAMPLES:
    case PACKET_TRACK:
    case PACKET_SYMBOLS:
    case PACKET_SAMPLE:
    case PACKET_PLAIN_NAMES:
    case PACKET_STACK_SAMPLE:
    case PACKET_GPU_MEMORY:
    case PACKET_TASK_STATE:
    case PACKET_CPU_FREQUENCY:
    case PACKET_TASK_RENAME:
    case PACKET_TASK_TREE:
    case PACKET_GPU_FREQUENCY:
    case PACKET_FRAME: return true;
    default: return false;
    }
}

/* False if it is not well formed. */
static inline __attribute__((always_inline)) bool packet_parse(Bytes whole, Packet *packet) {
    enum { TICKS = 8, FLAGS = 13, CLEARED = 41, DROPPED = 42, CLOCK = 58, FIRST = 87 };
    *packet = (Packet){whole};
    Cursor in = cursor_of(whole);
    for (ProtoField field; proto_next(&in, &field);) {
        switch (field.number) {
        case TICKS: packet->ticks = field.value, packet->flags |= HAS_TIME; break;
        case PACKET_SEQUENCE: packet->sequence = (uint32_t)field.value; break;
        case FLAGS: packet->flags |= field.value & (STATE_CLEARED | STATE_NEEDED); break;
        case CLEARED: packet->flags |= field.value ? STATE_CLEARED : 0; break;
        case DROPPED: packet->flags |= field.value ? FOLLOWS_LOSS : 0; break;
        case FIRST: packet->flags |= field.value ? IS_FIRST : 0; break;
        case PACKET_MACHINE: packet->flags |= field.value ? IS_REMOTE : 0; break;
        case CLOCK: packet->clock = (uint32_t)field.value; break;
        case PACKET_INTERNED:
        case PACKET_DEFAULTS: packet->flags |= HAS_STATE; break;
        default:
            if (field.wire == WIRE_BYTES && (!packet->kind || packet_is_read(field.number)))
                packet->kind = field.number, packet->body = field.bytes;
        }
    }
    return !in.failed;
}

/* Returns the id of the machine that relayed the packet, or 0 for the one that made the recording. */
static inline uint32_t packet_machine(const Packet *packet) {
    if (LIKELY(!(packet->flags & IS_REMOTE))) return 0;
    PROTO_EACH(field, packet->whole) {
        if (field.number == PACKET_MACHINE) return (uint32_t)field.value;
    }
    return 0;
}

/* It gives back the memory of what it has passed. */
typedef struct {
    const Blob *blob;
    Cursor in;
    size_t released_bytes;
    int64_t damaged;        /* stretches that were stepped over */
    const uint8_t *resumed; /* after the last of them */
    bool is_cut;
} PacketWalk;

static inline PacketWalk packet_walk(const Blob *blob) {
    return (PacketWalk){blob, cursor_of(blob->bytes), .resumed = blob->bytes.at};
}

bool packet_walk_slowly(PacketWalk *walk, Bytes *packet);

static inline bool packet_walk_next(PacketWalk *walk, Bytes *packet) {
    enum { SHORT_BYTES = 2 + 0x7f, RELEASE_BYTES = 4 << 20 };
    const uint8_t *at = walk->in.at;
    if (UNLIKELY(walk->in.left < SHORT_BYTES || at[0] != PACKET_TAG || at[1] > 0x7f ||
                 (size_t)(at - walk->blob->bytes.at) > walk->released_bytes + RELEASE_BYTES))
        return packet_walk_slowly(walk, packet);
    __builtin_prefetch(at + 1024);
    *packet = (Bytes){at + 2, at[1]};
    walk->in.at += 2 + packet->size;
    walk->in.left -= 2 + packet->size;
    return true;
}

/* Replaces the compressed packets of a file with what they hold. Returns how many were damaged. */
int64_t packets_expand(Arena *arena, Blob *blob, const Progress *progress);
