/* Keeps the few elements of a manifest that say what events are called and what they hold. */
#include <expat.h>
#include <stdlib.h>

#include "import/etl/in_type.h"
#include "import/etl/schemas.h"

typedef enum { ELEMENT_EVENT, ELEMENT_TEMPLATE, ELEMENT_DATA, ELEMENT_STRUCT, ELEMENT_STRUCT_END } ElementKind;

/* Any of its texts may be NULL. */
typedef struct {
    ElementKind kind;
    const char *name, *template;
    const char *in_type, *count, *length; /* of a field */
    uint32_t id, version;                 /* of an event */
} Element;

struct Manifest {
    const char *provider;
    VEC(Element) elements;
};

typedef struct {
    Arena *arena;
    Manifest *manifest;
    XML_Parser parser;
    const char *tag, **attributes; /* in hand; no attributes for an end tag */
    Error error;
} Parse;

static const char *attribute(const Parse *parse, const char *name) {
    for (const char **pair = parse->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0) return arena_copy(parse->arena, bytes_of(pair[1]));
    return NULL;
}

static uint32_t number_of(const char *text) {
    return text ? (uint32_t)strtoull(text, NULL, text_starts_with(text, "0x") ? 16 : 10) : 0;
}

static Status tag_keep(void *argument) {
    Parse *parse = argument;
    Element element = {ELEMENT_STRUCT_END};
    bool is_struct = strcmp(parse->tag, "struct") == 0;
    if (!parse->attributes) {
        if (!is_struct) return STATUS_OK;
    } else if (strcmp(parse->tag, "event") == 0) {
        element =
            (Element){ELEMENT_EVENT, attribute(parse, "symbol"), attribute(parse, "template"),
                      .id = number_of(attribute(parse, "value")), .version = number_of(attribute(parse, "version"))};
        if (!element.name) element.name = attribute(parse, "task");
    } else if (strcmp(parse->tag, "template") == 0) {
        element = (Element){ELEMENT_TEMPLATE, .template = attribute(parse, "tid")};
    } else if (is_struct || strcmp(parse->tag, "data") == 0) {
        element = (Element){is_struct ? ELEMENT_STRUCT : ELEMENT_DATA,
                            attribute(parse, "name"),
                            NULL,
                            attribute(parse, "inType"),
                            attribute(parse, "count"),
                            attribute(parse, "length")};
    } else {
        if (strcmp(parse->tag, "provider") == 0 && !parse->manifest->provider)
            parse->manifest->provider = attribute(parse, "name");
        return STATUS_OK;
    }
    *VEC_ADD(parse->arena, &parse->manifest->elements) = element;
    return STATUS_OK;
}

/* Nothing may unwind through expat. */
static void on_start(void *self, const char *tag, const char **attributes) {
    Parse *parse = self;
    parse->tag = tag;
    parse->attributes = attributes;
    if (guard_call(&parse->error, tag_keep, parse) != STATUS_OK) XML_StopParser(parse->parser, false);
}

static void on_end(void *self, const char *tag) { on_start(self, tag, NULL); }

/* No manifest has one, and its entities would let a few bytes stand for many. */
static void on_doctype(void *self, const char *name, const char *system_id, const char *public_id, int has_subset) {
    (void)name, (void)system_id, (void)public_id;
    if (has_subset) XML_StopParser(((Parse *)self)->parser, false);
}

const Manifest *manifest_parse(Arena *arena, Bytes xml) {
    Parse parse = {arena, ARENA_NEW(arena, Manifest), XML_ParserCreate("UTF-8")};
    if (!parse.parser) guard_raise_exhausted();
    XML_SetUserData(parse.parser, &parse);
    XML_SetElementHandler(parse.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(parse.parser, on_doctype);
    XML_Parse(parse.parser, (const char *)xml.at, (int)MIN(xml.size, INT32_MAX), true);
    XML_ParserFree(parse.parser);
    if (parse.error.status != STATUS_OK) guard_raise(parse.error.status, parse.error.message);
    return parse.manifest;
}

/* `amount` is a number, or the name of an earlier field. */
static Field array_of(Trace *trace, LayoutBuilder *layout, const char *amount) {
    if (*amount >= '0' && *amount <= '9')
        return (Field){.kind = FIELD_ARRAY, .length_kind = LENGTH_FIXED, .length = number_of(amount)};
    Str name = trace_intern(trace, amount);
    for (size_t i = layout->fields.count; i-- > 0;)
        if (layout->fields.at[i].name == name) return layout_counted_array(layout, (uint32_t)i);
    return (Field){.kind = FIELD_OPAQUE};
}

/* Adds the fields from `element` up to the end of their struct or template, and returns where that is. */
static const Element *add_fields(Trace *trace, LayoutBuilder *layout, const Element *element, const Element *end,
                                 unsigned pointer_size, unsigned depth) {
    while (element < end && (element->kind == ELEMENT_DATA || element->kind == ELEMENT_STRUCT) &&
           depth + 3 < LIMIT_TYPE_DEPTH && layout->fields.count < LIMIT_ETL_FIELDS) {
        const Element *field = element++;
        uint32_t first = (uint32_t)layout->fields.count;
        if (field->count) layout_add(layout, array_of(trace, layout, field->count));
        if (field->kind == ELEMENT_STRUCT) {
            uint32_t index = layout_add(layout, (Field){.kind = FIELD_STRUCT});
            element = add_fields(trace, layout, element, end, pointer_size, depth + 2);
            element += element < end && element->kind == ELEMENT_STRUCT_END;
            layout_close(layout, index);
        } else {
            Field sized = field->length ? array_of(trace, layout, field->length) : (Field){0};
            in_type_add(layout, field->in_type ? in_type_named(field->in_type) : 0, pointer_size,
                        field->length ? &sized : NULL);
        }
        layout_close(layout, first);
        layout->fields.at[first].name = trace_intern(trace, field->name ? field->name : "?");
    }
    return element;
}

bool manifest_describe(Trace *trace, Arena *scratch, const Manifest *manifest, const Record *record,
                       EventTypeKey *type) {
    if (manifest->provider) type->provider = trace_intern(trace, manifest->provider);
    const Element *event = NULL;
    for (size_t i = 0; i < manifest->elements.count; i++) {
        const Element *element = &manifest->elements.at[i];
        if (element->kind == ELEMENT_EVENT && element->id == record->id &&
            (!event || element->version == record->version))
            event = element;
    }
    if (!event) return false;
    LayoutBuilder layout = {scratch};
    const Element *end = manifest->elements.at + manifest->elements.count;
    for (const Element *element = manifest->elements.at; element < end && event->template && layout.fields.count == 0;
         element++)
        if (element->kind == ELEMENT_TEMPLATE && element->template && strcmp(element->template, event->template) == 0)
            add_fields(trace, &layout, element + 1, end, record->pointer_size, 0);
    type->name = trace_intern(trace, event->name);
    type->layout = events_add_layout(trace, layout_built(&layout));
    return true;
}
