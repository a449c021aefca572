/* Reads JSON in place, as tracers write it: commas may be missing or left over, and a bare word such as NaN is a value.
 * A value is handed over as its text, and converted only if it is wanted. Nothing recurses. */
#pragma once

#include "base/lines.h"
#include "decode/encoding/json_scan.h"
#include "model/strings.h"
#include "model/value.h"

/* Once `failed` is set, `at` stays at the fault, which is `end` if the text is only cut short. */
typedef struct {
    const uint8_t *at, *end;
    const JsonScanner *scanner;
    bool failed;
} Json;

static inline Json json_of(Bytes text) {
    return (Json){text.at, text.size ? text.at + text.size : text.at, json_best_scanner()};
}

/* Steps over blanks, and gives the next byte, or 0 at the end. */
static inline uint8_t json_peek(Json *json) {
    for (; LIKELY(json->at < json->end); json->at++)
        if (LIKELY(*json->at > ' ')) return *json->at;
    return 0;
}

/* Returns the next byte that is no blank and no comma. */
static inline uint8_t json_peek_item(Json *json) {
    uint8_t next;
    while ((next = json_peek(json)) == ',') json->at++;
    return next;
}

/* Steps over a byte order mark, which files that were joined have inside. */
static inline bool json_skip_mark(Json *json) {
    const uint8_t *start = json->at;
    json->at = bytes_without_bom(bytes_between(json->at, json->end)).at;
    return json->at != start;
}

/* The text of the next value; empty on failure. */
static inline Bytes json_take(Json *json) {
    uint8_t first = json->failed ? 0 : json_peek(json);
    const uint8_t *start = json->at, *after = start;
    if (first == '"')
        after = json->scanner->string_end(start + 1, json->end);
    else if ((first | 0x20) == '{')
        after = json->scanner->container_end(start + 1, json->end);
    else if (first)
        while (after<json->end && * after> ' ' && *after != ',' && (*after | 0x20) != '}' && *after != '"') after++;
    json->at = after || json->failed ? after : json->end;
    if (LIKELY(after && after > start)) return (Bytes){start, (size_t)(after - start)};
    json->failed = true;
    return (Bytes){0};
}

/* Goes into the next value if it starts with this bracket, and else steps over it. */
static inline bool json_enter(Json *json, char bracket) {
    if (json->failed || json_peek(json) != (uint8_t)bracket) {
        json_take(json);
        return false;
    }
    json->at++;
    return true;
}

/* Whether an array has another element. False also on failure. */
static inline bool json_next_element(Json *json) {
    uint8_t next = json->failed ? 0 : json_peek_item(json);
    json->failed |= next == 0;
    if (next == ']') json->at++;
    return next && next != ']';
}

/* Goes on to the next member of an object. Gives its name without its quotes, and stops before the value. */
static inline bool json_next_member(Json *json, Bytes *name) {
    uint8_t next = json->failed ? 0 : json_peek_item(json);
    if (next == '}') {
        json->at++;
        return false;
    }
    Bytes quoted = next == '"' ? json_take(json) : (Bytes){0};
    json->failed = quoted.size == 0 || json_peek(json) != ':';
    if (json->failed) return false;
    json->at++;
    *name = (Bytes){quoted.at + 1, quoted.size - 2};
    return true;
}

/* Each declares its variables, and does nothing unless the text is an array, or an object. */
#define JSON_EACH_ELEMENT(element, text) \
    for (Json element##_in = json_of(text), *element##_go = json_enter(&element##_in, '[') ? &element##_in : NULL; \
         element##_go; element##_go = NULL) \
        for (Bytes element; json_next_element(element##_go) && ((element) = json_take(element##_go)).size;)
#define JSON_EACH_MEMBER(name, value, text) \
    for (Json name##_in = json_of(text), *name##_go = json_enter(&name##_in, '{') ? &name##_in : NULL; name##_go; \
         name##_go = NULL) \
        for (Bytes name, value; json_next_member(name##_go, &(name)) && ((value) = json_take(name##_go)).size;)

/* A string without its quotes, with its escapes as they are; any other value as it is. */
static inline Bytes json_bare(Bytes value) {
    return value.size >= 2 && value.at[0] == '"' ? (Bytes){value.at + 1, value.size - 2} : value;
}

/* Fills `values` with the members that have these names, of which there are `count`; an absent one is empty. One that
 * the end of the text cuts short has what is left of it, and then the result is false. */
bool json_pick(Bytes object, const char *const *names, Bytes *values, size_t count);

static inline Bytes json_member(Bytes object, const char *name) {
    Bytes value;
    json_pick(object, &name, &value, 1);
    return value;
}

/* Bare text with its escapes undone, as valid UTF-8. With an escape that JSON lacks it is a Windows path that was not
 * escaped, and is taken as it is written. */
void text_add_unescaped(Text *text, Bytes bare);

/* Unescapes a text of many lines, which is no path: only a backslash that escapes nothing is kept. */
void text_add_unescaped_lines(Text *text, Bytes bare);

/* STR_NULL for an absent value, and for null. */
Str json_intern(Strings *strings, Text *scratch, Bytes value);

/* These take a number, also in quotes. The first gives it times 10 to the `decimals`, rounded, and exact however many
 * digits it has; it saturates, and is NULL_INT for anything else. The second gives NaN for that. */
int64_t json_to_scaled(Bytes value, int decimals);
double json_to_real(Bytes value);
