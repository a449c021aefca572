/* What a trace's metadata declares, in one form for both of its languages. */
#pragma once

#include "model/bit_layout.h"

enum { METADATA_MAGIC = 0x75d11d57 };
#define PACKET_MAGIC 0xc1fc1fc1u

/* The fields that steer the reading, as slots of a layout. */
typedef enum {
    SLOT_NONE,
    SLOT_CLOCK = BIT_SLOT_CLOCK,
    SLOT_MAGIC,
    SLOT_STREAM_CLASS,
    SLOT_STREAM,
    SLOT_CONTENT_BITS,
    SLOT_PACKET_BITS,
    SLOT_PACKET_END,
    SLOT_SEQUENCE,
    SLOT_DISCARDED,
    SLOT_CPU,
    SLOT_EVENT_CLASS,
    SLOT_FIRST_FREE,
} Slot;

typedef struct Type Type;

typedef struct {
    const char *label; /* may be NULL */
    uint64_t low, high;
} Range;

typedef VEC(Range) RangeVec;

typedef struct {
    const char *name; /* as declared */
    const Type *type;
    RangeVec ranges; /* that choose an option; with none, it goes by its name among the selector's labels */
} Member;

/* The way to the field that gives a length or a choice. */
typedef struct {
    BitScope scope; /* SCOPE_COUNT to look outwards from the field that needs it */
    VEC(const char *) names;
} Path;

typedef enum { ORDER_NATIVE, ORDER_LITTLE, ORDER_BIG } ByteOrder;

struct Type {
    BitKind kind;
    uint32_t bits, align_bits;
    ByteOrder order;
    uint8_t flags;
    bool is_character;
    Slot role;
    const char *clock;
    uint64_t length;
    Path path; /* has no names if there is none */
    const Type *element;
    VEC(Member) members;
    RangeVec labels;
    size_t line;
};

typedef struct {
    const char *name;
    uint64_t hz;
    int64_t offset_seconds;
    __int128 offset_ticks;
} ClockClass;

typedef struct {
    uint64_t id;
    const char *clock;
    const Type *packet_context, *event_header, *event_context; /* each a struct, or NULL */
} StreamClass;

typedef struct {
    const char *name;
    uint64_t id, stream_id;
    bool has_stream_id;
    const Type *context, *payload;
} EventClass;

typedef struct {
    const char *name, *value;
} Setting;

typedef struct {
    Arena *arena;
    unsigned version; /* 1 or 2 */
    bool big_endian;
    const Type *packet_header;
    VEC(ClockClass) clocks;
    VEC(StreamClass) streams;
    VEC(EventClass) events;
    VEC(Setting) environment;
} Metadata;

/* Raises STATUS_INPUT, with a message that starts with the line. So do the two parsers behind it. */
void metadata_parse(Metadata *metadata, Bytes file);
void tsdl_parse(Metadata *metadata, const char *text);
void json_metadata_parse(Metadata *metadata, const char *text);
_Noreturn void metadata_fail(size_t line, const char *format, ...) PRINTF_LIKE(2);

/* "" if there is none. */
const char *metadata_setting(const Metadata *metadata, const char *name);

Type *type_new(Metadata *metadata, BitKind kind, size_t line);
/* These two check what they are given. A struct is aligned as its most aligned member is. */
void type_set_bits(Type *type, uint64_t bits);
void type_align(Type *type, uint64_t align_bits);
Member *type_add_member(Metadata *metadata, Type *type, const char *name, const Type *member);
/* Of characters, it is text. */
Type *type_array(Metadata *metadata, const Type *element, size_t line);
/* For a type that is to be a scope. May be given NULL. */
const Type *type_expect_struct(const Type *type);
