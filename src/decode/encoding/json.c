#include "decode/encoding/json.h"

#include <stdlib.h>

#include "base/number.h"

bool json_pick(Bytes object, const char *const *names, Bytes *values, size_t count) {
    Json json = json_of(object);
    memset(values, 0, count * sizeof *values);
    if (!json_enter(&json, '{')) return false;
    for (Bytes name; json_next_member(&json, &name);) {
        json_peek(&json);
        Bytes value = {json.at};
        json_take(&json);
        value.size = (size_t)(json.at - value.at);
        for (size_t i = 0; i < count; i++)
            if (bytes_are(name, names[i])) values[i] = value;
    }
    return !json.failed;
}

/* Takes a `\uXXXX` off the text. */
static bool unit_take(Bytes *text, uint16_t *unit) {
    char digits[5] = {0}, *end;
    if (text->size < 6 || text->at[0] != '\\' || text->at[1] != 'u') return false;
    memcpy(digits, text->at + 2, 4);
    *unit = (uint16_t)strtoul(digits, &end, 16);
    if (end == digits + 4) *text = (Bytes){text->at + 6, text->size - 6};
    return end == digits + 4;
}

void text_add_unescaped(Text *text, Bytes bare) {
    (json_has_bad_escape(bare) ? text_add_utf8 : text_add_unescaped_lines)(text, bare);
}

void text_add_unescaped_lines(Text *text, Bytes bare) {
    static const char escapes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    while (bare.size > 0) {
        const uint8_t *slash = memchr(bare.at, '\\', bare.size);
        size_t plain = slash ? (size_t)(slash - bare.at) : bare.size, count = 0;
        text_add_utf8(text, (Bytes){bare.at, plain});
        bare = (Bytes){bare.at + plain, bare.size - plain};
        uint16_t units[2];
        if (unit_take(&bare, units)) {
            count = 1u + (units[0] >> 10 == 0xd800 >> 10 && unit_take(&bare, units + 1));
            text_add_utf16(text, (Bytes){(const uint8_t *)units, count * sizeof *units});
        } else if (slash) {
            const char *escape = bare.size > 1 ? memchr(escapes, slash[1], sizeof escapes - 1) : NULL;
            text_add_char(text, (char)(escape ? meanings[escape - escapes] : '\\'));
            count = escape ? 2 : 1;
            bare = (Bytes){bare.at + count, bare.size - count};
        }
    }
}

Str json_intern(Strings *strings, Text *scratch, Bytes value) {
    if (value.size == 0 || bytes_are(value, "null")) return STR_NULL;
    Bytes bare = json_bare(value);
    if (!memchr(bare.at, '\\', bare.size)) return strings_add(strings, bare);
    scratch->size = 0;
    text_add_unescaped(scratch, bare);
    return strings_add(strings, text_bytes(scratch));
}

int64_t json_to_scaled(Bytes value, int decimals) { return parse_scaled(json_bare(value), decimals); }

double json_to_real(Bytes value) { return parse_real(json_bare(value)); }
