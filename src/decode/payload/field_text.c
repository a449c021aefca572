#include "decode/payload/field_text.h"

#include <inttypes.h>

#include "base/units.h"
#include "os/network.h"

void payload_text_guid(Text *text, Bytes bytes) {
    if (bytes.size > 0) text_add_guid(text, bytes.at);
}

void payload_text_filetime(Text *text, Bytes bytes) {
    const uint64_t ticks_per_second = 10000000;
    const int64_t seconds_to_1970 = 11644473600;
    if (bytes.size == 0) return;
    uint64_t ticks = load_u64(bytes.at);
    text_add(text, label_utc((int64_t)(ticks / ticks_per_second) - seconds_to_1970,
                             (uint32_t)(ticks % ticks_per_second) * 100)
                       .text);
}

/* It does not say which zone it is in. Its third number is the day of the week. */
void payload_text_systemtime(Text *text, Bytes bytes) {
    if (bytes.size == 0) return;
    const uint8_t *at = bytes.at;
    text_addf(text, "%04d-%02d-%02dT%02d:%02d:%02d.%03d", load_u16(at), load_u16(at + 2), load_u16(at + 6),
              load_u16(at + 8), load_u16(at + 10), load_u16(at + 12), load_u16(at + 14));
}

Bytes payload_take_sid(Cursor *c, size_t prefix_size) {
    if (prefix_size > 0 && c->left >= 4 && load_u32(c->at) == 0) {
        cursor_skip(c, 4);
        return (Bytes){0};
    }
    cursor_skip(c, prefix_size);
    return cursor_bytes(c, 8 + (c->left >= 2 ? 4 * (size_t)c->at[1] : 0));
}

void payload_text_sid(Text *text, Bytes bytes) {
    if (bytes.size == 0) return;
    text_addf(text, "S-%d-%" PRIu64, bytes.at[0], __builtin_bswap64(load_u64(bytes.at)) & 0xffffffffffffu);
    for (size_t offset = 8; offset < bytes.size; offset += 4) text_addf(text, "-%u", load_u32(bytes.at + offset));
}

void payload_text_ip(Text *text, Bytes bytes) {
    char address[OS_ADDRESS_TEXT_BYTES] = "";
    if (bytes.size > 0) os_address_text(bytes.at, bytes.size, address);
    if (*address) text_add(text, address);
}
