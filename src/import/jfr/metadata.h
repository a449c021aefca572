/* The types that a chunk declares. They say how each event and each constant is laid out. */
#pragma once

#include "base/map.h"
#include "decode/payload/jfr_values.h"

/* How a value lies in the file. */
typedef enum { WIRE_UNKNOWN, WIRE_VARINT, WIRE_BYTE, WIRE_FLOAT, WIRE_DOUBLE, WIRE_STRING, WIRE_STRUCT } Wire;

typedef struct JfrType JfrType;

typedef struct {
    const char *name;
    const JfrType *type; /* NULL if it is not declared */
    Wire wire;           /* of one element, if it is an array */
    bool is_constant;    /* the value is an id in the pool of its type */
    bool is_array, is_unsigned, is_address;
    bool is_ticks; /* a length of time, in the chunk's ticks */
    uint32_t hz;   /* of a length of time in another unit; else 0 */
} JfrField;

struct JfrType {
    const char *name;
    uint64_t id;
    uint32_t index; /* among the chunk's types */
    Wire wire;
    uint8_t int_bytes; /* of an integer, in Java */
    uint8_t depth;     /* of the structs in it, from 1; 0 if its values cannot be read */
    bool is_event, has_only_varints;
    VEC(JfrField) fields;
};

typedef struct {
    VEC(JfrType) types;
    Map indexes;        /* by id */
    int64_t utc_offset; /* in nanoseconds, or NULL_INT */
} JfrMetadata;

/* `body` is what follows the size and the type of a metadata event. False if it is damaged. */
bool jfr_metadata_parse(Arena *arena, Bytes body, JfrMetadata *metadata);

/* Each of these gives NULL or NONE if there is none. */
static inline const JfrType *jfr_metadata_type(const JfrMetadata *metadata, uint64_t id) {
    uint32_t index = map_get(&metadata->indexes, 0, id);
    return index == NONE ? NULL : &metadata->types.at[index];
}
const JfrType *jfr_metadata_type_named(const JfrMetadata *metadata, const char *name);
uint32_t jfr_type_field_named(const JfrType *type, const char *name);

/* These two step over values whose type has a `depth`. */
void jfr_field_skip(const JfrField *field, Cursor *c);
void jfr_type_skip(const JfrType *type, Cursor *c);
