#include "model/strings.h"

void strings_init(Strings *strings, Arena *arena) {
    *strings = (Strings){.utf8.arena = arena, .utf16.arena = arena, .buffer.arena = arena};
}

Str strings_add(Strings *strings, Bytes utf8) {
    Str known = strings_find(strings, utf8);
    if (known != STR_NULL) return known;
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
