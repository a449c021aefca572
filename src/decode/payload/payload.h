/* Decodes every field of a payload by its layout, on demand. Decoding stops at the first field that is not all there;
 * whatever the layout does not explain is kept, in hexadecimal, as the field `_bytes`. */
#pragma once

#include "model/events.h"

typedef enum { ITEM_VALUE, ITEM_OBJECT, ITEM_ARRAY } ItemShape;

/* A decoded field. Those of an object or array follow it. */
typedef struct {
    const char *name; /* NULL in an array */
    ItemShape shape;
    uint32_t span; /* items that it takes: itself and all below it */
    bool address;  /* an integer that reads best in hexadecimal */
    bool boolean;
    bool single;        /* a real that was a float */
    uint8_t spare_bits; /* at the top of an `address` that is narrower than 64, which only repeat its sign */
    Value value;
    const char *label; /* all the labels of an integer, joined by `|`; or NULL */
} PayloadItem;

/* Ready for use once the arena is set by payload_init(). Reading again invalidates what was read. */
typedef struct {
    Arena *arena;
    VEC(PayloadItem) items; /* the first is the object that holds the rest */
    Text strings, composed;
    Interner names; /* that are not the trace's */
} Payload;

void payload_init(Payload *payload, Arena *arena);

void payload_read(Payload *payload, const Trace *trace, uint32_t type, Bytes bytes);

/* From what payload_ref() gave. */
void payload_read_stored(Payload *payload, const Trace *trace, uint32_t type, int64_t ref);

/* By name, or by a path such as `at.X` or `values[2]`. NULL if there is none. */
const PayloadItem *payload_find(const Payload *payload, const char *path);

/* An object or array comes as JSON, which holds until the next call. VALUE_NULL if there is no such field. */
Value payload_value(Payload *payload, const char *path);

void payload_write_json(const PayloadItem *item, Text *text);

/* `name=value name={...}`, with text in quotes. */
void payload_write_text(const Payload *payload, Text *text);
