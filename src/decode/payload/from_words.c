/* Fields in text, and the payloads that are that. */
#include <ctype.h>

#include "base/number.h"
#include "decode/payload/items.h"
#include "decode/payload/words.h"

/* 0 unless the word starts with a name and `=`. */
static size_t name_size(Bytes word) {
    size_t size = 0;
    while (size < word.size && (isalnum(word.at[size]) || word.at[size] == '_')) size++;
    return size < word.size && word.at[size] == '=' ? size : 0;
}

bool words_next(Bytes *rest, Bytes *name, Bytes *value) {
    Bytes word = word_take(rest);
    if (word.size == 0) return false;
    *name = (Bytes){word.at, name_size(word)};
    const uint8_t *start = word.at + name->size + (name->size > 0), *end = word.at + word.size;
    for (Bytes after = *rest; (word = word_take(&after)).size > 0 && name_size(word) == 0; *rest = after)
        if (!bytes_are(word, "==>")) end = word.at + word.size;
    *value = bytes_between(start, end);
    return true;
}

void words_pick(Bytes text, const char *const *names, Bytes *values, size_t count) {
    memset(values, 0, count * sizeof *values);
    for (Bytes name, value; words_next(&text, &name, &value);)
        for (size_t i = 0; i < count; i++)
            if (name.size > 0 && name.at[0] == (uint8_t)names[i][0] && bytes_are(name, names[i])) values[i] = value;
}

void payload_add_words(Payload *payload, Bytes text) {
    enum { MOST_EXACT_DIGITS = 18 };
    for (Bytes name, value; words_next(&text, &name, &value);) {
        size_t digits = value.size > 1 && value.at[0] == '-';
        while (digits < value.size && is_digit(value.at[digits])) digits++;
        PayloadItem item = {0};
        uint64_t bits;
        if (digits == value.size && digits > 0 && digits <= MOST_EXACT_DIGITS)
            item.value = value_int(parse_scaled(value, 0));
        else if (bytes_start_with(value, bytes_of("0x")) && parse_hex(value, &bits))
            item = (PayloadItem){.address = true, .value = value_uint(bits)};
        else
            item.value = payload_string(payload, text_add_utf8, value);
        payload_item_add(payload, name.size ? payload_name(payload, text_add_utf8, name) : "text", item);
    }
}
