/* Decoded payloads as JSON and as text. */
#include "decode/payload/payload.h"

#include <inttypes.h>

static void write_value(const PayloadItem *item, bool json, Text *text) {
    Value value = item->value;
    if (item->boolean)
        text_add(text, value.integer ? "true" : "false");
    else if (item->address && !json)
        text_addf(text, "0x%" PRIx64, (uint64_t)value.integer & UINT64_MAX >> item->spare_bits);
    else if (value.kind == VALUE_INT)
        text_add_int(text, value.integer);
    else if (value.kind == VALUE_UINT)
        text_add_uint(text, (uint64_t)value.integer);
    else if (value.kind == VALUE_REAL && (isfinite(value.real) || !json))
        text_add_real(text, value.real, item->single);
    else if (value.kind == VALUE_TEXT)
        text_add_json(text, value_bytes(value));
    else
        text_add(text, "null");
    if (!item->label || json) return;
    text_add_char(text, '(');
    text_add_printable(text, bytes_of(item->label));
    text_add_char(text, ')');
}

static void write_item(const PayloadItem *item, bool json, Text *text);

static void write_children(const PayloadItem *parent, bool json, Text *text) {
    for (const PayloadItem *child = parent + 1; child < parent + parent->span; child += child->span) {
        if (child != parent + 1) text_add_char(text, json || parent->shape == ITEM_ARRAY ? ',' : ' ');
        if (parent->shape == ITEM_OBJECT) {
            (json ? text_add_json : text_add_printable)(text, bytes_of(child->name));
            text_add_char(text, json ? ':' : '=');
        }
        write_item(child, json, text);
    }
}

static void write_item(const PayloadItem *item, bool json, Text *text) {
    if (item->shape == ITEM_VALUE) {
        write_value(item, json, text);
        return;
    }
    text_add_char(text, item->shape == ITEM_ARRAY ? '[' : '{');
    write_children(item, json, text);
    text_add_char(text, item->shape == ITEM_ARRAY ? ']' : '}');
}

void payload_write_json(const PayloadItem *item, Text *text) { write_item(item, true, text); }

void payload_write_text(const Payload *payload, Text *text) { write_children(payload->items.at, false, text); }
