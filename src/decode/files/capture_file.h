/* The layout of an engine capture, versions 1 to 5, for its reader and its writer: a header, and sections of records
 * of a fixed size. It has no magic number. */
#pragma once

#include "model/clock.h"

enum {
    CAPTURE_VERSION = 5,
    CAPTURE_DESCRIPTION_BYTES = 256,
    CAPTURE_NAME_BYTES = 60,
    CAPTURE_MARKER_BYTES = 118,
    CAPTURE_NO_CONTEXT = 65535,
};

/* In the order of the file. */
typedef enum {
    CAPTURE_CONTEXTS,
    CAPTURE_ZONE_NAMES,
    CAPTURE_ZONES,
    CAPTURE_TASK_NAMES,
    CAPTURE_TASKS,
    CAPTURE_MARKERS,
    CAPTURE_FRAMES,
    CAPTURE_SWITCHES,
    CAPTURE_SECTION_COUNT,
} CaptureSection;

enum { ZONE_START, ZONE_STOP };
enum { TASK_START, TASK_END, TASK_GATE };

/* These may lie at any address. Those with a time start with it. */
#pragma pack(push, 1)
typedef struct {
    uint8_t text[CAPTURE_NAME_BYTES];
    uint32_t id;
} CaptureName;

typedef struct {
    CaptureName name;
    uint32_t os_thread; /* from version 3; 0 if unknown */
} CaptureContext;

typedef struct {
    uint64_t ticks;
    uint32_t name;
    uint16_t kind, context;
} CaptureZone;

typedef struct {
    uint64_t ticks;
    uint32_t a, b; /* 0 for none */
    uint16_t context, kind;
    uint32_t padding;
} CaptureTask;

typedef struct {
    uint64_t ticks;
    uint16_t context;
    uint8_t text[CAPTURE_MARKER_BYTES];
} CaptureMarker;

typedef struct {
    uint64_t ticks, end_ticks;
    uint32_t number, context;
} CaptureFrame;

typedef struct {
    uint64_t ticks;
    uint32_t from, to; /* threads of the operating system */
} CaptureSwitch;
#pragma pack(pop)

typedef struct {
    const uint8_t *at;
    uint32_t count; /* whole records that are there */
    uint32_t record_bytes;
} CaptureRecords;

typedef struct {
    uint32_t version, extra_count, hz;
    Bytes description;
    CaptureRecords sections[CAPTURE_SECTION_COUNT];
    uint64_t claimed_bytes;  /* by its counts, less the missing frames */
    uint32_t missing_frames; /* one writer counts them and leaves them out */
    uint64_t origin_ticks;   /* whole seconds to take off ticks that would overflow as nanoseconds; mostly 0 */
} CaptureFile;

/* The order of the header's counts. */
extern const CaptureSection capture_count_order[CAPTURE_SECTION_COUNT];

/* NULL, or what is wrong with the header. Counts are cut down to what the bytes hold. */
const char *capture_parse(Bytes bytes, CaptureFile *file);

/* For a section that is the dump of a ring: its records in time order, and ties as in the file. */
const uint32_t *capture_order(Arena *arena, const CaptureFile *file, CaptureSection section);

static inline const void *capture_record(const CaptureFile *file, CaptureSection section, size_t index) {
    return file->sections[section].at + index * file->sections[section].record_bytes;
}

static inline uint32_t capture_os_thread(const CaptureFile *file, const CaptureContext *context) {
    return file->version >= 3 ? context->os_thread : 0;
}

static inline int64_t capture_ts(const CaptureFile *file, const Clock *clock, uint64_t ticks) {
    return clock_ts(clock, MAX(ticks, file->origin_ticks) - file->origin_ticks);
}

/* A text field ends at its first NUL, or fills its room. */
static inline Bytes capture_text(const uint8_t *field, size_t size) {
    return (Bytes){field, strnlen((const char *)field, size)};
}

/* The format has no processes, so a merge by Weft marks the context at which another starts. The mark fills the end of
 * the name's field, after a NUL, where other readers do not look: these bytes and a u16 that numbers the process. */
#define CAPTURE_PROCESS_MARK "\0weft:"
enum { CAPTURE_MARK_BYTES = 8, CAPTURE_MARKED_NAME_BYTES = CAPTURE_NAME_BYTES - CAPTURE_MARK_BYTES };

/* The number in a context's mark, or NONE if it belongs to the process of the context before. */
static inline uint32_t capture_process_mark(const CaptureName *context) {
    const uint8_t *mark = context->text + CAPTURE_MARKED_NAME_BYTES;
    return memcmp(mark, CAPTURE_PROCESS_MARK, sizeof CAPTURE_PROCESS_MARK - 1) == 0
               ? load_u16(mark + sizeof CAPTURE_PROCESS_MARK - 1)
               : NONE;
}
