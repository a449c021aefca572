#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/vec.h"
#include "os/system.h"

static const char hex_digits[] = "0123456789abcdef";

void text_grow(Text *text, size_t size) {
    text->at = vec_grow(text->arena, text->at, &text->capacity, text->size + size + 1, 1);
}

const char *text_string(Text *text) {
    *text_reserve(text, 0) = '\0';
    return text->at;
}

void text_add_bytes(Text *text, Bytes bytes) {
    if (bytes.size == 0) return;
    memcpy(text_reserve(text, bytes.size), bytes.at, bytes.size);
    text->size += bytes.size;
}

void text_add(Text *text, const char *string) { text_add_bytes(text, bytes_of(string)); }

static void text_addv(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size < 0) guard_raise(STATUS_MEMORY, "a text is too long to format");
    vsnprintf(text_reserve(text, (size_t)size), (size_t)size + 1, format, arguments);
    text->size += (size_t)size;
}

void text_addf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_addv(text, format, arguments);
    va_end(arguments);
}

char *text_format(Arena *arena, const char *format, ...) {
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_addv(&text, format, arguments);
    va_end(arguments);
    return text.at;
}

void text_add_repeated(Text *text, const char *string, size_t count) {
    Bytes bytes = bytes_of(string);
    char *at = text_reserve(text, bytes.size * count);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < bytes.size; k++) *at++ = string[k];
    text->size += bytes.size * count;
}

void text_add_uint(Text *text, uint64_t value) {
    uint8_t digits[20];
    size_t first = sizeof digits;
    do digits[--first] = (uint8_t)('0' + value % 10);
    while (value /= 10);
    text_add_bytes(text, (Bytes){digits + first, sizeof digits - first});
}

void text_add_int(Text *text, int64_t value) {
    if (value < 0) text_add_char(text, '-');
    text_add_uint(text, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void text_add_real(Text *text, double value, bool single) {
    char digits[32];
    for (int precision = single ? 6 : 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (single ? strtof(digits, NULL) == (float)value : strtod(digits, NULL) == value) break;
    }
    text_add(text, digits);
}

void text_add_hex(Text *text, Bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        text_add_char(text, hex_digits[bytes.at[i] >> 4]);
        text_add_char(text, hex_digits[bytes.at[i] & 15]);
    }
}

void text_add_guid(Text *text, const uint8_t *guid) {
    static const uint8_t order[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) text_add_char(text, '-');
        text_add_hex(text, (Bytes){guid + order[i], 1});
    }
}

static void text_add_code_point(Text *text, ucs4_t point) {
    if (point < 0x80)
        text_add_char(text, (char)point);
    else
        text->size += (size_t)u8_uctomb((uint8_t *)text_reserve(text, 4), point, 4);
}

/* Takes the first character off non-empty UTF-8. */
static ucs4_t next_code_point(Bytes *bytes) {
    ucs4_t point;
    size_t size = (size_t)u8_mbtouc(&point, bytes->at, bytes->size);
    *bytes = (Bytes){bytes->at + size, bytes->size - size};
    return point;
}

void text_add_utf8(Text *text, Bytes bytes) {
    while (bytes.size > 0) text_add_code_point(text, next_code_point(&bytes));
}

void text_add_utf16(Text *text, Bytes bytes) {
    for (size_t left = bytes.size / 2, used; left > 0; left -= used, bytes.at += 2 * used) {
        /* Payloads are not aligned, so the units are copied out. */
        uint16_t units[2] = {load_u16(bytes.at), left > 1 ? load_u16(bytes.at + 2) : 0};
        ucs4_t point;
        used = (size_t)u16_mbtouc(&point, units, MIN(left, 2));
        text_add_code_point(text, point);
    }
}

void text_add_file(Text *text, Bytes bytes) {
    bool utf16 = bytes_start_with(bytes, bytes_of("\xff\xfe"));
    size_t mark_size = utf16 ? 2 : bytes_start_with(bytes, bytes_of("\xef\xbb\xbf")) ? 3 : 0;
    if (bytes.size > 0)
        (utf16 ? text_add_utf16 : text_add_utf8)(text, (Bytes){bytes.at + mark_size, bytes.size - mark_size});
}

