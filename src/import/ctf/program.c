#include "import/ctf/program.h"

enum { MOST_FUSED_ELEMENTS = 1 << 12, MOST_RUN_BITS = 1 << 30 };

/* UINT64_MAX if it varies. */
static uint64_t fixed_bits(const BitField *field) {
    if (field->kind == BITS_VARUINT || field->kind == BITS_VARINT) return UINT64_MAX;
    if (field->kind <= BITS_REAL) return field->bits;
    if (field->from_slot || field->length > MOST_FUSED_ELEMENTS) return UINT64_MAX;
    if (field->kind == BITS_TEXT || field->kind == BITS_BLOB) return 8 * field->length;
    bool plain = field->kind == BITS_ARRAY && field[1].kind <= BITS_INT && !(field[1].bits & field[1].align_mask);
    return plain ? field->length * field[1].bits : UINT64_MAX;
}

static void field_compile(Arena *arena, Program *program, BitField *field);

/* See Step. */
static uint32_t element_bits(Arena *arena, BitField *array) {
    Program alone = {0};
    if (array->kind != BITS_ARRAY) return 0;
    *VEC_ADD(arena, &alone.steps) = (Step){.align_mask = array[1].align_mask};
    field_compile(arena, &alone, array + 1);
    Step only = alone.steps.at[0];
    bool is_even = alone.steps.count == 1 && only.capture_count == 0 && only.align_mask == array[1].align_mask &&
                   only.align_mask <= array->align_mask && !(only.bits & only.align_mask);
    return is_even ? only.bits : 0;
}

/* A run goes on while the place of each field in it is the same wherever it starts. */
static void field_compile(Arena *arena, Program *program, BitField *field) {
    static const BitField nothing = {.span = 1, .kind = BITS_STRUCT};
    Step *step = &program->steps.at[program->steps.count - 1];
    uint64_t bits = field->kind == BITS_STRUCT ? 0 : fixed_bits(field);
    if (bits == UINT64_MAX) {
        step->then = field;
        step->element_bits = element_bits(arena, field);
        *VEC_ADD(arena, &program->steps) = (Step){0};
        return;
    }
    if ((field->align_mask > step->align_mask && (step->bits > 0 || step->capture_count > 0)) ||
        step->bits > MOST_RUN_BITS) {
        step->then = &nothing;
        step = VEC_ADD(arena, &program->steps);
        *step = (Step){0};
    }
    step->align_mask = MAX(step->align_mask, field->align_mask);
    step->bits = (uint32_t)bit_align(step->bits, field->align_mask);
    bool is_i32 =
        field->kind == BITS_INT && field->bits == 32 && field->align_mask >= 7 && !(field->flags & BITS_BIG_ENDIAN);
    Capture capture = {step->bits,
                       field->kind > BITS_REAL ? CAPTURE_PLACE
                       : is_i32                ? CAPTURE_I32
                                               : CAPTURE_ANY,
                       *field};
    if (field->slot) *VEC_ADD(arena, &program->captures) = capture, step->capture_count++;
    step->bits += (uint32_t)bits;
    if (field->kind != BITS_STRUCT) return;
    EACH_CHILD(member, field) field_compile(arena, program, member);
}

Program program_compile(const FlatLayout *flat) {
    Program program = {0};
    *VEC_ADD(flat->arena, &program.steps) = (Step){0};
    for (BitScope scope = SCOPE_STREAM_CONTEXT; scope < SCOPE_COUNT; scope++)
        field_compile(flat->arena, &program, flat_scope(flat, scope));
    return program;
}

static bool is_packed(const BitField *field, unsigned bits, unsigned most_align_mask) {
    return field->bits == bits && field->align_mask <= most_align_mask && !(field->flags & BITS_BIG_ENDIAN);
}

static ShortHeader header_with_form(ShortHeader found) {
    bool is_large = found.id->bits == 16;
    uint64_t escape = is_large ? LARGE_ESCAPE : COMPACT_ESCAPE;
    if (found.long_id && found.header->align_mask <= 7 && is_packed(found.id, is_large ? 16 : COMPACT_ID_BITS, 7) &&
        is_packed(found.stamp, is_large ? 32 : 32 - COMPACT_ID_BITS, is_large ? 7 : 0) &&
        (found.long_form->align_mask | found.long_id->align_mask) == 7 && is_packed(found.long_id, 32, 7) &&
        is_packed(found.long_stamp, 64, 7) && found.range->length == 0 && found.range->reach == escape - 1 &&
        bit_range_holds(found.escape, escape))
        found.form = is_large ? HEADER_LARGE : HEADER_COMPACT;
    return found;
}

ShortHeader short_header_of(const FlatLayout *flat) {
    const BitField *header = flat_scope(flat, SCOPE_EVENT_HEADER), *end = header + header->span, *id = header + 1;
    if (id == end || id->kind != BITS_UINT || id->slot != SLOT_EVENT_CLASS) return (ShortHeader){header};
    const BitField *variant = id + id->span;
    if (variant == end || variant + variant->span != end || variant->span < 4 || variant->kind != BITS_VARIANT ||
        variant->from_slot != SLOT_EVENT_CLASS)
        return (ShortHeader){header};
    const BitField *range = variant + 1, *option = variant + 2, *stamp = variant + 3;
    bool usual = variant->align_mask == 0 && range->kind == BITS_RANGE && option->kind == BITS_STRUCT &&
                 option->span == 2 && stamp->kind == BITS_UINT && stamp->slot == SLOT_CLOCK &&
                 stamp->align_mask == option->align_mask;
    if (!usual) return (ShortHeader){header};
    enum { SPAN_WITH_LONG_FORM = 8 };
    if (variant->span != SPAN_WITH_LONG_FORM) return (ShortHeader){header, id, range, stamp};
    const BitField *escape = stamp + 1, *form = stamp + 2, *long_id = stamp + 3, *long_stamp = stamp + 4;
    bool is_long = escape->kind == BITS_RANGE && form->kind == BITS_STRUCT && form->span == 3 &&
                   long_id->kind == BITS_UINT && long_id->slot == SLOT_EVENT_CLASS && long_stamp->kind == BITS_UINT &&
                   long_stamp->slot == SLOT_CLOCK;
    return header_with_form(
        (ShortHeader){header, id, range, stamp, escape, form, is_long ? long_id : NULL, long_stamp});
}
