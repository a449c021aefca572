/* The table behind kernel_events.h. */
#pragma once

#include "import/etl/kernel_events.h"

enum { KERNEL_MOST_VERSIONS = 6 };

typedef struct {
    uint16_t hook;
    const char *name;
    KernelKind kind;
    const char *label;
    const char *layouts[KERNEL_MOST_VERSIONS]; /* see layout_spec_versioned() */
} KernelDecl;

typedef struct {
    const char *guid, *provider;
    uint32_t id; /* a classic record's opcode, or an event's id */
    const char *name, *layout;
} BuiltinDecl;

extern const KernelDecl kernel_decls[];
extern const BuiltinDecl builtin_decls[];
extern const size_t kernel_decl_count, builtin_decl_count;
