/* What the .NET runtime did. */
#pragma once

#include "model/schema/common.h"

typedef enum { GC_BLOCKING, GC_BACKGROUND, GC_FOREGROUND } GcKind;
typedef enum { HANDLER_FILTER, HANDLER_FINALLY, HANDLER_CATCH } HandlerKind;
typedef enum { ALLOCATION_TICK, ALLOCATION_SAMPLED, ALLOCATION_OBJECT, ALLOCATION_KIND_COUNT } AllocationKind;
typedef enum { HEAP_SMALL, HEAP_LARGE, HEAP_PINNED, HEAP_COUNT } HeapKind;

/* Generations 0 to 2, the large object heap and the pinned object heap. */
enum { GENERATION_COUNT = 5 };

// clang-format off
#define GC_COLUMNS(C) \
    COLUMN_ID(C) \
    COLUMN_UPID(C) \
    C(INT, number, "The runtime's number for it, from 1.") \
    C(TS, ts, "When collecting began, which is after the program was stopped.") \
    C(DUR, dur, "How long collecting took. A background collection spends most of this beside the program.") \
    C(REF, utid, "The thread that finished it.", TABLE_THREAD) \
    C(U8, generation, "The oldest generation collected.") \
    C(TEXT, reason, "What set it off: `AllocSmall`, `AllocLarge`, `Induced` and so on.") \
    C(ENUM, kind, "A foreground collection is a blocking one during a background one.", \
      .labels = LABELS("blocking", "background", "foreground")) \
    C(TS, pause_ts, "When it first stopped the program.") \
    C(DUR, suspend_dur, "The part of the pause spent stopping threads.") \
    C(DUR, restart_dur, "The part of the pause spent restarting them.") \
    C(DUR, pause_dur, "All the time for which it stopped the program.") \
    C(BYTES, size_before, "The heap's size before.") \
    C(BYTES, size_after, "The heap's size after.") \
    C(BYTES, promoted_bytes, "What survived it.") \
    C(U32, heap_count, "Heaps: more than 1 is server GC.") \
    C(BOOL, compacted, "1 if it moved objects.") \
    C(BOOL, complete, "1 if it was seen from start to end.")

#define GC_GENERATION_COLUMNS(C) \
    C(REF, gc_id, "The collection.", TABLE_GC) \
    C(U8, generation, "0 to 2; 3 is the large object heap and 4 the pinned object heap.") \
    C(BYTES, size_before, "Its size before.") \
    C(BYTES, size_after, "Its size after.") \
    C(BYTES, promoted_bytes, "What survived in it.") \
    C(BYTES, reserved_before, "Its reserved address space before.") \
    C(BYTES, reserved_after, "Its reserved address space after.")

#define GC_PAUSE_COLUMNS(C) \
    C(TS, ts, "When the runtime began to stop threads.") \
    C(DUR, dur, "Until they were all restarted, or the next collection took over the stop.") \
    C(REF, gc_id, "The collection that it served; NULL if that is not in the trace.", TABLE_GC) \
    COLUMN_UPID(C) \
    C(REF, utid, "The thread that stopped the others.", TABLE_THREAD) \
    C(DUR, suspend_dur, "The part spent stopping threads.") \
    C(DUR, restart_dur, "The part spent restarting them.")

#define JIT_COLUMNS(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Elapsed time; NULL if the start was not recorded.") \
    C(DUR, self_dur, "The same without compilations nested in it.") \
    COLUMN_UTID(C) \
    C(TEXT, method, "`Namespace.Type.Method(args)`.") \
    C(TEXT, module, "The file that holds the method.") \
    C(TEXT, tier, "`QuickJitted`, `OptimizedTier1` and so on.") \
    C(BOOL, background, "1 if it was recompiled on the side, with no caller waiting.") \
    C(BYTES, il_size, "Bytes of IL.") \
    C(BYTES, native_size, "Bytes of machine code.")

#define EXCEPTION_COLUMNS(C) \
    COLUMN_ID(C) \
    C(TS, ts, "When it was thrown.") \
    C(DUR, dur, "Until its last handler ended.") \
    C(DUR, dispatch_dur, "Until its first catch block began: the cost of the throw.") \
    COLUMN_UTID(C) \
    C(TEXT, type, "Its type.") \
    C(TEXT, message, "Its message.") \
    C(BOOL, caught, "1 if a catch block ran; NULL if the runtime does not record them, or they may be lost.") \
    COLUMN_STACK(C)

#define EXCEPTION_HANDLER_COLUMNS(C) \
    C(REF, exception_id, "The throw; NULL if that is not in the trace.", TABLE_EXCEPTION) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Until it ended, or was left by a throw.") \
    C(ENUM, kind, "The kind of block.", .labels = LABELS("filter", "finally", "catch")) \
    C(TEXT, method, "The method that holds it.")

#define ALLOCATION_COLUMNS(C) \
    C(TS, ts, "When it was noted.") \
    COLUMN_UTID(C) \
    C(ENUM, kind, "How it was noted. Each kind covers all allocation, so never add two kinds.", \
      .labels = LABELS("tick", "sampled", "object")) \
    C(TEXT, type, "The type of the object that was noted.") \
    C(BYTES, bytes, "The allocation that this row stands for.") \
    C(BYTES, object_size, "The size of the one object.") \
    C(ENUM, heap, "Which heap it went to.", .labels = LABELS("small", "large", "pinned")) \
    COLUMN_STACK(C)

#define CONTENTION_COLUMNS(C) \
    C(TS, ts, "When the wait began.") \
    C(DUR, dur, "Its length; NULL if its end is not in the trace.") \
    COLUMN_UTID(C) \
    C(ADDRESS, lock, "The lock's address.") \
    C(REF, owner_utid, "The thread that held the lock.", TABLE_THREAD) \
    COLUMN_STACK(C)

/* `outer` is the hold of the same lock that this one lies in. */
#define LOCK_HOLD_COLUMNS(C) \
    C(TS, ts, "When the lock was acquired.") \
    C(DUR, dur, "Until it was released; NULL if that is not in the trace.") \
    COLUMN_UTID(C) \
    C(ADDRESS, lock, "The lock's address.") \
    C(REF, outer, NULL, TABLE_LOCK_HOLD)

#define THREAD_POOL_COLUMNS(C) \
    C(TS, ts, "When it was decided.") \
    COLUMN_UPID(C) \
    C(COUNT, workers, "The new number of worker threads.") \
    C(TEXT, reason, "Why: `Starvation`, `CooperativeBlocking`, `ClimbingMove` and so on.")
// clang-format on
