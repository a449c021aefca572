/* The layout of a payload, as plain data: a tree of fields flattened in the order in which they are read.
 * Values are little-endian and packed. decode/payload/payload.h reads them, and .weft files store it as it is, so only
 * add to it. */
#pragma once

#include "base/limits.h"
#include "model/strings.h"

enum { LAYOUT_COUNT_SLOTS = 16 };

typedef enum {
    FIELD_INT,        /* of `size` bytes */
    FIELD_UINT,       /* of `size` bytes */
    FIELD_POINTER,    /* of `size` bytes; shown in hexadecimal */
    FIELD_REAL,       /* of `size` bytes */
    FIELD_BOOL,       /* of `size` bytes */
    FIELD_LOOSE_BOOL, /* four bytes or one: only the payload's length tells */
    FIELD_CHAR,       /* a UTF-8 or UTF-16 unit, by `size`; an array of them is text */
    FIELD_BYTE,       /* an unsigned byte; an array of them is shown in hexadecimal */
    FIELD_VARINT,
    FIELD_VARUINT,
    FIELD_GUID,
    FIELD_FILETIME,
    FIELD_SYSTEMTIME,
    FIELD_SID,  /* a Windows security id; if `length` is not 0, that many bytes come first, or else one zero word */
    FIELD_IP,   /* an address of `size` bytes */
    FIELD_PORT, /* 16 bits, big-endian */
    FIELD_UTF8Z,
    FIELD_UTF16Z,
    FIELD_STRUCT,  /* its members follow; with no name, they count as the parent's */
    FIELD_ARRAY,   /* its element follows */
    FIELD_PADDING, /* up to a multiple of `size` bytes from the start */
    FIELD_OPAQUE,  /* of a type that we do not know, so that nothing from here on can be read */
    FIELD_SEEK,    /* goes to the byte `length`, or to the end */
    /* Each of these describes itself, and is the only field of its layout. */
    FIELD_JSON,
    FIELD_WORDS,       /* `name=value name=value` */
    FIELD_TRACK_EVENT, /* a packet of a Perfetto trace */
    FIELD_SPAN,        /* of OTLP or Jaeger, in JSON or protobuf */
    FIELD_SPAN_RESOURCE,
    /* These are as the JDK Flight Recorder writes them. */
    FIELD_JFR_INT,  /* of `size` bytes in Java */
    FIELD_JFR_UINT, /* of `size` bytes in Java */
    FIELD_JFR_ADDRESS,
    FIELD_JFR_DURATION, /* a time in ticks, whose rate has its low 32 bits in `length` and the rest in `size` */
    FIELD_JFR_REAL,     /* of `size` bytes */
    FIELD_JFR_STRING,   /* it may be a constant of the pool `length` */
    FIELD_JFR_CONSTANT, /* of the pool `length`; the table `definition` has its text */
    FIELD_JFR_SKIPPED,  /* an integer that a column of `event` shows */
} FieldKind;

/* Where an array's length comes from. */
typedef enum {
    LENGTH_FIXED,    /* `length` elements */
    LENGTH_PREFIX,   /* a u16 count comes first */
    LENGTH_BYTES,    /* a u16 size in bytes comes first */
    LENGTH_REST,     /* as many as the payload holds */
    LENGTH_FIELD,    /* the latest integer field whose `counts` is `length` */
    LENGTH_RELATIVE, /* u16 offset from after this field and u16 size, in bytes */
    LENGTH_ABSOLUTE, /* the same, from the start of the payload */
    LENGTH_VARUINT,  /* a count comes first, in seven bits a byte */
} LengthKind;

/* Has no padding, so that equal layouts are equal bytes. */
typedef struct {
    Str name;
    uint32_t span; /* fields that it takes: itself and all below it */
    uint32_t length;
    uint8_t kind; /* a FieldKind */
    uint8_t size; /* in bytes; 0 where that varies */
    uint8_t length_kind;
    uint8_t counts; /* 0, or a slot under which arrays find its value */
} Field;

/* The top-level fields are those reached by stepping over each one's span. */
typedef struct {
    const Field *fields;
    uint32_t count;
} Layout;

/* Ready for use once `arena` is set. */
typedef struct {
    Arena *arena;
    VEC(Field) fields;
    unsigned counters;
} LayoutBuilder;

/* Returns the field's index. After the members of a struct or the element of an array, call layout_close(). */
static inline uint32_t layout_add(LayoutBuilder *builder, Field field) {
    field.span = 1;
    *VEC_ADD(builder->arena, &builder->fields) = field;
    return (uint32_t)builder->fields.count - 1;
}

static inline void layout_close(LayoutBuilder *builder, uint32_t index) {
    builder->fields.at[index].span = (uint32_t)builder->fields.count - index;
}

/* An array whose length is the value of an earlier field. */
static inline Field layout_counted_array(LayoutBuilder *builder, uint32_t counter) {
    uint8_t *slot = &builder->fields.at[counter].counts;
    if (*slot == 0) *slot = (uint8_t)(1 + builder->counters++ % (LAYOUT_COUNT_SLOTS - 1));
    return (Field){.kind = FIELD_ARRAY, .length_kind = LENGTH_FIELD, .length = *slot};
}

static inline Layout layout_built(const LayoutBuilder *builder) {
    return (Layout){builder->fields.at, (uint32_t)builder->fields.count};
}
