/* The .NET runtime's own events, which do not describe themselves in any transport. */
#pragma once

#include "model/events.h"

/* The events that an analysis reads. Several ids can share one. */
typedef enum {
    CLR_OTHER,
    CLR_GC_TRIGGERED,
    CLR_GC_START,
    CLR_GC_END,
    CLR_SUSPEND_BEGIN,
    CLR_SUSPEND_END,
    CLR_RESTART_BEGIN,
    CLR_RESTART_END,
    CLR_HEAP_STATS,
    CLR_HEAP_HISTORY,
    CLR_GLOBAL_HISTORY,
    CLR_GENERATION_RANGE,
    CLR_ALLOCATION_TICK,
    CLR_ALLOCATION_SAMPLED,
    CLR_OBJECT_SAMPLED,
    CLR_BULK_TYPE,
    CLR_BULK_NODE,
    CLR_BULK_EDGE,
    CLR_BULK_ROOT,
    CLR_BULK_DEPENDENT, /* entries of conditional weak tables */
    CLR_BULK_STATIC,
    CLR_JIT_START,
    CLR_METHOD_LOAD,
    CLR_METHOD_PRESENT, /* in a rundown at the start */
    CLR_METHOD_PAST,    /* unloaded, or in a rundown at the end */
    CLR_METHOD_ENTRY,   /* precompiled, and about to be used */
    CLR_IL_MAP,         /* of the method that was just announced */
    CLR_IL_MAP_AHEAD,   /* of the one that is announced next */
    CLR_MODULE_LOAD,
    CLR_MODULE_PRESENT,
    CLR_RUNTIME_INFO,
    CLR_PROCESS_INFO,
    CLR_THREAD_CREATED,
    CLR_THROW,
    CLR_THROW_END,
    CLR_FILTER_START,
    CLR_FINALLY_START,
    CLR_CATCH_START,
    CLR_FILTER_END,
    CLR_FINALLY_END,
    CLR_CATCH_END,
    CLR_CONTENTION_START,
    CLR_CONTENTION_END,
    CLR_POOL_WORKER,
    CLR_FINALIZER_WORK,
    CLR_BACKGROUND_JIT,
    CLR_POOL_ADJUSTMENT,
    CLR_SAMPLE,
    /* Not events, but the elements of their arrays. */
    CLR_GENERATION_ITEM,
    CLR_TYPE_ITEM,
    CLR_NODE_ITEM,
    CLR_EDGE_ITEM,
    CLR_ROOT_ITEM,
    CLR_DEPENDENT_ITEM,
    CLR_STATIC_ITEM,
    CLR_KIND_COUNT,
} ClrKind;

/* If the type's provider (by name or GUID) is one of the runtime's, completes both; and if its id and version are
 * known, fills in its name and layout. A version newer than the table is read as the newest one known. */
void clr_describe(Trace *trace, Arena *scratch, unsigned pointer_size, EventTypeKey *type);

/* The runtime's own layout for a type that has only names, or NONE. */
uint32_t clr_layout_named(Trace *trace, Arena *scratch, unsigned pointer_size, const EventTypeKey *type);

/* Whether a provider is the runtime's own, as opposed to an EventSource. */
bool clr_is_provider(const char *provider);

/* Goes by the provider's and the event's name, which all transports have. */
ClrKind clr_kind(const Trace *trace, uint32_t type);
