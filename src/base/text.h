/* Building UTF-8 text, and the conversions that make bytes from a trace safe to hold and to show. */
#pragma once

#include "base/arena.h"
#include "base/status.h"

/* Ready for use once `arena` is set. */
typedef struct {
    Arena *arena;
    char *at;
    size_t size, capacity;
} Text;

void text_grow(Text *text, size_t size);

/* Room for `size` more bytes and a NUL. The caller adds what it wrote to `text->size`. */
static inline __attribute__((returns_nonnull)) char *text_reserve(Text *text, size_t size) {
    if (UNLIKELY(!text->at || text->size + size >= text->capacity)) text_grow(text, size);
    return text->at + text->size;
}

static inline Bytes text_bytes(const Text *text) { return (Bytes){(const uint8_t *)text->at, text->size}; }

static inline void text_add_char(Text *text, char c) {
    *text_reserve(text, 1) = c;
    text->size++;
}

/* The text so far, NUL-ended. Valid until more is added. */
const char *text_string(Text *text);

void text_add_bytes(Text *text, Bytes bytes);
void text_add(Text *text, const char *string);
void text_addf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_repeated(Text *text, const char *string, size_t count);
void text_add_int(Text *text, int64_t value);
void text_add_uint(Text *text, uint64_t value);
/* The fewest digits that read back as the same number; as the same float if `single`. */
void text_add_real(Text *text, double value, bool single);
void text_add_hex(Text *text, Bytes bytes);
/* From the 16 bytes of a Windows GUID. */
void text_add_guid(Text *text, const uint8_t *guid);

/* The low bytes of a number, of which there are at most eight, least first. */
static inline void text_add_le(Text *text, uint64_t value, size_t size) {
    memcpy(text_reserve(text, sizeof value), &value, sizeof value);
    text->size += size;
}

/* Invalid sequences become U+FFFD. */
void text_add_utf8(Text *text, Bytes bytes);
void text_add_utf16(Text *text, Bytes bytes);

/* A text file as editors save it: UTF-8, or what its byte order mark says. */
void text_add_file(Text *text, Bytes bytes);

/* A JSON string, with its quotes. */
void text_add_json(Text *text, Bytes bytes);
/* With control characters spelled out, so that they cannot break a line or drive a terminal. */
void text_add_printable(Text *text, Bytes bytes);
/* As text_add_printable(), but tabs and the ends of lines are kept. */
void text_add_printable_lines(Text *text, Bytes bytes);
/* As text_add_printable(), and each of `special` as a numbered reference, which HTML, XML and Markdown show as the
 * character itself.
 */
void text_add_markup(Text *text, const char *plain, const char *special);
/* A space, and the word as this system's shell would need it; the second, as a POSIX shell would. */
void text_add_shell_word(Text *text, const char *word);
void text_add_posix_word(Text *text, const char *word);

char *text_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

bool text_is_utf8(Bytes bytes);
/* Terminal columns. */
size_t text_width(Bytes bytes);
/* The longest start of the text that fits in `width` columns. */
Bytes text_prefix(Bytes bytes, size_t width);

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);
/* What follows the last slash or backslash: a trace may come from any system. */
const char *text_file_name(const char *path);
