/* From declared types to a bit layout: names lose their underscore, and each reference becomes a slot. */
#pragma once

#include "import/ctf/metadata.h"
#include "model/trace.h"

typedef struct {
    const char *name; /* as declared */
    const Type *type;
} Origin;

typedef struct {
    Arena *arena;
    Trace *trace;
    const Metadata *metadata;
    VEC(BitField) fields;
    VEC(Origin) origins; /* by field */
    uint32_t roots[SCOPE_COUNT];
    BitScope scope_count;
    unsigned slot_count, empty_count;
    uint8_t role_bits[SLOT_FIRST_FREE]; /* the width of the field with each role; 0 if there is none */
    const char *clock;                  /* that a time stamp is mapped to */
    bool looks_back;                    /* a field after the event header needs one that is not after it */
} FlatLayout;

FlatLayout flat_new(Arena *arena, Trace *trace, const Metadata *metadata);
FlatLayout flat_copy(const FlatLayout *flat);

/* Adds the next scope; `type` may be NULL. Mistakes go to metadata_fail(). */
void flat_add_scope(FlatLayout *flat, const Type *type);

static inline BitField *flat_scope(const FlatLayout *flat, BitScope scope) {
    return &flat->fields.at[flat->roots[scope]];
}

#define EACH_CHILD(child, parent) \
    for (BitField *child = (parent) + 1; child < (parent) + (parent)->span; child += child->span)

/* A scope's own member, by its shown name. NULL if there is none. */
BitField *flat_member(const FlatLayout *flat, BitScope scope, const char *name);

/* Gives the field a slot if it has none. 0 if it is NULL, or the slots have run out. */
uint8_t flat_slot(FlatLayout *flat, BitField *field);

/* A context that has the name of a later field becomes `context.NAME`. */
void flat_rename_contexts(FlatLayout *flat);
