#include "base/windows_lz.h"

#include "base/cursor.h"

typedef struct {
    uint8_t *start, *at, *end;
} Window;

/* False if it reaches before the start. A match may overlap what it writes. */
static inline bool window_copy(Window *out, size_t distance, size_t length) {
    if (distance > (size_t)(out->at - out->start)) return false;
    size_t room = (size_t)(out->end - out->at);
    const uint8_t *from = out->at - distance;
    length = MIN(length, room);
    if (distance >= 8 && room >= length + 8)
        for (size_t i = 0; i < length; i += 8) memcpy(out->at + i, from + i, 8);
    else
        for (size_t i = 0; i < length; i++) out->at[i] = from[i];
    out->at += length;
    return true;
}

static size_t window_size(const Window *out) { return (size_t)(out->at - out->start); }

/* A length, less 3, whose short forms have come to `so_far` and ran out: a byte to add, or else a u16 or u32 in its
 * place. */
static size_t long_length(Cursor *c, size_t so_far) {
    size_t length = cursor_u8(c);
    if (length < UINT8_MAX) return so_far + length;
    length = cursor_u16(c);
    return length ? length : cursor_u32(c);
}

size_t xpress_decompress(Bytes in, uint8_t *start, size_t out_size) {
    Window out = {start, start, start + out_size};
    Cursor c = cursor_of(in);
    int spare_nibble = -1;
    uint32_t flags = 0;
    for (unsigned left = 0; out.at < out.end; left--, flags <<= 1) {
        if (left == 0) flags = cursor_u32(&c), left = 32;
        if (c.left == 0) break;
        if (!(flags >> 31)) {
            *out.at++ = cursor_u8(&c);
            continue;
        }
        size_t match = cursor_u16(&c), length = match & 7;
        if (length == 7) {
            int nibbles = spare_nibble >= 0 ? spare_nibble : cursor_u8(&c);
            spare_nibble = spare_nibble >= 0 ? -1 : nibbles >> 4;
            length += (size_t)nibbles & 15;
            if (length == 7 + 15) length = long_length(&c, length);
        }
        if (c.failed || !window_copy(&out, (match >> 3) + 1, length + 3)) break;
    }
    return window_size(&out);
}

enum { SYMBOL_COUNT = 512, CODE_BITS = 15, HUFFMAN_BLOCK_BYTES = 1 << 16 };

/* From the next 15 bits to a symbol times 16 plus the length of its code; 0 where no code starts so. */
static bool codes_build(Bytes lengths, uint16_t *codes) {
    size_t next = 0;
    for (unsigned length = 1; length <= CODE_BITS; length++) {
        for (unsigned symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
            if ((lengths.at[symbol / 2] >> symbol % 2 * 4 & 15) != length) continue;
            size_t end = next + ((size_t)1 << (CODE_BITS - length));
            if (end > 1 << CODE_BITS) return false;
            while (next < end) codes[next++] = (uint16_t)(symbol << 4 | length);
        }
    }
    memset(codes + next, 0, ((1 << CODE_BITS) - next) * sizeof *codes);
    return true;
}

/* Bits come in 16-bit words, read one ahead, with the bytes of long lengths in between. */
typedef struct {
    Cursor *c;
    uint32_t bits;
    int spare; /* beyond 16 */
} BitReader;

static inline uint32_t bits_take(BitReader *reader, unsigned count) {
    uint32_t taken = (uint32_t)((uint64_t)reader->bits >> (32 - count));
    reader->bits <<= count;
    reader->spare -= (int)count;
    if (reader->spare < 0) {
        reader->bits |= (uint32_t)cursor_u16(reader->c) << -reader->spare;
        reader->spare += 16;
    }
    return taken;
}

static bool huffman_block(Cursor *c, Window *out) {
    uint16_t codes[1 << CODE_BITS];
    Bytes lengths = cursor_bytes(c, SYMBOL_COUNT / 2);
    if (c->failed || !codes_build(lengths, codes)) return false;
    BitReader reader = {c, (uint32_t)cursor_u16(c) << 16, 16};
    reader.bits |= cursor_u16(c);
    const uint8_t *end = out->at + MIN((size_t)(out->end - out->at), HUFFMAN_BLOCK_BYTES);
    while (out->at < end) {
        unsigned code = codes[reader.bits >> (32 - CODE_BITS)], symbol = code >> 4;
        if (code == 0 || c->failed) return false;
        bits_take(&reader, code & 15);
        if (symbol <= UINT8_MAX) {
            *out->at++ = (uint8_t)symbol;
            continue;
        }
        size_t length = symbol & 15, distance_bits = symbol >> 4 & 15;
        if (length == 15) length = long_length(c, length);
        if (!window_copy(out, (size_t)1 << distance_bits | bits_take(&reader, (unsigned)distance_bits), length + 3))
            return false;
    }
    return true;
}

size_t xpress_huffman_decompress(Bytes in, uint8_t *start, size_t out_size) {
    Window out = {start, start, start + out_size};
    Cursor c = cursor_of(in);
    while (out.at < out.end && huffman_block(&c, &out)) continue;
    return window_size(&out);
}

/* A match is 16 bits, of which the distance takes more as the chunk fills. */
static bool lznt1_chunk(Cursor c, Window *out) {
    for (unsigned flags = 1; c.left > 0 && out->at < out->end; flags >>= 1) {
        if (flags == 1) flags = 0x100u | cursor_u8(&c);
        if (c.left == 0) break;
        if (!(flags & 1)) {
            *out->at++ = cursor_u8(&c);
            continue;
        }
        unsigned length_bits = 12;
        while (length_bits > 4 && window_size(out) > (size_t)1 << (16 - length_bits)) length_bits--;
        size_t match = cursor_u16(&c);
        if (c.failed || !window_copy(out, (match >> length_bits) + 1, (match & ((1u << length_bits) - 1)) + 3))
            return false;
    }
    return true;
}

size_t lznt1_decompress(Bytes in, uint8_t *start, size_t out_size) {
    enum { CHUNK_BYTES = 4096, COMPRESSED = 0x8000 };
    Cursor c = cursor_of(in);
    size_t done = 0;
    for (unsigned header; done < out_size && (header = cursor_u16(&c)) != 0;) {
        /* A chunk that comes out short before another stands for zeros up to its end. */
        size_t padding = MIN((0 - done) % CHUNK_BYTES, out_size - done);
        memset(start + done, 0, padding);
        done += padding;
        Window out = {start + done, start + done, start + MIN(done + CHUNK_BYTES, out_size)};
        Cursor chunk = cursor_take(&c, MIN((header & 0xfff) + 1, c.left));
        bool valid = true;
        if (header & COMPRESSED)
            valid = lznt1_chunk(chunk, &out);
        else
            while (chunk.left > 0 && out.at < out.end) *out.at++ = cursor_u8(&chunk);
        done += window_size(&out);
        if (!valid) break;
    }
    return done;
}
