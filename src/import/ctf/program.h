/* Steps over an event and fills its slots, several times faster than a walk of its layout: fields of fixed size are
 * fused into runs with one check of the bounds, and only those with a slot are loaded. */
#pragma once

#include "decode/payload/bit_walk.h"
#include "import/ctf/flatten.h"

typedef struct {
    uint32_t offset_bits;
    enum { CAPTURE_PLACE, CAPTURE_I32, CAPTURE_ANY } how;
    BitField field;
} Capture;

/* A run, and then a field whose size varies. */
typedef struct {
    uint32_t align_mask, bits;
    uint32_t capture_count;
    uint32_t element_bits; /* if `then` is an array whose elements are all this long, and have no slot; else 0 */
    const BitField *then;  /* NULL in the last step */
} Step;

typedef struct {
    VEC(Step) steps;
    VEC(Capture) captures;
} Program;

/* For the scopes after the event header. The layout must not move afterwards. */
Program program_compile(const FlatLayout *flat);

static inline bool program_run(const Program *program, BitWalk *walk) {
    const Capture *capture = program->captures.at;
    const uint8_t *packet = walk->packet;
    uint64_t at = walk->at, end = walk->end, *slots = walk->slots;
    for (const Step *step = program->steps.at;; step++) {
        at = bit_align(at, step->align_mask);
        if (UNLIKELY(at + step->bits > end)) return false;
        for (uint32_t i = 0; i < step->capture_count; i++, capture++) {
            uint64_t place = at + capture->offset_bits;
            slots[capture->field.slot] = capture->how == CAPTURE_PLACE ? place
                                         : capture->how == CAPTURE_I32 ? (uint64_t)(int32_t)load_u32(packet + place / 8)
                                                                       : bit_load(packet, place, &capture->field);
        }
        walk->at = at + step->bits;
        if (!step->then) return true;
        if (step->then->kind == BITS_STRING && step->then->bits == 8 && step->then->align_mask == 7 &&
            walk->at % 8 == 0) {
            const uint8_t *zero = memchr(packet + walk->at / 8, 0, (end - walk->at) / 8);
            if (!zero) return false;
            slots[step->then->slot] = walk->at;
            walk->at = 8 * (uint64_t)(zero + 1 - packet);
        } else if (step->element_bits) {
            uint64_t count = step->then->from_slot ? slots[step->then->from_slot] : step->then->length;
            at = slots[step->then->slot] = bit_align(walk->at, step->then->align_mask);
            if (at > end || count > UINT32_MAX || count * step->element_bits > end - at) return false;
            walk->at = at + count * step->element_bits;
        } else if (!bit_walk(walk, step->then)) {
            return false;
        }
        at = walk->at;
    }
}

/* LTTng's event headers are an id, and then a short time stamp. If the id is an escape, as for most of a kernel's
 * events, a long id and a whole time stamp follow instead. `id` is NULL for other headers, and `long_id` where the
 * second form is another. */
typedef struct {
    const BitField *header, *id, *range, *stamp;
    const BitField *escape, *long_form, *long_id, *long_stamp;
    enum { HEADER_ANY, HEADER_LARGE, HEADER_COMPACT } form; /* the last two: LTTng's own, little-endian and packed */
} ShortHeader;

ShortHeader short_header_of(const FlatLayout *flat);

enum { LARGE_ESCAPE = 0xffff, COMPACT_ESCAPE = 31, COMPACT_ID_BITS = 5, MOST_HEADER_BITS = 16 + 32 + 64 };

/* For a header that starts at a byte, and has room for its longest form. */
static inline void packed_header_read(bool is_large, BitWalk *walk) {
    const uint8_t *at = walk->packet + walk->at / 8;
    uint64_t *slots = walk->slots, id = is_large ? load_u16(at) : *at & COMPACT_ESCAPE;
    if (id == (is_large ? LARGE_ESCAPE : COMPACT_ESCAPE)) {
        at += 1 + is_large;
        slots[SLOT_EVENT_CLASS] = load_u32(at);
        slots[SLOT_CLOCK] = load_u64(at + 4);
        walk->at += is_large ? MOST_HEADER_BITS : MOST_HEADER_BITS - 8;
        return;
    }
    slots[SLOT_EVENT_CLASS] = id;
    slots[SLOT_CLOCK] =
        is_large ? bit_clock_advance(slots[SLOT_CLOCK], load_u32(at + 2), 32)
                 : bit_clock_advance(slots[SLOT_CLOCK], load_u32(at) >> COMPACT_ID_BITS, 32 - COMPACT_ID_BITS);
    walk->at += is_large ? 16 + 32 : 32;
}

/* Sets SLOT_EVENT_CLASS and the clock. */
static inline bool header_read(const ShortHeader *usual, BitWalk *walk) {
    if (LIKELY(usual->form != HEADER_ANY && walk->at % 8 == 0 && walk->at + MOST_HEADER_BITS <= walk->end))
        return packed_header_read(usual->form == HEADER_LARGE, walk), true;
    uint64_t id_at = bit_align(walk->at, usual->header->align_mask);
    if (UNLIKELY(!usual->id || id_at + usual->id->bits > walk->end)) return bit_walk(walk, usual->header);
    uint64_t id = bit_load(walk->packet, id_at, usual->id), at = id_at + usual->id->bits;
    const BitField *stamp = usual->stamp;
    if (!bit_range_holds(usual->range, id)) {
        if (!usual->long_id || !bit_range_holds(usual->escape, id)) return bit_walk(walk, usual->header);
        id_at = bit_align(at, usual->long_form->align_mask | usual->long_id->align_mask);
        if ((at = id_at + usual->long_id->bits) > walk->end) return bit_walk(walk, usual->header);
        id = bit_load(walk->packet, id_at, usual->long_id);
        stamp = usual->long_stamp;
    }
    at = bit_align(at, stamp->align_mask);
    if (UNLIKELY(at + stamp->bits > walk->end)) return bit_walk(walk, usual->header);
    walk->slots[SLOT_EVENT_CLASS] = id;
    walk->slots[SLOT_CLOCK] =
        bit_clock_advance(walk->slots[SLOT_CLOCK], bit_load(walk->packet, at, stamp), stamp->bits);
    walk->at = at + stamp->bits;
    return true;
}
