/* Inputs, their health, who was running, and raw events. */
#pragma once

#include "model/schema/common.h"

typedef enum { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_LOSS } Severity;
typedef enum { ALIGNED_BY_CLOCK, ALIGNED_BY_WALL, ALIGNED_BY_NOTHING } Alignment;
#define SEVERITY_LABELS "info", "warning", "loss"

// clang-format off
#define SOURCE_COLUMNS(C) \
    COLUMN_ID(C) \
    C(TEXT, path, "The path as given; `ARCHIVE!MEMBER` inside an archive.") \
    C(TEXT, format, "The input format, as `--input-format` names it.") \
    C(INT, format_version, "The version of that format. EventPipe 5 says 4 in its header, and is known by its tags.") \
    C(BYTES, size, "Bytes, unpacked.") \
    C(TEXT, os, "The traced machine's operating system.") \
    C(TEXT, arch, "The traced machine's architecture: `x64`, `x86`, `arm64`, or another as the trace spells it.") \
    C(INT, pointer_size, "Bytes in a pointer.") \
    C(INT, cpu_count, "Logical cores.") \
    C(TS, start_ts, "When recording began.") \
    C(TS, end_ts, "The time of its last record.") \
    C(INT, wall_start_ts, "Wall-clock time at `start_ts`, in nanoseconds since 1970 UTC.") \
    C(TEXT, clock, "The kind of clock that stamped it.") \
    C(DUR, clock_offset, "What was added to its times to put them on the first source's clock.") \
    C(ENUM, alignment, "How that was found: `clock` if the two share one, `wall` by their wall times, or `none` if nothing " \
      "links them. NULL for the first recording.", .labels = LABELS("clock", "wall", "none")) \
    C(COUNT, event_count, "Events in it.") \
    C(DUR, utc_offset, "The traced machine's local time less UTC.") \
    C(REF, recording_id, "The first of the sources that were recorded together, and share their processes.", TABLE_SOURCE) \
    C(TEXT, description, "What the recording says of itself.") \
    C(COUNT, weight_scale, "What the weights of its samples of kind `count` were multiplied by to make them whole. " \
      "NULL if they had no fractions.")

#define TRACE_BOUNDS_COLUMNS(C) \
    C(TS, start_ts, "The start of the earliest source.") \
    C(TS, end_ts, "The end of the latest.")

#define HEALTH_COLUMNS(C) \
    COLUMN_SOURCE(C) \
    C(TEXT, name, "The kind of loss or repair.") \
    C(ENUM, severity, "Whether data is missing (`loss`), was repaired (`warning`) or was just not needed (`info`).", \
      .labels = LABELS(SEVERITY_LABELS)) \
    C(COUNT, count, "How many times.") \
    C(TEXT, message, "What happened, and what to do about it.")

#define LOSS_COLUMNS(C) \
    C(TS, ts, "The last sign of the writer before the gap.") \
    C(DUR, dur, "Until the first sign after it.") \
    COLUMN_SOURCE(C) \
    C(REF, utid, "The thread that was writing.", TABLE_THREAD) \
    COLUMN_CPU(C) \
    C(COUNT, count, "Events lost, if that is known.") \
    C(COUNT, buffers, "Whole buffers lost, whose events are not in `count`.")

#define PROCESS_COLUMNS(C) \
    C(ID, upid, "Our id, which stays distinct when a pid is reused.") \
    COLUMN_SOURCE(C) \
    C(INT, pid, "The operating system's id.") \
    C(TEXT, name, "The program; under the `dotnet` host, the application.") \
    C(TEXT, cmdline, "The command line.") \
    C(TS, start_ts, "When it started, if that was seen.") \
    C(TS, end_ts, "When it ended, if that was seen.") \
    C(TS, first_ts, "Its first sign in the trace.") \
    C(TS, last_ts, "Its last sign in the trace.") \
    C(TEXT, runtime, "Its managed runtime and version.") \
    C(REF, parent_upid, "The process that started it.", TABLE_PROCESS)

#define THREAD_COLUMNS(C) \
    C(ID, utid, "Our id, which stays distinct when a tid is reused.") \
    C(INT, tid, "The operating system's id.") \
    COLUMN_UPID(C) \
    C(TEXT, name, "The name that the program gave it.") \
    C(TEXT, role, "What it is known to do: `main`, `finalizer`, `gc`, `jit` or `pool`.") \
    C(TS, start_ts, "When it started, if that was seen.") \
    C(TS, end_ts, "When it ended, if that was seen.") \
    C(TS, first_ts, "Its first sign in the trace.") \
    C(TS, last_ts, "Its last sign in the trace.") \
    C(DUR, sampled_dur, "Its CPU time as samples estimate it: their number times their period.")

