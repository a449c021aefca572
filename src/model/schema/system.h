/* What the kernel and the hardware saw. */
#pragma once

#include "model/schema/common.h"

typedef enum {
    STATE_RUNNING,
    STATE_READY,
    STATE_STANDBY, /* chosen to run next on some core */
    STATE_ASLEEP,
    STATE_BLOCKED, /* asleep, and cannot be interrupted */
    STATE_STOPPED,
    STATE_EXITED,
} SchedState;
#define STATE_LABELS LABELS("Running", "R", "Standby", "S", "D", "T", "X")

typedef enum {
    COUNTED_THREAD,
    COUNTED_CPU,
    COUNTED_CORE,
    COUNTED_DIE,
    COUNTED_SOCKET,
    COUNTED_NODE,
    COUNTED_MACHINE
} Counted;
#define COUNTED_LABELS LABELS("thread", "cpu", "core", "die", "socket", "node", "machine")

#define COLUMN_INTERVAL(C) C(TS, ts, "The interval's start.") C(DUR, dur, "Its length; the last is short.")

// clang-format off
#define SCHED_COLUMNS(C) \
    C(TS, ts, "When the thread got the core.") \
    C(DUR, dur, "How long it kept it; NULL where the chain of switches is broken.") \
    COLUMN_CPU(C) \
    COLUMN_UTID(C) \
    C(ENUM, end_state, "The state that it left in, `X` if it exited; NULL if that was not seen.", .labels = STATE_LABELS) \
    C(BOOL, migrated, "1 if the thread last ran on another core.") \
    C(BOOL, contradicted, "1 if the thread was seen on another core meanwhile, so that switches are missing. " \
      "`thread_state` and `core_interval` give such a stay to no thread.")

/* `home_cpu` is where it next ran, or else last ran. */
#define THREAD_STATE_COLUMNS(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Its length; NULL if its end was lost.") \
    COLUMN_UTID(C) \
    C(ENUM, state, "`Running`, `R` (ready), `Standby`, `S` (asleep), `D` (uninterruptible) or `T` (stopped).", \
      .labels = STATE_LABELS) \
    C(U16, cpu, "The core, while it is running.") \
    C(REF, waker_utid, "The thread that made it ready.", TABLE_THREAD) \
    C(TEXT, wait_reason, "Why it waited.") \
    C(U16, home_cpu, NULL)

#define PAGE_FAULT_COLUMNS(C) \
    C(TS, ts, "When it happened.") \
    C(DUR, dur, "How long a hard one kept the thread waiting.") \
    COLUMN_UTID(C) \
    COLUMN_CPU(C) \
    C(TEXT, kind, "`hard`, `soft`, `demand_zero`, `copy_on_write`, `guard_page` or `access_violation`; from LTTng and perf, " \
      "which mostly do not know, `user` or `kernel`.") \
    C(ADDRESS, address, "The address that was touched.") \
    C(BYTES, bytes, "What a hard one read.") \
    C(TEXT, path, "The file that it read.") \
    COLUMN_STACK(C)

#define IO_COLUMNS(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Its length; NULL if its end is not in the trace.") \
    C(REF, utid, "The thread that asked for it.", TABLE_THREAD) \
    C(TEXT, kind, "`disk_read`, `disk_write`, `disk_flush`, `file_read`, `file_create` and so on.") \
    C(BYTES, bytes, "Bytes moved.") \
    C(TEXT, path, "The file.") \
    C(U32, device, "The number of the disk.") \
    COLUMN_STACK(C)

#define HW_COUNTER_COLUMNS(C) \
    C(TS, ts, "The interval's start.") \
    C(DUR, dur, "Its length.") \
    C(ENUM, scope, "What was measured: `thread`, `cpu`, `core`, `die`, `socket`, `node` or `machine`. A log can have " \
      "a counter at several scopes, so never add two.", .labels = COUNTED_LABELS) \
    C(TEXT, place, "Which core, die, socket or node, as the log names it.") \
    COLUMN_CPU(C) \
    C(REF, utid, "The thread, where the count is its own.", TABLE_THREAD) \
    C(TEXT, name, "The counter.") \
    C(REAL, value, "The amount during the interval.") \
    C(TEXT, unit, "Its unit, if it is not single events.") \
    C(BOOL, additive, "1 for an amount; 0 for a ratio or a level, which can only be averaged.") \
    C(SHARE, coverage, "The share of the interval in which it had the hardware. `value` is already scaled up.") \
    COLUMN_SOURCE(C)

#define CORE_INTERVAL_COLUMNS(C) \
    COLUMN_INTERVAL(C) \
    COLUMN_CPU(C) \
    C(REF, utid, "The thread; NULL for time that cannot be known.", TABLE_THREAD) \
    C(DUR, running_dur, "Its time on the core. On each core these add up to `dur`.") \
    C(DUR, ready_dur, "Its time ready to run, booked on the core where it next ran, or else last ran.") \
    C(DUR, standby_dur, "The same for standby.") \
    C(DUR, wait_dur, "The same for waiting.") \
    C(COUNT, switches, "How often it got the core.") \
    C(COUNT, migrations, "How often it came from another.") \
    C(COUNT, page_faults, "Its page faults of all kinds.") \
    C(COUNT, hard_faults, "Those of them that went to disk.") \
    C(REF, source_id, "The recording, which tells the cores of several machines apart.", TABLE_SOURCE)

#define CORE_COUNTER_COLUMNS(C) \
    COLUMN_INTERVAL(C) \
    COLUMN_CPU(C) \
    C(REF, utid, "The thread; NULL for what cannot be given to one.", TABLE_THREAD) \
    C(ENUM, scope, "The scope at which it was measured. Only `cpu` is shared out.", .labels = COUNTED_LABELS) \
    C(TEXT, place, "Which core, die, socket or node.") \
    C(TEXT, name, "The counter.") \
    C(REAL, value, "Its amount, scaled up from the time observed to the whole interval; for a level, its mean.") \
    C(TEXT, unit, "Its unit, if it is not single events.") \
    C(SHARE, coverage, "The share of the interval in which the counter was observed.") \
    C(BOOL, exact, "0 if it is an estimate: shared among several threads by their time on the core.")
// clang-format on
