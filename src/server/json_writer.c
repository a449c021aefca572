#include "server/json_writer.h"

#include <inttypes.h>

#include "analysis/value_text.h"

static void key_write(JsonWriter *json, const char *key) {
    if (json->needs_comma) text_add_char(json->text, ',');
    if (key) text_add_json(json->text, bytes_of(key)), text_add_char(json->text, ':');
    json->needs_comma = true;
}

static void level_begin(JsonWriter *json, const char *key, bool is_array) {
    key_write(json, key);
    text_add_char(json->text, is_array ? '[' : '{');
    json->is_array = json->is_array << 1 | is_array;
    json->needs_comma = false;
}

void json_begin_object(JsonWriter *json, const char *key) { level_begin(json, key, false); }

void json_begin_array(JsonWriter *json, const char *key) { level_begin(json, key, true); }

void json_end(JsonWriter *json) {
    text_add_char(json->text, json->is_array & 1 ? ']' : '}');
    json->is_array >>= 1;
    json->needs_comma = true;
}

void json_put_value(JsonWriter *json, const char *key, Value value) {
    const int64_t most_exact = 1LL << 53;
    bool is_large = value.kind == VALUE_UINT ||
                    (value.kind == VALUE_INT && (value.integer > most_exact || value.integer < -most_exact));
    if (value.kind == VALUE_JSON) value.kind = VALUE_TEXT;
    key_write(json, key);
    if (is_large) text_add_char(json->text, '"');
    value_write_json(json->text, value);
    if (is_large) text_add_char(json->text, '"');
}

void json_put_time(JsonWriter *json, const char *key, int64_t ns) {
    key_write(json, key);
    text_addf(json->text, "\"%" PRId64 "\"", ns);
}

void json_put_bool(JsonWriter *json, const char *key, bool truth) {
    key_write(json, key);
    text_add(json->text, truth ? "true" : "false");
}
