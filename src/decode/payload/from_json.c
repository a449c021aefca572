/* Payloads that are JSON. */
#include "base/number.h"
#include "decode/encoding/json.h"
#include "decode/payload/items.h"

static PayloadItem scalar_of(Payload *payload, Bytes json) {
    if (bytes_are(json, "true") || bytes_are(json, "false"))
        return (PayloadItem){.boolean = true, .value = value_int(json.at[0] == 't')};
    if (bytes_are(json, "null")) return (PayloadItem){0};
    if (json.at[0] == '"') return (PayloadItem){.value = payload_string(payload, text_add_unescaped, json_bare(json))};
    uint64_t magnitude = 0;
    size_t at = json.at[0] == '-';
    while (at < json.size && is_digit(json.at[at]) && magnitude <= (UINT64_MAX - (json.at[at] - 48u)) / 10)
        magnitude = magnitude * 10 + (json.at[at++] - 48u);
    if (at == json.size && json.at[0] != '-') return (PayloadItem){.value = value_uint(magnitude)};
    if (at == json.size && at > 1 && magnitude <= INT64_MAX)
        return (PayloadItem){.value = value_int(-(int64_t)magnitude)};
    double real = json_to_real(json);
    return (PayloadItem){.value = isnan(real) ? payload_string(payload, text_add_utf8, json) : value_real(real)};
}

static void members_add(Payload *payload, Bytes json, unsigned depth) {
    JSON_EACH_MEMBER(name, value, json) {
        payload_add_json_value(payload, payload_name(payload, text_add_unescaped, name), value, depth);
    }
}

void payload_add_json_value(Payload *payload, const char *name, Bytes json, unsigned depth) {
    json = bytes_trim(json);
    if (json.size == 0) return;
    if ((json.at[0] | 0x20) != '{' || depth >= LIMIT_ARGUMENT_DEPTH) {
        payload_item_add(payload, name, scalar_of(payload, json));
        return;
    }
    uint32_t item =
        payload_item_add(payload, name, (PayloadItem){.shape = json.at[0] == '{' ? ITEM_OBJECT : ITEM_ARRAY});
    if (json.at[0] == '{')
        members_add(payload, json, depth + 1);
    else
        JSON_EACH_ELEMENT(element, json) payload_add_json_value(payload, NULL, element, depth + 1);
    payload_item_close(payload, item);
}

void payload_add_json(Payload *payload, Bytes json) {
    if (bytes_start_with(json, bytes_of("{")))
        members_add(payload, json, 0);
    else
        payload_add_json_value(payload, "value", json, 0);
}
