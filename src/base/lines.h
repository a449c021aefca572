/* Lines and words of text, in place. */
#pragma once

#include "base/bytes.h"
#include "os/search.h"

static inline Bytes bytes_between(const uint8_t *from, const uint8_t *to) { return (Bytes){from, (size_t)(to - from)}; }

static inline Bytes bytes_after(Bytes bytes, size_t size) {
    return size == 0 ? bytes : (Bytes){bytes.at + size, bytes.size - size};
}

/* Takes a prefix off, if it is there. */
static inline bool bytes_skip(Bytes *bytes, const char *prefix) {
    bool has = bytes_start_with(*bytes, bytes_of(prefix));
    if (has) *bytes = bytes_after(*bytes, strlen(prefix));
    return has;
}

static inline bool bytes_cut_suffix(Bytes *bytes, const char *suffix) {
    size_t size = strlen(suffix);
    bool has = bytes->size >= size && memcmp(bytes->at + bytes->size - size, suffix, size) == 0;
    if (has) bytes->size -= size;
    return has;
}

static inline bool bytes_are(Bytes bytes, const char *text) { return bytes_equal(bytes, bytes_of(text)); }

/* NULL if it is not there. */
static inline const uint8_t *bytes_find(Bytes bytes, const char *text) {
    return bytes.size ? os_memmem(bytes.at, bytes.size, text, strlen(text)) : NULL;
}

static inline Bytes bytes_without_bom(Bytes bytes) {
    bytes_skip(&bytes, "\xef\xbb\xbf");
    return bytes;
}

/* Without blanks and control characters at either end. */
static inline Bytes bytes_trim(Bytes bytes) {
    while (bytes.size > 0 && bytes.at[0] <= ' ') bytes = bytes_after(bytes, 1);
    while (bytes.size > 0 && bytes.at[bytes.size - 1] <= ' ') bytes.size--;
    return bytes;
}

/* Takes off what comes before the first `separator`, and that; all of it if there is none. */
static inline Bytes bytes_split(Bytes *rest, char separator) {
    const uint8_t *found = rest->size ? memchr(rest->at, separator, rest->size) : NULL;
    Bytes part = found ? bytes_between(rest->at, found) : *rest;
    *rest = bytes_after(*rest, part.size + (found != NULL));
    return part;
}

/* Empty at the end. */
static inline Bytes word_take(Bytes *rest) {
    size_t start = 0, end;
    while (start < rest->size && rest->at[start] <= ' ') start++;
    for (end = start; end < rest->size && rest->at[end] > ' ';) end++;
    Bytes word = bytes_after((Bytes){rest->at, end}, start);
    *rest = bytes_after(*rest, end);
    return word;
}

static inline Bytes word_take_last(Bytes *rest) {
    *rest = bytes_trim(*rest);
    size_t start = rest->size;
    while (start > 0 && rest->at[start - 1] > ' ') start--;
    Bytes word = bytes_after(*rest, start);
    rest->size = start;
    return word;
}

/* The lines of a text file, which end in LF, CR LF or, if its first does, a lone CR. */
typedef struct {
    Bytes rest;
    char ending;
    size_t number; /* of the last one given, from 1 */
    bool unended;  /* that one is the last, and has no ending */
} Lines;

static inline Lines lines_of(Bytes text) {
    enum { SOUGHT_BYTES = 1 << 16 };
    Bytes start = {text.at, MIN(text.size, SOUGHT_BYTES)};
    return (Lines){bytes_without_bom(text), !bytes_find(start, "\n") && bytes_find(start, "\r") ? '\r' : '\n'};
}

/* Without its ending and the blanks before that. */
static inline bool lines_next(Lines *lines, Bytes *line) {
    size_t size = lines->rest.size;
    if (size == 0) return false;
    *line = bytes_split(&lines->rest, lines->ending);
    lines->unended = line->size == size;
    lines->number++;
    while (line->size > 0 && line->at[line->size - 1] <= ' ') line->size--;
    return true;
}
