#include "import/etl/buffer.h"

enum { CPU_AT = 0x28, LAST_TYPE = 7 };

static bool header_is_valid(const BufferWalk *walk, size_t offset) {
    if (walk->file.size - offset < BUFFER_HEADER_BYTES) return false;
    const uint8_t *at = walk->file.at + offset;
    uint32_t size = load_u32(at + BUFFER_SIZE_AT), filled = load_u32(at + BUFFER_FILLED_AT);
    return size >= BUFFER_HEADER_BYTES && size <= walk->most_bytes && filled >= BUFFER_HEADER_BYTES &&
           filled <= walk->most_bytes && load_u16(at + BUFFER_TYPE_AT) <= LAST_TYPE;
}

/* Nothing marks a buffer, so one is believed after damage only if it starts with a record or leads to another. */
static bool header_is_plausible(const BufferWalk *walk, size_t offset) {
    if (!header_is_valid(walk, offset)) return false;
    const uint8_t *at = walk->file.at + offset;
    size_t size = load_u32(at + BUFFER_SIZE_AT), left = walk->file.size - offset;
    if (load_u16(at + BUFFER_FLAGS_AT) & BUFFER_COMPRESSED)
        return size == left || (size < left && header_is_valid(walk, offset + size));
    uint32_t filled = load_u32(at + BUFFER_FILLED_AT);
    return filled <= size && filled > BUFFER_HEADER_BYTES && left > BUFFER_HEADER_BYTES + 3 &&
           (at[BUFFER_HEADER_BYTES + 3] == 0xc0 || at[BUFFER_HEADER_BYTES + 3] == 0x90) &&
           (size == walk->most_bytes || size == filled);
}

static bool buffer_skip_damage(BufferWalk *walk, Buffer *buffer) {
    size_t start = walk->offset;
    bool zeros = true;
    for (; walk->offset < walk->file.size && !header_is_plausible(walk, walk->offset); walk->offset++)
        zeros &= walk->file.at[walk->offset] == 0;
    *buffer = (Buffer){walk->file.at + start,
                       .state = walk->file.size - start < BUFFER_HEADER_BYTES ? BUFFER_CUT : BUFFER_DAMAGED};
    return walk->offset < walk->file.size || !zeros;
}

bool buffer_next(BufferWalk *walk, Buffer *buffer) {
    if (walk->offset == walk->file.size) return false;
    if (!header_is_valid(walk, walk->offset)) return buffer_skip_damage(walk, buffer);
    const uint8_t *at = walk->file.at + walk->offset;
    size_t size = load_u32(at + BUFFER_SIZE_AT), filled = load_u32(at + BUFFER_FILLED_AT),
           left = walk->file.size - walk->offset;
    unsigned flags = load_u16(at + BUFFER_FLAGS_AT);
    bool compressed = flags & BUFFER_COMPRESSED;
    size_t end = MIN(MIN(size, left), compressed ? size : filled);
    *buffer = (Buffer){at,
                       {at + BUFFER_HEADER_BYTES, end - BUFFER_HEADER_BYTES},
                       (uint32_t)filled - BUFFER_HEADER_BYTES,
                       flags & BUFFER_WIDE_CPU ? load_u16(at + CPU_AT) : at[CPU_AT],
                       compressed,
                       size > left                    ? BUFFER_CUT
                       : !compressed && filled > size ? BUFFER_DAMAGED
                                                      : BUFFER_WHOLE};
    walk->offset += MIN(size, left);
    return true;
}
