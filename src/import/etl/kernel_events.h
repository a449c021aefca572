/* The events that describe themselves in no file: the kernel's, the merge tool's and Harvester's. */
#pragma once

#include "import/etl/record.h"
#include "model/events.h"

/* What the reader does with one. Those from KERNEL_PROCESS on are read before all others, by the survey. */
typedef enum {
    KERNEL_OTHER,
    KERNEL_SWITCH,
    KERNEL_READY,
    KERNEL_SAMPLE,
    KERNEL_COUNTER_SAMPLE,
    KERNEL_DPC,
    KERNEL_INTERRUPT,
    KERNEL_FAULT,
    KERNEL_DISK_START,
    KERNEL_DISK_END,
    KERNEL_FILE_START,
    KERNEL_FILE_END,
    KERNEL_STACK,
    KERNEL_PROCESS,
    KERNEL_THREAD,
    KERNEL_THREAD_NAME,
    KERNEL_IMAGE,
    KERNEL_SAMPLE_PERIOD,
    KERNEL_COUNTER_NAMES,
    KERNEL_COMPACT_SWITCHES,
    KERNEL_FILE_NAME,
    KERNEL_HARD_FAULT,
    KERNEL_KIND_COUNT,
} KernelKind;

enum { OPCODE_BEGIN = 1, OPCODE_END = 2, OPCODE_RUNDOWN_END = 4 };

/* The fields that the reader uses, whatever each event and version calls them. */
typedef enum {
    AT_THREAD, /* that the event is about, where that is not the header's */
    AT_OTHER_THREAD,
    AT_PID,
    AT_START,
    AT_ELAPSED,
    AT_ADDRESS,
    AT_SIZE,
    AT_FILE_KEY,
    AT_FILE_OBJECT,
    AT_IRP,
    AT_DEVICE,
    AT_STATE,
    AT_REASON,
    AT_FLAGS,
    AT_COUNT,
    AT_SOURCE,
    AT_NAME,
    AT_SLOT_COUNT,
} FieldSlot;

/* One version at one pointer size. */
typedef struct {
    KernelKind kind;
    Str label; /* the `kind` of its rows */
    struct {
        uint16_t offset, end; /* `end` is 0 if the version has no such field; for text it is `offset` + 2 */
    } fields[AT_SLOT_COUNT];
} KernelType;

/* NONE unless the GUID is that of a kernel group. */
uint32_t kernel_group_of(const uint8_t *guid);

/* Sets the marks, by HOOK(), of the events whose kinds are from `first` to `last`. */
void kernel_mark_kinds(bool *marks, size_t count, KernelKind first, KernelKind last);

/* Fills in what is known of a kernel record's type. */
const KernelType *kernel_describe(Trace *trace, Arena *arena, const Record *record, EventTypeKey *type);

/* Describes a record that is not the kernel's, if its layout is built in. Its `provider_guid` is set. */
void builtin_describe(Trace *trace, Arena *arena, const Record *record, EventTypeKey *type);

static inline bool kernel_has(const KernelType *type, const Record *record, FieldSlot slot) {
    return type->fields[slot].end - 1u < record->payload.size;
}

static inline uint64_t kernel_field(const KernelType *type, const Record *record, FieldSlot slot, uint64_t otherwise) {
    if (!kernel_has(type, record, slot)) return otherwise;
    return load_uint(record->payload.at + type->fields[slot].offset,
                     (size_t)type->fields[slot].end - type->fields[slot].offset);
}

/* The UTF-16 of AT_NAME; empty if it is not there. */
static inline Bytes kernel_name(const KernelType *type, const Record *record) {
    Cursor c = cursor_of(record->payload);
    cursor_skip(&c, kernel_has(type, record, AT_NAME) ? type->fields[AT_NAME].offset : SIZE_MAX);
    return cursor_utf16z(&c);
}
