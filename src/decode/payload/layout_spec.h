/* Layouts that a reader has to bring itself, written as text:
 *
 *     u32 Count, str Name, u64 Times[Count], {ptr Start, u64 Size} Ranges[Count]
 *
 * Types: u8 to u64, i8 to i64, f32, f64; ptr and size (as wide as a pointer); id and hex (64 and 32 bits, shown in
 * hexadecimal); bool (4 bytes); byte, char, wchar, guid, filetime, ipv4, ipv6, port; user (a kernel's TOKEN_USER); str
 * (UTF-16) and sz (8-bit), both ending in zero. An array's length is a number, the name of a field before it, or
 * nothing for the rest of the payload. */
#pragma once

#include "model/events.h"

/* Appends the fields. The text is ours, so a mistake in it is an assertion. */
void layout_spec_add(LayoutBuilder *builder, Strings *strings, const char *spec, unsigned pointer_size);

/* From a text for each version, to events_add_layout(). A leading `+` appends to the version before. NULL stands for
 * the one before, as does a version past the last; with none before, the result is NONE. */
uint32_t layout_spec_versioned(Trace *trace, Arena *scratch, const char *const *specs, size_t count, uint32_t version,
                               unsigned pointer_size);
