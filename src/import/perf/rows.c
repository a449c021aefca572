/* Rows of `event`: one for each record from the kernel. */
#include "base/lines.h"
#include "base/sort.h"
#include "decode/payload/layout_spec.h"
#include "import/perf/reader.h"

static uint32_t sample_layout(Reader *reader, uint64_t has) {
    static const struct {
        uint64_t bit;
        const char *name; /* NULL for one that a column holds */
    } fields[] = {{HAS_IDENTIFIER},      {HAS_IP, "ip"}, {HAS_TID},    {HAS_TIME},
                  {HAS_ADDRESS, "addr"}, {HAS_ID},       {HAS_STREAM}, {HAS_CPU},
                  {HAS_PERIOD, "period"}};
    LayoutBuilder builder = {reader->pass->arena};
    uint32_t offset = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!(has & fields[i].bit)) continue;
        if (fields[i].name)
            layout_add(&builder, (Field){trace_intern(reader->trace, fields[i].name),
                                         .kind = fields[i].bit == HAS_PERIOD ? FIELD_UINT : FIELD_POINTER, 8});
        layout_add(&builder, (Field){.kind = FIELD_SEEK, .length = offset += 8});
    }
    return builder.fields.count ? events_add_layout(reader->trace, layout_built(&builder)) : NONE;
}

uint32_t sample_type_add(Reader *reader, const Attributes *event) {
    Strings *strings = &reader->trace->strings;
    EventTypeKey key = event_type_unknown(reader->pass->source);
    Bytes name = strings_bytes(strings, event->name);
    key.provider = strings_add(
        strings, event->type == TYPE_TRACEPOINT && bytes_find(name, ":") ? bytes_split(&name, ':') : bytes_of("perf"));
    key.name = strings_add(strings, name);
    key.layout = event->tracepoint
                     ? tracepoint_layout_add(reader->trace, reader->pass->arena, &event->tracepoint->format)
                     : sample_layout(reader, event->sample_type);
    return pass_add_type(reader->pass, &key);
}

#define TASK "i32 pid, i32 tid"
#define MAP TASK ", id address, u64 size, id offset"
#define FAMILY "i32 pid, i32 ppid, i32 tid, i32 ptid"

static uint32_t record_type_add(Reader *reader, uint32_t type) {
    static const struct {
        const char *name, *spec;
    } known[] = {{NULL},
                 {"MMAP", MAP ", sz path"},
                 {"LOST", "u64 stream, u64 lost"},
                 {"COMM", TASK ", sz comm"},
                 {"EXIT", FAMILY},
                 {"THROTTLE"},
                 {"UNTHROTTLE"},
                 {"FORK", FAMILY},
                 {"READ", TASK},
                 {NULL},
                 {"MMAP2", MAP ", byte identity[24], hex prot, hex flags, sz path"},
                 {"AUX", "u64 offset, u64 size, id flags"},
                 {"ITRACE_START", TASK},
                 {"LOST_SAMPLES", "u64 lost"},
                 {"SWITCH"},
                 {"SWITCH_CPU_WIDE", "i32 other_pid, i32 other_tid"},
                 {"NAMESPACES", TASK},
                 {"KSYMBOL", "id address, u32 size, u16 type, u16 flags, sz name"},
                 {"BPF_EVENT", "u16 type, u16 flags, u32 program"},
                 {"CGROUP", "u64 cgroup, sz path"},
                 {"TEXT_POKE", "id address"}};
    Trace *trace = reader->trace;
    EventTypeKey key = event_type_unknown(reader->pass->source);
    key.provider = trace_intern(trace, "perf");
    key.event_id = type;
    if (type < COUNT_OF(known)) {
        LayoutBuilder builder = {reader->pass->arena};
        if (known[type].spec) layout_spec_add(&builder, &trace->strings, known[type].spec, 8);
        layout_add(&builder, (Field){.kind = FIELD_SEEK, .length = UINT32_MAX});
        key.name = trace_intern(trace, known[type].name);
        key.layout = events_add_layout(trace, layout_built(&builder));
    }
    return pass_add_type(reader->pass, &key);
}

void record_row_add(Reader *reader, const Record *record, Stamp stamp, uint32_t utid) {
    Pass *pass = reader->pass;
    uint32_t *type_plus_1 = &reader->record_types[record->type];
    if (*type_plus_1 == 0) *type_plus_1 = 1 + record_type_add(reader, record->type);
    reader->trace->event_type.count[*type_plus_1 - 1] += (pass->parts & PART(BASE)) != 0;
    if (pass_wants_type(pass, *type_plus_1 - 1))
        *VEC_ADD(pass->arena, &reader->rows) = (Event){
            stamp.ts, record->body.at, (uint32_t)record->body.size, *type_plus_1 - 1, utid, NONE, NONE, stamp.cpu};
}

void rows_deliver(Reader *reader) {
    Pass *pass = reader->pass;
    sort_records_on(pass->arena, pass->options->jobs, reader->rows.at, reader->rows.count, sizeof(Event));
    for (size_t i = 0; i < reader->rows.count && reader->rows.at[i].ts == NULL_INT; i++)
        reader->rows.at[i].ts = reader->trace->source.start_ts[pass->source];
    pass_deliver(pass, reader->rows.at, reader->rows.count);
    arena_release(pass->arena, reader->rows.at);
}
