/* What the probes of a system recording poll: processes, memory, and Android's frames. */
#include <stdio.h>

#include "base/lines.h"
#include "import/perfetto/reader.h"
#include "model/modules.h"
#include "model/threads.h"

static void process_take(Reader *reader, Bytes message) {
    enum { PID = 1, PARENT, WORD };
    Trace *trace = reader->trace;
    ProtoField fields[WORD];
    proto_pick(message, fields, COUNT_OF(fields));
    int32_t pid = (int32_t)fields[PID].value, parent = (int32_t)fields[PARENT].value;
    uint32_t upid = process_unseen(trace, reader->pass->source, pid),
             parent_upid = parent > 0 ? process_unseen(trace, reader->pass->source, parent) : NONE;
    kernel_task(reader->kernel, pid)->pid = pid;
    trace->process.parent_upid[upid] = parent_upid;
    Text *line = &reader->name;
    line->size = 0;
    PROTO_EACH(field, message) {
        if (field.number != WORD) continue;
        if (line->size == 0 && field.bytes.size > 0) {
            Str first = strings_add(&trace->strings, field.bytes.at[0] == '/'
                                                         ? word_take(&(Bytes){field.bytes.at, field.bytes.size})
                                                         : field.bytes);
            trace->process.name[upid] = field.bytes.at[0] == '/' ? path_file_name(trace, first) : first;
        }
        if (line->size > 0) text_add_char(line, ' ');
        text_add_bytes(line, field.bytes);
    }
    if (line->size > 0) trace->process.cmdline[upid] = strings_add(&trace->strings, bytes_trim(text_bytes(line)));
}

void process_tree_take(Reader *reader, Bytes tree) {
    enum { PROCESS = 1, THREAD, TID = 1, NAME, PID };
    PROTO_EACH(field, tree) {
        ProtoField fields[PID + 1];
        if (field.number == PROCESS) process_take(reader, field.bytes);
        if (field.number != THREAD) continue;
        proto_pick(field.bytes, fields, COUNT_OF(fields));
        if ((int32_t)fields[PID].value > 0)
            kernel_task(reader->kernel, (int32_t)fields[TID].value)->pid = (int32_t)fields[PID].value;
        kernel_name_task(reader->kernel, (int32_t)fields[TID].value, fields[NAME].bytes);
    }
}

void system_info_take(Reader *reader, Bytes info) {
    enum { NAMES = 1, ANDROID_BUILD, CPU_COUNT = 8, OS = 1, MACHINE = 4 };
    SourceTable *sources = &reader->trace->source;
    Strings *strings = &reader->trace->strings;
    uint32_t source = reader->pass->source;
    ProtoField fields[CPU_COUNT + 1], names[MACHINE + 1];
    proto_pick(info, fields, COUNT_OF(fields));
    proto_pick(fields[NAMES].bytes, names, COUNT_OF(names));
    if (names[OS].number)
        sources->os[source] =
            strings_add(strings, fields[ANDROID_BUILD].number ? bytes_of("Android") : names[OS].bytes);
    if (names[MACHINE].number) source_set_arch(reader->trace, source, strings_add(strings, names[MACHINE].bytes));
    if (fields[ANDROID_BUILD].number) sources->description[source] = strings_add(strings, fields[ANDROID_BUILD].bytes);
    if (fields[CPU_COUNT].value - 1 < LIMIT_CORES)
        sources->cpu_count[source] = MAX(sources->cpu_count[source], (int64_t)fields[CPU_COUNT].value);
}

static void reading_add(Reader *reader, int64_t ts, int32_t pid, const char *name, double value) {
    kernel_add(reader->kernel, (KernelEvent){ts, NO_TID, pid, KERNEL_READING, .cpu = NULL_U16,
                                             trace_intern(reader->trace, name), .value = value});
}

