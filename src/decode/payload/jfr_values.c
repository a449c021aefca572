#include "decode/payload/jfr_values.h"

#include "base/lines.h"
#include "decode/payload/items.h"
#include "model/definitions.h"

JfrString jfr_string_take(Cursor *c) {
    JfrString string = {cursor_u8(c)};
    if (string.encoding == JFR_POOLED) {
        string.id = jfr_uint(c);
    } else if (string.encoding == JFR_UTF8 || string.encoding == JFR_LATIN1) {
        string.bytes = cursor_bytes(c, jfr_uint(c));
    } else if (string.encoding == JFR_CHARS) {
        uint64_t count = jfr_uint(c);
        const uint8_t *start = c->at;
        for (; count >= sizeof(uint64_t) && c->left >= sizeof(uint64_t) && !(load_u64(c->at) & 0x8080808080808080u);
             count -= sizeof(uint64_t))
            cursor_skip(c, sizeof(uint64_t));
        for (; count > 0 && !c->failed; count--) cursor_varuint(c);
        string.bytes = bytes_between(start, c->at);
    } else if (string.encoding > JFR_LATIN1) {
        cursor_fail(c);
    }
    return c->failed ? (JfrString){JFR_NULL} : string;
}

static void units_add(Text *text, JfrString string) {
    enum { MOST_UNITS = 256, SURROGATE_MASK = 0xfc00, HIGH_SURROGATE = 0xd800 };
    uint16_t units[MOST_UNITS + 1];
    for (Cursor c = cursor_of(string.bytes); c.left > 0;) {
        size_t count = 0;
        while (c.left > 0 &&
               (count < MOST_UNITS || (count == MOST_UNITS && (units[count - 1] & SURROGATE_MASK) == HIGH_SURROGATE)))
            units[count++] = (uint16_t)(string.encoding == JFR_LATIN1 ? cursor_u8(&c) : cursor_varuint(&c));
        text_add_utf16(text, (Bytes){(const uint8_t *)units, count * sizeof *units});
    }
}

/* The JVM writes its own kind of UTF-8, in which a character past U+FFFF is two surrogates of three bytes each. */
static void jvm_utf8_add(Text *text, Bytes bytes) {
    enum { PAIR_BYTES = 6, SURROGATE_LEAD = 0xed };
    for (const uint8_t *at; bytes.size >= PAIR_BYTES && (at = memchr(bytes.at, SURROGATE_LEAD, bytes.size - 5));) {
        bool is_pair = (at[1] & 0xf0) == 0xa0 && at[3] == SURROGATE_LEAD && (at[4] & 0xf0) == 0xb0;
        text_add_utf8(text, bytes_between(bytes.at, is_pair ? at : at + 3));
        const uint16_t units[] = {(uint16_t)(0xd000 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f)),
                                  (uint16_t)(0xd000 | (at[4] & 0x3f) << 6 | (at[5] & 0x3f))};
        if (is_pair) text_add_utf16(text, (Bytes){(const uint8_t *)units, sizeof units});
        bytes = bytes_after(bytes, (size_t)(at - bytes.at) + (is_pair ? PAIR_BYTES : 3));
    }
    text_add_utf8(text, bytes);
}

void jfr_string_add(Text *text, JfrString string) {
    if (string.encoding == JFR_UTF8)
        jvm_utf8_add(text, string.bytes);
    else
        units_add(text, string);
}

static Value constant_value(Payload *payload, const Trace *trace, uint32_t source, uint64_t key, const uint8_t *at) {
    Str text = definitions_text(trace, source, key, at);
    return text ? payload_string(payload, text_add_bytes, strings_bytes(&trace->strings, text)) : value_null();
}

static Value string_value(Payload *payload, const Trace *trace, uint32_t source, uint32_t pool, Cursor *c) {
    const uint8_t *at = c->at;
    JfrString string = jfr_string_take(c);
    if (string.encoding == JFR_POOLED)
        return constant_value(payload, trace, source, jfr_constant_key(pool, string.id), at);
    if (string.encoding == JFR_NULL) return value_null();
    size_t start = payload->strings.size;
    jfr_string_add(&payload->strings, string);
    return payload_string_since(payload, start);
}

static Value real_value(unsigned size, Cursor *c) {
    uint64_t bits = __builtin_bswap64(cursor_uint(c, size)) >> (64 - 8 * size);
    return value_real(size == 4 ? load_f32((const uint8_t *)&bits) : load_f64((const uint8_t *)&bits));
}

PayloadItem jfr_field_read(Payload *payload, const Trace *trace, uint32_t source, const Field *field, Cursor *c) {
    const uint8_t *at = c->at;
    if (field->kind == FIELD_JFR_REAL)
        return (PayloadItem){.single = field->size == 4, .value = real_value(field->size, c)};
    if (field->kind == FIELD_JFR_STRING)
        return (PayloadItem){.value = string_value(payload, trace, source, field->length, c)};
    uint64_t bits = jfr_uint(c);
    unsigned unused_bits = (64 - 8u * field->size) % 64;
    switch ((FieldKind)field->kind) {
    case FIELD_JFR_INT: return (PayloadItem){.value = value_int((int64_t)(bits << unused_bits) >> unused_bits)};
    case FIELD_JFR_UINT: return (PayloadItem){.value = value_uint(bits << unused_bits >> unused_bits)};
    case FIELD_JFR_ADDRESS: return (PayloadItem){.address = true, .value = value_uint(bits)};
    case FIELD_JFR_DURATION:
        return (PayloadItem){
            .value = value_int(jfr_duration_ns((int64_t)bits, MAX((uint64_t)field->size << 32 | field->length, 1)))};
    case FIELD_JFR_CONSTANT:
        return (PayloadItem){.value =
                                 constant_value(payload, trace, source, jfr_constant_key(field->length, bits), at)};
    default: return (PayloadItem){0};
    }
}
