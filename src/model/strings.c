#include "model/strings.h"

#include "base/limits.h"
#include "base/status.h"
#include "base/units.h"

void strings_init(Strings *strings, Arena *arena) {
    *strings = (Strings){.utf8.arena = arena, .utf16.arena = arena, .buffer.arena = arena};
}

static void length_check(Bytes text) {
    if (text.size <= LIMIT_TEXT_BYTES) return;
    Error error;
    error_set(&error, STATUS_INPUT,
              "it has a name or a message of %s, and Weft takes at most %d MiB; check that it is not damaged",
              label_bytes((int64_t)text.size).text, LIMIT_TEXT_BYTES >> 20);
    guard_raise(error.status, error.message);
}

Str strings_add(Strings *strings, Bytes utf8) {
    Str known = strings_find(strings, utf8);
    if (known != STR_NULL) return known;
    length_check(utf8);
    if (!text_is_utf8(utf8)) {
        strings->buffer.size = 0;
        text_add_utf8(&strings->buffer, utf8);
        utf8 = text_bytes(&strings->buffer);
    }
    return intern_add(&strings->utf8, utf8) + 1;
}

Str strings_add_utf16(Strings *strings, Bytes utf16) {
    uint32_t id = intern_add(&strings->utf16, utf16);
    Str *str = VEC_AT(strings->utf16.arena, &strings->of_utf16, id);
    if (*str == STR_NULL) {
        length_check(utf16);
        strings->buffer.size = 0;
        text_add_utf16(&strings->buffer, utf16);
        *str = intern_add(&strings->utf8, text_bytes(&strings->buffer)) + 1;
    }
    return *str;
}

Str strings_add_guid(Strings *strings, const uint8_t *guid) {
    if (!guid || (load_u64(guid) | load_u64(guid + 8)) == 0) return STR_NULL;
    strings->buffer.size = 0;
    text_add_guid(&strings->buffer, guid);
    return strings_add(strings, text_bytes(&strings->buffer));
}
