/* Builds the tree of types, for both parsers of metadata. */
#include <stdarg.h>
#include <stdio.h>

#include "import/ctf/metadata.h"

void metadata_fail(size_t line, const char *format, ...) {
    char message[512];
    int size = snprintf(message, sizeof message, "line %zu: ", line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + size, sizeof message - (size_t)size, format, arguments);
    va_end(arguments);
    guard_raise(STATUS_INPUT, message);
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
