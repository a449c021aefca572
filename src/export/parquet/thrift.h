/* Writes Thrift's compact protocol, as far as Parquet's metadata needs it. A struct's fields go in rising order, no
 * more than 15 apart. */
#pragma once

#include "export/protobuf.h"

enum { THRIFT_I32 = 5, THRIFT_I64 = 6, THRIFT_BYTES = 8, THRIFT_LIST = 9, THRIFT_STRUCT = 12 };

/* A struct under way. */
typedef struct {
    Text *text;
    int last_field;
} Thrift;

static inline void thrift_field(Thrift *self, int field, int type) {
    text_add_char(self->text, (char)((field - self->last_field) << 4 | type));
    self->last_field = field;
}

static inline void thrift_add_int(Text *text, int64_t value) {
    proto_add_varint(text, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline void thrift_add_bytes(Text *text, Bytes bytes) {
    proto_add_varint(text, bytes.size);
    text_add_bytes(text, bytes);
}

static inline void thrift_i32(Thrift *self, int field, int64_t value) {
    thrift_field(self, field, THRIFT_I32);
    thrift_add_int(self->text, value);
}

static inline void thrift_i64(Thrift *self, int field, int64_t value) {
    thrift_field(self, field, THRIFT_I64);
    thrift_add_int(self->text, value);
}

static inline void thrift_bytes(Thrift *self, int field, Bytes bytes) {
    thrift_field(self, field, THRIFT_BYTES);
    thrift_add_bytes(self->text, bytes);
}

/* Its elements follow: by thrift_add_int(), thrift_add_bytes(), or each a struct of its own. */
static inline void thrift_list(Thrift *self, int field, int type, size_t count) {
    enum { LONG = 15 };
    thrift_field(self, field, THRIFT_LIST);
    text_add_char(self->text, (char)(MIN(count, LONG) << 4 | (size_t)type));
    if (count >= LONG) proto_add_varint(self->text, count);
}

static inline Thrift thrift_struct(Thrift *self, int field) {
    thrift_field(self, field, THRIFT_STRUCT);
    return (Thrift){self->text};
}

static inline void thrift_end(Thrift *self) { text_add_char(self->text, '\0'); }

/* A union that only says which of its kinds it is. */
static inline void thrift_end_as(Thrift self, int field) {
    thrift_field(&self, field, THRIFT_STRUCT);
    text_add_bytes(self.text, (Bytes){(const uint8_t[]){0, 0}, 2});
}
