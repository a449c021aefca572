/* The trace's text. Each distinct string is kept once, as valid UTF-8, and is known by its number. */
#pragma once

#include "base/intern.h"
#include "base/text.h"

typedef uint32_t Str;
#define STR_NULL ((Str)0)

typedef struct {
    Interner utf8;
    Interner utf16; /* text as it was met, so that each is converted once */
    VEC(Str) of_utf16;
    Text buffer;
} Strings;

void strings_init(Strings *strings, Arena *arena);

Str strings_add(Strings *strings, Bytes utf8);
Str strings_add_utf16(Strings *strings, Bytes utf16);
/* From 16 bytes. STR_NULL for NULL or all zeros. */
Str strings_add_guid(Strings *strings, const uint8_t *guid);

static inline Str strings_add_text(Strings *strings, const char *text) {
    return text ? strings_add(strings, bytes_of(text)) : STR_NULL;
}

/* One more than the highest Str. */
static inline size_t strings_count(const Strings *strings) { return strings->utf8.items.count + 1; }

/* STR_NULL if the trace has no such text. */
static inline Str strings_find(const Strings *strings, Bytes utf8) { return intern_find(&strings->utf8, utf8) + 1; }

/* NUL-ended and valid for the life of the trace. `at` is NULL for STR_NULL. */
static inline Bytes strings_bytes(const Strings *strings, Str str) {
    return str == STR_NULL ? (Bytes){0} : strings->utf8.items.at[str - 1];
}

/* "" for STR_NULL. */
static inline const char *strings_text(const Strings *strings, Str str) {
    return str == STR_NULL ? "" : (const char *)strings->utf8.items.at[str - 1].at;
}
