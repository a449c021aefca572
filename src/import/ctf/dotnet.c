/* The .NET runtime's events. A wide one comes as a blob in the runtime's own layout; the rest have named fields, from
 * which a Layout is made. Early runtimes split a wide event in two, of which the first has all that the analyses need.
 */
#include "decode/clr/events.h"
#include "import/ctf/reader.h"

/* False for a field that a Layout cannot hold, which ends it. */
static bool field_convert(LayoutBuilder *layout, const BitField *from) {
    bool whole_bytes =
        from->bits >= 8 && !(from->bits & (from->bits - 1)) && from->align_mask >= 7 && from->align_mask < 64;
    if (!whole_bytes || (from->kind > BITS_INT && from->kind != BITS_REAL && from->kind != BITS_STRING) ||
        (from->kind != BITS_STRING && (from->flags & BITS_BIG_ENDIAN)))
        return false;
    if (from->align_mask > 7)
        layout_add(layout, (Field){.kind = FIELD_PADDING, .size = (uint8_t)(from->align_mask / 8 + 1)});
    FieldKind kind = from->kind == BITS_STRING ? FIELD_UTF8Z
                     : from->kind == BITS_REAL ? FIELD_REAL
                     : from->kind == BITS_INT  ? FIELD_INT
                                               : FIELD_UINT;
    layout_add(layout, (Field){from->name, .kind = (uint8_t)kind, .size = kind == FIELD_UTF8Z ? 0 : from->bits / 8});
    return true;
}

void dotnet_describe(Reader *reader, const Source *source, Class *class, EventTypeKey *type) {
    Trace *trace = reader->trace;
    if (!clr_is_provider(trace_text(trace, type->provider))) return;
    class->needs_thread = true;
    BitField *blob = flat_member(&class->flat, SCOPE_PAYLOAD, "__data__");
    if (blob) {
        type->layout = clr_layout_named(trace, reader->arena, source->pointer_size ? source->pointer_size : 8, type);
        bool bytes = blob->kind == BITS_BLOB || (blob->kind == BITS_ARRAY && blob[1].kind <= BITS_INT &&
                                                 blob[1].bits == 8 && blob->align_mask == 7);
        if (!bytes || !flat_slot(&class->flat, blob)) type->layout = NONE;
        if (type->layout == NONE) return;
        blob->kind = BITS_BLOB;
        blob->bits = 8;
        blob->flags |= BITS_EMBEDS;
        class->embedded = blob;
        return;
    }
    LayoutBuilder layout = {reader->arena};
    EACH_CHILD(field, flat_scope(&class->flat, SCOPE_PAYLOAD)) {
        if (!field_convert(&layout, field)) break;
    }
    type->layout = events_add_layout(trace, layout_built(&layout));
}
