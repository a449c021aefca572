/* What the kernel and the hardware saw. */
#pragma once

#include "model/schema/common.h"

// clang-format off
#define SCHED_COLUMNS(C) \
    C(TS, ts, "When the thread got the core.") \
    C(DUR, dur, "How long it kept it.") \
    COLUMN_CPU(C) \
    COLUMN_UTID(C) \
    C(TEXT, end_state, "The state that it left in; NULL if that was not seen.")

#define THREAD_STATE_COLUMNS(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Its length.") \
    COLUMN_UTID(C) \
    C(TEXT, state, "`Running`, `R` (ready), `S` (asleep), `D` (uninterruptible) or `Standby`.") \
    COLUMN_CPU(C) \
    C(REF, waker_utid, "The thread that woke it.", TABLE_THREAD) \
    C(TEXT, wait_reason, "Why it waited.")

#define PAGE_FAULT_COLUMNS(C) \
    C(TS, ts, "When it happened.") \
    COLUMN_UTID(C) \
    COLUMN_CPU(C) \
    C(TEXT, kind, "`hard`, `demand_zero`, `soft` and so on.")

#define IO_COLUMNS(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Its length.") \
    COLUMN_UTID(C) \
    C(TEXT, kind, "`disk_read`, `disk_write`, `file_read` and so on.") \
    C(BYTES, bytes, "Bytes moved.") \
    C(TEXT, path, "The file.")

#define HW_COUNTER_COLUMNS(C) \
    C(TS, ts, "The interval's start.") \
    C(DUR, dur, "Its length.") \
    C(TEXT, scope, "What was measured.") \
    COLUMN_CPU(C) \
    C(TEXT, name, "The counter.") \
    C(REAL, value, "The amount during the interval.")
// clang-format on
