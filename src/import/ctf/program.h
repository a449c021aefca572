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
    const BitField *then; /* NULL in the last step */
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
} ShortHeader;

ShortHeader short_header_of(const FlatLayout *flat);

/* Sets SLOT_EVENT_CLASS and the clock. */
static inline bool header_read(const ShortHeader *usual, BitWalk *walk) {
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
