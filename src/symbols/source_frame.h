/* What a symbol file says of an address. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

/* All of it is borrowed from the symbol file or its arena. */
typedef struct {
    Bytes function;   /* perhaps mangled; empty if it is not known */
    Bytes parameters; /* `(int)`, where a name that is not mangled has them elsewhere */
    const char *file; /* NULL if it is not known */
    uint32_t line;    /* 0 if it is not known */
    /* Tells the source file that was compiled from others: `md5:`, `sha1:` or `sha256:` and hexadecimal digits, or
     * `before:` and the time in nanoseconds since which it must not have changed. May be NULL. */
    const char *checksum;
} SourceFrame;

/* Innermost first. All but the last were inlined. */
typedef VEC(SourceFrame) SourceFrameVec;

static inline const char *checksum_text(Arena *arena, const char *kind, Bytes digest) {
    Text text = {.arena = arena};
    text_addf(&text, "%s:", kind);
    text_add_hex(&text, digest);
    return arena_copy(arena, text_bytes(&text));
}