/* C0 and C1 controls, and the marks that reorder or break a line. */
static bool is_control(ucs4_t point) {
    return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

static bool is_plain_ascii(uint8_t byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; }

typedef enum { AS_JSON, AS_ONE_LINE, AS_LINES } EscapeMode;

static void text_add_escaped(Text *text, Bytes bytes, EscapeMode escaping) {
    while (bytes.size > 0) {
        size_t plain = 0;
        while (plain < bytes.size && is_plain_ascii(bytes.at[plain])) plain++;
        text_add_bytes(text, (Bytes){bytes.at, plain});
        bytes = (Bytes){bytes.at + plain, bytes.size - plain};
        if (bytes.size == 0) break;
        ucs4_t point = next_code_point(&bytes);
        bool is_layout = point == '\n' || point == '\r' || point == '\t';
        if (is_layout && escaping != AS_LINES) {
            text_add(text, point == '\n' ? "\\n" : point == '\r' ? "\\r" : "\\t");
        } else if (is_control(point) && !is_layout) {
            text_addf(text, "\\u%04x", point);
        } else {
            if (escaping == AS_JSON && (point == '"' || point == '\\')) text_add_char(text, '\\');
            text_add_code_point(text, point);
        }
    }
}

void text_add_json(Text *text, Bytes bytes) {
    text_add_char(text, '"');
    text_add_escaped(text, bytes, AS_JSON);
    text_add_char(text, '"');
}

void text_add_printable(Text *text, Bytes bytes) { text_add_escaped(text, bytes, AS_ONE_LINE); }

void text_add_printable_lines(Text *text, Bytes bytes) { text_add_escaped(text, bytes, AS_LINES); }

static bool text_is_printable(Bytes bytes) {
    if (!text_is_utf8(bytes)) return false;
    while (bytes.size > 0)
        if (is_control(next_code_point(&bytes))) return false;
    return true;
}

void text_add_posix_word(Text *text, const char *word) {
    bool plain =
        *word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%")];
    bool spelled = !text_is_printable(bytes_of(word));
    text_add(text, plain ? " " : spelled ? " $'" : " '");
    for (const uint8_t *at = (const uint8_t *)word; *at; at++)
        if (spelled && (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\'))
            text_addf(text, "\\%03o", *at);
        else if (*at == '\'')
            text_add(text, "'\\''");
        else
            text_add_char(text, (char)*at);
    text_add(text, plain ? "" : "'");
}

/* PowerShell takes typographic quotes for plain ones, and splits `-a.b` and `a,b`. */
static void text_add_powershell_word(Text *text, const char *word) {
    bool is_plain = *word && (*word != '-' || !strpbrk(word, ".:")) &&
                    !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./\\:")],
         is_spelled = !text_is_printable(bytes_of(word));
    text_add(text, is_plain ? " " : is_spelled ? " ('" : " '");
    for (Bytes rest = bytes_of(word); rest.size > 0;) {
        ucs4_t point = next_code_point(&rest);
        if (point == '\'' || (point >= 0x2018 && point <= 0x201b)) text_add_code_point(text, point);
        if (is_control(point))
            text_addf(text, "'+[char]%u+'", point);
        else
            text_add_code_point(text, point);
    }
    text_add(text, is_plain ? "" : is_spelled ? "')" : "'");
}

void text_add_shell_word(Text *text, const char *word) {
    (os_shell == SHELL_POWERSHELL ? text_add_powershell_word : text_add_posix_word)(text, word);
}

bool text_is_utf8(Bytes bytes) { return bytes.size == 0 || !u8_check(bytes.at, bytes.size); }

static size_t code_point_width(ucs4_t point) { return point < 0x80 ? 1 : (size_t)MAX(uc_width(point, "UTF-8"), 0); }

size_t text_width(Bytes bytes) {
    size_t width = 0;
    while (bytes.size > 0) width += code_point_width(next_code_point(&bytes));
    return width;
}

Bytes text_prefix(Bytes bytes, size_t width) {
    for (Bytes rest = bytes; rest.size > 0;) {
        size_t taken = bytes.size - rest.size, needed = code_point_width(next_code_point(&rest));
        if (needed > width) return (Bytes){bytes.at, taken};
        width -= needed;
    }
    return bytes;
}

bool text_starts_with(const char *string, const char *prefix) { return strncmp(string, prefix, strlen(prefix)) == 0; }

bool text_ends_with(const char *string, const char *suffix) {
    size_t size = strlen(string), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(string + size - suffix_size, suffix) == 0;
}

const char *text_file_name(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

void text_add_markup(Text *text, const char *plain, const char *special) {
    Text printable = {.arena = text->arena};
    text_add_printable(&printable, bytes_of(plain));
    for (const char *at = text_string(&printable); *at; at++)
        if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) /* which XML forbids */
            text_add_char(text, '?'), at += 2;
        else if (strchr(special, *at) &&
                 !(*at == '_' && at > printable.at && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1])))
            text_addf(text, "&#%d;", *at);
        else
            text_add_char(text, *at);
}
