#include "import/ctf/metadata.h"

#include <stdarg.h>
#include <stdio.h>

void metadata_fail(size_t line, const char *format, ...) {
    char message[512];
    int size = snprintf(message, sizeof message, "line %zu: ", line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + size, sizeof message - (size_t)size, format, arguments);
    va_end(arguments);
    guard_raise(STATUS_INPUT, message);
}

static uint32_t word_at(const uint8_t *at, bool swapped) {
    return swapped ? __builtin_bswap32(load_u32(at)) : load_u32(at);
}

/* The text of metadata in packets, as far as it goes. */
static Bytes packets_join(Arena *arena, Bytes file, bool swapped) {
    enum { CONTENT_BITS_AT = 24, PACKET_BITS_AT = 28, MAJOR_AT = 35, HEADER_BYTES = 37, HEADER_2_BYTES = 44 };
    Text text = {.arena = arena};
    while (file.size >= HEADER_BYTES && word_at(file.at, swapped) == METADATA_MAGIC) {
        size_t header = file.at[MAJOR_AT] == 2 ? HEADER_2_BYTES : HEADER_BYTES;
        size_t content = MIN(word_at(file.at + CONTENT_BITS_AT, swapped) / 8, file.size),
               size = MIN(word_at(file.at + PACKET_BITS_AT, swapped) / 8, file.size);
        if (content < header || size < content) break;
        text_add_bytes(&text, (Bytes){file.at + header, content - header});
        file = (Bytes){file.at + size, file.size - size};
    }
    return text_bytes(&text);
}

void metadata_parse(Metadata *metadata, Bytes file) {
    uint32_t first = file.size >= 4 ? load_u32(file.at) : 0;
    if (first == METADATA_MAGIC || __builtin_bswap32(first) == METADATA_MAGIC)
        file = packets_join(metadata->arena, file, first != METADATA_MAGIC);
    Text text = {.arena = metadata->arena};
    text_add_file(&text, file);
    const char *string = text_string(&text);
    metadata->version = string[strspn(string, " \t\r\n")] == '\x1e' ? 2 : 1;
    if (metadata->version == 2)
        json_metadata_parse(metadata, string);
    else
        tsdl_parse(metadata, string);
    arena_release(metadata->arena, text.at);
    if (metadata->streams.count == 0) *VEC_ADD(metadata->arena, &metadata->streams) = (StreamClass){0};
}

const char *metadata_setting(const Metadata *metadata, const char *name) {
    for (size_t i = 0; i < metadata->environment.count; i++)
        if (strcmp(metadata->environment.at[i].name, name) == 0) return metadata->environment.at[i].value;
    return "";
}

Type *type_new(Metadata *metadata, BitKind kind, size_t line) {
    Type *type = ARENA_NEW(metadata->arena, Type);
    bool in_bytes = kind == BITS_VARUINT || kind == BITS_VARINT || (kind >= BITS_STRING && kind <= BITS_BLOB);
    *type = (Type){kind, in_bytes ? 8 : 0, in_bytes ? 8 : 1, .line = line};
    return type;
}

void type_set_bits(Type *type, uint64_t bits) {
    if (bits == 0 || bits > 64)
        metadata_fail(type->line, "a number has %llu bits, and Weft reads 1 to 64", (unsigned long long)bits);
    type->bits = (uint32_t)bits;
    if (type->kind == BITS_REAL && bits != 32 && bits != 64) type->kind = BITS_UINT, type->flags |= BITS_HEX;
}

void type_align(Type *type, uint64_t align_bits) {
    if (align_bits == 0 || align_bits > UINT16_MAX + 1 || (align_bits & (align_bits - 1)))
        metadata_fail(type->line, "an alignment is %llu, and must be a power of 2 up to 65536",
                      (unsigned long long)align_bits);
    type->align_bits = MAX(type->align_bits, (uint32_t)align_bits);
}

Member *type_add_member(Metadata *metadata, Type *type, const char *name, const Type *member) {
    if (type->kind == BITS_STRUCT) type_align(type, member->align_bits);
    Member *added = VEC_ADD(metadata->arena, &type->members);
    *added = (Member){name, member};
    return added;
}

Type *type_array(Metadata *metadata, const Type *element, size_t line) {
    bool text = element->is_character && element->bits == 8 && element->align_bits == 8;
    Type *array = type_new(metadata, text ? BITS_TEXT : BITS_ARRAY, line);
    array->element = element;
    type_align(array, element->align_bits);
    return array;
}

const Type *type_expect_struct(const Type *type) {
    if (type && type->kind != BITS_STRUCT)
        metadata_fail(type->line, "a header, context or payload must be a structure");
    return type;
}
