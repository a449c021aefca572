/* Writes the JSON of every reply, and puts in the commas and the brackets. A `key` is NULL for an item of an array, and
 * for the outermost value. */
#pragma once

#include "base/text.h"
#include "model/value.h"

typedef struct {
    Text *text;
    bool needs_comma;
    uint64_t is_array; /* a bit for each open level, the innermost lowest */
} JsonWriter;

void json_begin_object(JsonWriter *json, const char *key);
void json_begin_array(JsonWriter *json, const char *key);
void json_end(JsonWriter *json);

/* An integer that a double cannot hold becomes a string. */
void json_put_value(JsonWriter *json, const char *key, Value value);

static inline void json_put_int(JsonWriter *json, const char *key, int64_t number) {
    json_put_value(json, key, value_int(number));
}

/* NULL is written as "". */
static inline void json_put_text(JsonWriter *json, const char *key, const char *text) {
    json_put_value(json, key, value_text(text ? text : ""));
}

/* Always as a string, which the page reads as a bigint. */
void json_put_time(JsonWriter *json, const char *key, int64_t ns);

void json_put_bool(JsonWriter *json, const char *key, bool truth);
