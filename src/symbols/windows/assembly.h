/* A .NET assembly's methods: their IL, and what they call. */
#pragma once

#include "symbols/windows/pe_file.h"

typedef struct Assembly Assembly;

/* Returns NULL if the image has no sound metadata. Its bytes must outlive it. */
Assembly *assembly_open(Arena *arena, const PeFile *file);

/* Returns a method's IL, or nothing. */
Bytes assembly_code(const Assembly *assembly, uint32_t method_token);

typedef struct {
    Bytes type, name; /* the former has no namespace, outer type or type arguments; both are empty if it is not known */
    uint32_t parameter_count;
    bool has_this, has_result;
} Callee;

/* For the token of a call instruction. */
Callee assembly_callee(const Assembly *assembly, uint32_t token);
