#include "symbols/windows/msf.h"

static MsfStream stream_take(const Msf *msf, Cursor *numbers, uint32_t size_bytes) {
    if (size_bytes == UINT32_MAX) size_bytes = 0;
    return (MsfStream){size_bytes, cursor_bytes(numbers, (size_bytes + msf->block_bytes - 1) / msf->block_bytes * 4)};
}

static Cursor stream_read(Msf *msf, MsfStream *stream) {
    if (stream->bytes.at || stream->size_bytes == 0) return cursor_of(stream->bytes);
    bool is_valid = stream->blocks.size > 0 && stream->size_bytes <= msf->unread_bytes, is_contiguous = true;
    for (size_t i = 0; i < stream->blocks.size / 4 && is_valid; i++) {
        size_t block = load_u32(stream->blocks.at + 4 * i);
        is_valid = block < msf->file.size / msf->block_bytes;
        is_contiguous &= block == load_u32(stream->blocks.at) + i;
    }
    if (!is_valid) {
        msf->is_damaged = true;
        stream->blocks.size = 0;
        return (Cursor){.failed = true};
    }
    msf->unread_bytes -= stream->size_bytes;
    uint8_t *copy = is_contiguous ? NULL : arena_resize(msf->arena, NULL, stream->blocks.size / 4, msf->block_bytes);
    for (size_t i = 0; copy && i < stream->blocks.size / 4; i++)
        memcpy(copy + i * msf->block_bytes, msf->file.at + load_u32(stream->blocks.at + 4 * i) * msf->block_bytes,
               msf->block_bytes);
    stream->bytes =
        (Bytes){copy ? copy : msf->file.at + load_u32(stream->blocks.at) * msf->block_bytes, stream->size_bytes};
    return cursor_of(stream->bytes);
}

/* The header lists the blocks that list the blocks of the directory. That has the size of each stream, and then the
 * blocks of each. */
bool msf_open(Arena *arena, Bytes file, Msf *msf) {
    enum { MAGIC_BYTES = 32, LEAST_BLOCK_BYTES = 512 };
    Cursor in = cursor_of(file);
    cursor_skip(&in, MAGIC_BYTES);
    *msf = (Msf){arena, file, cursor_u32(&in), file.size};
    cursor_skip(&in, 8);
    uint32_t directory_bytes = cursor_u32(&in);
    cursor_skip(&in, 4);
    if (!bytes_start_with(file, bytes_of(MSF_MAGIC)) || msf->block_bytes < LEAST_BLOCK_BYTES) return false;
    MsfStream list = stream_take(msf, &in, (uint32_t)((directory_bytes + msf->block_bytes - 1) / msf->block_bytes * 4));
    Cursor numbers = stream_read(msf, &list);
    MsfStream directory = stream_take(msf, &numbers, directory_bytes);
    in = stream_read(msf, &directory);
    Cursor sizes = cursor_take(&in, (size_t)cursor_u32(&in) * 4);
    while (sizes.left > 0 && msf->streams.count < UINT16_MAX)
        *VEC_ADD(arena, &msf->streams) = stream_take(msf, &in, cursor_u32(&sizes));
    return !in.failed;
}

Cursor msf_stream(Msf *msf, uint32_t number) {
    return number < msf->streams.count ? stream_read(msf, &msf->streams.at[number]) : (Cursor){.failed = true};
}
