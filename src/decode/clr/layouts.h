/* One table of layouts for every transport, after the runtime's manifest (dotnet/runtime,
 * src/coreclr/vm/ClrEtwAll.man). Only clr_events.c reads it. */
#pragma once

#include "decode/clr/events.h"

typedef enum { RUNTIME, RUNDOWN, PRIVATE, STRESS, SAMPLER, EVENT_PIPE, PROVIDER_COUNT } Provider;

enum { MOST_VERSIONS = 5 };

typedef struct {
    Provider provider;
    uint32_t id;
    const char *name;
    ClrKind kind;
    const char *layouts[MOST_VERSIONS]; /* see layout_spec_versioned() */
} ClrEventDecl;

extern const ClrEventDecl clr_decls[];
extern const size_t clr_decl_count;
