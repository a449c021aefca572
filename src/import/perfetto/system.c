/* What the probes of a system recording poll: processes, memory, and Android's frames. */
#include "base/lines.h"
#include "import/perfetto/reader.h"
#include "model/modules.h"
#include "model/threads.h"

/* The name of a kernel's worker ends in the queue that it served last, as in `kworker/0:2-events`. */
static Bytes without_queue(Bytes name) {
    return bytes_start_with(name, bytes_of("kworker/")) ? bytes_split(&name, '-') : name;
}

/* A program that rewrites its command line may leave it as one word with spaces. */
static void process_take(Reader *reader, Bytes message, int64_t ts) {
    enum { PID = 1, PARENT, WORD, WORD_IS_THREAD_NAME = 9 };
    Trace *trace = reader->trace;
    ProtoField fields[WORD_IS_THREAD_NAME + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    Text *line = &reader->name;
    Bytes first = {0};
    line->size = 0;
    PROTO_EACH(field, message) {
        if (field.number != WORD) continue;
        if (line->size > 0) text_add_char(line, ' ');
        if (line->size == 0) first = without_queue(field.bytes);
        text_add_bytes(line, without_queue(field.bytes));
    }
    int32_t pid = (int32_t)fields[PID].value;
    bool is_thread_name = fields[WORD_IS_THREAD_NAME].value;
    if (!is_thread_name && first.size == line->size) first = word_take(&first);
    kernel_describe_process(reader->kernel, ts, pid, (int32_t)fields[PARENT].value, program_name(trace, first),
                            line->size ? strings_add(&trace->strings, bytes_trim(text_bytes(line))) : STR_NULL);
    kernel_see_task(reader->kernel, ts, pid, pid, is_thread_name ? first : (Bytes){0}, SEEN_LISTED);
}

static void process_tree_take(Reader *reader, Bytes tree, int64_t ts) {
    enum { PROCESS = 1, THREAD, TID = 1, NAME, PID };
    PROTO_EACH(field, tree) {
        ProtoField fields[PID + 1];
        if (field.number == PROCESS) process_take(reader, field.bytes, ts);
        if (field.number != THREAD) continue;
        proto_pick(field.bytes, fields, COUNT_OF(fields));
        kernel_see_task(reader->kernel, ts, (int32_t)fields[TID].value, (int32_t)fields[PID].value,
                        without_queue(fields[NAME].bytes), SEEN_LISTED);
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

static void process_stats_take(Reader *reader, Bytes stats, int64_t ts) {
    enum { PROCESS = 1, PID = 1, OOM_SCORE = 10 };
    static const char *const names[] = {[2] = "Virtual memory (bytes)",
                                        "Resident memory (bytes)",
                                        "Resident anonymous memory (bytes)",
                                        "Resident file memory (bytes)",
                                        "Resident shared memory (bytes)",
                                        "Swapped memory (bytes)",
                                        "Locked memory (bytes)",
                                        "Peak resident memory (bytes)",
                                        "OOM score adjustment",
                                        [21] = "User CPU time (ns)",
                                        "Kernel CPU time (ns)"};
    PROTO_EACH(process, stats) {
        ProtoField fields[COUNT_OF(names)];
        proto_pick(process.number == PROCESS ? process.bytes : (Bytes){0}, fields, COUNT_OF(fields));
        for (size_t i = PID + 1; i < COUNT_OF(names); i++)
            if (fields[i].number && names[i])
                kernel_add_reading(reader->kernel, (KernelEvent){ts, NO_TID, (int32_t)fields[PID].value}, (Bytes){0},
                                   names[i], (double)(int64_t)fields[i].value * (i >= OOM_SCORE ? 1 : 1024));
    }
}

static void idle_times_take(Reader *reader, Bytes core, int64_t ts) {
    enum { CPU = 1, STATE, NAME = 1, US };
    ProtoField fields[STATE + 1], state[US + 1];
    proto_pick(core, fields, COUNT_OF(fields));
    PROTO_EACH(field, core) {
        if (field.number != STATE) continue;
        proto_pick(field.bytes, state, COUNT_OF(state));
        reader->name.size = 0;
        text_addf(&reader->name, "CPU %u time in ", (unsigned)fields[CPU].value);
        text_add_bytes(&reader->name, state[NAME].bytes);
        kernel_add_reading(reader->kernel, (KernelEvent){ts}, text_bytes(&reader->name), "(us)",
                           (double)state[US].value);
    }
}

static void devices_take(Reader *reader, Bytes stats, int64_t ts) {
    enum { THERMAL_ZONE = 15, IDLE_TIMES, GPU_MHZ, DEGREES = 2, TYPE };
    PROTO_EACH(field, stats) {
        if (field.number == IDLE_TIMES) idle_times_take(reader, field.bytes, ts);
        if (field.number != THERMAL_ZONE) continue;
        ProtoField fields[TYPE + 1];
        proto_pick(field.bytes, fields, COUNT_OF(fields));
        kernel_add_reading(reader->kernel, (KernelEvent){ts}, fields[TYPE].bytes, "temperature (Celsius)",
                           (double)fields[DEGREES].value);
    }
    ProtoRepeated frequencies = proto_repeated(stats, GPU_MHZ, WIRE_VARINT);
    for (uint64_t mhz, gpu = 0; proto_repeated_next(&frequencies, &mhz); gpu++)
        kernel_add_gpu_frequency(reader->kernel, ts, (int64_t)gpu, (double)mhz * 1000);
}

static void gpu_memory_take(Reader *reader, Bytes message, int64_t ts) {
    enum { GPU = 1, PID, SIZE };
    ProtoField fields[SIZE + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    kernel_add_gpu_memory(reader->kernel, ts, (int64_t)fields[GPU].value, (int32_t)fields[PID].value,
                          (double)fields[SIZE].value);
}

static void system_stats_take(Reader *reader, Bytes stats, int64_t ts) {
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
        proto_pick(field.number == MEMORY ? field.bytes : (Bytes){0}, fields, COUNT_OF(fields));
        if (fields[KEY].value - 1 >= COUNT_OF(names) - 1) continue;
        kernel_add_reading(reader->kernel, (KernelEvent){ts}, bytes_of(names[fields[KEY].value]), "(bytes)",
                           (double)fields[KB].value * 1024);
    }
    ProtoRepeated frequencies = proto_repeated(stats, FREQUENCY, WIRE_VARINT);
    for (uint64_t khz, cpu = 0; proto_repeated_next(&frequencies, &khz); cpu++)
        if (khz > 0) kernel_add_frequency(reader->kernel, ts, (int64_t)cpu, (int64_t)khz);
    devices_take(reader, stats, ts);
    enum { VMSTAT = 2, CPU_TIMES, DISKS = 13, PRESSURE };
    bool has_unread = false;
    PROTO_EACH(field, stats) {
        has_unread |=
            field.number == VMSTAT || field.number == CPU_TIMES || field.number == DISKS || field.number == PRESSURE;
    }
    pass_note(reader->pass, HEALTH_UNKNOWN_PACKET, has_unread, "polls of /proc/vmstat, /proc/stat, disks or pressure");
}

/* SurfaceFlinger tells when each frame began and ended, its own and each application's. It also tells when they were
 * meant to, which is not kept. */
static void frame_event_take(Reader *reader, Bytes event, int64_t ts) {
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
            *VEC_ADD(reader->pass->arena, &reader->frames) = (Frame){
                ts, NULL_INT, (int64_t)(fields[NUMBER].value & INT64_MAX), FRAME_GRAPHIC, (uint32_t)pid, NONE, NONE};
        } else if (*index != NONE) {
            Frame *frame = &reader->frames.at[*index];
            frame->dur = MAX(ts - frame->ts, 0);
            *index = NONE;
            reader->seen = span_join(reader->seen, (Span){frame->ts, frame->ts + frame->dur});
        }
    }
}

void system_packet_take(Reader *reader, const Packet *packet, int64_t ts) {
    /* A list with no time of its own was made after the events before it. */
    int64_t list_ts = int_or(ts, MAX(reader->kernel->seen.end_ts, -TS_LIMIT));
    if (packet->kind == PACKET_PROCESS_TREE) process_tree_take(reader, packet->body, list_ts);
    if (packet->kind == PACKET_TASK_TREE) generic_kernel_take(reader, packet, list_ts);
    switch (ts == NULL_INT ? 0 : packet->kind) {
    case PACKET_PROCESS_STATS: process_stats_take(reader, packet->body, ts); break;
    case PACKET_SYSTEM_STATS: system_stats_take(reader, packet->body, ts); break;
    case PACKET_GPU_MEMORY: gpu_memory_take(reader, packet->body, ts); break;
    case PACKET_FRAME: frame_event_take(reader, packet->body, ts); break;
    case PACKET_TASK_STATE:
    case PACKET_TASK_RENAME:
    case PACKET_CPU_FREQUENCY:
    case PACKET_GPU_FREQUENCY: generic_kernel_take(reader, packet, ts); break;
    default: return;
    }
    reader->event_count++;
}

/* Samples were given their threads before it was known which ids are reused. This source's are the last rows. */
static void samples_reassign(Reader *reader) {
    Trace *trace = reader->trace;
    SampleTable *samples = &trace->sample;
    uint32_t source = reader->pass->source;
    for (uint32_t row = samples->table.count; row-- > 0;) {
        uint32_t utid = samples->utid[row], upid = thread_process(trace, utid);
        if (upid == NONE) continue;
        if (trace->process.source_id[upid] != recording_of(trace, source)) break;
        upid = process_find(trace, source, trace->process.pid[upid], samples->ts[row]);
        utid = upid == NONE ? NONE : thread_find(trace, upid, trace->thread.tid[utid], samples->ts[row]);
        if (utid != NONE) samples->utid[row] = utid;
    }
}

void system_finish(Reader *reader) {
    kernel_resolve_tasks(reader->kernel);
    for (size_t i = 0; i < reader->frames.count; i++) {
        Frame frame = reader->frames.at[i];
        if (frame.dur == NULL_INT) continue;
        frame.upid = kernel_process(reader->kernel, (int32_t)frame.upid, frame.ts);
        process_seen(reader->trace, frame.upid, frame.ts, frame.ts + frame.dur);
        if (reader->pass->parts & PART(SLICES)) frames_add(reader->trace, frame);
    }
    kernel_finish(reader->kernel);
    if ((reader->pass->parts & PART(SAMPLES)) && reader->kernel->lifetimes.count > 0) samples_reassign(reader);
}
