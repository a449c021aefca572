/* The numbers by which TraceLogging, schema records and manifests all name the type of a field. */
#pragma once

#include "model/layout.h"

enum { IN_UTF16 = 1, IN_ANSI = 2, IN_BINARY = 14, IN_STRUCT = 24, IN_COUNTED_BINARY = 25 };

/* Adds a field of that type, and returns its index. Binary and strings have the length of `sized`, an array, if that is
 * not NULL. A type that is not known is FIELD_OPAQUE. */
uint32_t in_type_add(LayoutBuilder *builder, unsigned in_type, unsigned pointer_size, const Field *sized);

/* From a manifest's name, such as `win:UInt32`. 0 if it is not known. */
unsigned in_type_named(const char *name);
