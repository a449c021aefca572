/* Gives each distinct run of bytes a number, counting from 0 in order of first sight. */
#pragma once

#include "base/vec.h"

typedef struct {
    uint32_t hash, id_plus_1;
} InternSlot;

/* Ready for use once `arena` is set. The bytes are copied, end in a NUL and never move. */
typedef struct {
    Arena *arena;
    VEC(Bytes) items;
    InternSlot *slots;
    size_t capacity;
} Interner;

uint32_t intern_add(Interner *interner, Bytes bytes);

/* As intern_add(), with no copy: the bytes must have a NUL after them, and last as long as the interner. */
uint32_t intern_borrow(Interner *interner, Bytes bytes);

/* Room for this many in all. */
void intern_reserve(Interner *interner, size_t count);

/* NONE if absent. */
uint32_t intern_find(const Interner *interner, Bytes bytes);
