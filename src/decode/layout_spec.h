/* Layouts that a reader has to bring itself, written as text:
 *
 *     u32 Count, str Name, u64 Times[Count], {ptr Start, u64 Size} Ranges[Count]
 *
 * Types: u8 to u64, i8 to i64, f32, f64; ptr and size (as wide as a pointer); id (64 bits, shown as an address); bool
 * (4 bytes); byte, guid, filetime; str (UTF-16) and sz (8-bit), both ending in zero. An array's length is a number, or
 * the name of a field before it. */
#pragma once

#include "model/layout.h"

/* Appends the fields. The text is ours, so a mistake in it is an assertion. */
void layout_spec_add(LayoutBuilder *builder, Strings *strings, const char *spec, unsigned pointer_size);