#define MODULE_COLUMNS(C) \
    COLUMN_UPID(C) \
    C(TEXT, name, "The file's name.") \
    C(TEXT, path, "Its path on the traced machine.") \
    C(ADDRESS, base, "Where it is mapped.") \
    C(BYTES, size, "The size of the mapping.") \
    C(TS, ts, "When it was loaded, if that was seen.") \
    C(TEXT, build_id, "Its ELF build id, in hexadecimal.")

#define EVENT_TYPE_COLUMNS(C) \
    COLUMN_ID(C) \
    COLUMN_SOURCE(C) \
    C(TEXT, provider, "Who defines it.") \
    C(TEXT, provider_guid, "The provider's GUID, in lower case.") \
    C(TEXT, name, "The event's name.") \
    C(U32, event_id, "Its number within the provider.") \
    C(U32, version, "The version of its layout.") \
    C(U32, opcode, "1 starts an activity and 2 stops one.") \
    C(U32, level, "From 1, critical, to 5, verbose.") \
    C(ADDRESS, keywords, "Its keyword bits.") \
    C(COUNT, count, "Events of this type.") \
    C(U32, layout, NULL) \
    C(U32, bit_layout, NULL)

/* `payload` is made by payload_ref(). */
#define EVENT_COLUMNS(C) \
    COLUMN_ID(C) \
    C(VIA, source_id, "The input that it came from.", .via = "type_id") \
    C(TS, ts, "When it happened.") \
    C(VIA, provider, "Who defines it.", .via = "type_id") \
    C(VIA, provider_guid, "The provider's GUID, in lower case.", .via = "type_id") \
    C(VIA, name, "The event's name.", .via = "type_id") \
    C(VIA, event_id, "Its number within the provider.", .via = "type_id") \
    C(VIA, version, "The version of its layout.", .via = "type_id") \
    C(VIA, opcode, "1 starts an activity and 2 stops one.", .via = "type_id") \
    COLUMN_UTID(C) \
    COLUMN_CPU(C) \
    COLUMN_STACK(C) \
    C(VIA, activity_id, "The activity that it is part of.", .via = "context") \
    C(VIA, related_activity_id, "The activity that started that one.", .via = "context") \
    C(VIA, labels, "Other labels, such as a trace id, as a JSON object.", .via = "context") \
    C(REF, type_id, "Its type.", TABLE_EVENT_TYPE) \
    C(REF, context, NULL, TABLE_EVENT_CONTEXT) \
    C(INT, payload, NULL)

#define EVENT_CONTEXT_COLUMNS(C) \
    C(TEXT, activity_id, NULL) \
    C(TEXT, related_activity_id, NULL) \
    C(TEXT, labels, NULL)

/* A time from which some of a thread's events may be missing. */
#define GAP_COLUMNS(C) \
    C(TS, ts, NULL) \
    C(REF, utid, NULL, TABLE_THREAD)

/* The options of `command_name` are the rows of `finding_option` from `first_option` up to `end_option`. */
#define FINDING_COLUMNS(C) \
    C(INT, rank, "From 1, by the time at stake.") \
    C(TEXT, rule, "The rule that made it.") \
    C(ENUM, severity, "`warning` for a problem; `info` for where a healthy program spends its time.", \
      .labels = LABELS(SEVERITY_LABELS)) \
    COLUMN_UPID(C) \
    C(DUR, stake_dur, "The time at stake.") \
    C(SHARE, share, "That time as a share of the process's run. Threads add up, so it can pass 1.") \
    C(TS, focus_ts, "The start of its worst instance.") \
    C(DUR, focus_dur, "The length of that instance.") \
    C(TEXT, message, "What was found, with its figures.") \
    C(TEXT, command, "The command that digs further; `TRACE` stands for the inputs.") \
    C(TEXT, command_name, NULL) \
    C(U32, first_option, NULL) \
    C(U32, end_option, NULL)

/* An option of the command that digs further into a finding. `value` is NULL for a switch. */
#define FINDING_OPTION_COLUMNS(C) \
    C(TEXT, name, NULL) \
    C(TEXT, value, NULL)
// clang-format on