void process_stats_take(Reader *reader, Bytes stats, int64_t ts) {
    enum { PROCESS = 1, PID = 1, OOM_SCORE = 10 };
    static const char *const names[] = {
        [2] = "Virtual memory (bytes)", "Resident memory (bytes)",        "Resident anonymous memory (bytes)",
        "Resident file memory (bytes)", "Resident shared memory (bytes)", "Swapped memory (bytes)",
        "Locked memory (bytes)",        "Peak resident memory (bytes)",   "OOM score adjustment"};
    PROTO_EACH(process, stats) {
        ProtoField fields[COUNT_OF(names)];
        proto_pick(process.number == PROCESS ? process.bytes : (Bytes){0}, fields, COUNT_OF(fields));
        for (size_t i = PID + 1; i < COUNT_OF(names); i++)
            if (fields[i].number)
                reading_add(reader, ts, (int32_t)fields[PID].value, names[i],
                            (double)(int64_t)fields[i].value * (i == OOM_SCORE ? 1 : 1024));
    }
}

void system_stats_take(Reader *reader, Bytes stats, int64_t ts) {
    enum { MEMORY = 1, FREQUENCY = 11, KEY = 1, KB };
    static const char *const names[] = {NULL,
                                        "MemTotal",
                                        "MemFree",
                                        "MemAvailable",
                                        "Buffers",
                                        "Cached",
                                        "SwapCached",
                                        "Active",
                                        "Inactive",
                                        "Active(anon)",
                                        "Inactive(anon)",
                                        "Active(file)",
                                        "Inactive(file)",
                                        "Unevictable",
                                        "Mlocked",
                                        "SwapTotal",
                                        "SwapFree",
                                        "Dirty",
                                        "Writeback",
                                        "AnonPages",
                                        "Mapped",
                                        "Shmem",
                                        "Slab",
                                        "SReclaimable",
                                        "SUnreclaim",
                                        "KernelStack",
                                        "PageTables",
                                        "CommitLimit",
                                        "Committed_AS",
                                        "VmallocTotal",
                                        "VmallocUsed",
                                        "VmallocChunk",
                                        "CmaTotal",
                                        "CmaFree"};
    PROTO_EACH(field, stats) {
        ProtoField fields[KB + 1];
        char name[40];
        proto_pick(field.number == MEMORY ? field.bytes : (Bytes){0}, fields, COUNT_OF(fields));
        if (fields[KEY].value - 1 >= COUNT_OF(names) - 1) continue;
        snprintf(name, sizeof name, "%s (bytes)", names[fields[KEY].value]);
        reading_add(reader, ts, 0, name, (double)fields[KB].value * 1024);
    }
    ProtoRepeated frequencies = proto_repeated(stats, FREQUENCY, WIRE_VARINT);
    for (uint64_t khz, cpu = 0; proto_repeated_next(&frequencies, &khz); cpu++)
        if (khz > 0) kernel_add_frequency(reader->kernel, ts, (int64_t)cpu, (int64_t)khz);
}

/* SurfaceFlinger tells when each frame began and ended, its own and each application's. It also tells when they were
 * meant to, which is not kept. */
void frame_event_take(Reader *reader, Bytes event, int64_t ts) {
    enum { OF_DISPLAY = 2, OF_SURFACE = 4, END };
    enum { COOKIE = 1, NUMBER, DISPLAY_PID, SURFACE_PID };
    PROTO_EACH(field, event) {
        ProtoField fields[SURFACE_PID + 1];
        if (field.number != OF_DISPLAY && field.number != OF_SURFACE && field.number != END) continue;
        proto_pick(field.bytes, fields, COUNT_OF(fields));
        uint32_t *index = map_at(&reader->frame_indexes, 0, fields[COOKIE].value);
        if (field.number != END) {
            int32_t pid = (int32_t)fields[field.number == OF_DISPLAY ? DISPLAY_PID : SURFACE_PID].value;
            *index = (uint32_t)reader->frames.count;
            *VEC_ADD(reader->pass->arena, &reader->frames) =
                (Frame){ts,
                        0,
                        (int64_t)(fields[NUMBER].value & INT64_MAX),
                        FRAME_GRAPHIC,
                        process_unseen(reader->trace, reader->pass->source, pid),
                        NONE,
                        NONE};
        } else if (*index != NONE) {
            Frame frame = reader->frames.at[*index];
            frame.dur = MAX(ts - frame.ts, 0);
            *index = NONE;
            reader->seen = span_join(reader->seen, (Span){frame.ts, frame.ts + frame.dur});
            process_seen(reader->trace, frame.upid, frame.ts, frame.ts + frame.dur);
            if (reader->pass->parts & PART_SLICES) frames_add(reader->trace, frame);
        }
    }
}
