/* What is known of a file before its events are read: its header, where its blocks are, and all that events refer to by
 * number. Threads share it while they decode, so nothing in it changes once file_index() has returned. */
#pragma once

#include "base/cursor.h"
#include "decode/pass/pass.h"
#include "model/clock.h"

/* As format 6 numbers them. */
typedef enum {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_REMOVED_THREADS,
    BLOCK_LABELS,
    BLOCK_UNKNOWN,
} BlockKind;

typedef struct {
    BlockKind kind;
    Bytes body;
    uint64_t least_ticks; /* that an event block claims */
} Block;

/* What a number means from some block on. A later definition of the number replaces it. */
typedef struct {
    uint64_t id;
    uint32_t first_block, value;
} Definition;

typedef VEC(Definition) Definitions;

typedef struct {
    int64_t pid, tid;
    Str name;
} ThreadInfo;

typedef struct {
    const uint8_t *activity_id, *related_id; /* NULL or 16 bytes */
    Str others;                              /* a JSON object */
    uint32_t opcode, version;                /* override the event type's; NONE if they do not */
} Labels;

typedef struct {
    Pass *pass;
    Bytes bytes;
    unsigned version, pointer_size;
    int64_t pid;
    Clock clock;
    VEC(Block) blocks;
    Definitions type_ids, thread_ids, label_ids; /* to event types, and indexes into the next two */
    VEC(ThreadInfo) threads;
    VEC(Labels) labels;
    bool labels_override;
    uint32_t unknown_type; /* of events whose metadata is missing; NONE until there is one */
} File;

/* Reads the header, and leaves the cursor at the first block. */
Status file_read_header(File *file, Cursor *c, Error *error);

/* Walks the blocks. */
void file_index(File *file, Cursor c);

/* Each of these takes the body of a block, or one record of it, and returns false if it is damaged. */
bool file_read_metadata(File *file, Bytes block);
bool file_read_metadata_record(File *file, Bytes record);
bool file_read_threads(File *file, Bytes block);
bool file_read_labels(File *file, Bytes block);

/* Defines a number for the blocks that follow. */
void file_define(File *file, Definitions *definitions, uint64_t id, uint32_t value);
void definitions_finish(Arena *scratch, Definitions *definitions);
/* The value in force at a block, or NONE. */
uint32_t definitions_find(const Definitions *definitions, uint64_t id, uint32_t block);

void file_note_damage(File *file, const uint8_t *at);

/* Format 6 text: a length, then UTF-8. */
static inline Bytes cursor_string(Cursor *c) { return cursor_bytes(c, cursor_varuint(c)); }

/* Formats 3 to 5 put each block in an object: a tag, a type with its version and name, the content and an end tag. */
enum { TAG_NULL = 1, TAG_BEGIN = 4, TAG_BEGIN_PRIVATE = 5, TAG_END = 6 };

typedef struct {
    Bytes name;
    uint32_t version, least_reader_version;
} ObjectType;

/* False if no object starts here; the cursor has then failed if that is for want of bytes. */
bool object_read_type(Cursor *c, ObjectType *type);
