#include "decode/payload/items.h"

/* The text added since `start`. It may still move, so the value holds its offset until the walk ends. */
Value payload_string_since(Payload *payload, size_t start) {
    Value value = {VALUE_TEXT, (uint32_t)(payload->strings.size - start), .integer = (int64_t)start};
    text_add_char(&payload->strings, '\0');
    return value;
}

Value payload_string(Payload *payload, void (*add)(Text *, Bytes), Bytes bytes) {
    size_t start = payload->strings.size;
    add(&payload->strings, bytes);
    return payload_string_since(payload, start);
}

const char *payload_keep(Payload *payload, Bytes text) {
    uint32_t id = intern_add(&payload->names, text);
    return (const char *)payload->names.items.at[id].at;
}

const char *payload_name(Payload *payload, void (*add)(Text *, Bytes), Bytes bytes) {
    payload->composed.size = 0;
    add(&payload->composed, bytes);
    return payload_keep(payload, text_bytes(&payload->composed));
}

void payload_begin(Payload *payload) {
    payload->items.count = payload->strings.size = 0;
    payload_item_add(payload, NULL, (PayloadItem){.shape = ITEM_OBJECT});
}

void payload_end(Payload *payload) {
    payload_item_close(payload, 0);
    for (size_t i = 0; i < payload->items.count; i++) {
        Value *value = &payload->items.at[i].value;
        if (value->kind == VALUE_TEXT) value->text = payload->strings.at + value->integer;
    }
}
