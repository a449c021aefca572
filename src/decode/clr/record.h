/* The runtime's events in one typed form. A plan is compiled once for each event type, by matching its layout's field
 * names to the members below, so the same analysis reads any version from any transport. What a version lacks, or a
 * short payload does not reach, is NULL. */
#pragma once

#include "base/cursor.h"
#include "decode/clr/events.h"

typedef struct ClrPlan ClrPlan;

/* Undecoded. `bytes.at` is NULL for NULL. */
typedef struct {
    Bytes bytes;
    bool utf16;
    Str str; /* STR_NULL unless clr_intern_all() has been at it */
} ClrText;

typedef struct {
    Cursor rest;
    uint64_t left;
    const ClrPlan *plan;
} ClrArray;

typedef struct {
    int64_t id, module_id, address, size, flags, il_size, rejit_id, token;
    ClrText type, name, signature;
} ClrMethod;

/* Each member is named for the kinds that fill it. */
typedef union {
    struct {
        int64_t number, generation, reason, type;
    } gc; /* start, end, suspend begin */
    struct {
        int64_t sizes[GENERATION_COUNT], promoted[GENERATION_COUNT];
    } heap_stats;
    struct {
        ClrArray items;
        int64_t index, count; /* of the event among those of its kind in a heap dump; of the items that it claims */
    } list;                   /* heap history, and the bulk events */
    struct {
        int64_t address, size, type_id, edge_count;
    } node; /* also an edge item, which has only the address */
    struct {
        int64_t address, kind, flags;
        ClrText name;
    } root; /* also a static item */
    struct {
        int64_t key, value;
    } dependent;
    struct {
        int64_t size_before, size_after;
    } generation;
    struct {
        int64_t heap_count, generation, mechanisms, reason;
    } global_history;
    struct {
        int64_t generation, start, used, reserved;
    } range;
    struct {
        int64_t amount, amount64, heap, object_size, type_id;
        ClrText type;
    } allocation; /* also a type item */
    ClrMethod method;
    struct {
        int64_t id;
        ClrText path, pdb_path;
        Bytes pdb_guid;
    } module;
    struct {
        int64_t method_id, extent;
        Bytes il_offsets, native_offsets; /* of 32 bits each */
    } il_map;
    struct {
        int64_t sku, major, minor, build, vm_major, vm_minor, vm_build;
        ClrText cmdline;
    } runtime;
    struct {
        ClrText cmdline, os, arch;
    } process;
    struct {
        int64_t flags, tid;
    } thread;
    struct {
        int64_t flags;
        ClrText type, message;
    } exception;
    struct {
        ClrText method;
    } handler;
    struct {
        int64_t lock, owner_tid, dur;
    } contention;
    struct {
        int64_t workers, reason;
    } pool;
    struct {
        int64_t type;
    } sample;
} ClrRecord;

const ClrPlan *clr_plan(Arena *arena, const Trace *trace, uint32_t type, ClrKind kind);

/* False if the payload is too short. */
bool clr_decode(const ClrPlan *plan, Bytes payload, ClrRecord *record);

/* False at the end of the array. */
bool clr_next(ClrArray *array, ClrRecord *item);

static inline Str clr_intern(Trace *trace, ClrText text) {
    if (text.str || !text.bytes.at) return text.str;
    return text.utf16 ? strings_add_utf16(&trace->strings, text.bytes) : strings_add(&trace->strings, text.bytes);
}

/* Interns the texts of a record that will be used many times. */
void clr_intern_all(const ClrPlan *plan, Trace *trace, ClrRecord *record);

/* Whether the plan reads nothing, so that decoding can be skipped. */
bool clr_plan_is_empty(const ClrPlan *plan);

void clr_text_add(Text *text, ClrText added);
